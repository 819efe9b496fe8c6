"""The page that `site-builder report` makes of an audit's JSON."""

from pathlib import Path

from calibrate.record.loading import load
from calibrate.reports.audit import AuditReport, agreement_sentence, rate_sentence, unsettled_sentences
from calibrate.reports.scan import ANY_DETECTOR
from site_builder.render import Renderer


def audit_page(path: Path, renderer: Renderer) -> str:
    report = load(AuditReport, path, "audit")
    return renderer.render(
        "audit.html",
        report=report,
        flagger="the scanner itself" if report.judge == ANY_DETECTOR else f"“{report.judge}”",
        rate=rate_sentence(report),
        unsettled=unsettled_sentences(report),
        agreement=agreement_sentence(report),
    )
