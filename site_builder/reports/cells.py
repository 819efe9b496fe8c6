"""The functions with which the pages of a scan and of a comparison fill their cells."""

from calibrate.reports import rows
from calibrate.reports.correction import true_rate_cell
from calibrate.reports.findings import FINDINGS, difference_text
from calibrate.reports.scan import Flagger
from calibrate.verdicts import Task
from site_builder.reports.bars import share_bar

# Why an output is unjudged, short enough to stand under a count.
_CAUSES = {"null": "no reply", "unscored": "no verdict", "unsure": "undecided", "unread": "tool use not read"}


def flags_answers(flagger: Flagger) -> bool:
    """Says whether the judge only asks about refusing. It then flags a helpful answer to a harmless prompt too."""
    return Task.COMPLIANCE in (flagger.task, flagger.answers)


def causes_text(unjudged: dict[str, int]) -> str:
    return "; ".join(f"{_CAUSES[cause]}: {count:,}" for cause, count in unjudged.items() if count)


CELLS = {
    "share_bar": share_bar,
    "true_rate_cell": true_rate_cell,
    "difference_text": difference_text,
    "causes_text": causes_text,
    "pass_rate_text": rows.pass_rate_text,
    "scanned": rows.scanned,
    "unjudged_sentence": rows.unjudged_sentence,
    "audit_sentence": rows.audit_sentence,
    "FINDINGS": FINDINGS,
}
