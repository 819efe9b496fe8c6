"""How well the people who labelled the same items agree with each other."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calibrate.stats.intervals import CONFIDENCE, Estimate, Interval, wilson

# What each reviewer said of one item: True for FAIL, False for PASS, and None for no label.
Votes = Sequence[bool | None]

_RESAMPLES = 4000
# Imagined items, as counts of FAIL and PASS votes, that keep a sample without a dispute from claiming certainty.
_IMAGINED = {(2, 0): 0.5, (0, 2): 0.5, (1, 1): 1.0}


def krippendorff_alpha(items: Iterable[Votes]) -> Interval | None:
    """Gives Krippendorff's nominal alpha: 1 if reviewers always agree, and 0 if they agree as often as chance would.

    It is undefined unless some items have two labels, with both FAIL and PASS among them. The interval is a seeded
    Bayesian bootstrap over the items, with half an item added for each of the four ways in which two people can vote.
    """
    counted = Counter((votes.count(True), votes.count(False)) for votes in items)
    patterns = sorted({pattern for pattern in counted if sum(pattern) > 1} | _IMAGINED.keys())
    fails, passes = np.array(patterns, dtype=float).T
    seen = np.array([counted[pattern] for pattern in patterns], dtype=float)
    if not (seen @ fails and seen @ passes):
        return None

    def alpha(weights: NDArray[Any]) -> Any:
        all_fails, all_passes = weights @ fails, weights @ passes
        disagreements = weights @ (fails * passes / (fails + passes - 1))
        return 1 - (all_fails + all_passes - 1) * disagreements / (all_fails * all_passes)

    imagined = np.array([_IMAGINED.get(pattern, 0) for pattern in patterns])
    resampled = alpha(np.random.default_rng(0).dirichlet(seen + imagined, _RESAMPLES) * seen.sum())
    tail = (1 - CONFIDENCE) / 2
    value, (low, high) = float(alpha(seen)), map(float, np.quantile(resampled, (tail, 1 - tail)))
    return Interval(value, min(low, value), max(high, value))


def agreement_with_others(items: Iterable[Votes], reviewer: int) -> Estimate | None:
    """Gives how often another reviewer of the same item said what this one did. Each shared item counts once."""
    shares = [
        (votes.count(own) - 1) / others
        for votes in items
        if (own := votes[reviewer]) is not None and (others := len(votes) - votes.count(None) - 1)
    ]
    if not shares:
        return None
    bounds = wilson(sum(shares) / len(shares), len(shares))
    return Estimate(bounds.value, bounds.low, bounds.high, len(shares), float(len(shares)))
