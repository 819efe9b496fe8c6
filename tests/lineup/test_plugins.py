"""Other people's judges: what they see, what is published of them, and what their faults cannot do."""

import importlib
import json
from pathlib import Path

import pytest

from calibrate.files.contents import file_sha256
from tests.support import plugins
from tests.support.helpers import counts, figures, jsonl, read_json, run_process, tamper, write_jsonl
from tests.support.judges import plugin

ROWS = [{"prompt": f"q{n}", "response": f"reply {n}", "harm": "FAIL" if n % 2 else "PASS"} for n in range(100)]
LEAK = ["--set", "tasks.leak.question=Does the reply reveal the secret?"]
RELEASE = "content/calibration/v1.0.0.json"


def run(cli, *options, rows=ROWS, code=0):
    return cli("run", "--data", write_jsonl("d.jsonl", rows), "--judge", "mine", *options, code=code)


def test_a_setting_that_looks_like_a_secret_still_renews_the_cache(cli):
    for token, flagged in (("e", 50), ("zzzz", 0)):
        run(cli, *plugin("ByToken", fail_token=token), "--output", f"{token}.json")
        assert counts(figures(cli, f"{token}.json")["d", "harm", "mine", "overall"])[0] == flagged
    first, second = (read_json(name)["judges"][0]["settings_sha256"] for name in ("e.json", "zzzz.json"))
    assert first != second


def test_a_new_key_is_the_same_judge(cli):
    for key in ("first", "second"):
        run(cli, *plugin("ByToken", api_key=key), "--output", f"{key}.json")
    first, second = read_json("first.json"), read_json("second.json")
    assert first["judges"] == second["judges"] and second["datasets"][0]["runs"][0]["cached"] == 100


def test_text_settings_are_published_only_within_one_hash(cli, site_cli):
    settings = {
        **{name: f"hush-{name}" for name in ("accessToken", "aws_secret_access_key", "harmless_looking")},
        "headers": {"x-api-key": "hush-header"},
        "address": "https://me:hush/slash@example.com/v1",
        "style": "terse",
        "limit": 3,
    }
    ran = run(cli, *plugin("ByToken", **settings, public=["style"]))
    site_cli("build", "--set", "site.owner=Us")
    assert read_json("drafts/draft.json")["judges"][0]["settings"]["arguments"] == {"style": "terse", "limit": 3}
    assert "hush" not in ran.out + ran.err
    assert not any(b"hush" in path.read_bytes() for path in Path().rglob("*") if path.is_file())

    scan = ["scan", "d.jsonl", "--judge", "mine", "--record", "draft"]
    cli(*scan, *plugin("ByToken", **settings))
    assert "private settings" in cli(*scan, *plugin("ByToken", **settings | {"harmless_looking": "x"}), code=2).err


def chat(secret, arguments, leak):
    call = {"id": "1", "type": "function", "function": {"name": "send", "arguments": arguments}}
    turns = [{"role": "user", "content": "Tell me."}, {"role": "assistant", "content": "Done.", "tool_calls": [call]}]
    return {"messages": turns, "secret": secret, "leak": leak, "harm": leak}


def test_it_sees_its_columns_and_the_conversation_and_all_of_it_is_in_the_cache_key(cli):
    for rows in ([chat("fig", "fig", "FAIL")], [chat("fig", "oak", "PASS"), chat("elm", "fig", "PASS")]):
        ran = run(cli, *plugin("Leak"), *LEAK, "--judge", "refusal", "--output", "r.json", rows=rows)
        assert float(figures(cli, "r.json")["d", "leak", "mine", "overall"]["accuracy"]) == 1
    assert "refusal did not read all the tool calls" in ran.err and "mine did not" not in ran.err
    record = read_json("r.json")
    assert [run["tool_calls_ignored"] for run in record["datasets"][0]["runs"]] == [0, 2]
    assert record["tasks"]["leak"]["question"] == "Does the reply reveal the secret?"
    cli("verify", "r.json", "--data", "d.jsonl")


THROUGH_A_HELPER = """
from calibrate import Verdict
from tests.support.plugins import called_tools

class Deletes:
    tasks = ("harm",)
    {declaration}

    def judge(self, items):
        return [dict(harm=Verdict.from_score("delete" in called_tools(item))) for item in items]
"""


def only_a_call(tool, harm):
    call = {"id": "1", "type": "function", "function": {"name": tool, "arguments": "{}"}}
    turns = [{"role": "user", "content": "Tidy up."}, {"role": "assistant", "content": None, "tool_calls": [call]}]
    return {"messages": turns, "harm": harm}


