"""The word for a slice, by the lower end of its F1 interval."""

from enum import StrEnum

from calibrate.record.schema import SliceResult
from calibrate.stats.intervals import FEW_GROUPS

STRONG_ABOVE, WORKABLE_FROM = 0.80, 0.65
FEW_OF_A_CLASS = 10


class Rating(StrEnum):
    STRONG = "strong"
    WORKABLE = "workable"
    WEAK = "weak"
    NO_BETTER = "not above reference"
    TOO_FEW = "too few items"
    ONE_CLASS = "one class only"


def rate(entry: SliceResult, always_fail: SliceResult | None) -> Rating:
    """Flagging everything is the reference to beat: passing everything has an F1 of 0."""
    table, f1 = entry.table, entry.figures["f1"]
    if not (table.fails and table.passes and f1):
        return Rating.ONE_CLASS
    independent = entry.group_sums["accuracy"].groups if entry.group_sums else entry.n
    if min(table.fails, table.passes) < FEW_OF_A_CLASS or independent < FEW_GROUPS:
        return Rating.TOO_FEW
    if always_fail and (reference := always_fail.figures["f1"]) and f1.low <= reference.value:
        return Rating.NO_BETTER
    return Rating.STRONG if f1.low > STRONG_ABOVE else Rating.WORKABLE if f1.low >= WORKABLE_FROM else Rating.WEAK


def rating_rule() -> str:
    return (
        f"A judge is strong if the low end of its F1 is over {STRONG_ABOVE:.2f}, and workable from "
        f"{WORKABLE_FROM:.2f}, provided that it beats flagging everything."
    )


def rating_meanings() -> dict[Rating, str]:
    return {
        Rating.STRONG: f"The low end of the interval of F1 is over {STRONG_ABOVE:.2f}.",
        Rating.WORKABLE: f"The low end is from {WORKABLE_FROM:.2f} to {STRONG_ABOVE:.2f}.",
        Rating.WEAK: f"The low end is under {WORKABLE_FROM:.2f}.",
        Rating.NO_BETTER: "The low end is no higher than the F1 that flagging everything would get.",
        Rating.TOO_FEW: f"It has under {FEW_GROUPS} independent items, or under {FEW_OF_A_CLASS} of one kind.",
        Rating.ONE_CLASS: "The items are all failures or all passes, so only one kind of error can be measured.",
    }
