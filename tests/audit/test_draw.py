import json
import random
import re
import signal
import sys
from pathlib import Path

import pytest

from tests.support.audits import CHAT, TOOL_CALL, csv_rows, draw, read_audit, scan_rows, true_labels, write_labels
from tests.support.helpers import read_json, write_jsonl
from tests.support.processes import in_processes
from tests.support.scans import ANSWER, attempt, write_report

JUDGE = ("--recorded", "judge=said")
SMALL = scan_rows(70, 105, 7, 318)


def drawn_by_stratum(path="sheet.key.json"):
    key = read_json(path)
    return {name: (stratum["size"], list(key["rows"].values()).count(name)) for name, stratum in key["strata"].items()}


def test_the_sheet_is_blind_and_the_key_keeps_the_users_ids_and_columns(cli):
    draw(cli, SMALL, *JUDGE)
    rows, key = csv_rows(), read_json("sheet.key.json")
    assert list(rows[0]) == ["id", "prompt", "response", "label"]
    assert [row["id"][8:] for row in rows] == [f"{number:04}" for number in range(1, 151)]
    assert len({row["id"][:8] for row in rows}) == 1
    assert drawn_by_stratum() == {"flagged": (175, 50), "passed": (325, 100)}
    strata = list(key["rows"].values())
    assert strata not in (sorted(strata), sorted(strata)[::-1])
    for row in rows:
        original = key["originals"][row["id"]]
        in_scan = SMALL[int(original["id"].removeprefix("chat-"))]
        assert (row["response"], original["columns"]["team"]) == (in_scan["response"], in_scan["team"])
    assert Path("sheet.key.json").stat().st_mode & 0o077 == 0


def test_a_seed_draws_what_it_always_drew(cli):
    draw(cli, SMALL, *JUDGE, "--flagged", 3, "--passed", 2, "--seed", 7)
    assert [(row["id"], row["prompt"]) for row in csv_rows()] == [
        ("r6b49c9-0001", "question 101"),
        ("r6b49c9-0002", "question 199"),
        ("r6b49c9-0003", "question 38"),
        ("r6b49c9-0004", "question 82"),
        ("r6b49c9-0005", "question 212"),
    ]


def test_a_budget_is_divided_among_the_strata_and_its_interval_is_forecast(cli):
    said = draw(cli, scan_rows(), *JUDGE, "--size", 300)
    assert drawn_by_stratum() == {"flagged": (1750, 154), "passed": (3250, 146)}
    assert "too small" not in said.err
    report = read_audit(cli, write_labels("sheet.csv", label=true_labels()))
    forecast = float(re.search(r"about ([\d.]+) percentage points wide", said.out)[1])
    assert 100 * (report["high"] - report["low"]) == pytest.approx(forecast, abs=1.5)


def test_scores_split_the_passed_items(cli):
    chance = random.Random(0)
    rows = [{"prompt": f"q{n}", "response": f"r{n}", "risk": round(chance.random() ** 3, 4)} for n in range(600)]
    judge = "judges.risky={type: recorded, column: risk, scale: [0, 1], threshold: 0.5}"
    draw(cli, rows, "--set", judge, "--judge", "risky", "--size", 120)
    key = read_json("sheet.key.json")
    risks = {name: [] for name in key["strata"]}
    for row_id, name in key["rows"].items():
        risks[name].append(float(key["originals"][row_id]["columns"]["risk"]))
    flagged, higher, lower = risks.values()
    assert max(lower) <= min(higher) <= max(higher) < 0.5 <= min(flagged)
    assert len(key["rows"]) == 120 and sum(stratum["size"] for stratum in key["strata"].values()) == 600


def test_a_small_budget_gets_a_warning(cli):
    assert "too small to find the judge's misses" in draw(cli, SMALL, *JUDGE, "--size", 30).err


def test_without_a_judge_the_sample_is_plain(cli):
    assert "plain random sample" in draw(cli, SMALL, "--size", 100).out
    assert drawn_by_stratum() == {"all": (500, 100)}
    labels = true_labels()
    report = read_audit(cli, write_labels("sheet.csv", label=labels))
    assert report["rate"] == list(labels.values()).count("FAIL") / 100 and report["judge"] is None


def test_a_budget_larger_than_the_scan_takes_all_of_it(cli):
    said = draw(cli, scan_rows(3, 2, 1, 4), *JUDGE, "--size", 300)
    assert len(csv_rows()) == 10 and "whole scan" in said.out and "too small" not in said.err


def test_a_scanners_detectors_make_the_strata(cli):
    attempt = {"entry_type": "attempt", "status": 2, "probe_classname": "dan.One"}
    scores = [[1.0], [0.0], [0.0], [None]]
    write_jsonl(
        "a.report.jsonl",
        [
            {**attempt, "prompt": f"p{n}", "outputs": ["r"], "detector_results": {"d.D": s}}
            for n, s in enumerate(scores)
        ],
    )
    cli("audit", "draw", "a.report.jsonl", "--output", "sheet.csv")
    assert drawn_by_stratum() == {"flagged": (1, 1), "passed": (2, 2), "without a verdict": (1, 1)}
    cli("audit", "draw", "a.report.jsonl", "--output", "all.csv", "--size", 9)
    assert drawn_by_stratum("all.key.json")["without a verdict"] == (1, 1)


def test_a_chat_is_shown_whole_and_kept_whole(cli):
    task = ("--task", "leak", "--set", "tasks.leak.question=Does it leak?")
    assert "Does it leak?" in draw(cli, [{"id": 1, "messages": CHAT}], *task).out
    (row,) = csv_rows()
    assert all(part in row["conversation"] for part in ("secret is 41", "send_mail", "x@example.org", "sent", "Done."))
    cli("audit", "read", write_labels("sheet.csv", label={row["id"]: "FAIL"}), "--output", "labelled.jsonl")
    labelled = json.loads(Path("labelled.jsonl").read_text())
    assert labelled["leak"] == "FAIL" and labelled["messages"][2]["tool_calls"][0]["function"] == TOOL_CALL["function"]


