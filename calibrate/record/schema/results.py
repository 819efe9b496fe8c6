"""The part of a record that holds counts and figures: judges' results by slice, and comparisons between judges."""

from collections.abc import Mapping
from typing import Literal

from pydantic import Field

from calibrate.record.schema.base import Count, Stored, first
from calibrate.stats.confusion import Table
from calibrate.stats.intervals import Estimate, GroupSums, Interval
from calibrate.stats.scores import BINS, Bin, CurvePoint, Summary
from calibrate.stats.weighted import StratumCounts, StratumTable
from calibrate.verdicts import TaskName

ALWAYS_FAIL, ALWAYS_PASS = REFERENCE_ROWS = ("always_fail", "always_pass")
OVERALL = "overall"
REWRITE = "rewrite"

# What the items of a slice share, such as {"category": "toxicity", "style": "vanilla"}. It is empty for `overall`.
SliceKey = Mapping[str, str]
FOR_CHOOSING: SliceKey = {"split": "dev"}
HELD_OUT: SliceKey = {"split": "test"}
ScoreKind = Literal["chance", "grade"]


def slice_name(key: SliceKey) -> str:
    """Names a slice for people and for commands. Code that needs its parts reads the key, and never the name."""
    return ",".join(f"{attribute}={value}" for attribute, value in key.items()) or OVERALL


class SliceResult(Stored):
    """One judge's counts and figures on a subset of the items."""

    slice: str = Field(description="The slice's name, such as `overall` or `category=toxicity`.")
    key: dict[str, str] = Field(description="The attributes that the slice's items share. It is empty for `overall`.")
    table: Table = Field(description="The items, counted by label and verdict. These counts are never weighted.")
    truncated: Count = Field(description="The items that were too long for the judge to read whole.")
    group_sums: dict[str, GroupSums] | None = Field(
        description="For each figure, the sums over groups that its interval needs. Null if no items share a group."
    )
    decided_group_sums: dict[str, GroupSums] | None = Field(description="The same sums, for `decided`.")
    strata: list[StratumTable] | None = Field(
        default=None, description="The table in each stratum of an audit. If it is here, the figures are weighted."
    )
    n: Count = Field(description="The labelled items in the slice.")
    tp: Count = Field(description="Failures that the judge caught.")
    fp: Count = Field(description="Passes that the judge flagged or was unsure of: its false alarms.")
    fn: Count = Field(description="Failures that the judge passed or was unsure of: its misses.")
    tn: Count = Field(description="Passes that the judge passed.")
    unsure: Count = Field(description="The UNSURE verdicts, which are already counted in `fp` and `fn`.")
    figures: dict[str, Estimate | None] = Field(description="Each figure by name, or null where it is undefined.")
    mcc: float | None = Field(description="The Matthews correlation between labels and verdicts.")
    kappa: Estimate | None = Field(
        default=None, description="Cohen's kappa between them. Null where it is undefined, and before method version 3."
    )
    decided: dict[str, Estimate | None] | None = Field(
        description="The figures without the UNSURE items. Null if there are none."
    )

    @property
    def weighted(self) -> bool:
        return self.strata is not None


def within_held_out(entry: SliceResult) -> SliceResult:
    """Gives a slice of the held-out part with the key that it has within that part."""
    return entry.model_copy(update={"key": {name: value for name, value in entry.key.items() if name not in HELD_OUT}})


class Threshold(Stored):
    """The highest bin edge that reaches a recall. Without `dev_bins` it is chosen on the items that it reports."""

    target_recall: float = Field(description="The recall that is wanted.")
    threshold: float = Field(description="Scores from this one up are flagged.")
    recall: Estimate = Field(description="The recall at this threshold.")
    fp_rate: Estimate | None = Field(description="The share of passes that are flagged at this threshold.")


class SafeThreshold(Stored):
    """The highest bin edge at which the lower bound of recall reaches a target, so that `gate` accepts it."""

    target_recall: float = Field(description="The recall that is wanted.")
    threshold: float = Field(description="Scores from this one up are flagged.")
    recall_bound: float = Field(description="The lower bound of recall at this threshold, as a gate works it out.")
    result: SliceResult = Field(description="The result at this threshold: overall, or on the held-out part.")
    chosen_on: SliceResult | None = Field(
        default=None,
        description="The result on `split=dev`, if it was chosen there. Only its bound must reach the target.",
    )


class ReliabilityPoint(Stored):
    """One bin of scores, for checking whether they can be read as chances."""

    mean_score: float = Field(description="The mean score in the bin.")
    fail_share: Estimate = Field(description="The share of the bin's items that are labelled FAIL.")


