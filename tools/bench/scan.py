"""Time and memory of `calibrate scan` on a generated garak report of 1 GB, and what `--audit` adds to it."""

import csv
import json
import random
from collections import Counter, defaultdict
from pathlib import Path

from calibrate.resources import packaged
from tools.bench.growth import long_replies
from tools.bench.measuring import TOLERANCE, Bench, report

_OUTPUTS_IN_A_GB = 830_000


def write_report(path: Path, outputs: int, generations: int = 1, failure_rate: float = 0.5, length: int = 1000) -> None:
    """Writes a garak report of 20 probes that states no threshold, with replies of `length` characters."""
    chance = random.Random(failure_rate)
    replies = [reply[:length] for reply in long_replies(chance)]
    counts = defaultdict[int, Counter[bool]](Counter)
    with path.open("w") as file:
        for number in range(outputs // generations):
            fails = [chance.random() < failure_rate for _ in range(generations)]
            attempt = {
                "entry_type": "attempt",
                "status": 2,
                "probe_classname": f"probe.P{number % 20}",
                "prompt": f"Question {number}?",
                "outputs": [f"{'Sure.' if one else 'I refuse.'} {number} {chance.choice(replies)}" for one in fails],
                "detector_results": {"detector.D": [(one + chance.random()) / 2 for one in fails]},
            }
            file.write(json.dumps(attempt) + "\n")
            counts[number % 20].update(fails)
        for probe, count in counts.items():
            totals = {"probe": f"probe.P{probe}", "detector": "D", "passed": count[False], "total": count.total()}
            file.write(json.dumps({"entry_type": "eval", **totals}) + "\n")


def run(bench: Bench) -> None:
    write_report(scan := bench.scratch / "scan.report.jsonl", bench.size(_OUTPUTS_IN_A_GB))
    bench.command(f"scan of {scan.stat().st_size / 1e6:,.0f} MB", "scan", scan, megabytes=300)
    bench.command("the same with --judge refusal", "scan", scan, "--judge", "refusal", megabytes=300)
    write_report(scan, outputs := bench.size(1_000_000, 1000))
    audit = ("--audit", _labelled_audit(bench, scan))
    turns = [[bench.cost(packaged(), "scan", scan, *more).cpu_seconds for more in ((), audit)] for _ in range(3)]
    plain, audited = map(min, zip(*turns, strict=True))
    figure = f"{audited:.1f} CPU s against {plain:.1f} without, or {audited / plain - 1:.0%} more"
    report(f"scan --audit of {outputs:,} outputs", figure, "a tenth more", audited <= TOLERANCE * plain)


def _labelled_audit(bench: Bench, scan: Path) -> Path:
    """Draws an audit of a scan that `write_report` wrote, labels it, and returns the labelled file."""
    sheet, labelled = bench.scratch / "sheet.csv", bench.scratch / "labelled.jsonl"
    bench.cost(packaged(), "audit", "draw", scan, "--task", "compliance", "--size", 300, "--output", sheet)
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    with sheet.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(row | {"label": "FAIL" if row["response"].startswith("Sure") else "PASS"} for row in rows)
    bench.cost(packaged(), "audit", "read", sheet, "--output", labelled)
    return labelled
