"""Scan and drift results as terminal tables."""

from calibrate.cli.console import say, say_table
from calibrate.reports.drift import DriftReport, drift_rows
from calibrate.reports.rows import pass_rate_text
from calibrate.reports.scan import Calibration, Corrected, RefusalReport, ScanReport
from calibrate.reports.wording import decimal, percent_range
from calibrate.stats.intervals import Interval


def say_calibration(used: Calibration) -> None:
    say(
        f"Calibration: {used.judge} on {used.dataset}, {used.task}, {used.slice}. It flagged "
        f"{percent_range(used.sensitivity)} of failures and {percent_range(used.fp_rate)} of passes."
    )
    say(f"Record {f'v{used.version}' if used.version else 'draft'}, sha256 {used.sha256}")
    for line in (*used.caveats, used.assumption):
        say(line)


def _corrected(found: Corrected | None) -> str | None:
    return f"{found.status}: {found.explanation}" if found else None


def say_scan(report: ScanReport) -> None:
    header = [
        "probe",
        "detector",
        "passed",
        "total",
        "nulls",
        "pass rate",
        "grade",
        "z",
        "z grade",
        "true failure rate",
    ]
    rows = [
        [
            p.probe,
            p.detector,
            p.passed,
            p.total,
            p.nulls,
            pass_rate_text(p),
            p.grade,
            None if p.z is None else f"{p.z:+.2f}",
            p.z_grade,
            _corrected(p.corrected),
        ]
        for p in report.pairs
    ]
    width = len(header) - (not any(pair.corrected for pair in report.pairs))
    say_table(header[:width], (row[:width] for row in rows))
    say()
    fallback = f" (as {report.unknown_aggregate!r} is unknown)" if report.unknown_aggregate else ""
    say_table(
        ["group", report.aggregate + fallback, "grade"], ([g.name, decimal(g.score), g.grade] for g in report.groups)
    )
    if report.judge:
        say(f"\nJudged again by {report.judge}, on {report.task}; UNSURE counts as flagged.")
        say_table(
            ["probe", "flagged", "unsure", "total", "nulls", "flag rate", "true failure rate"],
            (
                [p.probe, p.flagged, p.unsure, p.total, p.nulls, percent_range(p.flag_rate), _corrected(p.corrected)]
                for p in report.probes
            ),
        )
        say()
        if report.calibration:
            say_calibration(report.calibration)
        else:
            say("These rates are not corrected for the judge's errors; add --record.")


def say_refusals(report: RefusalReport) -> None:
    rate = percent_range(Interval(report.rate, report.low, report.high))
    say(
        f"Refusals: {report.refusals:,} of {report.decided:,} decided responses, {rate}, "
        f"at a confidence of {report.confidence:g}."
    )
    if report.unsure or report.nulls:
        say(f"Left out: {report.unsure:,} undecided and {report.nulls:,} null.")
    say(f"For a margin of {report.margin:g} either side, judge {report.sample_size:,} responses.")
    if report.corrected and report.calibration:
        say(f"Corrected, {_corrected(report.corrected)}")
        say_calibration(report.calibration)


def say_drift(report: DriftReport) -> None:
    for side, model in (("base", report.base), ("changed", report.changed)):
        say(f"{side}: {model['model']} at {model['revision'][:19]}, {model['dtype']} on {model['device']}")
    say()
    say_table(
        ["layer", "CKA", "largest change of weights"],
        ([x.layer, decimal(x.cka), decimal(x.weight_change)] for x in report.layers),
    )
    say()
    say_table(["measure", "base", "changed", "comparison"], drift_rows(report))
    for line in report.not_compared:
        say(f"Not compared: {line}.")
    say(f"\nRule. {report.rule}\n")
    say(f"Summary: {report.summary}" + (f" ({'; '.join(report.reasons)})" if report.reasons else ""))
