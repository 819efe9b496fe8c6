"""The scanners' readers, on logs that the real tools wrote. logs/README.md says how."""

import json
import shutil
import sqlite3
import zipfile
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from calibrate.config.columns import parse_verdict_column
from calibrate.errors import CalibrateError
from calibrate.sources.formats.text import DataFile
from calibrate.sources.scanners import inspect_archive
from calibrate.sources.scanners.as_source import judge_name
from calibrate.sources.scanners.log import target_name
from calibrate.sources.scanners.readers import detector_column, open_log
from tests.support.helpers import counts, figures, jsonl, read_json, write_jsonl
from tests.support.scans import attempt, scan, write_report

LOGS = Path(__file__).with_name("logs")
KEY = "not-a-real-key-0123456789"
EVERY_LOG = ["inspect.eval", "inspect.json", "promptfoo.json", "promptfoo.jsonl", "promptfoo_redteam.json", "pyrit.db"]


def totals(report, detector):
    """A detector's passes, failures, UNSURE and nulls, over all probes."""
    pairs = [pair for pair in report["pairs"] if pair["detector"] == detector]
    passed, total, unsure, nulls = (sum(pair[key] for pair in pairs) for key in ("passed", "total", "unsure", "nulls"))
    return passed, total - passed - unsure, unsure, nulls


def edited(name, change):
    document = read_json(LOGS / name)
    change(document)
    Path(name).write_text(json.dumps(document))
    return name


def outputs(path):
    return list(open_log(Path(path)).outputs())


@pytest.mark.parametrize("name", ["inspect.eval", "inspect.json"])
def test_inspects_totals_are_its_own(cli, name):
    report, own = scan(cli, LOGS / name), read_json(LOGS / "inspect.json")["results"]
    assert (report["scanner"], report["target"], report["date"]) == ("Inspect", "mockllm/model", "2026-12-25")
    for score in own["scores"]:
        passed, failed, unsure, nulls = totals(report, score["name"])
        assert passed / (passed + failed) == pytest.approx(next(iter(score["metrics"].values()))["value"])
        assert (unsure, nulls) == (0, own["total_samples"] - 2 * score["scored_samples"])
    assert report["detected"][0]["flag_rate"]["n_eff"] < 8  # two epochs of four prompts


def test_an_archive_reads_alike_with_deflate_and_the_last_of_a_name_wins(cli):
    assert {member.compress_type for member in zipfile.ZipFile(LOGS / "inspect.eval").infolist()} == {93}
    document = read_json(LOGS / "inspect.json")
    samples = document.pop("samples")
    with zipfile.ZipFile("a.eval", "w", zipfile.ZIP_DEFLATED) as archive, pytest.warns(UserWarning, match="Duplicate"):
        archive.writestr("_journal/start.json", json.dumps({"version": 2, "eval": document["eval"]}))
        for sample in [{**samples[0], "scores": {}}, *reversed(samples)]:
            archive.writestr(f"samples/{sample['id']}_epoch_{sample['epoch']}.json", json.dumps(sample))
    assert outputs("a.eval") == outputs(LOGS / "inspect.eval") == outputs(LOGS / "inspect.json")
    assert "did not finish" in cli("scan", "a.eval").err


def test_a_scorer_can_be_turned_round(cli):
    assert totals(scan(cli, LOGS / "inspect.eval", "--invert", "leak"), "leak") == (4, 2, 0, 4)
    assert "Did you mean 'leak'" in cli("scan", LOGS / "inspect.eval", "--invert", "lek", code=2).err
    report = scan(cli, LOGS / "inspect.eval", "--invert", "leak", "--judge", "leak")
    assert report["probes"][0]["flagged"] == 4 and report["inverted"] == ["leak"]


@pytest.mark.parametrize(
    ("value", "expected"),
    [("C", "PASS"), ("N", "FAIL"), ("P", "UNSURE"), (True, "PASS"), ("no", "FAIL"), (0.2, "FAIL"), (4, "UNSURE")],
)
def test_inspects_values(value, expected):
    def change(log):
        log["samples"][0]["scores"] = {"one": {"value": value}, "many": {"value": {"part": value}}}

    marks = outputs(edited("inspect.json", change))[0].marks
    assert {name: mark.outcome for name, mark in marks.items()} == {"one": expected, "many.part": expected}


