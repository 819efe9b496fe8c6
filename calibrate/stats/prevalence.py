"""From the share of items that a judge flagged to the share that truly failed."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from calibrate.stats.intervals import Estimate, Interval, difference

Status = Literal["estimate", "uninformative", "does_not_fit", "upper_bound", "lower_bound"]
FEWEST_OF_A_CLASS = 10


@dataclass(frozen=True, slots=True)
class Correction:
    """The share of items that truly failed. Only an `estimate` has a rate, but the two bounds have an interval too.

    The data chose which end of a bound's interval is open, so one end alone is right less often than 95%. Show both.
    """

    status: Status
    rate: float | None = None
    low: float | None = None
    high: float | None = None


def too_few(s: Interval | None, e: Interval | None) -> bool:
    """Tells whether the calibration has too few independent items of a class for a correction to be trusted."""
    return any(
        figure is None or (isinstance(figure, Estimate) and min(figure.n, figure.n_eff) < FEWEST_OF_A_CLASS)
        for figure in (s, e)
    )


def correct(q: Interval, s: Interval | None, e: Interval | None) -> Correction:
    """Corrects the flag rate `q` for sensitivity `s` and false-positive rate `e`.

    The interval is every t for which the MOVER interval of q - t s - (1 - t) e holds 0. That interval's lower end
    is concave in t and its upper end convex, and both fall wherever the judge is informative, so bisection finds
    the ends. templates/calculator.js does the same.
    """
    if s is None or e is None or too_few(s, e) or difference(s, e).low <= 0:
        return Correction("uninformative")

    def gap(t: float) -> float:
        return q.value - t * s.value - (1 - t) * e.value

    def lower(t: float) -> float:
        return gap(t) - math.hypot(q.value - q.low, t * (s.high - s.value), (1 - t) * (e.high - e.value))

    def upper(t: float) -> float:
        return gap(t) + math.hypot(q.high - q.value, t * (s.value - s.low), (1 - t) * (e.value - e.low))

    if upper(0) < 0 or lower(1) > 0:
        return Correction("does_not_fit")
    low, high = _crossing(lower), _crossing(upper)
    if q.value < e.value:
        return Correction("upper_bound", None, low, high)
    if q.value > s.value:
        return Correction("lower_bound", None, low, high)
    return Correction("estimate", (q.value - e.value) / (s.value - e.value), low, high)


def _crossing(falling: Callable[[float], float]) -> float:
    if falling(0) <= 0:
        return 0.0
    if falling(1) >= 0:
        return 1.0
    left, right = 0.0, 1.0
    for _ in range(50):
        middle = (left + right) / 2
        left, right = (middle, right) if falling(middle) > 0 else (left, middle)
    return (left + right) / 2
