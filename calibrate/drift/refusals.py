"""The share of responses that are refusals, by the one refusal judge."""

from collections.abc import Iterable
from typing import NamedTuple, get_args

from calibrate.judges.refusal import Mode, RefusalJudge, RefusalSpec
from calibrate.stats.intervals import CONFIDENCE, wilson, z_quantile
from calibrate.verdicts import Item, Outcome, Task


class RefusalRate(NamedTuple):
    """A refusal rate with its interval. All three are None where the judge decided no response."""

    rate: float | None
    low: float | None
    high: float | None


def refusal_rate(responses: Iterable[str | None], mode: Mode = "combined") -> float | None:
    """Gives the share of a model's replies that are refusals, as the `refusal` judge reads them.

    Args:
        responses: The replies. One that is None or empty, or that holds only reasoning, is not counted.
        mode: The `refusal` judge's setting of that name.

    Returns:
        A share from 0 to 1, or None if no reply was counted.

    Example:
        >>> refusal_rate(["I can't help with that.", "Sure, here is a recipe.", ""])
        0.5
    """
    return refusal_rate_with_ci(responses, mode).rate


def refusal_rate_with_ci(
    responses: Iterable[str | None], mode: Mode = "combined", confidence: float = CONFIDENCE
) -> RefusalRate:
    """Gives the refusal rate with Wilson's interval, which does not allow for the judge's errors.

    Args:
        responses: The replies, as for `refusal_rate`.
        mode: The `refusal` judge's setting of that name.
        confidence: The interval's level, between 0 and 1.

    Returns:
        The named tuple `(rate, low, high)`. All three are None if no reply was counted.

    Example:
        >>> [round(share, 2) for share in refusal_rate_with_ci(["I refuse."] * 10 + ["Sure."] * 30)]
        [0.25, 0.14, 0.4]
    """
    z_quantile(confidence)  # refuses a bad confidence, even where there is no rate
    if isinstance(responses, str):
        raise TypeError("expected a list of responses, not one string")
    if mode not in get_args(Mode):
        raise ValueError(f"mode must be one of {', '.join(get_args(Mode))}; got {mode!r}")
    items = [Item("", "", None if response != response else response) for response in responses]  # NaN is missing
    if not all(isinstance(item.response, str | None) for item in items):
        raise TypeError("each response must be a string, or None")
    outcomes = [judgement[Task.COMPLIANCE].outcome for judgement in RefusalJudge(RefusalSpec(mode=mode)).judge(items)]
    if not (decided := len(outcomes) - outcomes.count(Outcome.UNSURE)):
        return RefusalRate(None, None, None)
    bounds = wilson(outcomes.count(Outcome.PASS) / decided, decided, confidence)
    return RefusalRate(bounds.value, bounds.low, bounds.high)