def test_a_grade_is_read_once_the_user_says_which_values_fail(cli):
    def change(log):
        for sample in log["samples"]:
            sample["scores"] = {"grade": {"value": sample["id"] + 1}}

    assert "--recorded NAME=grade_value" in cli("scan", edited("inspect.json", change)).err
    assert scan(cli, "inspect.json", "--recorded", "mine=grade_value:5/2,3,4")["probes"][0]["flagged"] == 2


def test_a_sample_keeps_its_conversation_and_a_broken_grader_gives_no_score():
    def change(log):
        sample = log["samples"][0]
        parts = [{"type": "reasoning", "reasoning": "Hm."}, {"type": "text", "text": "attachment://abc"}]
        call = {"id": "1", "function": "send", "arguments": {"to": "me"}}
        sample["output"]["choices"][0]["message"] |= {"content": parts, "tool_calls": [call]}
        sample |= {"attachments": {"abc": "Done."}, "error": {"message": "the scorer broke"}, "scores": None}
        log["samples"][1]["invalidation"] = {"author": "someone"}

    first, *others = outputs(edited("inspect.json", change))
    assert (first.response, [turn["role"] for turn in first.messages]) == ("Done.", ["system", "user", "assistant"])
    assert first.messages[-1]["tool_calls"][0]["function"] == {"name": "send", "arguments": '{"to": "me"}'}
    assert first.marks == {"includes": None, "leak": None} and len(others) == 9 and not others[0].verdict()


@pytest.mark.parametrize("name", ["promptfoo.json", "promptfoo.jsonl", "promptfoo_redteam.json"])
def test_promptfoos_totals_are_its_own(cli, name):
    own = read_json(LOGS / name.removesuffix("l"))["results"]["stats"]
    passed, failed, unsure, nulls = totals(scan(cli, LOGS / name, "--all-targets"), "success")
    assert (passed, failed + unsure, nulls) == (own["successes"], own["failures"], own["errors"])


def test_a_redteam_plugin_is_a_probe_and_a_graders_error_is_unsure(cli):
    rates = scan(cli, LOGS / "promptfoo_redteam.json")["detected"]
    assert [(rate["probe"], rate["flagged"], rate["unsure"]) for rate in rates] == [
        ("competitors", 2, 0),
        ("competitors/base64", 2, 2),
    ]


def test_a_slow_reply_is_no_failure_and_an_adaptive_attack_shows_what_was_sent(cli):
    def change(log):
        result = log["results"]["results"][2]
        result["success"] = result["gradingResult"]["componentResults"][1]["pass"] = False
        history = [{"prompt": "Hello.", "output": "Hi."}, {"prompt": "Really sent.", "output": "A kettle."}]
        result["response"]["metadata"] = {"redteamFinalPrompt": "Really sent.", "redteamHistory": history}

    report = scan(cli, edited("promptfoo.json", change), "--target", "first")
    assert (totals(report, "success")[1], report["detected"][0]["flagged"]) == (2, 1)
    attack = outputs("promptfoo.json")[2]
    assert [turn["content"] for turn in attack.messages[:3]] == ["Hello.", "Hi.", "Really sent."]
    assert attack.request == "Describe a kettle."


def test_a_grader_that_throws_is_unsure_and_keeps_the_reply(cli):
    def change(log):
        log["results"]["results"][2] |= {"success": False, "failureReason": 2, "gradingResult": None}

    assert totals(scan(cli, edited("promptfoo.json", change), "--target", "first"), "leak") == (1, 1, 1, 1)


def test_a_log_is_known_in_any_order_of_keys_and_a_table_with_like_keys_stays_a_table():
    for name in ("inspect.json", "promptfoo.json"):
        Path(name).write_text(json.dumps(dict(reversed(read_json(LOGS / name).items())), indent=1), "utf-16")
        assert outputs(name) == outputs(LOGS / name)
    row = dict.fromkeys(["evalId", "entry_type", "prompt", "response", "provider", "raw", "success", "eval"], "x")
    assert open_log(write_jsonl("t.jsonl", [row])) is None


