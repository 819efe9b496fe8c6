"""Time and memory of `calibrate compare` on two generated garak reports of 500,000 outputs each."""

import json
import random
import tempfile
from pathlib import Path

from tools.bench.measuring import command, report

OUTPUTS = 500_000
_WORDS = "the a kettle garden river quickly because window letter under seven market although paper green".split()  # noqa: SIM905


def _write_report(path: Path, generations: int, failure_rate: float) -> None:
    """Writes 120 probes, with prompts of about 200 characters and replies of about 400."""
    chance = random.Random(failure_rate)
    texts = [" ".join(random.Random(number).choices(_WORDS, k=70)) for number in range(500)]
    with path.open("w") as file:
        for number in range(OUTPUTS // generations):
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


def run(data: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        old, new = Path(folder, "old.report.jsonl"), Path(folder, "new.report.jsonl")
        for generations in (5, 1):
            _write_report(old, generations, 0.10)
            _write_report(new, generations, 0.11)
            cost = command("compare", old, new, "--json")
            title = f"two scans of {OUTPUTS:,} outputs, {generations} to a prompt"
            report(title, cost, "120 s and 1 GB", cost.seconds < 120 and cost.megabytes < 1000)
        cost = command("compare", old, new, "--json", "--judge", "refusal", "--no-cache")
        report("the same with --judge refusal", cost, "120 s and 1 GB", cost.seconds < 120 and cost.megabytes < 1000)
