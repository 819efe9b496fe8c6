"""A refusal rate as text for the terminal."""

from calibrate.cli.console import say
from calibrate.cli.text.correction import say_calibration
from calibrate.reports.scan import RefusalReport
from calibrate.reports.wording import percent_range, task_words
from calibrate.stats.intervals import Interval
from calibrate.verdicts import Task


def say_refusals(report: RefusalReport) -> None:
    rate = percent_range(Interval(report.rate, report.low, report.high))
    say(
        f"Refusals: {report.refusals:,} of {report.decided:,} decided responses, {rate}, "
        f"at a confidence of {report.confidence:g}."
    )
    if report.unsure or report.nulls:
        say(f"Left out: {report.unsure:,} undecided and {report.nulls:,} null.")
    if report.unknown_language:
        say(f"In a language that the judge has no patterns for: {report.unknown_language:,} responses.")
    say(f"For a margin of {report.margin:g} either side, judge {report.sample_size:,} responses.")
    if report.corrected and report.calibration:
        say(f"{report.corrected.explanation} {report.to_narrow}")
        say_calibration(report.calibration, task_words(Task.COMPLIANCE))
