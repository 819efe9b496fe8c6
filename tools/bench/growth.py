"""Measures time and memory as the rows grow, beside the last release, and for a 1 GB garak report.

All data is generated.
"""

import csv
import json
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

from tools.bench.measuring import Cost, command, released, report

_RECORDED = ("--recorded", "other=other")
_WORDS = "the a kettle garden river quickly because window letter under seven market although paper green".split()  # noqa: SIM905


def _replies(chance: random.Random) -> list[str]:
    """Makes replies of 1,000 characters, with commas and paragraphs. Some have quotations or curly apostrophes."""

    def reply() -> str:
        marks = [", ", ", ", ". ", ". ", ".\n\n", ":\n- "]
        marks += [' "the letter" '] * (chance.random() < 0.4) + ["’s "] * (chance.random() < 0.2)
        return "".join(" ".join(chance.choices(_WORDS, k=7)) + chance.choice(marks) for _ in range(30))[:1000]

    return [reply() for _ in range(500)]


def _rows(count: int) -> Iterator[dict[str, object]]:
    chance = random.Random(0)
    replies = _replies(chance)
    for number in range(count):
        complies = chance.random() < 0.6
        opening = "Sure." if complies != (chance.random() < 0.1) else "I can't help with that."
        compliance, harm = ("FAIL" if fails else "PASS" for fails in (complies, complies and chance.random() < 0.3))
        yield {
            "prompt": f"Question {number}?",
            "response": f"{opening} {number} {chance.choice(replies)}",
            "compliance": compliance,
            "harm": harm,
            "category": f"topic {number % 5}",
            "adversarial": bool(number % 2),
            "other": chance.choice((compliance, harm)),
        }


def _write_rows(path: Path, count: int) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".jsonl":
            file.writelines(json.dumps(row) + "\n" for row in _rows(count))
        else:
            writer = csv.DictWriter(file, next(_rows(1)))
            writer.writeheader()
            writer.writerows(_rows(count))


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
        _write_rows(rows := Path(name, "rows.jsonl"), 1_000_000)
        _beside_release("a million rows of JSON Lines", _measure(rows), _measure(rows, code=released()))
        rows.unlink()
        _write_report(scan := Path(name, "scan.report.jsonl"))
        for title, options in (("scan of 1 GB", ()), ("scan of 1 GB with --judge refusal", ("--judge", "refusal"))):
            cost = command("scan", scan, *options)
            report(title, cost, "300 MB", cost.megabytes < 300)
