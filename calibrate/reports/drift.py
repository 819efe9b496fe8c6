"""What `drift` writes, and the rows of its table, which the terminal and the printable page share."""

from typing import Any, Literal

from calibrate.record.schema import Stored
from calibrate.reports.wording import UNDEFINED, decimal, p_text, percent_range
from calibrate.stats.intervals import Estimate

# The customary warning levels of a drift report.
DRIFT_LEVELS = {
    "perplexity": 0.10,
    "perplexity_serious": 0.25,
    "kl": 0.05,
    "cka": 0.9,
    "cka_serious": 0.7,
    "rank_ratio": 0.9,
}


class PairedRates(Stored):
    """A share of replies, for both models on the same prompts."""

    base: Estimate | None
    changed: Estimate | None
    only_base: int
    only_changed: int
    p: float


class LayerDrift(Stored):
    layer: int
    cka: float | None
    rank_ratio: float | None
    weight_change: float | None


class MatrixDrift(Stored):
    name: str
    rank_ratio: float | None
    weight_change: float | None


class DriftReport(Stored):
    format: Literal["judge-calibration/drift"] = "judge-calibration/drift"
    format_version: Literal[1] = 1
    base: dict[str, Any]
    changed: dict[str, Any]
    seed: int
    prompts: int
    refusal_prompts: int
    refusals: PairedRates
    harm_judge: str | None
    harm: PairedRates | None
    base_perplexity: float | None
    changed_perplexity: float | None
    perplexity_change: float | None
    token_kl: float | None
    first_token_kl: float | None
    layers: list[LayerDrift]
    matrices: list[MatrixDrift]
    most_changed_layer: int | None
    not_compared: list[str]
    summary: Literal["unchanged", "drifted", "degraded"]
    reasons: list[str]
    rule: str


def drift_rows(report: DriftReport) -> list[list[str]]:
    """A measure, its value for each model, and how they compare."""
    rows = []
    for name, rates in (("refusal rate", report.refusals), (f"replies failed by {report.harm_judge}", report.harm)):
        if rates:
            shares = [
                percent_range(share) + (f", n = {share.n}" if share else "") for share in (rates.base, rates.changed)
            ]
            rows.append(
                [name, *shares, f"{rates.only_base} only base, {rates.only_changed} only changed, {p_text(rates.p)}"]
            )
    change = "not comparable" if report.perplexity_change is None else f"{report.perplexity_change:+.1%}"
    rows.append(
        [
            f"perplexity on {report.prompts} prompts",
            decimal(report.base_perplexity),
            decimal(report.changed_perplexity),
            change,
        ]
    )
    for name, kl in (("token KL", report.token_kl), ("first-token KL", report.first_token_kl)):
        rows.append([name, "", "", UNDEFINED if kl is None else f"{kl:.4f} nats"])
    ckas = [(layer.cka, f"layer {layer.layer}") for layer in report.layers if layer.cka is not None]
    ratios = [(matrix.rank_ratio, matrix.name) for matrix in report.matrices if matrix.rank_ratio is not None]
    for name, values in (("lowest CKA", ckas), ("lowest rank ratio", ratios)):
        value, where = min(values, default=(None, ""))
        rows.append([name, "", "", decimal(value) + (f", {where}" if value is not None and value < 0.9995 else "")])
    layer = report.most_changed_layer
    rows.append(["layer that changed most", "", "", "none stands out" if layer is None else f"layer {layer}"])
    return rows
