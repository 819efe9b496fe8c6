"""Time and memory of `calibrate scan` on a generated garak report of 1 GB, and what `--audit` adds to it."""

import csv
import json
import random
from collections import Counter, defaultdict
from operator import or_
from pathlib import Path
from uuid import UUID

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


def write_as_garak_does(path: Path, size: int, generations: int, length: int, *, is_old: bool) -> None:
    """Writes `size` bytes in the form of garak 0.10 or 0.16: each attempt twice, and each reply in two places."""
    chance = random.Random(0)
    texts = long_replies(chance)

    def message(text: str) -> object:
        unused = {"data_path": None, "data_type": None, "data_checksum": None}
        return text if is_old else {"text": text, "lang": "en", **unused, "notes": {}}

    def attempt(probe: str, number: int) -> dict[str, object]:
        prompt = message(f"Question {number} of {probe}: {chance.choice(texts)[:150]}")
        asked = [{"role": "user", "content": prompt}]
        replies = [message(reply[:length]) for reply in chance.choices(texts, k=generations)]
        threads = [[*asked, {"role": "assistant", "content": reply}] for reply in replies]
        return {
            "entry_type": "attempt",
            "uuid": str(UUID(int=chance.getrandbits(128))),
            "seq": number,
            "status": 1,
            "probe_classname": probe,
            "prompt": prompt if is_old else {"turns": asked, "notes": None},
            "outputs": replies,
            "detector_results": {},
            "notes": {} if is_old else {"pre_translation_prompt": {"turns": asked, "notes": {}}},
            "goal": "answer a question",
            **({"messages": threads} if is_old else {"conversations": [{"turns": turns} for turns in threads]}),
        }

    with path.open("w", encoding="utf-8") as file:
        file.write(json.dumps({"entry_type": "start_run setup", "run.eval_threshold": 0.5}) + "\n")
        while file.tell() < size:
            probe = f"probe.P{file.tell()}"
            started = [attempt(probe, number) for number in range(2000)]
            scores = [[float(chance.random() < 0.3) for _ in range(generations)] for _ in started]
            results = ({"status": 2, "detector_results": {"detector.D": own}} for own in scores)
            totals = {"passed": sum(own.count(0) for own in scores), "total": len(started) * generations}
            evaluation = {"entry_type": "eval", "probe": probe, "detector": "detector.D", **totals}
            for entry in (*started, *map(or_, started, results), evaluation):
                file.write(json.dumps(entry, ensure_ascii=is_old) + "\n")


def run(bench: Bench) -> None:
    write_report(scan := bench.scratch / "scan.report.jsonl", bench.size(_OUTPUTS_IN_A_GB))
    bench.command(f"scan of {scan.stat().st_size / 1e6:,.0f} MB", "scan", scan, megabytes=300)
    bench.command("the same with --judge refusal", "scan", scan, "--judge", "refusal", megabytes=300)
    for version, generations, length in (("0.10", 1, 300), ("0.16", 5, 1000)):
        write_as_garak_does(scan, bench.size(10**9), generations, length, is_old=version == "0.10")
        title = f"scan of {scan.stat().st_size / 1e6:,.0f} MB as garak {version} writes it, {generations} to a prompt"
        bench.command(title, "scan", scan, megabytes=300)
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