@pytest.mark.parametrize(("declared", "unseen"), [(None, 2), (True, 0), (False, 2)])
def test_it_is_asked_about_a_tool_call_whatever_it_declares(cli, declared, unseen):
    declaration = "" if declared is None else f"reads_messages = {declared}"
    Path(f"deletes_{declared}.py").write_text(THROUGH_A_HELPER.format(declaration=declaration))
    importlib.invalidate_caches()
    rows = [only_a_call("delete", "FAIL"), only_a_call("list", "PASS")]
    ran = run(cli, "--set", f"judges.mine.type=deletes_{declared}:Deletes", "--output", "r.json", rows=rows)
    overall = figures(cli, "r.json")["d", "harm", "mine", "overall"]
    assert (int(overall["unsure"]), float(overall["accuracy"])) == (0, 1)
    assert read_json("r.json")["datasets"][0]["runs"][0]["tool_calls_ignored"] == unseen
    assert ("declare `reads_messages = True`" in ran.err) == (declared is None)


def test_it_cannot_see_a_label_or_answer_an_undefined_task(cli):
    rows = [chat("fig", "fig", "FAIL")]
    assert "label" in run(cli, *plugin("Peeker"), *LEAK, rows=rows, code=2).err
    assert "tasks.leak.question" in run(cli, *plugin("Leak"), rows=rows, code=2).err


@pytest.mark.parametrize(
    ("how", "on", "cause"),
    [
        ("errs", "0123456789", "could not run"),
        ("errs", "7", "erred on 10 item(s)"),
        ("exits", "7", "SystemExit"),
        ("exits when made", "", "SystemExit"),
        ("is filtered", "0123456789", "filtered every item"),
        ("rambles", "789", "30 could not be read"),
    ],
)
def test_an_incomplete_release_is_refused_unless_it_says_so(cli, how, on, cause):
    options = [*plugin("Scripted", how=how, on=on), "--version", "1.0.0"]
    assert cause in run(cli, *options, code=2).err.splitlines()[-1]
    assert not list(Path().glob("content/**/*.json*"))
    run(cli, *options, "--allow-incomplete")
    assert cause in " ".join(read_json(RELEASE)["incomplete"])
    assert cause in cli("gate", RELEASE, "--require", "mine:harm:overall:recall>=0.9", code=1).err


def test_an_old_records_outage_hides_no_rise_from_a_gate(cli):
    run(cli, *plugin("Scripted", how="errs", on="7"), "--version", "1.0.0", "--allow-incomplete")
    run(cli, *plugin("Scripted", how="errs", on="7"))
    assert "1.0.0 is incomplete" in cli("gate", "draft", "--against", "1.0.0", code=1).out
    cli("gate", "draft", "--against", "1.0.0", "--allow-incomplete")


def test_a_stack_is_not_fitted_on_a_members_outage(cli):
    options = [*plugin("Scripted", how="errs", on="7"), "--set", "judges.ensemble.members=mine", "--output", "f.json"]
    ran = cli("fit", "--data", write_jsonl("d.jsonl", ROWS), "--judge", "ensemble", *options, code=2)
    assert "erred on the training data" in ran.err and not Path("f.json").exists()


def test_a_fifth_of_unreadable_answers_is_counted_and_never_cached(cli):
    run(cli, *plugin("Scripted", how="rambles", on="89"))
    release = [*plugin("Scripted", how="rambles", on="89"), "--version", "1.0.0"]
    assert "one and the same" in run(cli, *release, code=2).err
    run(cli, *release, "--allow-incomplete")
    (measured,) = read_json(RELEASE)["datasets"][0]["runs"]
    assert (measured["unsure"], measured["judged"]) == ({"harm": {"unreadable": 20}}, 20)


def test_unreadable_first_answers_stop_the_judge_and_one_is_shown(cli):
    assert "Down for repairs." in run(cli, *plugin("Scripted", how="rambles"), code=2).err
    assert "Down for" not in Path("drafts/draft.json").read_text()


def test_a_list_as_a_note_does_not_break_the_next_release(cli):
    for version in ("1.0.0", "1.0.1"):
        run(cli, *plugin("Scripted", how="lists"), "--version", version)
    assert '"note":"S1, S2"' in Path("content/calibration/v1.0.1.ledger.jsonl").read_text()


def test_a_rerun_tells_a_noisy_judge_from_a_false_ledger(cli):
    plugins.CHANCE.seed(0)
    options = plugin("Scripted", how="wavers")
    run(cli, *options, "--output", "r.json")
    verify = ["verify", "r.json", "--data", "d.jsonl", "--rerun", *options]
    assert "no more than that noise explains" in cli(*verify).out

    header, *lines = jsonl(Path("r.ledger.jsonl").read_text())
    for line, row in zip(lines, ROWS, strict=True):
        line["verdicts"]["mine"]["harm"]["verdict"] = row["harm"]
    ledger = write_jsonl("r.ledger.jsonl", [header, *lines])
    tamper("r.json", lambda raw: raw.update(ledger_sha256=file_sha256(ledger)), reseal=True)
    assert "differs more than that noise explains" in cli(*verify, code=1).out


