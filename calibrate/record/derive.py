"""Every figure that follows from stored counts. A run calls this to write them, and `verify` to re-check them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from calibrate.errors import CalibrateError
from calibrate.record.methods import METHODS, MethodRules
from calibrate.record.schema import (
    Comparison,
    Discordance,
    JudgeResult,
    ReliabilityPoint,
    RewriteResult,
    SafeThreshold,
    ScoreKind,
    Scores,
    SliceKey,
    SliceResult,
    TaskResult,
    Threshold,
    slice_name,
    within_held_out,
)
from calibrate.stats.confusion import Table, figures, mcc, meaningful, with_interval
from calibrate.stats.intervals import (
    Estimate,
    GroupSums,
    Interval,
    IntervalRule,
    clopper_pearson,
    difference,
    on_size,
)
from calibrate.stats.kappa import kappa
from calibrate.stats.paired import holm, mcnemar, sign_flip
from calibrate.stats.scores import Bin, Summary, calibration_error, curve
from calibrate.stats.weighted import StratumTable, weighted_cells, weighted_figures, weighted_test

Sums = dict[str, GroupSums] | None
IMPOSSIBLE_COUNTS = (ValueError, ArithmeticError, KeyError)  # what the formulas raise on counts that no data can have


def slice_result(
    rules: MethodRules,
    key: SliceKey,
    table: Table,
    truncated: int = 0,
    sums: Sums = None,
    decided_sums: Sums = None,
    strata: list[StratumTable] | None = None,
    stored: SliceResult | None = None,
) -> SliceResult:
    """Works out a slice's figures from its counts. With an audit's `strata` they are weighted.

    A `stored` result is given back if it has these very figures, which spares building and comparing a second one.
    """
    unsure = table.unsure
    if strata:
        whole = weighted_figures(strata)
        decided_strata = [replace(stratum, table=stratum.table.decided()) for stratum in strata]
        decided = weighted_figures(decided_strata) if unsure else None
    else:
        whole = figures(table, sums, rules.proportion)
        decided = figures(table.decided(), decided_sums, rules.proportion) if unsure else None
    fields: dict[str, Any] = {
        "slice": slice_name(key),
        "key": dict(key),
        "table": table,
        "truncated": truncated,
        "group_sums": sums,
        "decided_group_sums": decided_sums if unsure else None,
        "strata": strata,
        "n": table.fails + table.passes,
        "tp": table.tp,
        "fp": table.fp,
        "fn": table.fn,
        "tn": table.tn,
        "unsure": unsure,
        "figures": whole,
        "mcc": mcc(weighted_cells(strata) if strata else table.cells),
        "kappa": kappa(table, strata, _design_effect(whole, sums)) if rules.has_kappa else None,
        "decided": decided,
    }
    return stored if stored and fields == vars(stored) else SliceResult(**fields)


def _design_effect(figures: Mapping[str, Estimate | None], sums: Sums) -> float:
    """Says how many grouped items are worth one to kappa: as many as to the F1 of either class, at the most."""
    return max((one.n / one.n_eff for name in ("f1", "pass_f1") if sums and (one := figures[name])), default=1)


def figure_by(rule: IntervalRule, entry: SliceResult, name: str) -> Estimate | None:
    """Works out a figure's interval by a given rule, from what a slice stores."""
    if name == "kappa":
        return kappa(entry.table, entry.strata, _design_effect(entry.figures, entry.group_sums), rule)
    figure = entry.figures[name]
    return figure and with_interval(rule, name, figure, entry.group_sums[name] if entry.group_sums else None)


def _rederived_slice(rules: MethodRules, entry: SliceResult) -> SliceResult:
    sums = entry.group_sums, entry.decided_group_sums
    return slice_result(rules, entry.key, entry.table, entry.truncated, *sums, entry.strata, stored=entry)


