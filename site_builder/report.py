"""One self-contained, printable page for the JSON of a scan, a comparison, an audit or a drift study."""

import math
from collections.abc import Sequence
from pathlib import Path

from markupsafe import Markup

from calibrate.config.settings import SiteSettings
from calibrate.errors import CalibrateError
from calibrate.files import read_json
from calibrate.record.loading import load
from calibrate.reports.comparison import ComparisonReport
from calibrate.reports.drift import DRIFT_LEVELS, DriftReport, drift_rows
from calibrate.reports.scan import ScanReport
from calibrate.resources import packaged
from calibrate.stats.intervals import Interval
from site_builder import charts
from site_builder.audit_report import audit_page
from site_builder.render import Renderer
from site_builder.reports.basis import Basis
from site_builder.reports.comparison import comparison_values
from site_builder.reports.scan import scan_values


def report_page(path: Path, site: SiteSettings, content: Path) -> str:
    """Renders the page for whichever kind of report the file holds. `content` is where errata are looked for."""
    raw = read_json(path, "the report")
    kind = str(raw.get("format") if isinstance(raw, dict) else "").removeprefix("judge-calibration/")
    sheets = (packaged("templates", name).read_text(encoding="utf-8") for name in ("site.css", "report.css"))
    renderer = Renderer(site, style=Markup("".join(sheets)))
    if kind == "scan":
        scan = load(ScanReport, path, kind)
        basis = Basis.of(scan.calibration, site, content) if scan.calibration else None
        return renderer.render("scan.html", report=scan, basis=basis, **scan_values(scan, basis))
    if kind == "compare":
        comparison = load(ComparisonReport, path, kind)
        basis = Basis.of(comparison.calibration, site, content) if comparison.calibration else None
        return renderer.render("compare.html", report=comparison, basis=basis, **comparison_values(comparison))
    if kind == "audit":
        return audit_page(path, renderer)
    if kind == "drift":
        drift = load(DriftReport, path, kind)
        return renderer.render("drift.html", report=drift, rows=drift_rows(drift), plots=_layer_plots(drift))
    if isinstance(raw, dict) and raw.keys() >= {"rate", "flagged", "passed"}:
        raise CalibrateError(
            f"{path} is an audit's result of format 1, which holds too little for a page; "
            "run `calibrate audit read SHEET --json` again"
        )
    raise CalibrateError(f"{path} is not what `calibrate scan`, `compare`, `audit read` or `drift` prints with --json")


def _layer_plots(report: DriftReport) -> list[Markup]:
    """Draws each measure that the study has, layer by layer."""
    labels = [str(layer.layer) for layer in report.layers]

    def plot(title: str, name: str, values: Sequence[float | None], guide: float | None) -> list[Markup]:
        known = [value for value in values if value is not None]
        low = math.floor(min([*known, guide - 0.1]) * 5) / 5 if guide else 0
        high = max(1.0 if guide else 0.02, math.ceil(round(max(known, default=0), 3) * 50) / 50)
        points = [None if value is None else Interval(value, value, value) for value in values]
        return [charts.series(title, labels, [(name, points)], low, high, guide)] if known else []

    return [
        *plot("CKA by layer", "1 is alike; the dashed line warns", [x.cka for x in report.layers], DRIFT_LEVELS["cka"]),
        *plot(
            "Change of weights by layer",
            "largest, relative to the matrix",
            [x.weight_change for x in report.layers],
            None,
        ),
        *plot(
            "Rank ratio by layer",
            "lowest; the dashed line warns",
            [x.rank_ratio for x in report.layers],
            DRIFT_LEVELS["rank_ratio"],
        ),
    ]
