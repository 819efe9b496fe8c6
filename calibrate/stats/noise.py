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
