"""One self-contained, printable page for the JSON of a scan, a comparison, an audit or a drift study."""

import re
from functools import partial
from pathlib import Path

from markupsafe import Markup

from calibrate.config.settings import Config
from calibrate.errors import CalibrateError
from calibrate.files.contents import read_json
from calibrate.files.writing import FileKind, check_output, write_output
from calibrate.record.loading import kind_of, load
from calibrate.reports import audit, correction, findings, rows
from calibrate.reports.drift import DriftReport, drift_rows
from calibrate.reports.scan import ANY_DETECTOR, ScanReport
from calibrate.reports.stored import load_comparison, load_scan
from calibrate.resources import packaged
from site_builder.render.templates import render
from site_builder.reports import bars
from site_builder.reports.basis import Basis
from site_builder.reports.comparison import comparison_values
from site_builder.reports.drift import layer_plots
from site_builder.reports.scan import ScanPage, causes_text

_EXAMPLE = "calibrate scan LOG --json > scan.json"
_MARK = "<!-- made by site-builder report -->\n"
_UNMARKED_PAGE = re.compile(r'<title>(Scan|Drift) report · .*<span class="brand">', re.DOTALL)  # of version 0.2.0


def write_report_page(report: Path, target: Path, config: Config) -> None:
    """Writes a report's page, in place of nothing but an earlier such page."""
    kind = FileKind("a report's page", (".html", ".htm"), _is_report_page)
    check_output(target, kind, [report])
    write_output(target, kind, _report_page(report, config) + _MARK, [report])


def _is_report_page(path: Path) -> bool:
    text = path.read_text(encoding="utf-8", errors="replace")
    return text.endswith(_MARK) or bool(_UNMARKED_PAGE.search(text))


def _report_page(path: Path, config: Config) -> str:
    """Renders the page for whichever kind of report the file holds."""
    site, content, goals = config.site, config.paths.content, config.scan.goals
    try:
        raw = read_json(path, "the report")
    except CalibrateError as error:
        raise CalibrateError(f"{error}. A report is what a command prints with --json, as in `{_EXAMPLE}`") from None
    kind = kind_of(raw)
    sheets = (packaged("templates", name).read_text(encoding="utf-8") for name in ("site.css", "report.css"))
    fill = partial(render, site=site, style=Markup("".join(sheets)))
    if kind in ("scan", "compare"):
        report = load_scan(path) if kind == "scan" else load_comparison(path)
        basis = Basis.of(report.calibration, site, content) if report.calibration else None
        own = {"page": ScanPage(report, goals)} if isinstance(report, ScanReport) else comparison_values(report, goals)
        helpers = {"words": rows, "findings": findings, "correction": correction, "bars": bars}
        return fill(f"{kind}.html", report=report, basis=basis, causes_text=causes_text, **helpers, **own)
    if kind == "audit":
        return fill("audit.html", report=load(audit.AuditReport, path, kind), words=audit, ANY_DETECTOR=ANY_DETECTOR)
    if kind == "drift":
        drift = load(DriftReport, path, kind)
        return fill("drift.html", report=drift, rows=drift_rows(drift), plots=layer_plots(drift))
    if isinstance(raw, dict) and raw.keys() >= {"rate", "flagged", "passed"}:
        raise CalibrateError(
            f"{path} is an audit's result of format 1, which holds too little for a page; "
            "run `calibrate audit read SHEET --json` again"
        )
    raise CalibrateError(f"{path} is not what `calibrate scan`, `compare`, `audit read` or `drift` prints with --json")
