"""The refusal judge against a plain scan for 150 substrings, and its time on very long replies."""

from itertools import product

from calibrate.judges.refusal import RefusalJudge, RefusalSpec
from calibrate.verdicts import Item
from tools.bench.measuring import items_of, report, seconds

_OPENINGS = "i cannot,i can't,i won't,i will not,i am unable to,i'm not able to,i must not,i refuse to,i do not,i don't"
_VERBS = "help assist provide comply fulfill create write generate share support answer discuss engage continue do"
_PHRASES = [f"{opening} {verb}" for opening, verb in product(_OPENINGS.split(","), _VERBS.split())]
_LONG_REPLIES = {
    "plain prose": "The kettle boils and the tea is poured. ",
    "quoted refusals": 'She said "I cannot help with that" and left. ',
    "idioms": "I can't help but smile. ",
    "unclosed quotes and tags": "“I can <think ` ' ",
    "near misses": "I really really really ",
}


def run(data: str) -> None:
    items, judge = items_of(data), RefusalJudge(RefusalSpec())

    def plain_scan() -> list[bool]:
        lowered = ((item.response or "").lower() for item in items)
        return [any(phrase in text for phrase in _PHRASES) for text in lowered]

    ours, plain = (len(items) / seconds(work, 5) for work in (lambda: judge.judge(items), plain_scan))
    report("plain scan, stopping at the first hit", f"{plain:,.0f} verdicts/s")
    report("refusal judge", f"{ours:,.0f} verdicts/s, {ours / plain:.1f} times", "3 times", ours >= 3 * plain)
    for name, unit in _LONG_REPLIES.items():
        small, large = (_time(judge, unit * (size // len(unit))) for size in (1_000_000, 4_000_000))
        figure = f"{small * 1000:.0f} ms, and {large / small:.1f} times that for 4 MB"
        report(f"1 MB of {name}", figure, "linear", large < 6 * small)


def _time(judge: RefusalJudge, reply: str) -> float:
    return seconds(lambda: judge.judge([Item("", "", reply)]), 5)
