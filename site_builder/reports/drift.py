"""The charts on the page of a drift study."""

import math
from collections.abc import Sequence

from markupsafe import Markup

from calibrate.reports.drift import DRIFT_LEVELS, DriftReport
from calibrate.stats.intervals import Interval
from site_builder.render import charts


def layer_plots(report: DriftReport) -> list[Markup]:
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