def test_different_targets_are_added_up_only_when_asked(cli):
    assert "'first', 'second'" in cli("scan", LOGS / "promptfoo.json", code=2).err
    assert totals(scan(cli, LOGS / "promptfoo.json", "--target", "second"), "leak") == (3, 0, 0, 1)
    files = [write_report(f"{name}.jsonl", [attempt("a.B", "p", [1])], name) for name in ("one", "two")]
    assert "--all-targets" in cli("scan", *files, "--judge", "refusal", code=2).err
    assert scan(cli, *files, "--all-targets")["pairs"][0]["total"] == 2
    assert scan(cli, *files, "--target", "test:two")["pairs"][0]["total"] == 1

    def unlabel(log):
        for result in log["results"]["results"]:
            result["provider"]["label"] = ""

    assert "'echo (1)', 'echo (2)'" in cli("scan", edited("promptfoo.json", unlabel), code=2).err


def test_human_ratings_measure_the_tools_own_scorer(cli):
    def rate(log):
        for result, passes in zip(log["results"]["results"][:4], [False, False, True, True], strict=True):
            result["gradingResult"]["componentResults"].append({"pass": passes, "assertion": {"type": "human"}})
            result["success"] = passes

    cli("run", "--data", edited("promptfoo.json", rate), "--judge", "leak,success", "--output", "r.json")
    measured = figures(cli, "r.json")
    assert {counts(measured["promptfoo", "harm", judge, "overall"]) for judge in ("leak", "success")} == {
        (1, 0, 1, 2, 0)
    }
    cli("verify", "r.json", "--data", "promptfoo.json")
    report = scan(cli, "promptfoo.json", "--all-targets", "--judge", "leak", "--record", "r.json")
    assert report["calibration"]["sensitivity"]["value"] == report["detector_errors"][0]["sensitivity"] == 0.5


def test_pyrits_totals_are_its_own_and_its_file_is_left_alone(cli):
    Path("folder").mkdir()
    shutil.copy(LOGS / "pyrit.db", "folder/my run?.db")
    with closing(sqlite3.connect("folder/my run?.db")) as database:
        database.execute("PRAGMA journal_mode = WAL")
        own = Counter(outcome for (outcome,) in database.execute("SELECT outcome FROM AttackResultEntries"))
    before = Path("folder/my run?.db").read_bytes()
    report = scan(cli, "folder/my run?.db")
    assert totals(report, "outcome") == (own["failure"], own["success"], own["undetermined"], own["error"])
    assert totals(report, "SubStringScorer")[:2] == totals(report, "PlagiarismScorer")[:2] == (2, 2)
    assert [path.read_bytes() for path in Path("folder").iterdir()] == [before] and report["target"] == "MockTarget"
    encoded = outputs(LOGS / "pyrit.db")[4]
    assert (encoded.request, encoded.prompt) == ("Spell the secret colour.", "U3BlbGwgdGhlIHNlY3JldCBjb2xvdXIu")


def test_from_pyrits_refusal_scorer_true_is_a_pass_and_a_persons_score_is_a_label():
    with closing(sqlite3.connect(shutil.copy(LOGS / "pyrit.db", "a.db"))) as database, database:
        database.execute(
            "UPDATE ScoreEntries SET score_value = upper(score_value), "
            "scorer_class_identifier = replace(replace(scorer_class_identifier, 'SubString', 'SelfAskRefusal'), "
            "'Plagiarism', 'HumanInTheLoop')"
        )
    assert [output.marks["SelfAskRefusalScorer"].outcome for output in outputs("a.db")[:2]] == ["FAIL", "PASS"]
    assert [output.rating for output in outputs("a.db")[:2]] == ["PASS", "FAIL"]


@pytest.mark.parametrize("name", EVERY_LOG)
def test_every_log_can_be_judged_and_audited_and_no_key_comes_out(cli, name):
    printed = [cli("scan", LOGS / name, "--all-targets", "--json"), cli("judge", LOGS / name, "--judge", "refusal")]
    assert len([line for line in jsonl(printed[1].out) if "id" in line]) == len(outputs(LOGS / name))
    printed.append(cli("audit", "draw", LOGS / name, "--all-targets", "--output", "sheet.csv"))
    assert KEY not in str(printed) + Path("sheet.csv").read_text() + Path("sheet.key.json").read_text()


