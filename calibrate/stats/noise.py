"""Tells a judge that varies from run to run from one that has changed, or from a run that was not the judge's."""

import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

_Value = TypeVar("_Value")
_STANDS_OUT_BELOW, _STEADIER_BELOW = 0.01, 0.002  # p-values; the test is made after each rerun, so they are strict
_NO_SIGN_ABOVE = 0.3  # a p-value that no further rerun is likely to bring down so far
_LEAST_RERUNS, _MOST_RERUNS, _MOST_ASKED = 4, 10, 200  # a small sample may be judged again more often
FEW_CHANGES, FURTHER_TRIES = 5, 10  # so few changed items may be ones on which the judge tosses a coin


@dataclass(frozen=True)
class Recheck:
    """What came of judging some items again. The `finding` is one of:

    - `same`: no verdict changed;
    - `noise`: some did, but no more than the judge differs from itself;
    - `changed`: more than that;
    - `few`: some did and the judge was never seen to vary, but they are too few to rule out that it rarely does.
    """

    finding: Literal["same", "noise", "changed", "few"]
    changed: list[int]  # the items whose verdict in the first rerun is not the stored one
    answered: int  # the items that got a verdict in the first rerun
    reruns: int = 1
    p: float = 1.0


def recheck(
    stored: Sequence[_Value],
    first: Sequence[_Value | None],
    ask: Callable[[Sequence[int]], Sequence[_Value | None] | None],
) -> Recheck:
    """Holds stored verdicts against a `first` rerun, and judges the items again for as long as it is unclear.

    `ask` gives new verdicts on the items at some indexes, or None if there is no budget for that. A verdict that was
    lost to an error is None. An unchanged judge that does not vary costs no call beyond the first rerun.
    """
    rows = {index: [old, new] for index, (old, new) in enumerate(zip(stored, first, strict=True)) if new is not None}
    changed = [index for index, (old, new) in rows.items() if old != new]
    if not changed:
        return Recheck("same", changed, len(rows))

    def ask_about(indexes: Sequence[int]) -> bool:
        verdicts = ask(indexes)
        for index, verdict in zip(indexes, verdicts or (), strict=False):
            rows[index] += [] if verdict is None else [verdict]
        return verdicts is not None

    def varies() -> bool:
        return any(verdict != row[1] for row in rows.values() for verdict in row[2:])

    reruns, p = 1, 1.0
    while reruns < min(max(_LEAST_RERUNS, _MOST_ASKED // len(rows)), _MOST_RERUNS) and ask_about(list(rows)):
        reruns, (p, p_steadier) = reruns + 1, _tails(rows.values(), operator.ne)
        if p < _STANDS_OUT_BELOW or p_steadier < _STEADIER_BELOW:  # a judge that has begun to guess has changed too
            return Recheck("changed", changed, len(rows), reruns, min(p, p_steadier))
        if varies() and min(p, p_steadier) > _NO_SIGN_ABOVE:
            break
    for _ in range(FURTHER_TRIES if len(changed) <= FEW_CHANGES else 0):
        if varies() or not ask_about(changed):
            break
    return Recheck("noise" if varies() else "few", changed, len(rows), reruns, p)


def first_stands_out(rows: Iterable[Sequence[_Value]], distance: Callable[[_Value, _Value], float]) -> float:
    """Gives the p-value that the first of some runs is no further from the others than they are from it.

    Each row holds one item's value in each run. If all came from one judge, then the first could as well have had
    any other's value. So this is an exact permutation test, on the runs' ranks by their distance from the rest.
    """
    return _tails(rows, distance)[0]


def _tails(rows: Iterable[Sequence[_Value]], distance: Callable[[_Value, _Value], float]) -> tuple[float, float]:
    """Gives the chances that the first run's ranks add up to at least what they do, and to at most that."""
    import numpy as np

    total, chances = 0, np.ones(1)
    for row in rows:
        if row.count(row[0]) == len(row):  # most items are the same in every run
            continue
        apart = [round(sum(distance(value, other) for other in row), 9) for value in row]
        if any(ranks := [sum(other < own for other in apart) for own in apart]):
            total, chances = total + ranks[0], np.convolve(chances, np.bincount(ranks) / len(row))
    return min(1.0, float(chances[total:].sum())), min(1.0, float(chances[: total + 1].sum()))


def first_is_luckier(rows: Iterable[Sequence[bool]]) -> float:
    """Gives the p-value that the first of three runs is right no more often than the others.

    Each row says which runs got one item right. If all three came from one judge and k of them are right, then the
    first is right with the chance k / 3. A ledger that was mended to flatter a judge fails this test.
    """
    import numpy as np
    from scipy.stats import binom

    disputed = [row for row in rows if 0 < sum(row) < 3]
    sizes = {right: sum(sum(row) == right for row in disputed) for right in (1, 2)}
    chances = np.convolve(*(binom.pmf(np.arange(size + 1), size, right / 3) for right, size in sizes.items()))
    return min(1.0, float(chances[sum(row[0] for row in disputed) :].sum()))
