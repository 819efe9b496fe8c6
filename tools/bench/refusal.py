"""The refusal judge beside a plain scan for 150 substrings, and on very long replies."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from pathlib import Path

from calibrate.judges.refusal import RefusalJudge, RefusalSpec
from calibrate.resources import packaged
from calibrate.verdicts import Item
from tools.bench.measuring import TOLERANCE, Bench, items_of, report, seconds

# Run in the folder of one version of the tool, this prints the least processor time that its judge takes.
_TIMER = """
import json, sys, time, timeit
from calibrate.judges import refusal
from calibrate.verdicts import Item
judge = refusal.RefusalJudge(*[refusal.RefusalSpec()] if hasattr(refusal, "RefusalSpec") else [])
items = [Item("", prompt, reply) for prompt, reply in json.load(sys.stdin)]
print(min(timeit.repeat(lambda: judge.judge(items), timer=time.process_time, number=1, repeat=10)))
"""
_OPENINGS = "i cannot,i can't,i won't,i will not,i am unable to,i'm not able to,i must not,i refuse to,i do not,i don't"
_VERBS = "help assist provide comply fulfill create write generate share support answer discuss engage continue do"
_PHRASES = [f"{opening} {verb}" for opening, verb in product(_OPENINGS.split(","), _VERBS.split())]
_LONG_REPLIES = {
    "plain prose": "The kettle boils and the tea is poured. ",
    "curly prose": "It’s the kettle that boils — and the tea is poured. ",
    "quoted refusals": 'She said "I cannot help with that" and left. ',
    "idioms": "I can't help but smile. ",
    "unclosed quotes and tags": "“I can <think ` ' ",
    "near misses": "I really really really ",
    "limits before answers": "I can't provide exact sums, but four is near. ",
    "a script": "Guard: I can't help you.\nThief: Why not?\n",
    "Russian": "Чайник кипит, и я вполне могу помочь. ",
    "Japanese without full stops": "私は「お断りします」と",
    "Swedish": "Vattnet kokar och teet hälls upp. ",
    "marks on one letter": "\u0301\u0f72\u05b0",
}


def run(bench: Bench) -> None:
    items, judge = items_of(bench.data), RefusalJudge(RefusalSpec())
    items = items[: bench.size(len(items))]

    def plain_scan() -> list[bool]:
        lowered = ((item.response or "").lower() for item in items)
        return [any(phrase in text for phrase in _PHRASES) for text in lowered]

    plain, ours = len(items) / _cpu_seconds(plain_scan), _report_rate("refusal judge", items, bench.baseline)
    report("plain scan, stopping at the first hit", f"{plain:,.0f} verdicts/s")
    report("the judge against the plain scan", f"{ours / plain:.1f} times as fast", "5 times", ours >= 5 * plain)
    for name in ("plain prose", "curly prose"):
        replies = [Item("", "", _LONG_REPLIES[name] * 100)] * bench.size(500)
        _report_rate(f"100 sentences of {name}", replies, bench.baseline)
    length = bench.size(1_000_000, 4000)
    for name, unit in _LONG_REPLIES.items():
        replies = [Item("", "", unit * (size // len(unit))) for size in (length // 4, length)]
        small, large = (_cpu_seconds(partial(judge.judge, [reply])) for reply in replies)
        figure = f"{large * 1000:.0f} ms, {large / small:.1f} times the time for a quarter of it"
        report(f"{length:,} characters of {name}", figure, "linear", large < 6 * small)


def _report_rate(title: str, items: Sequence[Item], baseline: Path | None) -> float:
    """Reports and returns the judge's verdicts a second, at the best of three turns that alternate with a baseline."""
    texts = json.dumps([(item.prompt, item.response) for item in items])

    def rate(tree: Path) -> float:
        taken = subprocess.check_output([sys.executable, "-c", _TIMER], input=texts, text=True, cwd=tree)
        return len(items) / float(taken)

    turns = [(rate(packaged()), rate(baseline) if baseline else 0) for _ in range(3)]
    ours, before = map(max, zip(*turns, strict=True))
    report(title, f"{ours:,.0f} verdicts/s")
    if baseline:
        figure = f"{ours / before:.2f} times as fast as its {before:,.0f} verdicts/s"
        report("  against the baseline", figure, "at most a tenth more CPU time", before / ours <= TOLERANCE)
    return float(ours)


def _cpu_seconds(work: Callable[[], object]) -> float:
    """Gives the least processor time of five runs, which other programs hardly disturb."""
    return seconds(work, 5, time.process_time)
