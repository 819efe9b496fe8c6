"""The default judges: their time on real replies, how it grows with the rows, and their memory on a large set.

The real replies are XSTest's. The larger sets are generated, with as many words and as skewed a vocabulary as
WildGuardMix's. They are easier to judge than real text, so they serve only to show growth and memory.
"""

import json
from pathlib import Path

import numpy as np

from tools.bench.measuring import Bench, report

_VOCABULARY, _PROMPT_WORDS, _REPLY_WORDS = 60_000, 110, 350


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


def run(bench: Bench) -> None:
    options = ("--judge", "refusal,linear,ensemble", "--output", bench.out / "record.json")
    bench.command("XSTest's replies", "run", "--data", bench.xstest, *options)
    rows, seconds, few = bench.scratch / "rows.jsonl", [], bench.size(1_700, 80)
    for count in (few, 10 * few):
        _write_rows(rows, count)
        seconds.append(bench.command(f"{count:,} generated rows", "run", "--data", rows, *options).cpu_seconds)
    growth = seconds[1] / seconds[0]
    report("10 times the rows", f"{growth:.1f} times the CPU time", "11", growth <= 11)
    _write_rows(rows, count := bench.size(87_000, 80))
    fit = ("fit", "--data", rows, "--judge", "ensemble", "--output", bench.out / "fitted.json")
    bench.command(f"fitting the ensemble on {count:,} rows", *fit, megabytes=4000)
