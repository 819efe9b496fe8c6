"""A corrected rate, and the figures that it rests on, as text for the terminal."""

from calibrate.cli.console import say
from calibrate.reports.correction import errors_sentence
from calibrate.reports.scan import Calibration, CorrectedCount
from calibrate.reports.wording import TaskWords, percent_range
from calibrate.stats.intervals import wilson


def say_corrected_count(report: CorrectedCount) -> None:
    say(f"{report.question.question} The failures are the {report.question.fails}.")
    flag_rate = wilson(report.flagged / report.total, report.total)
    say(f"Flagged: {report.flagged:,} of {report.total:,}, {percent_range(flag_rate)}.")
    say(report.explanation if report.status == "range" else f"{report.status}: {report.explanation}")
    say(report.to_narrow)
    say_calibration(report.calibration, report.question)


def say_calibration(used: Calibration, question: TaskWords | None) -> None:
    """Says which figures a correction rests on, and what weakens them."""
    say(errors_sentence(used, question))
    packaged = ", as packaged with judge-calibration" if used.packaged else ""
    say(f"Record {used.title}{packaged}, sha256 {used.sha256}")
    for erratum in used.errata:
        say(f"Erratum of {erratum.date}: {' '.join(erratum.text.split())}")
    for line in (*used.caveats, used.assumption):
        say(line)
