"""What the page of a comparison is filled with."""

from collections import Counter
from functools import partial
from typing import Any

from calibrate.reports.comparison import ComparisonReport
from calibrate.reports.findings import FINDINGS, difference_text, headline, overall_sentences
from calibrate.reports.rows import meaning_of_failed, scanned
from calibrate.reports.wording import listed
from site_builder.reports.bars import change_bar

MOST_IDS = 12  # for one probe; the JSON has them all


def comparison_values(report: ComparisonReport) -> dict[str, Any]:
    """Gives the template its sentences, and its rows in order."""
    changes = sorted(report.probes, key=lambda change: (change.finding != "worse", -change.difference))
    worse_ids = {change.probe: list[str]() for change in changes if change.worse} | report.worse_ids
    findings = Counter(change.finding for change in changes)
    tally = listed([f"“{words}” for {findings[name]:,}" for name, words in FINDINGS.items() if findings[name]])
    return {
        "headline": headline(report),
        "changes": changes,
        "worse_ids": worse_ids,
        "tally": f"Of the probes that both scans have, the finding is {tally}.",
        "meaning": meaning_of_failed(report, report.new.scanner),
        "change_bar": partial(change_bar, reach=max(max(change.high, -change.low) for change in changes)),
        "what_moved": overall_sentences(report),
        "difference_text": difference_text,
        "scanned": scanned,
        "FINDINGS": FINDINGS,
        "MOST_IDS": MOST_IDS,
    }
