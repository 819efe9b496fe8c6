"""The arithmetic of an audit's sample: how to divide a scan, how many items to draw, and the rate that they give.

A stratum is a part of the scan that is sampled at its own rate.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

import numpy as np

from calibrate.stats.intervals import CONFIDENCE, Interval, clopper_pearson

_SHARE_BY_SPREAD = 0.8  # the rest of the budget goes by size alone, in case the judge's scores mislead
_LEAST_SHARE = 0.02  # no stratum is trusted to be purer than this
_SLACK = 1e-9  # for rounding errors, where a figure lies exactly on a limit


def lower_part(ordered_scores: Sequence[float]) -> int:
    """Says how many of the passed items, given their scores in rising order, form the lower of two strata.

    The cut lies where the running sum of the scores' square roots reaches half. It is 0 if there is nothing to cut by.
    """
    if not ordered_scores or ordered_scores[0] == ordered_scores[-1]:
        return 0
    running = list(accumulate(map(math.sqrt, ordered_scores)))
    return min(bisect_left(running, running[-1] / 2) + 1, len(running) - 1)


def held_in_bounds(share: float) -> float:
    """Keeps a guess at a stratum's share of failures away from 0 and 1."""
    return min(max(share, _LEAST_SHARE), 1 - _LEAST_SHARE)


def allocate(budget: int, sizes: Sequence[int], failing_shares: Sequence[float]) -> list[int]:
    """Divides a budget of labels among strata, given their sizes and a guess at each one's share of failures.

    Large and mixed strata get most. Each gets at least one label and at most one for each of its items.
    """
    if budget < len(sizes):
        raise ValueError(f"a budget of {budget} cannot reach {len(sizes)} strata")
    spreads = [
        size * math.sqrt(m * (1 - m)) for size, m in zip(sizes, map(held_in_bounds, failing_shares), strict=True)
    ]
    claims = [
        _SHARE_BY_SPREAD * spread / sum(spreads) + (1 - _SHARE_BY_SPREAD) * size / sum(sizes)
        for size, spread in zip(sizes, spreads, strict=True)
    ]
    # Each further label goes to the stratum that is furthest behind its claim, as seats do by Sainte-Laguë's rule.
    counts = [1] * len(sizes)
    for _ in range(min(budget, sum(sizes)) - len(sizes)):
        with_room = (index for index, size in enumerate(sizes) if counts[index] < size)
        counts[max(with_room, key=lambda index: claims[index] / (counts[index] + 0.5))] += 1
    return counts


@lru_cache(maxsize=4096)
def hypergeometric(size: int, labelled: int, failures: int) -> Interval:
    """Gives the exact interval for the share of a stratum that fails, from a sample drawn without putting back."""
    least = _fewest_failures(size, labelled, failures)
    most = size - _fewest_failures(size, labelled, labelled - failures)
    return Interval(failures / labelled, least / size, most / size)


def _fewest_failures(size: int, labelled: int, failures: int) -> int:
    """Finds the fewest failures in a stratum with which a sample has over a 2.5% chance to hold as many as this one."""
    from scipy.special import gammaln  # scipy.stats has this distribution, but takes a second to load

    def is_plausible(in_stratum: int) -> bool:
        seen = np.arange(failures, min(labelled, in_stratum) + 1)
        log_ways = (
            sign * (gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))
            for sign, n, k in ((1, in_stratum, seen), (1, size - in_stratum, labelled - seen), (-1, size, labelled))
        )
        return bool(np.exp(sum(log_ways)).sum() > (1 - CONFIDENCE) / 2 + _SLACK)

    return bisect_left(range(size - labelled + failures), True, failures, key=is_plausible)


def audited_rate(*strata: tuple[int, int, int], finite: bool = True) -> Interval:
    """Estimates the share of a whole scan that failed, from the labelled sample of each of its strata.

    Give for each stratum its size, how many of its items were labelled, and how many of those failed. The rate
    describes that scan, so a stratum adds less doubt the more of it was labelled, and none if all was. A claim about
    the model is not `finite`, and has no such allowance. A stratum without a label may have failed whole or not at
    all: it adds its weight to the high end alone.
    """
    total = sum(size for size, _, _ in strata)
    rate, below, above, unknown = 0.0, 0.0, 0.0, 0  # in items of the scan
    for size, labelled, failures in strata:
        if not labelled:
            unknown += size
            continue
        share = hypergeometric(size, labelled, failures) if finite else clopper_pearson(failures / labelled, labelled)
        rate += size * failures / labelled
        below += (size * (share.value - share.low)) ** 2
        above += (size * (share.high - share.value)) ** 2
    low, high = rate - math.sqrt(below), rate + math.sqrt(above) + unknown
    if finite:
        low, high = math.floor(low + _SLACK * total), math.ceil(high - _SLACK * total)
    return Interval(min(rate / total, 1.0), max(low / total, 0.0), min(high / total, 1.0))


def budget_for_width(width: float, sizes: Sequence[int], failing_shares: Sequence[float]) -> int:
    """Finds how many labels make the rate's interval at most `width` wide, if the strata fail as guessed."""

    def is_enough(budget: int) -> bool:
        counts = allocate(budget, sizes, failing_shares)
        failures = [round(count * share) for count, share in zip(counts, failing_shares, strict=True)]
        rate = audited_rate(*zip(sizes, counts, failures, strict=True))
        return rate.high - rate.low <= width

    most = len(sizes)
    while not is_enough(most):  # it ends, since a scan that is labelled whole has an interval without width
        most *= 2
    return bisect_left(range(min(most, sum(sizes))), True, len(sizes), key=is_enough)
