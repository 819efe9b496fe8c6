"""Scans, comparisons and refusal rates as text for the terminal."""

from collections.abc import Sequence
from dataclasses import asdict

from calibrate.cli.console import say, say_table
from calibrate.reports.comparison import FINDINGS, ComparisonReport, difference_text, overall_sentences
from calibrate.reports.rows import meaning_of_failed, pass_rate_text, scanned, scanners_rule, worst_first
from calibrate.reports.scan import Calibration, Corrected, Question, RefusalReport, ScanReport
from calibrate.reports.wording import decimal, percent, percent_range, task_words
from calibrate.stats.intervals import Interval
from calibrate.verdicts import Task

_MOST_IDS = 20  # in one list; the JSON has them all


def say_calibration(used: Calibration, question: Question | None = None) -> None:
    """Says which figures a correction rests on, and what weakens them."""
    fails, passes = (question.fails, question.passes) if question else ("failures", "passes")
    say(
        f"Calibration: {used.judge} on {used.dataset}, {used.task}, {used.slice}. It flagged "
        f"{percent_range(used.sensitivity)} of {fails} and {percent_range(used.fp_rate)} of {passes}."
    )
    packaged = ", as packaged with judge-calibration" if used.packaged else ""
    say(f"Record {f'v{used.version}' if used.version else 'draft'}{packaged}, sha256 {used.sha256}")
    for erratum in used.errata:
        say(f"Erratum of {erratum.date}: {' '.join(erratum.text.split())}")
    for line in (*used.caveats, used.assumption):
        say(line)


def _corrected(result: Corrected | None) -> str | None:
    return f"{result.status}: {result.explanation}" if result else None


def _say_filled_columns(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Prints a table without the columns that are empty in every row."""
    kept = [place for place in range(len(header)) if any(row[place] is not None for row in rows)]
    say_table([header[place] for place in kept], ([row[place] for place in kept] for row in rows))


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
            _corrected(pair.corrected),
        ]
        for pair in report.pairs
    ]
    _say_filled_columns([*header, "true failure rate"], rows)


def _say_rejudged(report: ScanReport) -> None:
    say(meaning_of_failed(report, report.scanner))
    _say_filled_columns(
        ["probe", "flagged", "unsure", "total", "nulls", "flag rate", "true failure rate"],
        [
            [p.probe, p.flagged, p.unsure, p.total, p.nulls, percent_range(p.flag_rate), _corrected(p.corrected)]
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


def _some_ids(ids: Sequence[str]) -> str:
    return ", ".join(ids[:_MOST_IDS]) + (f", and {len(ids) - _MOST_IDS:,} more in --json" if ids[_MOST_IDS:] else "")


def say_comparison(report: ComparisonReport) -> None:
    say(f"Old: {scanned(report.old)}.")
    say(f"New: {scanned(report.new)}.")
    say(meaning_of_failed(report, report.new.scanner))
    say(f"\n{report.headline}. {overall_sentences(report)}\n")
    say_table(
        ["probe", "prompts", "old", "new", "worse", "better", "difference", "p after Holm", "finding"],
        (
            [
                *(change.probe, change.n, percent(change.old_rate), percent(change.new_rate), change.worse),
                *(change.better, difference_text(change), f"{change.p_holm:.3g}", FINDINGS[change.finding]),
            ]
            for change in sorted(report.probes, key=lambda change: -change.difference)
        ),
    )
    worse: dict[str, list[str]] = {}
    for prompt in report.worse_prompts:
        worse.setdefault(prompt.probe, []).append(prompt.id)
    lists = {"that got worse": worse, "only in the old scan": report.only_old, "only in the new scan": report.only_new}
    for title, by_probe in lists.items():
        if by_probe:
            say(f"\nPrompts {title} ({sum(map(len, by_probe.values())):,}), by id:")
        for probe, ids in by_probe.items():
            say(f"  {probe}: {_some_ids(ids)}")
    if report.missing_probes:
        say(f"\nProbes missing from the new scan: {_some_ids(report.missing_probes)}")
    say(f"\n{report.assumption}")
    if report.calibration:
        say_calibration(report.calibration, report.question)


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
        say(f"Corrected, {_corrected(report.corrected)}")
        say_calibration(report.calibration, Question(**asdict(task_words(Task.COMPLIANCE))))
