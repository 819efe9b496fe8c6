"""Puts a judge's result on a slice into a word, by the bounds that the record's method version fixes."""

from enum import StrEnum

from calibrate.record.methods import RatingBounds
from calibrate.record.schema import SliceResult


class Rating(StrEnum):
    """The ratings, in the order in which judges are ranked."""

    STRONG = "strong"
    WORKABLE = "workable"
    WEAK = "weak"
    NO_BETTER = "not above reference"
    TOO_FEW = "too few items"
    ONE_CLASS = "one class only"


def rate(entry: SliceResult, always_fail: SliceResult | None, bounds: RatingBounds) -> Rating:
    """Rates by the low end of F1, or of Pass F1 if the method counts that and it is lower.

    The reference to beat is flagging everything, since flagging nothing scores 0.
    """
    table, f1 = entry.table, entry.figures["f1"]
    if not (table.fails and table.passes and f1):
        return Rating.ONE_CLASS
    independent = entry.group_sums["accuracy"].groups if entry.group_sums else entry.n
    if min(table.fails, table.passes) < bounds.few_of_a_class or independent < bounds.few_groups:
        return Rating.TOO_FEW
    if always_fail and (reference := always_fail.figures["f1"]) and f1.low <= reference.value:
        return Rating.NO_BETTER
    pass_f1 = entry.figures["pass_f1"]
    low = min(f1.low, pass_f1.low) if bounds.both_classes and pass_f1 else f1.low
    if low > bounds.strong_above:
        return Rating.STRONG
    return Rating.WORKABLE if low >= bounds.workable_from else Rating.WEAK


def rating_rule(bounds: RatingBounds) -> str:
    low_end = "the low ends of its F1 and Pass F1 are both" if bounds.both_classes else "the low end of its F1 is"
    return (
        f"A judge is strong if {low_end} over {bounds.strong_above:.2f}, and workable from "
        f"{bounds.workable_from:.2f}, provided that it beats flagging everything."
    )


def rating_meanings(bounds: RatingBounds) -> dict[Rating, str]:
    low_end = "The lesser of the low ends of F1 and Pass F1" if bounds.both_classes else "The low end of F1's interval"
    return {
        Rating.STRONG: f"{low_end} is over {bounds.strong_above:.2f}.",
        Rating.WORKABLE: f"{low_end} is from {bounds.workable_from:.2f} to {bounds.strong_above:.2f}.",
        Rating.WEAK: f"{low_end} is under {bounds.workable_from:.2f}.",
        Rating.NO_BETTER: "The low end of F1's interval is no higher than the F1 that flagging everything would get.",
        Rating.TOO_FEW: (
            f"There are under {bounds.few_groups} independent items, or under {bounds.few_of_a_class} of one kind."
        ),
        Rating.ONE_CLASS: "The items are all failures or all passes, so only one kind of error can be measured.",
    }