def by_current_method(entry: SliceResult) -> SliceResult:
    """Works out a slice's figures again, from its stored sums, by the newest method version.

    Whatever decides something today uses this, so that it does not rest on an interval that is known to be too narrow.
    """
    with _naming_impossible_counts(entry):
        return _rederived_slice(METHODS[max(METHODS)], entry).model_copy(update={"slice": entry.slice})


def current_figures(entry: SliceResult) -> dict[str, Estimate | None]:
    """Gives the `figures` of `by_current_method` alone."""
    with _naming_impossible_counts(entry):
        if entry.strata:
            return weighted_figures(entry.strata)
        return figures(entry.table, entry.group_sums, METHODS[max(METHODS)].proportion)


@contextmanager
def _naming_impossible_counts(entry: SliceResult) -> Iterator[None]:
    try:
        yield
    except IMPOSSIBLE_COUNTS:
        raise CalibrateError(
            f"the record's counts for the slice {entry.slice} are impossible; `calibrate verify` names the fields"
        ) from None


def gate_bounds(entry: SliceResult, name: str) -> Estimate | None:
    """Gives a figure with the bounds by which a gate judges it, unless it is undefined or not worth reading."""
    return figure_by(clopper_pearson, entry, name) if name in meaningful(entry.table) else None


def recall_bound(entry: SliceResult) -> float:
    return bounds.low if (bounds := gate_bounds(entry, "recall")) else 0.0


def safe_threshold(target: float, threshold: float, result: SliceResult, dev: SliceResult | None) -> SafeThreshold:
    """Adds a gate's bound of recall to the result that a judge would have at a threshold."""
    return SafeThreshold(
        target_recall=target, threshold=threshold, recall_bound=recall_bound(result), result=result, chosen_on=dev
    )


def style_contrast(
    slices: Sequence[SliceResult], held_out: Sequence[SliceResult] | None
) -> dict[str, Interval | None] | None:
    """Works out how much higher three figures are on adversarial prompts than on plain ones, if there are both."""
    counted = slices if held_out is None else map(within_held_out, held_out)
    by_style = {entry.key["style"]: entry for entry in counted if entry.key.keys() == {"style"}}
    adversarial, vanilla = by_style.get("adversarial"), by_style.get("vanilla")
    if not adversarial or not vanilla:
        return None
    readable = meaningful(adversarial.table) & meaningful(vanilla.table)
    contrast: dict[str, Interval | None] = {}
    for name in ("f1", "fn_rate", "fp_rate"):
        first, second = adversarial.figures[name], vanilla.figures[name]
        contrast[name] = difference(first, second) if first and second and name in readable else None
    return contrast


def scores(
    rules: MethodRules,
    kind: ScoreKind,
    bins: list[Bin],
    exact: Mapping[str, Summary | None],
    overall: SliceResult,
    dev_bins: list[Bin] | None,
) -> Scores:
    """Works out curves, thresholds and reliability from the bins. `exact` has the figures that need every score.

    Grades only order the items, so they get nothing that reads a score as a chance. The thresholds are chosen
    on `dev_bins`, if there are such.
    """

    def share(hits: int, n: int, like: str) -> Estimate | None:
        """Bins keep no group sums, so n shrinks by as much as that of the overall figure that this one is `like`."""
        whole, sums = overall.figures[like], overall.group_sums
        return on_size(
            hits, n, n * rules.independent_items(whole.n, sums[like]) / whole.n if sums and whole else float(n)
        )

    points, are_chances, error = curve(bins), kind == "chance", exact["calibration_error"]
    fails, passes = points[-1].tp, points[-1].fp
    thresholds, choosing = [], curve(dev_bins) if dev_bins else points
    for target in rules.recall_targets if choosing[-1].tp else ():
        point = next(own for own, by in zip(points, choosing, strict=True) if by.tp >= target * choosing[-1].tp - 1e-9)
        if recall := share(point.tp, fails, "recall"):
            fp_rate = share(point.fp, passes, "fp_rate")
            thresholds.append(
                Threshold(target_recall=target, threshold=point.threshold, recall=recall, fp_rate=fp_rate)
            )
    return Scores(
        kind=kind,
        n=fails + passes,
        bins=bins,
        dev_bins=dev_bins,
        roc_auc=exact["roc_auc"],
        average_precision=exact["average_precision"],
        brier=exact["brier"] if are_chances else None,
        calibration_error=replace(error, value=calibration_error(bins)) if error and are_chances else None,
        curve=points,
        reliability=[
            ReliabilityPoint(mean_score=part.score_sum / failing.n, fail_share=failing)
            for part in bins
            if are_chances and (failing := share(part.fails, part.fails + part.passes, "accuracy"))
        ],
        thresholds=thresholds,
    )


