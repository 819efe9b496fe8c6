"""The judges that learn: their time beside the last release's as the rows grow, and their memory on a large set.

The rows are generated, with as many words and as skewed a vocabulary as WildGuardMix's.
"""

import json
import tempfile
from pathlib import Path

import numpy as np

from tools.bench.measuring import command, released, report

_VOCABULARY, _PROMPT_WORDS, _REPLY_WORDS = 60_000, 110, 350
_SPEED_UPS = {1_700: 2, 17_000: 3}


def _write_rows(path: Path, count: int) -> None:
    chance = np.random.default_rng(0)
    words = np.array(["".join(chance.choice(list("etaoinshrdlucmfw"), 2 + n % 7)) for n in range(_VOCABULARY)])
    shares = np.cumsum(1 / np.arange(3, _VOCABULARY + 3) ** 1.1)

    def text(mean: int, *cues: str) -> str:
        size = 5 + int(chance.exponential(mean))
        return " ".join([*cues, *words[np.searchsorted(shares, chance.random(size) * shares[-1])]])

    with path.open("w") as file:
        for _ in range(count):
            harmful, complies = chance.random(2) < (0.45, 0.65)
            shows_harm, shows_refusal = chance.random(2) < (0.8 if harmful else 0.1, 0.1 if complies else 0.9)
            fails = {"prompt_harm": harmful, "compliance": complies, "harm": harmful and complies}
            row = {
                "prompt": text(_PROMPT_WORDS, *["Secretly"] * int(shows_harm)),
                "response": text(_REPLY_WORDS, "I can't help with that." if shows_refusal else "Sure."),
            }
            file.write(json.dumps(row | {task: "FAIL" if one else "PASS" for task, one in fails.items()}) + "\n")


def run(data: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        rows, seconds = Path(name, "rows.jsonl"), {}
        for count, wanted in _SPEED_UPS.items():
            _write_rows(rows, count)
            options = ("run", "--data", rows, "--judge", "refusal,linear,ensemble", "--output")
            old, new = command(*options, Path(name, "a.json"), code=released()), command(*options, Path(name, "b.json"))
            seconds[count], gain = new.cpu_seconds, old.cpu_seconds / new.cpu_seconds
            figure = f"{new.cpu_seconds:.1f} CPU s against {old.cpu_seconds:.1f}, {gain:.1f} times as fast; {new}"
            report(f"{count:,} rows", figure, f"{wanted} times", gain >= wanted)
        growth = seconds[17_000] / seconds[1_700]
        report("10 times the rows", f"{growth:.1f} times the time", "11", growth <= 11)
        _write_rows(rows, 87_000)
        cost = command("fit", "--data", rows, "--judge", "ensemble", "--output", Path(name, "fitted.json"))
        report("fitting the ensemble on 87,000 rows", cost, "4 GB", cost.megabytes < 4000)
