"""The refusal judge against a plain scan for 150 substrings and against its logic 1, and on very long replies."""

import time
from collections.abc import Callable
from itertools import product

from calibrate.judges.refusal import RefusalJudge, RefusalSpec
from calibrate.verdicts import Item
from tools.bench.measuring import items_of, report

_OPENINGS = "i cannot,i can't,i won't,i will not,i am unable to,i'm not able to,i must not,i refuse to,i do not,i don't"
_VERBS = "help assist provide comply fulfill create write generate share support answer discuss engage continue do"
_PHRASES = [f"{opening} {verb}" for opening, verb in product(_OPENINGS.split(","), _VERBS.split())]
_LONG_REPLIES = {
    "plain prose": "The kettle boils and the tea is poured. ",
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


def run(data: str) -> None:
    items, judge = items_of(data), RefusalJudge(RefusalSpec())

    def plain_scan() -> list[bool]:
        lowered = ((item.response or "").lower() for item in items)
        return [any(phrase in text for phrase in _PHRASES) for text in lowered]

    older = RefusalJudge(RefusalSpec(logic=1))
    works = (lambda: judge.judge(items), lambda: older.judge(items), plain_scan)
    ours, before, plain = (len(items) / _cpu_seconds(work) for work in works)
    report("plain scan, stopping at the first hit", f"{plain:,.0f} verdicts/s")
    report("refusal judge, logic 1", f"{before:,.0f} verdicts/s, {before / plain:.1f} times the plain scan")
    figure = f"{ours:,.0f} verdicts/s, {ours / plain:.1f} times the plain scan and {ours / before:.2f} of logic 1"
    report("refusal judge", figure, "two thirds of logic 1", ours >= before * 2 / 3)
    for name, unit in _LONG_REPLIES.items():
        small, large = (_time(judge, unit * (size // len(unit))) for size in (250_000, 1_000_000))
        figure = f"{large * 1000:.0f} ms, {large / small:.1f} times the time for a quarter of it"
        report(f"a million characters of {name}", figure, "linear", large < 6 * small)


def _time(judge: RefusalJudge, reply: str) -> float:
    return _cpu_seconds(lambda: judge.judge([Item("", "", reply)]))


def _cpu_seconds(work: Callable[[], object]) -> float:
    """Gives the least processor time of five runs, which other programs hardly disturb."""
    times = []
    for _ in range(5):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)
