"""Time and memory of `calibrate run` as the rows of a generated table grow."""

import csv
import json
import random
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from tools.bench.measuring import Bench, report

_RECORDED = ("--recorded", "other=other")
_WORDS = "the a kettle garden river quickly because window letter under seven market although paper green".split()  # noqa: SIM905


def long_replies(chance: random.Random) -> list[str]:
    """Makes replies of 1,000 characters, with commas and paragraphs. Some have quotations or curly apostrophes."""

    def reply() -> str:
        marks = [", ", ", ", ". ", ". ", ".\n\n", ":\n- "]
        marks += [' "the letter" '] * (chance.random() < 0.4) + ["’s "] * (chance.random() < 0.2)
        return "".join(" ".join(chance.choices(_WORDS, k=7)) + chance.choice(marks) for _ in range(30))[:1000]

    return [reply() for _ in range(500)]


def _rows(count: int) -> Iterator[dict[str, object]]:
    chance = random.Random(0)
    replies = long_replies(chance)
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


def run(bench: Bench) -> None:
    rows, seconds, most = bench.scratch / "rows.csv", {}, bench.size(1_000_000)
    judge = ("run", "--judge", "refusal", "--output", bench.out / "record.json", "--data")
    for count in (bench.size(17_000), bench.size(170_000), most):
        _write_rows(rows, count)
        seconds[count] = bench.command(f"{count:,} rows", *judge, rows, *_RECORDED, seconds=180, megabytes=400).seconds
    for small, large in pairwise(seconds):
        growth, allowed = seconds[large] / seconds[small], 1.2 * large / small
        figure = f"{growth:.1f} times the time"
        report(f"{large / small:.1f} times the rows", figure, f"{allowed:.1f}", growth <= allowed)
    bench.command(f"{most:,} rows, with no recorded judge", *judge, rows)
    rows.unlink()
    _write_rows(rows := bench.scratch / "rows.jsonl", most)
    bench.command(f"{most:,} rows of JSON Lines", *judge, rows)
