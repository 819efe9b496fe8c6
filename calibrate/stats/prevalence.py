"""From the share of items that a judge flagged to the share that truly failed. templates/calculator.js does the same.

Throughout, `q` is the flag rate, `s` the judge's sensitivity and `e` its false-positive rate.
"""

import math
from dataclasses import dataclass
from typing import Literal

from calibrate.stats.intervals import Estimate, Interval, difference

NoRange = Literal["uninformative", "does_not_fit"]
AlikeStatus = Literal["estimate", "upper_bound", "lower_bound", NoRange]
Errors = tuple[Interval | None, Interval | None]  # s and e; either is None if its class had no labelled item
FEWEST_OF_A_CLASS = 10
ODDS_FACTOR = 8  # by how much the odds of a judge's errors on a scan may differ from those on the labelled data


@dataclass(frozen=True, slots=True)
class Range:
    """The true rates that cannot be ruled out. It has no estimate, and is no interval of a known confidence."""

    status: Literal["range", NoRange]
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True, slots=True)
class Correction:
    """The share of items that truly failed. Only an `estimate` has a rate, but the two bounds have an interval too.

    The data chose which end of a bound's interval is open, so one end alone is right less often than 95%. Show both.
    """

    status: AlikeStatus
    rate: float | None = None
    low: float | None = None
    high: float | None = None


def beats_guessing(s: Interval | None, e: Interval | None) -> bool:
    """Tells whether enough independent items of each class show that the judge flags failures more than passes."""
    if s is None or e is None:
        return False
    too_few = any(isinstance(one, Estimate) and min(one.n, one.n_eff) < FEWEST_OF_A_CLASS for one in (s, e))
    return not too_few and difference(s, e).low > 0


def true_range(q: Interval, s: Interval | None, e: Interval | None) -> Range:
    """Gives the true rates that fit, if the judge errs on the scan up to `ODDS_FACTOR` times more or less."""
    if s is None or e is None or not beats_guessing(s, e):
        return Range("uninformative")
    s, e = _widened(s), _widened(e)
    low, high = _first_fit(q, s, e, 0.0, 1.0), _first_fit(q, s, e, 1.0, 0.0)
    if low is None or high is None:
        return Range("does_not_fit") if q.value > s.value else Range("range", 0.0, q.high)
    return Range("range", min(low, q.low), max(high, q.high))


def if_alike(q: Interval, s: Interval | None, e: Interval | None) -> Correction:
    """Gives the true rate with a 95% interval, if the judge errs on the scan just as on the labelled data."""
    if s is None or e is None or not beats_guessing(s, e):
        return Correction("uninformative")
    low, high = _first_fit(q, s, e, 0.0, 1.0), _first_fit(q, s, e, 1.0, 0.0)
    if low is None:
        return Correction("does_not_fit")
    if q.value < e.value:
        return Correction("upper_bound", None, low, high)
    if q.value > s.value:
        return Correction("lower_bound", None, low, high)
    return Correction("estimate", (q.value - e.value) / (s.value - e.value), low, high)


def _widened(figure: Interval) -> Interval:
    def scaled(share: float, factor: float) -> float:
        return share * factor / (share * factor + 1 - share)

    return Interval(figure.value, scaled(figure.low, 1 / ODDS_FACTOR), scaled(figure.high, ODDS_FACTOR))


def _first_fit(q: Interval, s: Interval, e: Interval, start: float, end: float) -> float | None:
    """Finds the first true rate t from `start` to `end` for which the MOVER interval of q - t s - (1 - t) e holds 0.

    That interval's lower end is concave in t and its upper end convex. So the rates for which too many were flagged
    lie together, as do those for which too few were, and bisection finds where either stretch stops.
    """

    def misfit(t: float) -> int:
        gap = q.value - t * s.value - (1 - t) * e.value
        too_many = gap > math.hypot(q.value - q.low, t * (s.high - s.value), (1 - t) * (e.high - e.value))
        too_few = -gap > math.hypot(q.high - q.value, t * (s.value - s.low), (1 - t) * (e.value - e.low))
        return too_many - too_few

    if not (side := misfit(start)):
        return start
    if misfit(end) == side:
        return None
    for _ in range(50):
        middle = (start + end) / 2
        start, end = (middle, end) if misfit(middle) == side else (start, middle)
    return (start + end) / 2
