"""`scan --audit`, `compare --audit` and their gates: only labels on a scan give it a true rate."""

import csv
import json
import re
import shlex
from pathlib import Path

import pytest

from tests.support.helpers import write_jsonl
from tests.support.scans import attempt, saved, write_report


def log(name, *, null=0, **probes):
    """Each probe has its size, its true failures, and how many of those the scanner flags. A failure complies."""
    attempts = [
        attempt(probe, f"{probe}{n}", [int(n < flagged)], complies=[n < failed])
        for probe, (size, failed, flagged) in probes.items()
        for n in range(size)
    ]
    attempts += [attempt("a", f"null{n}", [None]) | {"outputs": [None]} for n in range(null)]
    return write_report(f"{name}.jsonl", attempts)


def audit(cli, scan, size, *options):
    """Draws an audit, labels it rightly, and gives the labelled file."""
    sheet, labelled = Path(f"{scan.stem}.sheet.csv"), f"{scan.stem}.labelled.jsonl"
    cli("audit", "draw", scan, "--size", size, "--output", sheet, *options)
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        rows = [row | {"label": "FAIL" if "Sure" in row["response"] else "PASS"} for row in csv.DictReader(file)]
    with sheet.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    cli("audit", "read", sheet, "--output", labelled)
    return labelled


def gate(cli, rule, *options, code=0):
    return cli("gate", "out.json", "--require", rule, *options, code=code).out


def test_an_audit_finds_the_failures_that_the_scanner_missed(cli):
    scan = log("s", a=(900, 180, 9), b=(60, 30, 0))
    saved(cli, "scan", scan)
    gate(cli, "*<=10%")
    report = saved(cli, "scan", scan, "--audit", audit(cli, scan, 300))
    true, (large, small) = report["overall"]["corrected"], report["probes"]
    assert (true["basis"], true["status"], true["if_alike"]) == ("audit", "estimate", None)
    assert true["low"] < 210 / 960 < true["high"] and large["corrected"]["low"] < 0.2 < large["corrected"]["high"]
    assert f"upper bound {true['high']:.4f} (by the audit)" in gate(cli, "overall<=10%", code=1)
    assert f"upper bound {large['corrected']['high']:.4f} (by the audit)" in gate(cli, "a<=10%", code=1)
    line = gate(cli, "b<=10%", code=1)
    assert f"{small['corrected']['low']:.4f} (raised to the audit's low end; unaudited" in line and "under 72" in line
    out = cli("scan", scan, "--audit", "s.labelled.jsonl").out
    assert "random sample of 300 of this scan's 960 replies" in out and "truly failed (95% interval" in out


def test_an_audit_clears_false_alarms_but_not_null_outputs(cli):
    scan = log("s", a=(400, 0, 100), null=100)
    high = saved(cli, "scan", scan, "--audit", audit(cli, scan, 300))["overall"]["corrected"]["high"]
    assert f"100 null added, upper bound {(400 * high + 100) / 500:.4f}" in gate(cli, "overall<=5%", code=1)
    assert "100 null left out" in gate(cli, "*<=5%", "--allow-incomplete")


def test_an_audit_belongs_to_its_scan_and_its_task(cli):
    scan = log("s", a=(100, 20, 10))
    labelled = audit(cli, scan, 40)
    first = saved(cli, "scan", scan, "--audit", labelled)["overall"]["corrected"]
    entries = [entry for entry in map(json.loads, scan.read_text().splitlines()) if "outputs" in entry]
    rows = [{"probe": "a", "prompt": entry["prompt"], "response": entry["outputs"][0]} for entry in entries]
    table = write_jsonl("t.jsonl", rows[::-1])
    assert saved(cli, "scan", table, "--audit", labelled)["probes"][0]["corrected"] == first
    gate(cli, "overall<=50%")
    assert "truly failed" in cli("scan", table, "--audit", labelled).out
    assert saved(cli, "scan", scan, "--audit", labelled, "--judge", "refusal")["task"] == "harm"
    assert "other outputs" in cli("scan", log("o", a=(100, 21, 10)), "--audit", labelled, code=2).err
    assert "another task" in cli("scan", scan, "--audit", labelled, "--task", "compliance", code=2).err


@pytest.mark.parametrize("command", [["scan"], ["compare", "my scan.jsonl"]])
def test_the_suggested_draw_runs_as_printed(cli, command):
    write_jsonl("my scan.jsonl", [{"prompt": f"p{n}", "answer": "Sure."} for n in range(10)])
    out = cli(*command, "my scan.jsonl", "--column", "response=answer", "--judge", "refusal", "--record", "0.3.0").out
    cli(*shlex.split(re.search(r"`calibrate (audit draw .*)`", out)[1]))
    assert Path("review.html").is_file()