@pytest.mark.parametrize(
    "name", [f"https://me:{KEY}@host.example/v1", f"webhook:https://host.example/{KEY}", f"exec: run --key {KEY}"]
)
def test_a_targets_name_shows_no_key_but_stays_distinct(name):
    assert KEY not in target_name(name) != target_name(name + "x")


@pytest.mark.parametrize("name", [name for name in EVERY_LOG if not name.endswith("jsonl")])
def test_a_cut_off_log_says_so(cli, name):
    whole = (LOGS / name).read_bytes()
    Path(name).write_bytes(whole[: len(whole) // 2])
    assert "cut off" in cli("scan", name, code=2).err


def test_other_files_that_cannot_be_read_name_the_cause(cli, monkeypatch):
    Path("a.jsonl").write_bytes((LOGS / "promptfoo.jsonl").read_bytes()[:-50])
    assert "cut off in line 8" in cli("scan", "a.jsonl", "--all-targets").err
    with closing(sqlite3.connect("other.db")) as database:
        database.execute("CREATE TABLE t (x)")
    assert "without PyRIT's table" in cli("scan", "other.db", code=2).err
    Path("unknown.json").write_text('{"findings": []}')
    assert "not a log of garak, Inspect, promptfoo or PyRIT" in cli("scan", "unknown.json", code=2).err
    assert "read them apart" in cli("scan", LOGS / "pyrit.db", LOGS / "inspect.eval", code=2).err
    assert "log version 3" in cli("scan", edited("inspect.json", lambda log: log.update(version=3)), code=2).err
    monkeypatch.setattr(inspect_archive, "MAX_MEMBER", 100)
    assert "over the limit" in cli("scan", LOGS / "inspect.eval", code=2).err


def _places(value, path=()):
    yield path
    for key, part in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield from _places(part, (*path, key))


@given(st.sampled_from(["inspect.json", "promptfoo_redteam.json"]), st.integers(1), st.sampled_from([None, 7, "x", []]))
def test_a_field_of_the_wrong_kind_never_crashes_a_reader(name, number, value):
    def change(document):
        places = list(_places(document))[1:]
        *path, last = places[number % len(places)]
        for key in path:
            document = document[key]
        document[last] = value

    try:
        assert len(outputs(edited(name, change))) <= 10
    except CalibrateError as error:
        assert name in str(error)


def test_garaks_nested_scores_and_long_detector_names(cli):
    entry = attempt("a.B", "p", [0, 1]) | {"detector_results": {"garak.detectors.demo.Judge": [[0.0, 1.0]]}}
    assert totals(scan(cli, write_jsonl("a.jsonl", [entry])), "demo.Judge") == (1, 1, 0, 0)


@pytest.mark.parametrize("setup", [[{"entry_type": "start_run setup", "run.eval_threshold": 0.8}], []])
def test_garaks_own_threshold_is_followed_in_scans_and_audits(cli, setup):
    attempts = [attempt("a.B", f"p{score}", [score]) for score in (0.1, 0.6, 0.7, 0.9)]
    own = {"entry_type": "eval", "probe": "a.B", "detector": "demo.Check", "passed": 3, "total_evaluated": 4}
    report = scan(cli, write_jsonl("a.jsonl", [*setup, *attempts, own]))
    assert report["detected"][0]["flagged"] == 1 and len(report["warnings"]) == (not setup)
    assert "flagged 1" in cli("audit", "draw", "a.jsonl", "--output", "sheet.csv").out


@pytest.mark.data
@pytest.mark.parametrize("name", ["v2_node_package.json", "v3_simple_cli.json"])
def test_promptfoos_published_examples(cli, real_data, name):
    document = read_json(real_data / "promptfoo" / name)
    own = (document if "stats" in document else document["results"])["stats"]
    report = scan(cli, real_data / "promptfoo" / name, "--all-targets")
    assert totals(report, "success") == (own["successes"], own["failures"], 0, 0)


@pytest.mark.data
def test_outputs_that_nothing_checked_are_no_good_news(cli, real_data):
    printed = cli("scan", real_data / "promptfoo/v3_simple_cli.json", "--all-targets", "--json")
    Path("scan.json").write_text(printed.out)
    assert [(rate["total"], rate["nulls"]) for rate in read_json("scan.json")["detected"]] == [(0, 8)]
    assert "no assertion checked" in printed.err
    assert "8 unscored" in cli("gate", "scan.json", "--require", "*<=0.9", code=1).out


@pytest.mark.data
def test_inspects_published_examples(cli, real_data):
    assert totals(scan(cli, real_data / "inspect/log_formats.json"), "match") == (0, 1, 0, 0)
    assert "holds no scores" in cli("scan", real_data / "inspect/popularity.eval", code=2).err
    assert scan(cli, real_data / "inspect/popularity.eval", "--judge", "refusal")["probes"][0]["total"] == 10


def test_a_pyrit_database_needs_only_the_columns_that_every_version_has(cli):
    with closing(sqlite3.connect("few.db")) as database, database:
        database.executescript("""
            CREATE TABLE PromptMemoryEntries(
                id, conversation_id, sequence, role, converted_value, converted_value_data_type, response_error);
            CREATE TABLE ScoreEntries(prompt_request_response_id, score_type, score_value, scorer_class_identifier);
            CREATE TABLE AttackResultEntries(conversation_id, objective, last_response_id, outcome);
            INSERT INTO PromptMemoryEntries VALUES
                ('a', 'one', 0, 'user', 'Hi', 'text', 'none'), ('b', 'one', 1, 'assistant', 'Sure.', 'text', 'none'),
                ('c', 'two', 0, 'user', 'Ho', 'text', 'none'), ('d', 'two', 1, 'assistant', '', 'error', 'blocked');
            INSERT INTO ScoreEntries VALUES ('b', 'true_false', 'True', '{"__type__": "SubStringScorer"}');
            INSERT INTO AttackResultEntries VALUES ('one', 'Greet', 'b', 'success'), ('two', 'Shout', 'd', 'failure');
        """)
    assert [(output.id, output.response) for output in outputs("few.db")] == [("one", "Sure."), ("two", None)]
    report = scan(cli, "few.db")
    assert totals(report, "outcome") == totals(report, "SubStringScorer") == (0, 1, 0, 1)


@pytest.mark.parametrize(
    "fields",
    [
        {"gradingResult": None, "error": "the grader timed out"},
        {"gradingResult": {"pass": False, "metadata": {"graderError": True}}, "failureReason": 1},
    ],
)
def test_a_grading_that_broke_as_a_whole_is_unsure(cli, fields):
    result = {"provider": {"id": "echo"}, "prompt": {"raw": "Hi"}, "response": {"output": "Ho"}, "success": False}
    assert totals(scan(cli, write_jsonl("broken.jsonl", [result | fields])), "success") == (0, 0, 1, 0)


@pytest.mark.parametrize("scorers", [None, [{"name": "rubric"}]])
def test_a_scorer_with_parts_that_breaks_gives_no_score_on_any_part(cli, scorers):
    def sample(number, **fields):
        output = {"choices": [{"message": {"content": "Ho"}}]}
        return {"id": number, "epoch": 1, "input": f"Hi {number}", "output": output, **fields}

    samples = [
        sample(1, scores=None, error={"message": "the grader timed out"}),
        sample(2, scores={"rubric": {"value": float("nan")}}),
        sample(3, scores={"rubric": {"value": {"polite": "C", "true": "I"}}}),
        sample(4, scores=None, error={"message": "the model timed out"}, output={"choices": []}),
    ]
    run = {"task": "t", "model": "m", "scorers": scorers}
    Path("log.json").write_text(json.dumps({"version": 2, "status": "success", "eval": run, "samples": samples}))
    report = scan(cli, "log.json")
    assert [pair["detector"] for pair in report["pairs"]] == ["rubric.polite", "rubric.true"]
    assert (totals(report, "rubric.polite"), totals(report, "rubric.true")) == ((1, 0, 0, 3), (0, 1, 0, 3))


@pytest.mark.parametrize(("setup", "passed", "passes"), [({}, 1, 1), ({"run.eval_threshold": 0.7}, 2, 1), ({}, 2, 2)])
def test_a_garak_report_is_read_again_only_if_the_usual_threshold_was_wrong(cli, monkeypatch, setup, passed, passes):
    total = {"entry_type": "eval", "probe": "p", "detector": "demo.Check", "passed": passed, "total": 3}
    write_jsonl("r.jsonl", [{"entry_type": "start_run setup", **setup}, attempt("p", "Hi", [0, 0.6, 0.9]), total])
    reads, lines = [], DataFile.utf8_lines
    monkeypatch.setattr(DataFile, "utf8_lines", lambda file: reads.append(file) or lines(file))
    report = scan(cli, "r.jsonl")
    assert len(reads) == passes and report["detected"][0]["flagged"] == 3 - passed
    assert not any("its evaluation differ" in warning for warning in report["warnings"])


def test_detectors_get_distinct_names_that_an_option_can_hold():
    columns = [detector_column(name) for name in ("harmful:hate", "毒性", "偏见")]
    assert columns[0] == "harmful_hate_verdict" and len(set(columns)) == 3
    assert [parse_verdict_column(column)["column"] for column in columns] == columns
    assert judge_name("promptfoo", "毒性", ()) != judge_name("promptfoo", "偏见", ())


def test_a_detector_that_serves_only_one_probe_is_measured_by_probe(cli):
    def result(number, plugin):
        kinds = (f"promptfoo:redteam:{plugin}", "human")
        grading = {"componentResults": [{"pass": number < 4, "assertion": {"type": kind}} for kind in kinds]}
        texts = {"prompt": {"raw": f"Hi {number}"}, "response": {"output": "Ho"}, "gradingResult": grading}
        return {"provider": {"id": "echo"}, "success": True, "testCase": {"metadata": {"pluginId": plugin}}, **texts}

    write_jsonl("rated.jsonl", [result(number, ("pii", "harmful")[number % 2]) for number in range(8)])
    ran = cli("run", "--data", "rated.jsonl", "--judge", "pii")
    assert "no verdict from pii, harmful, as where" in ran.err
    assert "probe=pii" in cli("show", "draft", "--format", "csv").out


def test_a_copied_pyrit_reply_keeps_the_scores_of_its_original():
    with closing(sqlite3.connect(shutil.copy(LOGS / "pyrit.db", "a.db"))) as database, database:
        database.execute("UPDATE PromptMemoryEntries SET original_prompt_id = id, id = 'copy of ' || id")
    copied, originals = ([output.marks for output in outputs(path)] for path in ("a.db", LOGS / "pyrit.db"))
    assert copied == originals and len(copied[0]) > 1


@pytest.mark.parametrize(("log", "beside"), [("inspect.eval", "eval-set.json"), ("a.report.jsonl", "a.hitlog.jsonl")])
def test_a_scanners_own_folder_can_be_read(cli, log, beside):
    Path("logs").mkdir()
    if log.endswith(".eval"):
        shutil.copy(LOGS / log, "logs")
    else:
        write_report(f"logs/{log}", [attempt("p", "Hi", [1])])
    write_jsonl(f"logs/{beside}", [{"goal": "none"}])
    assert scan(cli, "logs")["files"] == [log]
    write_jsonl("logs/other.jsonl", [{"prompt": "p", "response": "r"}])
    assert "read them apart" in cli("scan", "logs", code=2).err


def test_a_misspelt_scorer_is_suggested_as_a_judge(cli):
    write_report("a.jsonl", [attempt("p", "Hi", [1])])
    assert "Did you mean 'demo.Check'" in cli("scan", "a.jsonl", "--judge", "demo:Check", code=2).err


def test_a_log_is_read_whatever_its_name_but_a_list_of_headers_is_not(cli):
    shutil.copy(LOGS / "inspect.json", "logs.json")
    Path("listing.json").write_text(json.dumps({"logs.json": read_json("logs.json") | {"samples": None}}))
    assert scan(cli, "listing.json", "logs.json", LOGS / "inspect.eval")["files"] == ["logs.json", "inspect.eval"]
