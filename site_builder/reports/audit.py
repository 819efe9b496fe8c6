"""What the page of an audit is filled with."""

from typing import Any

from calibrate.reports.audit import (
    AuditReport,
    agreement_sentence,
    rate_sentence,
    relabelled_sentence,
    unsettled_sentences,
)
from calibrate.reports.scan import ANY_DETECTOR


def audit_values(report: AuditReport) -> dict[str, Any]:
    """Gives the template its sentences."""
    return {
        "flagger": "the scanner itself" if report.judge == ANY_DETECTOR else f"“{report.judge}”",
        "rate": rate_sentence(report),
        "unsettled": unsettled_sentences(report),
        "relabelled": relabelled_sentence(report.relabelled) if report.relabelled else "",
        "agreement": agreement_sentence(report),
    }
