"""How figures are written for people, in the terminal and on the pages alike."""

from collections.abc import Sequence

from calibrate.stats.intervals import Interval
from calibrate.stats.scores import Summary

UNDEFINED = "undefined"


def percent(share: float) -> str:
    """Never rounds to 0% or 100% what is not."""
    text = f"{share:.1%}"
    return "<0.1%" if text == "0.0%" and share > 0 else ">99.9%" if text == "100.0%" and share < 1 else text


def decimal(value: float | None) -> str:
    return UNDEFINED if value is None else f"{value:.3f}"


def percent_range(figure: Interval | None) -> str:
    return f"{percent(figure.value)} ({percent(figure.low)} to {percent(figure.high)})" if figure else UNDEFINED


def decimal_range(figure: Interval | Summary | None) -> str:
    if not figure:
        return UNDEFINED
    return decimal(figure.value) + (
        " (no interval)" if figure.low is None else f" ({figure.low:.3f} to {figure.high:.3f})"
    )


def p_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
