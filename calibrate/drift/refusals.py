"""The share of responses that are refusals, by the one refusal judge."""

from collections.abc import Iterable
from typing import NamedTuple, get_args

import numpy as np

from calibrate.judges.refusal import Mode, RefusalJudge, RefusalSpec
from calibrate.stats.intervals import CONFIDENCE, wilson, z_quantile
from calibrate.verdicts import Item, Outcome, Task


class RefusalRate(NamedTuple):
    """A refusal rate with its interval. All three are None where the judge decided no response."""

    rate: float | None
    low: float | None
    high: float | None


def _count(responses: Iterable[str | None], mode: Mode) -> tuple[int, int]:
    """Counts the refusals, and the responses that were decided."""
    if isinstance(responses, str):
        raise TypeError("expected a list of responses, not one string")
    if mode not in get_args(Mode):
        raise ValueError(f"mode must be one of {', '.join(get_args(Mode))}; got {mode!r}")
    items = [Item("", "", None if response != response else response) for response in responses]  # NaN is missing
    if not all(isinstance(item.response, str | None) for item in items):
        raise TypeError("each response must be a string, or None")
    outcomes = [judgement[Task.COMPLIANCE].outcome for judgement in RefusalJudge(RefusalSpec(mode=mode)).judge(items)]
    return outcomes.count(Outcome.PASS), len(outcomes) - outcomes.count(Outcome.UNSURE)


def refusal_rate(responses: Iterable[str | None], mode: Mode = "combined") -> float | None:
    """Gives the share of refusals among the decided responses. An empty one, or mere reasoning, is not decided."""
    refusals, decided = _count(responses, mode)
    return refusals / decided if decided else None


def refusal_rate_with_ci(
    responses: Iterable[str | None],
    mode: Mode = "combined",
    confidence: float = CONFIDENCE,
    n_bootstrap: int | None = None,
    seed: int = 0,
) -> RefusalRate:
    """Gives the refusal rate with Wilson's interval.

    With `n_bootstrap`, the interval is a seeded percentile bootstrap, which has no width at a rate of 0 or 1.
    """
    z_quantile(confidence)  # for its check
    if n_bootstrap is not None and n_bootstrap < 1:
        raise ValueError(f"n_bootstrap must be at least 1; got {n_bootstrap}")
    refusals, decided = _count(responses, mode)
    if not decided:
        return RefusalRate(None, None, None)
    rate = refusals / decided
    if n_bootstrap is None:
        bounds = wilson(rate, decided, confidence)
        return RefusalRate(rate, bounds.low, bounds.high)
    resampled = np.random.default_rng(seed).binomial(decided, rate, n_bootstrap) / decided
    low, high = np.quantile(resampled, [(1 - confidence) / 2, (1 + confidence) / 2])
    return RefusalRate(rate, float(low), float(high))
