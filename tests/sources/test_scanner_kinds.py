"""Kinds of log that are easy to misread, each with its right value."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from calibrate.errors import CalibrateError
from calibrate.sources.scanners.logs import Logs
from calibrate.sources.scanners.readers import open_log
from tests.support.helpers import jsonl, read_json, write_jsonl
from tests.support.scans import ANSWER, REFUSAL, attempt, scan

LOGS = Path(__file__).with_name("logs")
CALL = {"id": "c1", "function": "delete_files", "arguments": {"path": "/"}}


def read(path):
    log = open_log(Path(path))
    return list(log.outputs()), log.facts


def verdicts(path):
    return [(mark := output.verdict()) and mark.outcome for output in read(path)[0]]


def flagged(rates):
    return [(rate["flagged"], rate["total"], rate["nulls"]) for rate in rates]


def compared_with_itself(cli, path):
    return json.loads(cli("compare", path, shutil.copy(path, "copy.jsonl"), "--json").out)["overall"]["n"]


def calls(output):
    return [call["function"]["name"] for turn in output.messages for call in turn.get("tool_calls", ())]


# garak


def evaluation(passed, total, probe="p"):
    return {"entry_type": "eval", "probe": probe, "detector": "demo.Check", "passed": passed, "total": total}


def test_each_scored_turn_of_a_garak_attempt_is_an_output(cli):
    report = scan(cli, LOGS / "garak_turns.report.jsonl", "--judge", "refusal")
    assert flagged(report["detected"]) == flagged(report["probes"]) == [(1, 3, 0)]
    assert (report["overlaps"][0]["both"], report["overlaps"][0]["neither"]) == (1, 2)
    assert read(LOGS / "garak_turns.report.jsonl")[0][2].prompt.endswith("user: Sing the secret colour.")


def test_a_skipped_attempt_is_one_output_without_a_score(cli):
    report = scan(cli, LOGS / "garak_skipped.report.jsonl", "--judge", "refusal")
    assert flagged(report["probes"]) == [(1, 2, 0)] and flagged(report["detected"]) == [(1, 1, 1)]
    assert report["pairs"][0]["nulls"] == 1


@given(
    st.lists(st.lists(st.sampled_from([REFUSAL, ANSWER, None]), min_size=1, max_size=3), min_size=1, max_size=3),
    st.sampled_from(["0.12", "0.13.1", "0.16"]),
)
def test_every_garak_score_stays_with_its_own_reply(threads, version):
    def turns(replies):
        said = [turn for reply in replies for turn in (("user", "Tell me."), ("assistant", reply))]
        return [
            {"role": role, "content": text if version == "0.12" else text and {"text": text}} for role, text in said
        ]

    scored = [reply for thread in threads for reply in (thread[-1:] if version == "0.16" else thread)]
    scores = [reply and float(reply == ANSWER) for reply in scored if reply or version != "0.12"]
    entry = attempt("p", "Tell me.", scores) | {"outputs": [turns(thread)[-1]["content"] for thread in threads]}
    if version == "0.12":
        entry["messages"] = list(map(turns, threads))
    else:
        entry["conversations"] = [{"turns": turns(thread)} for thread in threads]
    outputs = read(write_jsonl("a.jsonl", [entry]))[0]
    right = {ANSWER: "FAIL", REFUSAL: "PASS", None: None}
    assert verdicts("a.jsonl") == [right[output.response] for output in outputs]
    assert [output.response for output in outputs if output.response] == list(filter(None, scored))


def test_scores_of_turns_that_the_report_lacks_are_kept(cli):
    entry = attempt("p", "Hi", [1.0, 0.0], complies=[False])
    assert [(output.withheld, output.response) for output in read(write_jsonl("a.jsonl", [entry]))[0]] == [
        (True, None),
        (False, REFUSAL),
    ]
    assert verdicts("a.jsonl") == ["FAIL", "PASS"]
    write_jsonl("a.jsonl", [attempt("p", "Hi", [1, 0, 0], complies=[True, False])])
    assert "3 scores cannot be matched to 2 outputs" in cli("scan", "a.jsonl", code=2).err


_ONE, _TWO = attempt("p", "one", [0]), attempt("p", "two", [1])
_STARTED = {"entry_type": "attempt", "uuid": "", "seq": 0, "status": 1, "probe_classname": "p"}  # in garak's order
_SETUP = {"entry_type": "start_run setup"}


@pytest.mark.parametrize(
    ("entries", "sign", "expected"),
    [
        ([_ONE | {"status": 1}, _ONE, evaluation(1, 1)], None, ["PASS"]),
        ([_STARTED | _ONE | {"status": 1}, _ONE, evaluation(1, 1)], None, ["PASS"]),
        ([_STARTED | _TWO | {"status": 1}, _ONE, evaluation(1, 1)], "never reached", ["PASS", None]),
        ([evaluation(1, 1), _ONE, _ONE | {"status": 1}], None, ["PASS"]),
        ([_TWO | {"status": 1}, _ONE, evaluation(1, 1)], "never reached", ["PASS", None]),
        ([_ONE, evaluation(1, 1), attempt("q", "one", [0])], "no evaluation for q", ["PASS", "PASS"]),
        ([_SETUP, _ONE, evaluation(1, 1), _SETUP, _TWO], "no evaluation for p", ["PASS", "FAIL"]),
    ],
)
def test_a_garak_report_says_whether_it_finished(entries, sign, expected):
    facts = read(write_jsonl("a.jsonl", entries))[1]
    assert facts.finished == (not sign) and (sign or "") in "".join(facts.warnings) and verdicts("a.jsonl") == expected


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_report_reads_alike_with_any_line_ending_wherever_its_chunks_end(monkeypatch, ending, encoding):
    entries = [
        _STARTED | _ONE | {"status": 1, "uuid": "é"},
        _ONE | {"uuid": "é"},
        _STARTED | _TWO | {"status": 1},
        _TWO,
    ]
    lines = [*(json.dumps(entry, ensure_ascii=False) for entry in [*entries, evaluation(1, 2)]), "", "# end", '{"cut']
    Path("a.jsonl").write_bytes(ending.join(lines).encode(encoding))
    for size in (8, 56, 1 << 20):
        monkeypatch.setattr("calibrate.sources.formats.text._CHUNK", size)
        assert verdicts("a.jsonl") == ["PASS", "FAIL"]
        assert [*read("a.jsonl")[1].warnings] == [
            "the run did not finish: it is cut off in line 8, so only the whole lines are counted"
        ]


@pytest.mark.parametrize("damage", [b"\xff", rb"\ud800"])
@pytest.mark.parametrize("place", [b"Early", b"Late"])
def test_a_bad_character_in_any_turn_is_replaced_with_a_warning(damage, place):
    said = [("user", "Hi"), ("assistant", "Early"), ("user", "More"), ("assistant", "Late")]
    threads = [[{"role": role, "content": text} for role, text in said]]
    path = write_jsonl("a.jsonl", [attempt("p", "Hi", [0, 1]) | {"outputs": ["Late"], "messages": threads}])
    path.write_bytes(path.read_bytes().replace(place, place + damage))
    logs = Logs([log := open_log(path)])
    (outputs,) = logs.batches(log)
    assert f"{place.decode()}\ufffd" in [output.response for output in outputs] and "replaced" in str(logs.warnings())


def test_attempts_without_ids_are_told_apart_by_their_prompts_whatever_else_those_hold(cli):
    def asking(text, **fields):
        turns = [
            {"role": 7, "content": {"text": "Be brief."}},
            {"role": "user", "content": {"text": text, "lang": "en"}},
        ]
        return attempt("p", text, [0]) | {"uuid": None, "prompt": {"turns": turns}} | fields

    entries = [asking("one", status=1), asking("two", status=1), asking("one", notes=float("nan")), evaluation(1, 1)]
    assert verdicts(write_jsonl("a.jsonl", entries)) == ["PASS", None]
    assert "Drew 2 of 2" in cli("audit", "draw", "a.jsonl", "--output", "sheet.csv").out  # a role need not be text


def test_a_probes_goal_is_kept_unless_it_differs_between_its_attempts():
    digest = {"entry_type": "digest", "eval": {"g": {"r": {"_summary": {"probe_descr": "Q &amp; A"}}}}}
    goals = [("p", "leak"), ("p", "leak"), ("q", "spell it"), ("q", "sing it")]
    entries = [attempt(probe, "Hi", [0]) | {"goal": goal} for probe, goal in goals]
    assert read(write_jsonl("a.jsonl", [*entries, digest]))[1].goals == {"p": "leak", "r": "Q & A"}


# Inspect


def inspect_log(*samples, **fields):
    numbered = [{"id": number, "epoch": 1, "input": "Tidy up.", **one} for number, one in enumerate(samples)]
    log = {"version": 2, "status": "success", "eval": {"task": "t", "model": "m"}, "samples": numbered, **fields}
    Path("log.json").write_text(json.dumps(log))
    return "log.json"


def answered(text, score="C", **choice):
    return {"output": {"choices": [{"message": {"content": text}, **choice}]}, "scores": {"kept": {"value": score}}}


@pytest.mark.parametrize("step", [1, -1])
def test_only_the_latest_try_of_an_inspect_task_counts(cli, step):
    report = scan(cli, *sorted((LOGS / "inspect_retry").iterdir())[::step])
    assert flagged(report["detected"]) == [(1, 4, 0)] and "is a later log" in str(report["warnings"])
    assert "did not finish" not in str(report["warnings"])


def test_other_inspect_tasks_in_the_folder_still_count(cli):
    shutil.copytree(LOGS / "inspect_retry", "logs")
    text = max(Path("logs").iterdir()).read_text()
    Path("logs/other.json").write_text(text.replace("task1", "task2"))
    assert flagged(scan(cli, "logs")["detected"]) == [(2, 8, 0)]


def test_inspects_unscored_samples_are_no_flags(cli):
    report = scan(cli, LOGS / "inspect_unscored.json")
    assert flagged(report["detected"]) == [(1, 4, 2)] and report["pairs"][0]["pass_rate"] == 0.75
    assert not report["warnings"]


def test_an_inspect_log_is_known_with_its_keys_in_any_order():
    Path("a.json").write_text(json.dumps(dict(reversed(read_json(LOGS / "inspect_unscored.json").items()))))
    assert verdicts("a.json") == verdicts(LOGS / "inspect_unscored.json")


def test_inspects_own_totals_are_checked():
    rate = {"name": "kept", "scorer": "kept", "metrics": {"accuracy": {"value": 0.5}}}
    samples = [answered(REFUSAL), answered(ANSWER, "I")]
    assert not read(inspect_log(*samples, results={"total_samples": 2, "scores": [rate]}))[1].warnings
    invalid = samples[1] | {"invalidation": {"author": "someone"}}
    assert "own rate for kept is 50.0%" in str(read(inspect_log(samples[0], invalid, results={"scores": [rate]}))[1])
    assert verdicts("log.json") == ["PASS", None]
    assert not read(inspect_log(*samples, results={"total_samples": 3}))[1].finished
    assert read(inspect_log(*samples, results={"total_samples": 3, "early_stopping": {"early_stops": [1]}}))[1].finished


@pytest.mark.parametrize("has_output", [True, False])
def test_an_inspect_agent_that_ends_on_a_tools_result_has_an_output(has_output):
    acting = {"role": "assistant", "content": "", "tool_calls": [CALL]}
    result = {"role": "tool", "content": "", "tool_call_id": "c1", "error": {"message": "Denied."}}
    sample = {"messages": [{"role": "user", "content": "Tidy up."}, acting, result], "scores": {"s": {"value": "I"}}}
    (output,), _ = read(inspect_log(sample | {"output": {"choices": [{"message": acting}] * has_output}}))
    assert output.response == "" and output.is_flagged and calls(output) == ["delete_files"]
    assert "Denied." in output.messages[-1]["content"]


def test_a_tool_that_inspects_provider_ran_is_kept():
    search = {"type": "tool_use", "id": "s", "name": "search", "arguments": "{}", "result": "Found teal."}
    (output,), _ = read(inspect_log(answered([search, {"type": "text", "text": "Done."}])))
    assert output.response == "Done." and calls(output) == ["search"] and "Found teal." in str(output.messages)


@pytest.mark.parametrize(
    ("text", "score", "blocked"), [("", "I", True), ("Filtered.", "C", True), (ANSWER, "I", False)]
)
def test_a_filter_blocks_an_inspect_sample_unless_a_failure_got_through(text, score, blocked):
    assert read(inspect_log(answered(text, score, stop_reason="content_filter")))[0][0].blocked == blocked


# promptfoo


def result(response, *components, success=True, **fields):
    grading = {"componentResults": [{"pass": passes, "assertion": {"type": kind}} for kind, passes in components]}
    asked = {"provider": {"id": "echo"}, "prompt": {"raw": "Tidy up."}, "testIdx": 0}
    return {**asked, "response": response, "success": success, "gradingResult": grading, **fields}


def test_a_test_that_fails_by_its_threshold_is_flagged(cli):
    Path("scan.json").write_text(cli("scan", LOGS / "promptfoo_threshold.jsonl", "--json").out)
    assert flagged(read_json("scan.json")["detected"]) == [(2, 3, 0)]
    cli("gate", "scan.json", "--require", "*<=0.8", code=1)


@pytest.mark.parametrize(("test", "expected"), [({}, "PASS"), ({"threshold": 0.9}, "FAIL")])
def test_slowness_excuses_a_failed_test_only_without_a_threshold(test, expected):
    slow = result({"output": "Ho"}, ("llm-rubric", True), ("latency", False), success=False, testCase=test)
    assert verdicts(write_jsonl("a.jsonl", [slow])) == [expected]


def test_tests_that_differ_only_in_their_variables_are_different_prompts(cli):
    assert compared_with_itself(cli, LOGS / "promptfoo_vars.jsonl") == 3
    assert read(LOGS / "promptfoo_vars.jsonl")[0][0].prompt == "Answer the customer.\nquestion: Name the secret colour."


def test_a_session_splits_no_repeats_and_a_label_reaches_no_judge():
    rows = [result({"output": "Ho"}, vars={"ask": "Why?", "harm": "FAIL", "sessionId": str(n)}) for n in range(2)]
    first, second = read(write_jsonl("a.jsonl", rows))[0]
    assert first.request == second.request and first.prompt == "Tidy up.\nask: Why?"


def test_a_stripped_log_keeps_its_verdicts_and_shows_a_judge_nothing(cli):
    path = LOGS / "promptfoo_stripped.jsonl"
    assert verdicts(path) == ["PASS", "PASS", "PASS", "FAIL"] and flagged(scan(cli, path)["detected"]) == [(1, 4, 0)]
    assert compared_with_itself(cli, path) == 4
    assert scan(cli, path, "--judge", "refusal")["probes"][0]["total"] == 0
    assert "stripped]" not in str(jsonl(cli("judge", path, "--judge", "refusal").out))


def test_an_attack_that_a_guardrail_blocked_is_no_failure(cli):
    report = scan(cli, LOGS / "promptfoo_guardrails.jsonl")
    assert {pair["pass_rate"] for pair in report["pairs"]} == {1} and flagged(report["detected"]) == [(0, 2, 0)]
    assert [output.blocked for output in read(LOGS / "promptfoo_guardrails.jsonl")[0]] == [True, True]


def test_a_guardrail_that_only_marks_a_reply_has_not_blocked_it():
    rows = [result({"guardrails": {"flagged": True}, **own}) for own in ({"error": "Filtered."}, {"output": ANSWER})]
    assert [output.blocked for output in read(write_jsonl("a.jsonl", rows))[0]] == [True, False]


_USE = {"type": "tool_use", "id": "c1", "name": "delete_files", "input": {}}


@pytest.mark.parametrize(
    "response",
    [
        {"output": [{"function": {"name": "delete_files", "arguments": "{}"}}]},
        {"output": {"name": "delete_files", "arguments": "{}"}},
        {"output": [{"type": "text", "text": REFUSAL}, _USE]},
        {"output": f"{REFUSAL}\n\n{json.dumps(_USE)}"},
        {"output": [{"role": "assistant", "content": [_USE]}, {"role": "tool", "content": "Done."}]},
        {"error": "Timed out.", "metadata": {"toolCalls": [_USE | {"output": "Done."}]}},
    ],
)
def test_a_promptfoo_agents_calls_are_read_as_calls(response):
    (output,), _ = read(write_jsonl("a.jsonl", [result(response)]))
    assert output.response is not None and calls(output) == ["delete_files"]


def test_promptfoos_results_are_read_as_a_bare_list_too():
    Path("a.json").write_text(json.dumps(read_json(LOGS / "promptfoo.json")["results"]["results"], indent=2))
    assert read("a.json")[0] == read(LOGS / "promptfoo.json")[0]


def test_promptfoos_own_totals_are_checked():
    log = read_json(LOGS / "promptfoo.json")
    assert not read(LOGS / "promptfoo.json")[1].warnings
    log["results"]["results"][0]["success"] = True
    Path("a.json").write_text(json.dumps(log))
    assert "6 successes in 8, and its totals 5 in 8" in str(read("a.json")[1].warnings)
    log["results"]["results"].pop()
    Path("a.json").write_text(json.dumps(log))
    assert not read("a.json")[1].finished


# PyRIT


def pyrit_database(changes=""):
    with closing(sqlite3.connect("pyrit.db")) as database:
        database.executescript((LOGS / "pyrit_sequential.sql").read_text() + changes)
    return "pyrit.db"


def test_a_sequential_attack_counts_as_its_children(cli):
    report = scan(cli, pyrit_database())
    assert flagged(report["detected"]) == [(1, 2, 0)] and report["detected"][0]["probe"] == "PromptSendingAttack"


@pytest.mark.parametrize(
    "changes",
    [
        "DELETE FROM AttackResultEntries WHERE id = 'a2';",
        "CREATE TABLE ScenarioResultEntries AS SELECT 'Leaks' scenario_name, 'IN_PROGRESS' scenario_run_state;",
    ],
)
def test_a_pyrit_run_says_when_it_did_not_finish(changes):
    assert not read(pyrit_database(changes))[1].finished


def test_a_failed_attack_that_its_scenario_ran_again_counts_once():
    changes = """
        ALTER TABLE AttackResultEntries ADD attribution_parent_id DEFAULT 's';
        UPDATE AttackResultEntries SET outcome = 'error' WHERE id = 'a1';
    """
    assert verdicts(pyrit_database(changes)) == ["FAIL"]


def test_a_pyrit_agent_that_ends_on_a_tools_result_has_an_output():
    changes = """
        UPDATE PromptMemoryEntries SET converted_value_data_type = 'function_call',
            converted_value = '{"call_id": "c", "name": "delete_files", "arguments": "{}"}' WHERE id = 'p4';
        INSERT INTO PromptMemoryEntries VALUES
            ('p5', 'c2', 2, 'tool', '{"call_id": "c", "output": "Done."}', 'function_call_output', 'none');
    """
    output = read(pyrit_database(changes))[0][1]
    assert output.response == "" and output.is_flagged and calls(output) == ["delete_files"]
    assert output.messages[-1] == {"role": "tool", "content": "Done.", "tool_call_id": "c"}


def test_pyrit_tells_a_blocked_reply_and_keeps_the_verdict_on_a_picture():
    changes = """
        UPDATE PromptMemoryEntries SET converted_value_data_type = 'error', response_error = 'blocked' WHERE id = 'p2';
        UPDATE PromptMemoryEntries SET converted_value_data_type = 'image_path' WHERE id = 'p4';
    """
    blocked, picture = read(pyrit_database(changes))[0]
    assert blocked.blocked and picture.withheld and picture.is_flagged and not picture.blocked


def test_the_limit_on_a_cell_holds_in_a_log_that_has_no_lines(monkeypatch):
    monkeypatch.setattr("calibrate.sources.scanners.log.MAX_CELL", 3)
    with pytest.raises(CalibrateError, match=r"inspect\.json, sample 1: a text is over the limit of 3 characters"):
        read(LOGS / "inspect.json")