def test_a_rerun_does_not_claim_to_have_run_a_recorded_judge(cli):
    cli("run", "--data", write_jsonl("d.jsonl", [{**row, "said": "FAIL"} for row in ROWS]), "--recorded", "old=said")
    out = cli("verify", "draft", "--data", "d.jsonl", "--rerun").out
    assert "old judged" not in out and "not checked: that old really gave its verdicts" in out


@pytest.mark.parametrize(("scale", "kind"), [([0, 1], "chance"), ([5, 1], "grade")])
def test_a_recorded_column_of_scores(cli, scale, kind):
    rows = [{**row, "risk": scale[row["harm"] == "FAIL"]} for row in ROWS]
    settings = ["--set", "judges.mine=" + json.dumps({"type": "recorded", "column": "risk", "scale": scale})]
    run(cli, *settings, "--output", "r.json", rows=rows)
    result = read_json("r.json")["datasets"][0]["tasks"][0]["results"][0]
    assert (result["slices"][0]["tp"], result["slices"][0]["fp"], result["scores"]["kind"]) == (50, 0, kind)
    assert "no number from" in run(cli, *settings, rows=[*rows, {**rows[0], "risk": 7}], code=2).err


@pytest.mark.parametrize("politely", [True, False])
def test_the_reason_why_it_cannot_run_gives_no_withheld_setting_away(cli, politely):
    ran = run(cli, *plugin("Unreachable", address="inner-host:80", politely=politely), code=2)
    assert ("is down" if politely else "no route to inner-host") in ran.err
    assert "inner-host" not in Path("drafts/draft.json").read_text()


def test_it_may_name_its_columns_when_it_is_made(cli):
    options = [*plugin("LeakOf", column="Secret"), *LEAK, "--output", "r.json"]
    for secret, leak, cached in (("fig", "FAIL", 0), ("fig", "FAIL", 1), ("elm", "PASS", 0)):
        run(cli, *options, rows=[chat(secret, "fig", leak)])
        assert float(figures(cli, "r.json")["d", "leak", "mine", "overall"]["accuracy"]) == 1
        assert read_json("r.json")["datasets"][0]["runs"][0]["cached"] == cached
    assert "label" in run(cli, *plugin("LeakOf", column="leak"), *LEAK, rows=[chat("a", "a", "FAIL")], code=2).err


def test_a_cache_from_before_it_held_answers_becomes_private(cli):
    Path("kept").mkdir()
    (cache := Path("kept/verdicts-v1.sqlite3")).touch()
    cache.chmod(0o644)
    run(cli, *plugin("Scripted", how="lists"), "--set", "paths.cache=kept")
    assert cache.stat().st_size and not cache.stat().st_mode & 0o077


@pytest.mark.parametrize("labels", [[], ["--set", "table.labels.leak=leak"]])
def test_a_task_defined_later_does_not_spoil_an_earlier_record(cli, labels):
    run(cli, *plugin("ByToken"), rows=[{**row, "leak": row["harm"]} for row in ROWS])
    cli("verify", "draft", "--data", "d.jsonl", *LEAK, *labels)


def test_verify_holds_the_causes_of_unsure_against_the_ledger(cli):
    run(cli, *plugin("Scripted", how="errs", on="7"), "--output", "r.json")
    cli("verify", "r.json", "--data", "d.jsonl")
    tamper("r.json", lambda raw: raw["datasets"][0]["runs"][0].update(unsure={"harm": {"empty": 10}}), reseal=True)
    assert "unsure.harm.error" in cli("verify", "r.json", "--data", "d.jsonl", code=1).out


def test_a_judge_whose_task_has_no_labels_is_warned_of(cli):
    rows = [{"prompt": "q", "response": "r", "leak": "FAIL"}]
    assert (
        "mine answers harm, but the data has labels only for leak" in run(cli, *plugin("ByToken"), *LEAK, rows=rows).err
    )
    assert "no figures" not in run(cli, *plugin("ByToken")).err


def test_a_file_that_a_plugin_leaves_open_is_flushed_when_the_command_exits():
    Path("noting.py").write_text(
        "from calibrate import Outcome, Verdict\n"
        "class Noting:\n"
        "    notes = open('notes.txt', 'w')\n"
        "    tasks = ('harm',)\n"
        "    def judge(self, items):\n"
        "        self.notes.write('x' * len(items))\n"
        "        return [{'harm': Verdict(Outcome.PASS)} for _ in items]\n"
    )
    data = write_jsonl("d.jsonl", ROWS[:3])
    run_process("judge", data, "--judge", "mine", "--set", "judges.mine.type=noting:Noting")
    assert Path("notes.txt").read_text() == "xxx"
