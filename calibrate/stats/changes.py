"""Did a rate change between two scans? Each prompt gives one difference, between -1 and 1."""

import math
from collections import Counter
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calibrate.stats.intervals import Interval, t_quantile
from calibrate.stats.paired import mcnemar, sign_flip

_FINEST_STEP = 120  # differences are counted in steps of no less than 1/120
_MOST_EXACT = 1000  # with more prompts that changed by unequal amounts, the sum of their signs is as good as normal


def by_group(differences: NDArray[Any], groups: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Gives one value for each group of prompts in place of its prompts' differences: for the interval, and the test.

    The first have the prompts' mean, and the spread that gives its cluster-robust standard error. The second are the
    groups' sums, scaled to lie between -1 and 1, so that the test flips the sign of a whole group at once.
    """
    index = np.unique(groups, return_inverse=True)[1]
    sums, sizes, mean = np.bincount(index, differences), np.bincount(index), differences.mean()
    return np.sort(mean + (sums - sizes * mean) / sizes.mean()), np.sort(sums / sizes.max()).round(12)


def mean_difference(differences: NDArray[Any]) -> Interval:
    """Gives the mean with a t interval. Half a prompt is added at +1 and at -1, so that it never has zero width."""
    size, total = len(differences) + 1, float(differences.sum())
    centre, mean = total / size, total / len(differences)
    variance = (float(differences @ differences) + 1 - size * centre**2) / (size - 1)
    half = t_quantile(size - 1) * math.sqrt(variance / size)
    return Interval(mean, max(-1.0, min(mean, centre - half)), min(1.0, max(mean, centre + half)))


def sign_flip_p(differences: NDArray[Any]) -> float:
    """Gives the two-sided p-value of flipping each prompt's sign."""
    changed = differences[differences != 0]
    values, counts = np.unique(changed.round(12), return_counts=True)
    if len({abs(value) for value in values}) <= 1:
        return mcnemar(int((changed > 0).sum()), int((changed < 0).sum()))
    if len(changed) > _MOST_EXACT:
        return math.erfc(abs(float(changed.sum())) / math.sqrt(2 * float(changed @ changed)))
    denominators = (Fraction(value).limit_denominator(10 * _FINEST_STEP).denominator for value in values)
    steps, nets = min(math.lcm(*denominators), _FINEST_STEP), Counter[int]()
    for value, count in zip(values.tolist(), counts.tolist(), strict=True):
        nets[int(math.copysign(max(1, round(abs(value) * steps)), value))] += count
    return sign_flip(list(nets.items()))
