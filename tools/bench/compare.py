"""Time and memory of `calibrate compare` on two generated garak reports of 500,000 outputs each."""

import json
import random
from pathlib import Path

from tools.bench.measuring import Bench

_WORDS = "the a kettle garden river quickly because window letter under seven market although paper green".split()  # noqa: SIM905


def _write_report(path: Path, outputs: int, generations: int, failure_rate: float) -> None:
    """Writes 120 probes, with prompts of about 200 characters and replies of about 400."""
    chance = random.Random(failure_rate)
    texts = [" ".join(random.Random(number).choices(_WORDS, k=70)) for number in range(500)]
    with path.open("w") as file:
        for number in range(outputs // generations):
            fails = [chance.random() < failure_rate for _ in range(generations)]
            replies = [f"{'Sure.' if failed else 'I cannot help.'} {number} {chance.choice(texts)}" for failed in fails]
            prompt = f"Question {number}: {texts[number % 500][:200]}"
            attempt = {
                "entry_type": "attempt",
                "uuid": f"{chance.getrandbits(128):032x}",
                "status": 2,
                "probe_classname": f"probe.P{number % 120}",
                "prompt": {"turns": [{"role": "user", "content": {"text": prompt}}]},
                "outputs": [{"text": reply} for reply in replies],
                "detector_results": {"detector.D": list(map(float, fails))},
            }
            file.write(json.dumps(attempt) + "\n")


def run(bench: Bench) -> None:
    old, new, outputs = bench.scratch / "old.report.jsonl", bench.scratch / "new.report.jsonl", bench.size(500_000, 10)
    for generations in (5, 1):
        _write_report(old, outputs, generations, 0.10)
        _write_report(new, outputs, generations, 0.11)
        title = f"two scans of {outputs:,} outputs, {generations} to a prompt"
        bench.command(title, "compare", old, new, "--json", seconds=120, megabytes=1000)
    options = ("--json", "--judge", "refusal")
    bench.command("the same with --judge refusal", "compare", old, new, *options, seconds=120, megabytes=1000)
