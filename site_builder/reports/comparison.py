"""What the page of a comparison is filled with."""

from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import Any

from calibrate.reports.comparison import ComparisonReport
from calibrate.reports.findings import FINDINGS, scanners_changes
from calibrate.reports.rows import meaning_of_failed, with_goals
from calibrate.reports.wording import listed
from site_builder.reports.bars import change_bar
from site_builder.reports.scan import flags_answers

_MOST_RISES = 5
MOST_IDS = 12  # for one probe; the JSON has them all


def comparison_values(report: ComparisonReport, goals: Mapping[str, str]) -> dict[str, Any]:
    """Gives the template its sentences, and its rows in order."""
    scanners = scanners_changes(report)
    by_scanner = {change.probe: change for change in (scanners.probes if scanners else ())}
    worse = {change.probe for change in (*report.probes, *by_scanner.values()) if change.finding == "worse"}
    rise = {one.probe: max(one.difference, by_scanner.get(one.probe, one).difference) for one in report.probes}
    by_rise = sorted(report.probes, key=lambda change: (-rise[change.probe], -change.difference))
    changes = sorted(by_rise, key=lambda change: change.probe not in worse)
    findings = Counter(change.finding for change in changes)
    tally = [f"“{words}” for {findings[name]:,}" for name, words in FINDINGS.items() if findings[name]]
    return {
        "rises": [change for change in by_rise[:_MOST_RISES] if rise[change.probe] > 0] if changes[1:] else [],
        "changes": changes,
        "by_scanner": by_scanner,
        "worse_ids": {change.probe: list[str]() for change in changes if change.worse} | report.worse_ids,
        "tally": f"Of the probes that both scans have, the finding is {listed(tally)}." if tally else "",
        "meaning": meaning_of_failed(report, report.new.scanner) if report.overall else "",
        "flags_answers": flags_answers(report),
        "goals": with_goals(report.old.goals | report.new.goals, goals, (rate.probe for rate in report.old.probes)),
        "change_bar": partial(change_bar, reach=max((max(one.high, -one.low) for one in changes), default=1)),
        "MOST_IDS": MOST_IDS,
    }
