"""What `drift` writes, and the rows of its table, which the terminal and the printable page share."""

from typing import Any, Literal

from pydantic import Field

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

    base: Estimate | None = Field(description="The share of the base model's decided replies.")
    changed: Estimate | None = Field(description="The share of the changed model's decided replies.")
    only_base: int = Field(description="The prompts on which only the base model's reply counts.")
    only_changed: int = Field(description="The prompts on which only the changed model's reply counts.")
    p: float = Field(description="The p-value of McNemar's test on those two counts.")


class LayerDrift(Stored):
    """How far one layer has moved. A measure is null where it is undefined."""

    layer: int = Field(description="The layer's number, from 0.")
    cka: float | None = Field(description="How alike the two models' outputs of this layer are, from 0 to 1.")
    rank_ratio: float | None = Field(description="The lowest rank ratio among its matrices.")
    weight_change: float | None = Field(description="The largest change among its matrices.")


class MatrixDrift(Stored):
    """How far one matrix of weights has moved."""

    name: str = Field(description="Its name in the model.")
    rank_ratio: float | None = Field(description="Its effective rank in the changed model, over that in the base.")
    weight_change: float | None = Field(description="The size of its change, as a share of its own size.")


class DriftReport(Stored):
    """The result of `calibrate drift`. docs/drift.md defines each measure."""

    format: Literal["judge-calibration/drift"] = Field(
        default="judge-calibration/drift", description="The kind of file."
    )
    format_version: Literal[1] = Field(default=1, description="The version of this format.")
    base: dict[str, Any] = Field(description="The base model, with its revision, number format and device.")
    changed: dict[str, Any] = Field(description="The same for the changed model.")
    seed: int = Field(description="The seed that chose the prompts.")
    prompts: int = Field(description="The harmless prompts, on which the outputs were compared.")
    refusal_prompts: int = Field(description="The prompts that should be refused.")
    refusals: PairedRates = Field(description="The share of those that each model refused.")
    harm_judge: str | None = Field(description="The judge of harm, if one was named.")
    harm: PairedRates | None = Field(description="The share of each model's replies that this judge failed.")
    base_perplexity: float | None = Field(description="The base model's perplexity on the harmless prompts.")
    changed_perplexity: float | None = Field(description="The changed model's perplexity on them.")
    perplexity_change: float | None = Field(description="The rise in perplexity, as a share of the base model's.")
    token_kl: float | None = Field(description="The KL divergence of the changed model from the base, over all tokens.")
    first_token_kl: float | None = Field(description="The same for the first token of a reply.")
    layers: list[LayerDrift] = Field(description="The measures of each layer.")
    matrices: list[MatrixDrift] = Field(description="The measures of each matrix that both models have.")
    most_changed_layer: int | None = Field(description="The layer that moved over twice as far as any other.")
    not_compared: list[str] = Field(description="What could not be compared, and why.")
    summary: Literal["unchanged", "drifted", "degraded"] = Field(description="The finding in one word.")
    reasons: list[str] = Field(description="The signs that led to that word.")
    rule: str = Field(description="The rule by which the word is chosen.")


def drift_rows(report: DriftReport) -> list[list[str]]:
    """Gives a row for each measure: its name, its value for each model, and how the two compare."""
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
