"""Time and memory of `calibrate scan` on a generated garak report of 1 GB."""

import json
import random
from collections import Counter, defaultdict
from pathlib import Path

from tools.bench.growth import long_replies
from tools.bench.measuring import Bench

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
