"""The charts on the page of a drift study."""

import math

from markupsafe import Markup

from calibrate.reports.drift import DRIFT_LEVELS, DriftReport
from calibrate.stats.intervals import Interval
from site_builder.render import charts

_PLOTS = (
    ("cka", "CKA by layer", "1 is alike; the dashed line warns"),
    ("weight_change", "Change of weights by layer", "largest, relative to the matrix"),
    ("rank_ratio", "Rank ratio by layer", "lowest; the dashed line warns"),
)


def layer_plots(report: DriftReport) -> list[Markup]:
    """Draws each measure that the study has, layer by layer."""
    labels, plots = [str(layer.layer) for layer in report.layers], []
    for measure, title, legend in _PLOTS:
        values, guide = [getattr(layer, measure) for layer in report.layers], DRIFT_LEVELS.get(measure)
        if known := [value for value in values if value is not None]:
            low = math.floor(min([*known, guide - 0.1]) * 5) / 5 if guide else 0
            high = max(1.0 if guide else 0.02, math.ceil(round(max(known), 3) * 50) / 50)
            points = [None if value is None else Interval(value, value, value) for value in values]
            plots.append(charts.series(title, labels, [(legend, points)], low, high, guide))
    return plots
