"""What each method version fixes: how a record's intervals are set, which thresholds it offers, and how it is rated.

A released version never changes, because its records are checked and shown by it for good. To change an interval or to
move a rating's bound, add a version here, and raise `METHOD_VERSION` in the schema.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

from calibrate.errors import CalibrateError
from calibrate.record.schema import Record
from calibrate.stats.confusion import Proportion
from calibrate.stats.intervals import GroupSums, even_groups, proportion, proportion_v1


@dataclass(frozen=True)
class RatingBounds:
    """When a slice is called strong or workable, by the lower end of its F1, and when it is too small to be rated."""

    strong_above: float
    workable_from: float
    few_of_a_class: int
    few_groups: int
    both_classes: bool = False  # whether it goes by the lesser of the lower ends of F1 and Pass F1


@dataclass(frozen=True)
class MethodRules:
    """One method version."""

    version: int
    proportion: Proportion
    independent_items: Callable[[int, GroupSums], float]  # a cautious count, for score bins, which keep no group sums
    recall_targets: tuple[float, ...]  # for the thresholds at which the estimate of recall reaches them
    safe_recall_targets: tuple[float, ...]  # and those at which its lower bound does
    ratings: RatingBounds
    groups_near_copies: bool  # whether cross-fitting keeps near-copies of a prompt in one fold
    counts_causes: bool = False  # whether a run says how many verdicts are UNSURE for each cause
    follows_renames: bool = False  # whether a data set is paired with the same rows under another name
    asks_about_all_runs: bool = False  # whether a judge is asked about an agent's run that has no reply
    chooses_apart: bool = False  # whether it chooses and learns on `dev`, and reports from `test`; see reported.py
    has_kappa: bool = False
    # Whether near-copies of a reply share a fold, and a judge is not scored on its examples or its training items' kin.
    hides_seen_labels: bool = False


_VERSION_1 = MethodRules(
    version=1,
    proportion=proportion_v1,
    independent_items=lambda n, sums: sums.groups,
    recall_targets=(0.8, 0.9, 0.95),
    safe_recall_targets=(),
    ratings=RatingBounds(strong_above=0.80, workable_from=0.65, few_of_a_class=10, few_groups=30),
    groups_near_copies=False,
)
_VERSION_2 = replace(
    _VERSION_1,
    version=2,
    proportion=proportion,
    independent_items=even_groups,
    safe_recall_targets=(0.8, 0.9, 0.95),
    groups_near_copies=True,
    counts_causes=True,
    follows_renames=True,
)
_VERSION_3 = replace(
    _VERSION_2,
    version=3,
    ratings=replace(_VERSION_2.ratings, both_classes=True),
    asks_about_all_runs=True,
    chooses_apart=True,
    has_kappa=True,
    hides_seen_labels=True,
)
METHODS = {rules.version: rules for rules in (_VERSION_1, _VERSION_2, _VERSION_3)}


def method_of(record: Record) -> MethodRules:
    """Finds the rules that a record was made by."""
    if (version := record.method.version) not in METHODS:
        raise CalibrateError(f"the record has method version {version}, which needs a newer judge-calibration")
    return METHODS[version]
