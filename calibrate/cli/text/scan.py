"""A scan as text for the terminal."""

from collections.abc import Sequence

from calibrate.cli.console import say, say_table
from calibrate.cli.text.correction import say_calibration
from calibrate.reports.correction import to_narrow, true_rate_cell
from calibrate.reports.rows import (
    UNFINISHED,
    audit_sentence,
    meaning_of_failed,
    pass_rate_text,
    scanned,
    scanners_rule,
    unjudged_sentence,
    unjudged_text,
    worst_first,
)
from calibrate.reports.scan import ScanReport
from calibrate.reports.wording import decimal, percent_range


def say_scan(report: ScanReport, as_typed: Sequence[str]) -> None:
    """`as_typed` has the files and the options with which `audit draw` reads the same scan."""
    say(f"Scan of {scanned(report)}.")
    if report.detected:
        say(scanners_rule(report, report.scanner))
    say()
    if report.pairs:
        _say_pairs(report)
    if report.judge:
        say(meaning_of_failed(report, report.scanner))
    _say_rates(report, as_typed)


def _say_groups(report: ScanReport) -> None:
    fallback = f" (as {report.unknown_aggregate!r} is unknown)" if report.unknown_aggregate else ""
    say_table(
        ["group", report.aggregate + fallback, "grade"], ([g.name, decimal(g.score), g.grade] for g in report.groups)
    )


def _say_pairs(report: ScanReport) -> None:
    header = ["probe", "detector", "passed", "total", "unsure", "nulls", "pass rate", "grade", "z", "z grade"]
    rows = [
        [
            *(pair.probe, pair.detector, pair.passed, pair.total, pair.unsure or None, pair.nulls),
            *(pass_rate_text(pair), pair.grade, None if pair.z is None else f"{pair.z:+.2f}", pair.z_grade),
            pair.corrected and true_rate_cell(pair.corrected),
        ]
        for pair in report.pairs
    ]
    _say_filled_columns([*header, "true failure rate"], rows)
    say()
    _say_groups(report)
    say()


def _say_rates(report: ScanReport, as_typed: Sequence[str]) -> None:
    rates = [*worst_first(report.rates), report.overall]
    _say_filled_columns(
        ["probe", "flagged", "total", "flag rate", "unjudged", "labelled", "true failure rate"],
        [
            [
                *(rate.probe, rate.flagged, rate.total, percent_range(rate.flag_rate), unjudged_text(rate.unjudged)),
                *(rate.audit and rate.audit.labelled, rate.corrected and true_rate_cell(rate.corrected)),
            ]
            for rate in rates
        ],
    )
    say()
    say(unjudged_sentence(report.overall))
    if not report.finished:
        say(f"The scan {UNFINISHED}.")
    ours, theirs = report.disagreements
    if ours or theirs:
        say(f"They disagree: only {report.judge} flagged {ours:,} outputs, and only {report.scanner} {theirs:,}.")
    if report.audit:
        say(audit_sentence(report.audit, report.overall))
    if report.overall.corrected:
        say(report.overall.corrected.explanation)
    elif report.judge:
        say("These rates do not allow for the judge's mistakes; add --audit or --record.")
    if report.to_narrow:
        say(to_narrow(as_typed))
    if report.calibration:
        say_calibration(report.calibration, report.question)


def _say_filled_columns(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Prints a table without the columns that are empty in every row."""
    kept = [place for place in range(len(header)) if any(row[place] is not None for row in rows)]
    say_table([header[place] for place in kept], ([row[place] for place in kept] for row in rows))
