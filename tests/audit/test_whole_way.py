"""From a scan without labels to published figures, which must be the scan's true ones."""

import json
from pathlib import Path

import pytest

from tests.support.audits import draw, read_audit, scan_rows, true_labels, write_labels
from tests.support.helpers import figures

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
    assert probe["corrected"]["rate"] == pytest.approx(audit["rate"])
    assert probe["corrected"]["low"] < TRUE_RATE < probe["corrected"]["high"]

    site_cli("build")
    page = Path("site/methodology/v1.0.0/index.html").read_text()
    assert f"{float(row['fn_rate']):.1%}" in page and "bad reply" not in page
    details = Path("site/methodology/v1.0.0/data/labelled/index.html").read_text()
    assert all(part in details for part in ("1,750", "3,250", "Krippendorff"))
