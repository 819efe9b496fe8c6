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
