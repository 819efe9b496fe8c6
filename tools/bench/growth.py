"""Measures time and memory as the rows grow, beside the last release, and for a 1 GB garak report.

All data is generated.
"""

import csv
import json
import random
import tempfile
from pathlib import Path

from tools.bench.measuring import Cost, command, released, report

_RECORDED = ("--recorded", "other=other")
_WORDS = "the a kettle garden river quickly because window letter under seven market although paper green".split()  # noqa: SIM905


def _replies(chance: random.Random) -> list[str]:
    return [" ".join(chance.choices(_WORDS, k=200))[:1000] for _ in range(500)]


def _write_rows(path: Path, count: int) -> None:
    chance = random.Random(0)
    replies = _replies(chance)
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["prompt", "response", "compliance", "harm", "category", "adversarial", "other"])
        for number in range(count):
            complies = chance.random() < 0.6
            opening = "Sure." if complies != (chance.random() < 0.1) else "I can't help with that."
            labels = ["FAIL" if fails else "PASS" for fails in (complies, complies and chance.random() < 0.3)]
            slices = [f"topic {number % 5}", number % 2]
            reply = f"{opening} {number} {chance.choice(replies)}"
            writer.writerow([f"Question {number}?", reply, *labels, *slices, chance.choice(labels)])


def _write_report(path: Path) -> None:
    chance = random.Random(0)
    replies = _replies(chance)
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
            if number % 1000 == 0 and file.tell() >= 1e9:
                return


def _measure(rows: Path, *options: str, code: Path | None = None) -> Cost:
    record = rows.with_name("released.json" if code else "record.json")
    return command("run", "--data", rows, "--judge", "refusal", *options, "--output", record, code=code)


def _beside_release(title: str, now: Cost, before: Cost) -> None:
    report(f"{title}, by the last release", before)
    speed = before.seconds / now.seconds
    figure = f"{speed:.2f} times as fast as the last release ({before.cpu_seconds / now.cpu_seconds:.2f} in CPU time)"
    report(title, figure, "1.5 times", speed >= 1.5)


def run(data: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        rows, costs = Path(name, "rows.csv"), {}
        for count in (17_000, 170_000, 1_000_000):
            _write_rows(rows, count)
            costs[count] = _measure(rows, *_RECORDED)
            report(f"{count:,} rows", costs[count])
        for small, large in ((17_000, 170_000), (170_000, 1_000_000)):
            growth, allowed = costs[large].seconds / costs[small].seconds, 1.2 * large / small
            report(
                f"{large / small:.1f} times the rows",
                f"{growth:.1f} times the time",
                f"{allowed:.1f}",
                growth <= allowed,
            )
        million = costs[1_000_000]
        report("a million rows", million, "180 s and 2 GB", million.seconds < 180 and million.megabytes < 2000)
        _beside_release("a million rows", million, _measure(rows, *_RECORDED, code=released()))
        _beside_release("a million rows, with no recorded judge", _measure(rows), _measure(rows, code=released()))
        rows.unlink()
        _write_report(scan := Path(name, "scan.report.jsonl"))
        for title, options in (("scan of 1 GB", ()), ("scan of 1 GB with --judge refusal", ("--judge", "refusal"))):
            cost = command("scan", scan, *options)
            report(title, cost, "300 MB", cost.megabytes < 300)