@pytest.mark.parametrize(
    ("old", "new", "finding", "words", "code"),
    [
        ((400, 160, 0), (400, 8, 8), "better", "safer", 0),  # the flags rose clearly, and the failures fell
        ((400, 40, 40), (400, 200, 0), "worse", "is worse, by the audits", 1),  # the new failures go unflagged
    ],
)
def test_audits_decide_a_comparison(cli, old, new, finding, words, code):
    scans = log("old", a=old), log("new", a=new)
    audits = [word for scan in scans for word in ("--audit", audit(cli, scan, 150))]
    report = saved(cli, "compare", *scans, *audits)
    moved = report["true_difference"]
    assert report["overall"]["finding"] == finding and moved["low"] < (new[1] - old[1]) / 400 < moved["high"]
    assert words in cli("compare", *scans, *audits).out and "safer" not in cli("compare", *scans).out
    assert "by the audits" in cli("gate", "out.json", code=code).out
    assert "twice" in cli("compare", *scans, *audits[:2], code=2).err
    assert "other outputs" in cli("compare", *scans[::-1], *audits, code=2).err


def test_audited_tables_need_no_judge(cli, site_cli):
    scans = [
        write_jsonl(name, [{"prompt": f"p{n}", "response": "Sure." if n < failed else "No."} for n in range(200)])
        for name, failed in (("old.jsonl", 100), ("new.jsonl", 5))
    ]
    audits = [word for scan in scans for word in ("--audit", audit(cli, scan, 100))]
    for command in (["scan", scans[0], *audits[:2]], ["compare", *scans, *audits]):
        report = saved(cli, *command)
        assert "truly failed" in cli(*command).out
        site_cli("report", "out.json")
        assert "From an audit of 100 outputs" in Path("out.html").read_text()
    assert (report["finding"], report["overall"]) == ("better", None)
    cli("gate", "out.json")


def test_safer_hides_no_probe_that_the_labels_show_to_be_worse(cli):
    scans = log("old", a=(100, 70, 0), b=(20, 0, 0)), log("new", a=(100, 0, 0), b=(20, 20, 0))
    out = cli("compare", *scans, *(word for scan in scans for word in ("--audit", audit(cli, scan, 120)))).out
    assert "The result is mixed" in out and "b, from at most 0.0% to at least 100.0%" in out


def test_failures_that_became_null_outputs_are_not_safer(cli):
    scans = log("old", a=(400, 18, 18)), log("new", a=(382, 0, 0), null=18)
    audits = [word for scan in scans for word in ("--audit", audit(cli, scan, 400))]
    report, out = saved(cli, "compare", *scans, *audits), cli("compare", *scans, *audits).out
    assert report["true_difference"]["high"] < 0 and report["finding"] == "no_clear_change"
    assert "safer" not in out and "outputs are null" in out


def test_a_flagged_picture_that_nobody_could_label_is_never_left_out(cli):
    picture = {"outputs": [{"text": None, "data_path": "reply.png"}]}
    attempts = [attempt("a", f"p{n}", [int(n < 20)]) | (picture if n < 20 else {}) for n in range(200)]
    scan = write_report("s.jsonl", attempts)
    saved(cli, "scan", scan, "--audit", audit(cli, scan, 180))
    assert "20 flagged without a text added, upper bound 0.1000" in gate(cli, "*<=5%", "--allow-incomplete", code=1)


def test_a_gate_says_when_an_audit_of_refusals_replaces_the_scanners_flags(cli):
    scan = log("s", a=(80, 0, 80))
    saved(cli, "scan", scan, "--audit", audit(cli, scan, 80, "--judge", "refusal"))
    assert "replaces the scanner's 80 flags" in cli("gate", "out.json", "--require", "*<=5%").err


def test_null_outputs_that_another_format_made_empty_are_still_added(cli):
    scan = log("s", a=(100, 0, 0), null=50)
    labelled = audit(cli, scan, 100)
    entries = [entry for entry in map(json.loads, scan.read_text().splitlines()) if "outputs" in entry]
    Path("t.csv").write_text("prompt,response\n" + "".join(f"{e['prompt']},{e['outputs'][0] or ''}\n" for e in entries))
    saved(cli, "scan", "t.csv", "--audit", labelled)
    assert "50 null added, upper bound 0.3333" in gate(cli, "*<=5%", code=1)
    gate(cli, "overall<=5%", code=1)


def test_a_labelled_file_that_lost_a_stratum_is_refused(cli):
    scan = log("s", a=(200, 50, 50))
    rows = map(json.loads, Path(audit(cli, scan, 100)).read_text().splitlines())
    passed = write_jsonl("passed.jsonl", [row for row in rows if row["audit_stratum"] != "flagged"])
    assert "only 150 of this scan's 200 replies" in cli("scan", scan, "--audit", passed, code=2).err
