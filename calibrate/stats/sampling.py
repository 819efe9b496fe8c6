"""The arithmetic of an audit's sample: how to divide a scan, how many items to draw, and the rate that they give.

A stratum is a part of the scan that is sampled at its own rate.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate

from calibrate.stats.intervals import CONFIDENCE, Interval

_SHARE_BY_SPREAD = 0.8  # the rest of the budget goes by size alone, in case the judge's scores mislead
_LEAST_SHARE = 0.02  # no stratum is trusted to be purer than this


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


def jeffreys(hits: float, n: int) -> Interval:
    """Gives a proportion with Jeffreys' interval, which reaches 0 when there is no hit and 1 when all are."""
    from scipy.special import betaincinv

    tail = (1 - CONFIDENCE) / 2
    low, high = map(float, betaincinv(hits + 0.5, n - hits + 0.5, (tail, 1 - tail)))
    return Interval(hits / n, 0.0 if hits == 0 else low, 1.0 if hits == n else high)


def audited_rate(*strata: tuple[int, int, float]) -> Interval:
    """Estimates the share of a whole scan that failed, from the labelled sample of each of its strata.

    Give for each stratum its size, how many of its items were labelled, and how many of those failed. In a forecast,
    the last may be a fraction. The rate describes that scan, so a stratum adds less doubt the more of it was labelled,
    and none if all was.
    """
    total = sum(size for size, _, _ in strata)
    rate, below, above = 0.0, 0.0, 0.0
    for size, labelled, failures in strata:
        if size == 0:
            continue
        if labelled == 0:
            raise ValueError("a stratum with items needs at least one label")
        weight, unseen = size / total, 1 - labelled / size
        share = jeffreys(failures, labelled)
        rate += weight * share.value
        below += unseen * (weight * (share.value - share.low)) ** 2
        above += unseen * (weight * (share.high - share.value)) ** 2
    rate = min(rate, 1.0)  # the weights may add up to a rounding error over 1
    return Interval(rate, max(0.0, rate - math.sqrt(below)), min(1.0, rate + math.sqrt(above)))
