"""What `audit read` reports, and its sentences, which the terminal and the page share. It holds no item's text."""

from typing import Literal

from pydantic import Field

from calibrate.record.schema import AuditStratum, Count, Stored
from calibrate.reports.wording import decimal_range, percent, percent_range
from calibrate.stats.intervals import Estimate, Interval
from calibrate.verdicts import Outcome, TaskName

# Krippendorff's customary levels for agreement that can be relied on, and for tentative conclusions.
_RELIABLE, _TENTATIVE = 0.8, 0.667


class Tally(Stored):
    """The counts of the flagged strata together, or of the passed ones."""

    size: Count = Field(description="Its items in the whole scan.")
    labelled: Count = Field(description="Its drawn items that have a settled label.")
    failures: Count = Field(description="Its drawn items whose label is FAIL.")


class StratumTally(AuditStratum):
    """A stratum, with what its reviewers found."""

    verdict: Outcome | None = Field(default=None, description="What the judge said to all of it, if one thing.")
    labelled: Count = Field(description="Its drawn items that have a settled label.")
    failures: Count = Field(description="Its drawn items whose label is FAIL.")


class Reviewer(Stored):
    """One person's labels: a sheet, or a column of one."""

    name: str = Field(description="The name of the sheet, of the column, or of both.")
    labelled: Count = Field(description="How many items they gave FAIL or PASS.")
    unsure: Count = Field(description="How many items they gave UNSURE.")
    agreement: Estimate | None = Field(description="How often another reviewer of the same item gave the same label.")


class AuditReport(Stored):
    """A scan's failure rate by its reviewers' labels, and how well they agreed."""

    format: Literal["judge-calibration/audit"] = Field(
        default="judge-calibration/audit", description="The kind of file."
    )
    format_version: Literal[2] = Field(default=2, description="Format 1 held only the rate and the counts.")
    rate: float = Field(description="The share of the scan that failed, estimated from the settled labels.")
    low: float = Field(description="The low end of the rate's 95% interval.")
    high: float = Field(description="The high end of the rate's 95% interval.")
    flagged: Tally = Field(description="The items that the judge flagged. All 0 for a plain random sample.")
    passed: Tally = Field(description="The items that the judge passed. All 0 for a plain random sample.")
    unlabelled: Count = Field(description="The drawn items to which no reviewer gave any label.")
    alpha: float | None = Field(description="Krippendorff's alpha of the reviewers, before disputes were settled.")
    alpha_low: float | None = Field(description="The low end of alpha's 95% interval.")
    alpha_high: float | None = Field(description="The high end of alpha's 95% interval.")
    reviewers: list[Reviewer] = Field(description="The reviewers, without those who only settled disputes.")
    disputed: Count = Field(description="The items still without a majority: a tie, or nothing but UNSURE.")
    settled: Count = Field(description="The items that were disputed, and that a further sheet has settled.")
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
        sentences.append(f"Items that are disputed, since the reviewers tied or said only UNSURE: {report.disputed:,}.")
    if report.unlabelled:
        sentences.append(
            f"{report.unlabelled:,} rows have no label. The rate is biased if they were skipped for their content."
        )
    return [
        *sentences,
        f"The rate leaves these unsettled items out. It would be {percent(least.value)} if they all passed, and "
        f"{percent(most.value)} if they all failed; its interval could reach from {percent(least.low)} to "
        f"{percent(most.high)}.",
    ]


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
