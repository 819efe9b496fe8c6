"""One self-contained, printable page for a scan or a drift study."""

import math
from collections.abc import Sequence
from pathlib import Path

from markupsafe import Markup

from calibrate.config.settings import SiteSettings
from calibrate.errors import CalibrateError
from calibrate.files import read_json
from calibrate.record.loading import load
from calibrate.reports.drift import DRIFT_LEVELS, DriftReport, drift_rows
from calibrate.reports.rows import pass_rate_text
from calibrate.reports.scan import ScanReport
from calibrate.resources import packaged
from calibrate.stats.intervals import Interval
from site_builder import charts
from site_builder.render import Renderer


def report_page(path: Path, site: SiteSettings) -> str:
    raw = read_json(path, "the report")
    kind = raw.get("format") if isinstance(raw, dict) else None
    renderer = Renderer(site, style=Markup(packaged("templates", "site.css").read_text(encoding="utf-8")))
    if kind == "judge-calibration/scan":
        scan = load(ScanReport, path, "scan")
        rates = [
            (pair.probe, [Interval(pair.pass_rate, pair.low, pair.high)])
            for pair in scan.pairs
            if pair.pass_rate is not None and pair.low is not None and pair.high is not None
        ]
        return renderer.render("scan.html", report=scan, rates=rates, pass_rate_text=pass_rate_text)
    if kind == "judge-calibration/drift":
        drift = load(DriftReport, path, "drift")
        return renderer.render("drift.html", report=drift, rows=drift_rows(drift), plots=_layer_plots(drift))
    raise CalibrateError(f"{path} is not the JSON of `calibrate scan --json` or of `calibrate drift --json`")


def _layer_plots(report: DriftReport) -> list[Markup]:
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
