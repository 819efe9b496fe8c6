"""Time and memory of `calibrate scan` on a generated garak report of 1 GB."""

import json
import random
from pathlib import Path

from tools.bench.growth import long_replies
from tools.bench.measuring import Bench


def _write_report(path: Path, size: int) -> None:
    chance = random.Random(0)
    replies = long_replies(chance)
    with path.open("w") as file:
        for number in range(1 << 30):
            attempt = {
                "entry_type": "attempt",
                "status": 2,
                "probe_classname": f"probe.P{number % 20}",
                "prompt": f"Question {number}?",
                "outputs": [chance.choice(replies)],
                "detector_results": {"detector.D": [chance.random()]},
            }
            file.write(json.dumps(attempt) + "\n")
            if number % 1000 == 0 and file.tell() >= size:
                return


def run(bench: Bench) -> None:
    _write_report(scan := bench.scratch / "scan.report.jsonl", size := bench.size(10**9))
    bench.command(f"scan of {size / 1e6:,.0f} MB", "scan", scan, megabytes=300)
    bench.command("the same with --judge refusal", "scan", scan, "--judge", "refusal", megabytes=300)
