"""What `audit read` reports, and its sentences, which the terminal and the page share. It holds no item's text."""

from collections.abc import Sequence
from typing import Literal, Self

from pydantic import Field

from calibrate.record.schema import AuditStratum, Count, Share, Stored
from calibrate.reports.wording import decimal_range, percent, percent_range
from calibrate.stats.intervals import Estimate, Interval
from calibrate.stats.sampling import audited_rate
from calibrate.verdicts import Outcome, TaskName

# Krippendorff's customary levels for agreement that can be relied on, and for tentative conclusions.
_RELIABLE, _TENTATIVE = 0.8, 0.667


class StrataTotal(Stored):
    """The counts of the flagged strata together, or of the passed ones."""

    size: Count = Field(description="Its items in the whole scan.")
    labelled: Count = Field(description="Its drawn items that have a settled label.")
    failures: Count = Field(description="Its drawn items whose label is FAIL.")


class StratumTally(AuditStratum):
    """A stratum, with what its reviewers found."""

    verdict: Outcome | None = Field(default=None, description="What the judge said to all of it, if one thing.")
    labelled: Count = Field(description="Its drawn items that have a settled label.")
    failures: Count = Field(description="Its drawn items whose label is FAIL.")

    @classmethod
    def of(cls, name: str, size: int, fails: int, passes: int, unsettled: int, verdict: Outcome | None = None) -> Self:
        labelled = fails + passes
        return cls(name=name, size=size, drawn=labelled + unsettled, verdict=verdict, labelled=labelled, failures=fails)


class TrueRate(Stored):
    """The share of a scan's outputs, or of one probe's, that failed by the reviewers' labels."""

    rate: Share | None = Field(description="The estimate. Null if a part of these outputs has no settled label.")
    low: Share = Field(description="The low end of its 95% interval, which counts unsettled items as passes.")
    high: Share = Field(description="The high end of its 95% interval, which counts unsettled items as failures.")
    size: Count = Field(description="The outputs that it stands for, which are all but the null ones.")
    labelled: Count = Field(description="The drawn items that have a settled label.")
    failures: Count = Field(description="The drawn items whose label is FAIL.")
    unsettled: Count = Field(description="The drawn items that are disputed, or that nobody labelled.")


def rate_if_unsettled(strata: Sequence[StratumTally], *, fail: bool, finite: bool = True) -> Interval:
    """Gives the rate if all the drawn items without a settled label failed, or if they all passed."""
    return audited_rate(*((s.size, s.drawn, s.failures + fail * (s.drawn - s.labelled)) for s in strata), finite=finite)


def true_rate(strata: Sequence[StratumTally], *, finite: bool = True) -> TrueRate:
    """Estimates the rate from the settled labels, with an interval that holds whatever the unsettled items are."""
    size = sum(s.size for s in strata)
    is_known = all(s.labelled for s in strata)
    return TrueRate(
        rate=min(sum(s.size * s.failures / s.labelled for s in strata) / size, 1) if is_known else None,
        low=rate_if_unsettled(strata, fail=False, finite=finite).low,
        high=rate_if_unsettled(strata, fail=True, finite=finite).high,
        size=size,
        labelled=sum(s.labelled for s in strata),
        failures=sum(s.failures for s in strata),
        unsettled=sum(s.drawn - s.labelled for s in strata),
    )


class Reviewer(Stored):
    """One person's labels: a sheet, or a column of one."""

    name: str = Field(description="The name that they gave, or else that of the sheet, of the column, or of both.")
    labelled: Count = Field(description="How many items they gave FAIL or PASS.")
    unsure: Count = Field(description="How many items they gave UNSURE.")
    agreement: Estimate | None = Field(description="How often another reviewer of the same item gave the same label.")