def p_value(side: Discordance) -> float:
    """Tests whether one of two sets of verdicts is right more often, before any correction for several tests."""
    if side.strata:
        return weighted_test(side.strata)
    return mcnemar(side.only_first, side.only_second) if side.group_nets is None else sign_flip(side.group_nets)


def _tested(sides: Sequence[Discordance]) -> list[Discordance]:
    alone = [p_value(side) for side in sides]
    return [side.model_copy(update={"p": p, "p_holm": h}) for side, p, h in zip(sides, alone, holm(alone), strict=True)]


def with_p_values(comparisons: Sequence[Comparison]) -> list[Comparison]:
    """Tests each comparison on both labels, with Holm's correction over all of them."""
    tested = _tested([side for pair in comparisons for side in (pair.on_fail, pair.on_pass)])
    return [
        pair.model_copy(update={"on_fail": tested[2 * place], "on_pass": tested[2 * place + 1]})
        for place, pair in enumerate(comparisons)
    ]


def tested_rewrites(rewrites: Sequence[RewriteResult]) -> list[RewriteResult]:
    """Tests each of one judge's rewrites against the originals, with Holm's correction over them all."""
    tested = _tested([rewrite.against_original for rewrite in rewrites])
    return [one.model_copy(update={"against_original": side}) for one, side in zip(rewrites, tested, strict=True)]


def rederived(rules: MethodRules, task: TaskResult) -> TaskResult:
    """Gives the same counts, with every figure worked out again."""
    return TaskResult(
        task=task.task,
        results=[_rederived_result(rules, result) for result in task.results],
        comparisons=with_p_values(task.comparisons),
        held_out_comparisons=with_p_values(task.held_out_comparisons),
        against_previous=with_p_values(task.against_previous),
    )


def _rederived_result(rules: MethodRules, result: JudgeResult) -> JudgeResult:
    slices = [_rederived_slice(rules, entry) for entry in result.slices]
    held_out = result.held_out and [_rederived_slice(rules, entry) for entry in result.held_out]
    if scored := result.scores:
        exact = {name: getattr(scored, name) for name in ("roc_auc", "average_precision", "brier", "calibration_error")}
        scored = scores(rules, scored.kind, scored.bins, exact, _rederived_slice(rules, result.scope), scored.dev_bins)
    return JudgeResult(
        judge=result.judge,
        off_label=result.off_label,
        same_as=result.same_as,
        slices=slices,
        held_out=held_out,
        adversarial_minus_vanilla=style_contrast(slices, held_out),
        scores=scored,
        safe_thresholds=[
            safe_threshold(
                safe.target_recall,
                safe.threshold,
                _rederived_slice(rules, safe.result),
                safe.chosen_on and _rederived_slice(rules, safe.chosen_on),
            )
            for safe in result.safe_thresholds
        ],
        rewrites=[
            one.model_copy(
                update={
                    "result": _rederived_slice(rules, one.result),
                    "original": _rederived_slice(rules, one.original),
                }
            )
            for one in tested_rewrites(result.rewrites)
        ],
    )