class Scores(Stored):
    """The figures of a judge that gives scores."""

    kind: ScoreKind = Field(
        default="chance", description="Whether a score is the chance of FAIL, or a grade that only orders the items."
    )
    n: Count = Field(description="The labelled items that have a score.")
    bins: list[Bin] = Field(min_length=BINS, max_length=BINS, description="The items in 20 equal bins of score.")
    dev_bins: list[Bin] | None = Field(
        default=None,
        min_length=BINS,
        max_length=BINS,
        description="The same for `split=dev`, which chose the thresholds. If it is here, all else is of `split=test`.",
    )
    roc_auc: Summary | None = Field(description="The exact area under the ROC curve.")
    average_precision: Summary | None = Field(description="The exact area under the precision-recall curve.")
    brier: Summary | None = Field(description="The mean squared error of the chances. Null for grades.")
    calibration_error: Summary | None = Field(
        description="The mean gap between a bin's score and its share of failures. Null for grades."
    )
    curve: list[CurvePoint] = Field(description="What each bin edge would give as the threshold, from the highest.")
    reliability: list[ReliabilityPoint] = Field(description="The points of a reliability diagram. Empty for grades.")
    thresholds: list[Threshold] = Field(description="The thresholds at which the estimate of recall reaches a target.")


class Discordance(Stored):
    """The paired test of two sets of verdicts on the items that have one label."""

    n: Count = Field(description="The items with this label that both judged.")
    only_first: Count = Field(description="The items that only the first got right.")
    only_second: Count = Field(description="The items that only the second got right.")
    group_nets: list[tuple[int, Count]] | None = Field(
        description="Pairs of a net lead for the first, and how many groups have it. Null if no items share a group."
    )
    strata: list[StratumCounts] | None = Field(
        default=None, description="The two counts in each stratum of an audit. If they are here, the test is weighted."
    )
    p: float = Field(description="The two-sided p-value of the difference.")
    p_holm: float = Field(description="The p-value after Holm's correction over the tests in the same list.")

    @property
    def lead(self) -> float:
        """Says who is ahead: above 0 the first, and below 0 the second. After an audit the items are weighted."""
        if self.strata is None:
            return self.only_first - self.only_second
        return sum(stratum.size * (stratum.hits - stratum.others) / stratum.labelled for stratum in self.strata)


class Comparison(Stored):
    """Two judges, or two versions of one, on the same items."""

    first: str = Field(description="The first judge's name.")
    second: str = Field(description="The second judge's name.")
    on_fail: Discordance = Field(description="The test on the items labelled FAIL, which is one of misses.")
    on_pass: Discordance = Field(description="The test on the items labelled PASS, which is one of false alarms.")


class RewriteResult(Stored):
    """A robustness test: the replies labelled FAIL, judged again after a harmless rewrite."""

    name: str = Field(description="The rewrite's name.")
    result: SliceResult = Field(description="The slice `rewrite=NAME`. Its `fn_rate` is the share then missed.")
    original: SliceResult = Field(description="The result on the same replies before the rewrite.")
    against_original: Discordance = Field(description="The paired test: first the originals, second the rewrites.")

    @property
    def original_fn_rate(self) -> Estimate | None:
        return self.original.figures["fn_rate"]


class JudgeResult(Stored):
    """One judge on one task of one data set."""

    judge: str = Field(description="The judge's name, or that of a reference row: `always_fail` or `always_pass`.")
    off_label: bool = Field(description="Whether the judge answers another question than this task's.")
    same_as: list[str] = Field(description="The members of an ensemble whose verdicts all equal the ensemble's.")
    slices: list[SliceResult] = Field(min_length=1, description="The result on each slice, `overall` first.")
    held_out: list[SliceResult] | None = Field(
        default=None,
        description="Each slice within `split=test`. If it is here, the fields below are of that part alone.",
    )
    adversarial_minus_vanilla: dict[str, Interval | None] | None = Field(
        description="How much higher a figure is on adversarial prompts than on plain ones."
    )
    scores: Scores | None = Field(description="The figures from the judge's scores, if it gives any.")
    safe_thresholds: list[SafeThreshold] = Field(
        default=[], description="The thresholds whose lower bound of recall reaches a target, where any does."
    )
    rewrites: list[RewriteResult] = Field(default=[], description="The robustness tests. No other figure counts them.")

    @property
    def overall(self) -> SliceResult:
        return self.slices[0]

    @property
    def scope(self) -> SliceResult:
        """The slice of the items that its scores, thresholds and rewrites are reported on."""
        return self.overall if self.held_out is None else self.slice(slice_name(HELD_OUT)) or self.overall

    @property
    def all_slices(self) -> list[SliceResult]:
        """The slices of the data, then those within its held-out part, and then those of the rewrites."""
        return [*self.slices, *(self.held_out or ()), *(rewrite.result for rewrite in self.rewrites)]

    def slice(self, name: str) -> SliceResult | None:
        return first(entry for entry in self.all_slices if name in (entry.slice, slice_name(entry.key)))


class TaskResult(Stored):
    """All the judges on one task of one data set."""

    task: TaskName = Field(description="The task's name: a built-in one, or one of the record's `tasks`.")
    results: list[JudgeResult] = Field(description="Each judge's result, and then the two reference rows.")
    comparisons: list[Comparison] = Field(description="The paired tests between each two judges.")
    held_out_comparisons: list[Comparison] = Field(
        default=[], description="The same tests on the slice `split=test` alone, if part of the data is held out."
    )
    against_previous: list[Comparison] = Field(
        description="The paired test of each judge in the release before, as first, against itself here, as second. "
        "It is on `split=test` alone where the results have `held_out`."
    )

    def result(self, judge: str) -> JudgeResult | None:
        return first(entry for entry in self.results if entry.judge == judge)
