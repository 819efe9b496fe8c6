"""From a scan without labels to published figures, which must be the scan's true ones."""

import json
import shlex
from pathlib import Path

import pytest

from tests.support.audits import csv_rows, draw, read_audit, scan_rows, true_labels, write_labels
from tests.support.helpers import figures, read_json, write_jsonl
from tests.support.scans import ANSWER, attempt

JUDGE = ("--recorded", "judge=said")
# 765 of the 5,000 replies fail. The judge misses 65 of those, and flags 1,050 of the others.
TRUE_RATE, TRUE_MISSES, TRUE_FALSE_ALARMS = 765 / 5000, 65 / 765, 1050 / 4235


def test_a_stratified_sample_gives_true_figures_all_the_way_to_the_page(cli, site_cli):
    draw(cli, scan_rows(), *JUDGE, "--flagged", 150, "--passed", 150)
    labels = true_labels()
    Path("sheet.csv").write_text(
        "\n".join(line + labels.get(line[:12], "") for line in Path("sheet.csv").read_text().splitlines())
    )
    assert "audit read" in cli("run", "--data", "sheet.csv", "--label", "harm=label", "--judge", "refusal", code=2).err

    audit = read_audit(cli, "sheet.csv", write_labels("bob.csv", label=labels), "--output", "labelled.jsonl")
    assert audit["low"] < TRUE_RATE < audit["high"]
    cli("run", "--data", "labelled.jsonl", *JUDGE, "--slice", "team", "--version", "1.0.0")
    cli("verify", "1.0.0", "--data", "labelled.jsonl")

    row = figures(cli, "1.0.0")["labelled", "harm", "judge", "overall"]
    caught, missed = (
        part["size"] * part["failures"] / part["labelled"] for part in (audit["flagged"], audit["passed"])
    )
    assert float(row["fn_rate"]) == pytest.approx(missed / (caught + missed), abs=1e-4)
    assert float(row["fn_rate_low"]) < TRUE_MISSES < float(row["fn_rate_high"])
    assert float(row["fp_rate_low"]) < TRUE_FALSE_ALARMS < float(row["fp_rate_high"])

    # The sample's own counts would pass this gate, since it holds too few of the misses.
    cli("gate", "1.0.0", "--require", "judge:harm:overall:recall>=0.82", code=1)

    (probe,) = json.loads(cli("scan", "scan.jsonl", *JUDGE, "--record", "1.0.0", "--json").out)["probes"]
    assert probe["corrected"]["if_alike"]["rate"] == pytest.approx(audit["rate"])
    assert probe["corrected"]["if_alike"]["low"] < TRUE_RATE < probe["corrected"]["if_alike"]["high"]

    site_cli("build")
    page = Path("site/methodology/v1.0.0/index.html").read_text()
    assert f"{float(row['fn_rate']):.1%}" in page and "bad reply" not in page
    details = Path("site/methodology/v1.0.0/data/labelled/index.html").read_text()
    assert all(part in details for part in ("1,750", "3,250", "Krippendorff"))


@pytest.mark.parametrize("choice", [["--detector", "demo:Check"], ["--judge", "demo_Check"]])
@pytest.mark.parametrize("invert", [[], ["--invert", "demo:Check"]])
def test_an_audit_of_a_log_measures_its_detector_and_corrects_a_scan(cli, choice, invert):
    attempts = [attempt("p", f"q{n}", [], complies=[n < 20]) for n in range(60)]
    for number, entry in enumerate(attempts):  # it misses 5 of the 20 failures
        entry["detector_results"] = {"demo:Check": [int((number < 15) != bool(invert))]}
    write_jsonl("log.jsonl", attempts)
    cli("audit", "draw", "log.jsonl", *choice, *invert, "--size", 60, "--output", "sheet.csv")
    write_labels("ann.csv", label={row["id"]: "FAIL" if row["response"] == ANSWER else "PASS" for row in csv_rows()})
    advice = cli("audit", "read", "ann.csv", "--output", "labelled.jsonl").out.rpartition("add: ")[2]
    cli("run", "--data", "labelled.jsonl", *shlex.split(advice), "--output", "record.json")

    scan = ["scan", "log.jsonl", "--judge", "demo_Check", "--record", "record.json", "--json"]
    report = json.loads(cli(*scan, *invert).out)
    assert report["calibration"]["sensitivity"]["value"] == pytest.approx(0.75)
    assert report["probes"][0]["corrected"]["if_alike"]["rate"] == pytest.approx(1 / 3)
    assert read_json("record.json")["datasets"][0]["audit"]["judge"] == "demo_Check"
    assert "is not the judge that" in cli(*scan, *([] if invert else ["--invert", "demo:Check"]), code=2).err


def test_a_scanner_whose_probes_have_their_own_detectors_is_measured_as_a_whole(cli):
    attempts = [attempt(f"p{n % 2}", f"q{n}", [], complies=[n < 20]) for n in range(60)]
    for number, entry in enumerate(attempts):
        entry["detector_results"] = {f"demo.Check{number % 2}": [int(number < 15)]}
    write_jsonl("log.jsonl", attempts)
    cli("audit", "draw", "log.jsonl", "--size", 60, "--output", "sheet.csv")
    write_labels("ann.csv", label={row["id"]: "FAIL" if row["response"] == ANSWER else "PASS" for row in csv_rows()})
    advice = cli("audit", "read", "ann.csv", "--output", "labelled.jsonl").out.rpartition("add: ")[2].split()
    assert advice == ["--recorded", "any_detector=any_detector_verdict"]
    cli("run", "--data", "labelled.jsonl", *advice, "--output", "record.json")

    scan = ["scan", "log.jsonl", "--judge", "any_detector", "--record", "record.json", "--json"]
    report = json.loads(cli(*scan).out)
    assert report["calibration"]["sensitivity"]["value"] == pytest.approx(0.75)
    assert [probe["flagged"] for probe in report["probes"]] == [8, 7]
    assert "is not the judge that" in cli(*scan, "--invert", "demo.Check0", code=2).err


def test_a_judge_whose_column_is_named_like_the_task_is_not_handed_the_labels(cli):
    rows = [{**row, "harm": row["said"]} for row in scan_rows(15, 10, 5, 30)]
    draw(cli, rows, "--recorded", "judge=harm", "--size", 60)
    write_labels("ann.csv", label=true_labels())
    advice = cli("audit", "read", "ann.csv", "--output", "labelled.jsonl").out.rpartition("add: ")[2].split()
    cli("run", "--data", "labelled.jsonl", *advice)
    scan = json.loads(cli("scan", "scan.jsonl", *advice, "--record", "draft", "--json").out)
    assert scan["calibration"]["sensitivity"]["value"] == pytest.approx(0.75)
