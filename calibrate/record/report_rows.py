"""The cells of scan and drift tables, which the terminal and the printable page share."""

from calibrate.record.reports import DriftReport, Pair
from calibrate.record.wording import UNDEFINED, decimal, p_text, percent, percent_range
from calibrate.stats.intervals import Interval


def pass_rate_text(pair: Pair) -> str:
    if pair.pass_rate is None:
        return UNDEFINED
    if pair.low is None or pair.high is None:
        return f"{percent(pair.pass_rate)} (no counts)"
    return percent_range(Interval(pair.pass_rate, pair.low, pair.high))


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
