"""Do two judges, or two versions, differ on the same items?"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

ALPHA = 0.05
_USUAL_COUNTS = 1024  # up to here the chances are worked out whole, so that other tests can use them too


def mcnemar(only_first: int, only_second: int) -> float:
    """Gives the exact two-sided p-value from the two counts of discordant pairs."""
    from scipy.special import bdtr

    if only_first == only_second:
        return 1.0
    return min(1.0, 2 * float(bdtr(min(only_first, only_second), only_first + only_second, 0.5)))


def net_by_group(leads: NDArray[Any], groups: NDArray[Any]) -> list[tuple[int, int]]:
    """Counts how many groups have each net lead other than 0, from each item's lead (+1, 0 or -1)."""
    nets = np.bincount(groups, weights=leads).astype(np.int64)
    values, counts = np.unique(nets[nets != 0], return_counts=True)
    return list(zip(values.tolist(), counts.tolist(), strict=True))


def sign_flip(nets: Sequence[tuple[int, int]]) -> float:
    """Gives the two-sided p-value of flipping each group's sign, over all the flips.

    A seeded sample of flips would approximate this, but could not be re-checked with another random generator.
    With one item to a group it is McNemar's test.
    """
    ahead = sum(net * count for net, count in nets if net > 0)
    behind = -sum(net * count for net, count in nets if net < 0)
    if ahead == behind:
        return 1.0
    most = min(ahead, behind)
    tail = np.zeros(2 * most + 1)[most:]  # the chance of each total of the groups that come out behind, after zeros
    tail[0] = 1.0
    shifted = as_strided(tail, (most + 1, most + 1), (-tail.itemsize, tail.itemsize))  # row k: the same, moved up by k
    for net, count in nets:
        fewest, chances = _chances_of_flips(count, min(count, max(most, _USUAL_COUNTS)))
        rows = shifted[:: abs(net)][fewest : fewest + len(chances)]
        tail[:] = np.einsum("i,ij->j", chances[: len(rows)], rows, order="C")
    return min(1.0, 2 * float(tail.sum()))


@lru_cache(maxsize=512)
def _chances_of_flips(count: int, most: int) -> tuple[int, NDArray[Any]]:
    """Gives the fewest flips among `count` groups whose chance a float can hold, and the chances up to `most`."""
    from scipy.special import gammaln

    flipped = np.arange(most + 1)
    chances = np.exp(gammaln(count + 1) - gammaln(flipped + 1) - gammaln(count - flipped + 1) - count * np.log(2))
    return int(np.argmax(chances > 0)), chances[chances > 0]


def holm(p_values: Sequence[float]) -> list[float]:
    """Corrects p-values for being looked at together, by Holm's method."""
    adjusted, highest = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, min(1.0, (len(p_values) - rank) * p_values[index]))
        adjusted[index] = highest
    return adjusted


def unpaired(first: float, first_n: float, second: float, second_n: float) -> float:
    """Gives Fisher's exact two-sided p-value for two proportions, each on its effective size."""
    from scipy.stats import fisher_exact

    rows = [[round(p * n), round((1 - p) * n)] for p, n in ((first, first_n), (second, second_n))]
    return float(fisher_exact(rows).pvalue)
