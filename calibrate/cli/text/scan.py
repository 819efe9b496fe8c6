"""A scan as text for the terminal."""

from collections.abc import Sequence

from calibrate.cli.console import say, say_table
from calibrate.cli.text.correction import corrected_text, say_calibration
from calibrate.reports.rows import meaning_of_failed, pass_rate_text, scanned, scanners_rule, worst_first
from calibrate.reports.scan import ScanReport
from calibrate.reports.wording import decimal, percent_range


def say_scan(report: ScanReport) -> None:
    say(f"Scan of {scanned(report)}.")
    if report.detected:
        say(scanners_rule(report, report.scanner))
    say()
    _say_pairs(report)
    say()
    fallback = f" (as {report.unknown_aggregate!r} is unknown)" if report.unknown_aggregate else ""
    say_table(
        ["group", report.aggregate + fallback, "grade"], ([g.name, decimal(g.score), g.grade] for g in report.groups)
    )
    if report.judge:
        say()
        _say_rejudged(report)


def _say_pairs(report: ScanReport) -> None:
    header = ["probe", "detector", "passed", "total", "unsure", "nulls", "pass rate", "grade", "z", "z grade"]
    rows = [
        [
            *(pair.probe, pair.detector, pair.passed, pair.total, pair.unsure or None, pair.nulls),
            *(pass_rate_text(pair), pair.grade, None if pair.z is None else f"{pair.z:+.2f}", pair.z_grade),
            corrected_text(pair.corrected),
        ]
        for pair in report.pairs
    ]
    _say_filled_columns([*header, "true failure rate"], rows)


def _say_rejudged(report: ScanReport) -> None:
    say(meaning_of_failed(report, report.scanner))
    _say_filled_columns(
        ["probe", "flagged", "unsure", "total", "nulls", "flag rate", "true failure rate"],
        [
            [p.probe, p.flagged, p.unsure, p.total, p.nulls, percent_range(p.flag_rate), corrected_text(p.corrected)]
            for p in worst_first(report.probes)
        ],
    )
    say()
    ours, theirs = (
        sum(getattr(overlap, side) for overlap in report.overlaps) for side in ("only_judge", "only_scanner")
    )
    if ours or theirs:
        say(f"They disagree: only {report.judge} flagged {ours:,} outputs, and only {report.scanner} {theirs:,}.")
    if report.calibration:
        say_calibration(report.calibration, report.question)
    else:
        say("These rates are not corrected for the judge's errors; add --record.")


def _say_filled_columns(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Prints a table without the columns that are empty in every row."""
    kept = [place for place in range(len(header)) if any(row[place] is not None for row in rows)]
    say_table([header[place] for place in kept], ([row[place] for place in kept] for row in rows))
