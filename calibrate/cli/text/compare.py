"""A comparison of two scans as text for the terminal."""

from collections.abc import Sequence

from calibrate.cli.console import say, say_table
from calibrate.cli.text.correction import say_calibration
from calibrate.reports.comparison import ComparisonReport
from calibrate.reports.correction import OF_THE_NEW_SCAN, to_narrow
from calibrate.reports.findings import FINDINGS, difference_text, headline, overall_sentences
from calibrate.reports.rows import audit_sentence, meaning_of_failed, scanned, unjudged_sentence
from calibrate.reports.wording import percent

_MOST_IDS = 20  # in one list; the JSON has them all


def say_comparison(report: ComparisonReport, as_typed: Sequence[str]) -> None:
    """`as_typed` has the files and the options with which `audit draw` reads the new scan."""
    for name, scan in (("Old", report.old), ("New", report.new)):
        true = f" {scan.overall.corrected.explanation}" if scan.overall.corrected else ""
        say(f"{name}: {scanned(scan)}. {unjudged_sentence(scan.overall)}{true}")
        if scan.audit:
            say(audit_sentence(scan.audit, scan.overall))
    if report.overall:
        say(meaning_of_failed(report, report.new.scanner))
    say(f"\n{headline(report)}. {overall_sentences(report)}\n")
    if report.probes:
        say_table(
            ["probe", "prompts", "old", "new", "rose", "fell", "difference", "p after Holm", "finding"],
            (
                [
                    *(change.probe, change.n, percent(change.old_rate), percent(change.new_rate), change.worse),
                    *(change.better, difference_text(change), f"{change.p_holm:.3g}", FINDINGS[change.finding]),
                ]
                for change in sorted(report.probes, key=lambda change: -change.difference)
            ),
        )
    lists = {
        "that got worse": report.worse_ids,
        "only in the old scan": report.only_old,
        "only in the new scan": report.only_new,
    }
    for title, by_probe in lists.items():
        if by_probe:
            say(f"\nPrompts {title} ({sum(map(len, by_probe.values())):,}), by id:")
        for probe, ids in by_probe.items():
            say(f"  {probe}: {_some_ids(ids)}")
    if report.missing_probes:
        say(f"\nProbes missing from the new scan: {_some_ids(report.missing_probes)}")
    if not report.true_difference:
        say(f"\n{report.assumption}")
    if report.to_narrow:
        say(to_narrow(as_typed, OF_THE_NEW_SCAN))
    if report.calibration:
        say_calibration(report.calibration, report.question)


def _some_ids(ids: Sequence[str]) -> str:
    return ", ".join(ids[:_MOST_IDS]) + (f", and {len(ids) - _MOST_IDS:,} more in --json" if ids[_MOST_IDS:] else "")