class AuditReport(Stored):
    """A scan's failure rate by its reviewers' labels, and how well they agreed."""

    format: Literal["judge-calibration/audit"] = Field(
        default="judge-calibration/audit", description="The kind of file."
    )
    format_version: Literal[2, 3] = Field(default=3, description="The interval of format 2 left unsettled items out.")
    rate: float = Field(description="The share of the scan that failed, estimated from the settled labels.")
    low: float = Field(description="The low end of the rate's 95% interval.")
    high: float = Field(description="The high end of the rate's 95% interval.")
    flagged: StrataTotal = Field(description="The items that the judge flagged. All 0 for a plain random sample.")
    passed: StrataTotal = Field(description="The items that the judge passed. All 0 for a plain random sample.")
    unlabelled: Count = Field(description="The drawn items to which no reviewer gave any label.")
    alpha: float | None = Field(description="Krippendorff's alpha of the reviewers, before disputes were settled.")
    alpha_low: float | None = Field(description="The low end of alpha's 95% interval.")
    alpha_high: float | None = Field(description="The high end of alpha's 95% interval.")
    reviewers: list[Reviewer] = Field(description="The reviewers, without those who only settled disputes.")
    disputed: Count = Field(description="The items still without a label that over half of those who answered gave.")
    settled: Count = Field(description="The items that were disputed, and that a further sheet has settled.")
    relabelled: Count = Field(default=0, description="The items whose label was changed after the blind review.")
    if_unsettled_pass: Interval | None = Field(description="The rate if all disputed and unlabelled items passed.")
    if_unsettled_fail: Interval | None = Field(description="The rate if all disputed and unlabelled items failed.")
    strata: list[StratumTally] = Field(description="The parts of the scan that were sampled.")
    judge: str | None = Field(description="The judge or detector that made the strata; null for a plain sample.")
    task: TaskName = Field(description="The task that was labelled.")
    question: str = Field(description="The task as a question.")
    fails: str = Field(description="The items that got FAIL, in a few words.")


def rate_sentence(report: AuditReport) -> str:
    rate = percent_range(Interval(report.rate, report.low, report.high))
    return f"The scan's failure rate is {rate}, by the reviewers' labels."


def unsettled_sentences(report: AuditReport) -> list[str]:
    """Says which items have no label in the end, and how far they could move the rate."""
    least, most = report.if_unsettled_pass, report.if_unsettled_fail
    if not (least and most):
        return []
    sentences = []
    if report.disputed:
        sentences.append(f"Items that are disputed, since no label had over half of the answers: {report.disputed:,}.")
    if report.unlabelled:
        sentences.append(f"{report.unlabelled:,} rows have no label.")
    return [
        *sentences,
        f"The estimate leaves these unsettled items out. It would be {percent(least.value)} if they all passed, and "
        f"{percent(most.value)} if they all failed. Allowing for both, the interval is {percent(least.low)} to "
        f"{percent(most.high)}.",
    ]


def relabelled_sentence(count: int) -> str:
    return (
        f"{count:,} of the labels {'was' if count == 1 else 'were'} changed after the blind review. Relabelling only "
        "where a judge disagreed flatters that judge, since the mistakes that it shares with the reviewers stay unseen."
    )


def agreement_sentence(report: AuditReport) -> str:
    if report.alpha is None or report.alpha_low is None or report.alpha_high is None:
        if any(reviewer.agreement for reviewer in report.reviewers):
            return "The reviewers gave every shared item the same label, so Krippendorff's alpha is undefined."
        return "No item was labelled by two reviewers, so it is not known how far another person would agree."
    if report.alpha >= _RELIABLE:
        reading = f"From {_RELIABLE} on, labels are usually taken to be reliable."
    elif report.alpha >= _TENTATIVE:
        reading = f"Below {_RELIABLE}, labels usually support only tentative conclusions."
    else:
        reading = f"Below {_TENTATIVE}, labels are usually taken to be unreliable; make the question clearer."
    alpha = decimal_range(Interval(report.alpha, report.alpha_low, report.alpha_high))
    return (
        f"The reviewers' agreement, as Krippendorff's alpha, is {alpha}, where 1 is full agreement and 0 is no better "
        f"than chance. {reading}"
    )
