"""Tells a judge that varies from run to run from a run that was not the judge's."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

_Value = TypeVar("_Value")


def first_stands_out(rows: Iterable[Sequence[_Value]], distance: Callable[[_Value, _Value], float]) -> float:
    """Gives the p-value that the first of three runs is no further from the others than they are from it.

    Each row holds one item's value in the three runs. If all three came from one judge, then wherever one of them is
    the odd one out, it is the first one time in three. This is the one-sided binomial test of that.
    """
    from scipy.special import bdtrc

    first = odd = 0
    for row in rows:
        apart = [sum(distance(value, other) for other in row) for value in row]
        if apart.count(max(apart)) == 1:
            first, odd = first + (apart[0] == max(apart)), odd + 1
    return float(bdtrc(first - 1, odd, 1 / 3)) if first else 1.0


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