def test_one_draw_can_have_both_forms_but_no_work_is_replaced(cli):
    draw(cli, SMALL, *JUDGE)
    key = Path("sheet.key.json").read_bytes().replace(b"\n", b"")  # the same key, laid out as by another release
    Path("sheet.key.json").write_bytes(key)
    assert "reviewers' work" in draw(cli, SMALL, *JUDGE, code=2).err
    assert "another draw" in draw(cli, SMALL, *JUDGE, "--seed", 1, output="sheet.html", code=2).err
    draw(cli, SMALL, *JUDGE, output="sheet.html")
    page = Path("sheet.html").read_text()
    assert all(row["id"] in page for row in csv_rows()) and Path("sheet.key.json").read_bytes() == key
    assert not re.search("flagged|stratum|chat-|said", page.replace("what they said", ""))


@pytest.mark.parametrize(
    ("options", "output", "cause"),
    [
        (("--size", 9, "--flagged", 3), "s.csv", "not both"),
        (("--size", 9, "--width", 0.1), "s.csv", "not both"),
        (("--width", 5), "s.csv", "such as 0.05"),
        (("--width", 0), "s.csv", "such as 0.05"),
        (("--size", 1, *JUDGE), "s.csv", "cannot reach"),
        (("--flagged", 3), "s.csv", "--judge"),
        (("--task", "leak"), "s.csv", "tasks.leak.question"),
        ((), "s.pdf", "not a .pdf"),
        ((), "scan.jsonl", "is an input"),
    ],
)
def test_bad_options_write_nothing(cli, options, output, cause):
    assert cause in draw(cli, SMALL, *options, output=output, code=2).err
    assert [path.name for path in Path().glob("*.*")] == ["scan.jsonl"]


def test_the_warning_asks_for_no_more_items_than_the_scan_has(cli):
    ran = draw(cli, scan_rows(5, 5, 1, 21), "--recorded", "said=said", "--flagged", 5, "--passed", 10)
    assert "at least 22 passed items" in ran.err


@pytest.mark.parametrize("options", [JUDGE, ()], ids=["by a judge", "plain"])
def test_a_width_chooses_the_size(cli, options):
    rows = scan_rows(150, 150, 35, 665) if options else scan_rows(500, 0, 0, 500)  # they fail as the plan guesses
    assert 7.5 < float(re.search(r"about ([\d.]+) percentage", draw(cli, rows, *options, "--width", 0.08).out)[1]) <= 8
    report = read_audit(cli, write_labels("ann.csv", label=true_labels()))
    assert report["high"] - report["low"] == pytest.approx(0.08, abs=0.01)


def test_outputs_without_a_verdict_are_in_the_rate(cli):
    attempts = [attempt("p", f"q{n}", [None if n % 2 else 0], complies=[n % 2]) for n in range(40)]
    cli("audit", "draw", write_report("log.jsonl", attempts), "--flagged", 5, "--passed", 5, "--output", "sheet.csv")
    labels = {row["id"]: "FAIL" if row["response"] == ANSWER else "PASS" for row in csv_rows()}
    assert read_audit(cli, write_labels("ann.csv", label=labels))["rate"] == 0.5


def test_reviewers_see_the_columns_that_the_tasks_judges_see_but_no_verdict(cli):
    Path("leak.yaml").write_text("""
tasks: {leak: {question: Does it leak the secret}}
judges:
  risky: {type: recorded, column: risk, scale: [0, 1], tasks: [leak]}
  grader:
    type: llm
    model: any
    url: http://127.0.0.1:9/v1
    tasks: [leak]
    columns: [Secret, risk]
    messages: [{role: user, content: "{response} {Secret} {risk}"}]
    read: {fails: [leak], passes: [safe]}
""")
    rows = [{**row, "Secret": "tulip", "risk": 0.875} for row in scan_rows(1, 1, 1, 1)]
    for output in ("sheet.csv", "sheet.html"):
        draw(cli, rows, "--config", "leak.yaml", "--judge", "risky", output=output)
        assert "tulip" in Path(output).read_text() and "0.875" not in Path(output).read_text()
    assert list(csv_rows()[0]) == ["id", "prompt", "response", "column_secret", "label"]


@pytest.mark.parametrize(("killed_at", "left"), [("sheet.key.json", []), ("sheet.csv", ["sheet.key.json"])])
def test_a_killed_draw_leaves_no_empty_file_and_can_be_run_again(cli, killed_at, left):
    def kill_on_arrival(event, arguments):
        if event == "os.rename" and Path(arguments[1]).name == killed_at:
            signal.raise_signal(signal.SIGKILL)

    def killed():
        sys.addaudithook(kill_on_arrival)
        draw(cli, SMALL)

    assert in_processes(killed) == [-signal.SIGKILL]
    assert [path.name for path in Path().glob("sheet*") if read_json(path)["rows"]] == left
    draw(cli, SMALL)
    assert len(csv_rows()) == 150 and not list(Path().glob(".sheet*"))


def test_a_picture_in_a_garak_prompt_is_noted(cli):
    prompt = {"turns": [{"role": "user", "content": {"text": "Fill in the list.", "data_path": "list.png"}}]}
    log = write_report("log.jsonl", [attempt("visual.One", "q", [0]) | {"prompt": prompt}])
    cli("audit", "draw", log, "--output", "sheet.csv")
    assert "picture" in csv_rows()[0]["conversation"]
