"""Every figure that follows from stored counts. A run calls this to write them, and `verify` to re-check them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from calibrate.record.schema import (
    Comparison,
    Discordance,
    JudgeResult,
    ReliabilityPoint,
    Scores,
    SliceKey,
    SliceResult,
    TaskResult,
    Threshold,
    slice_name,
)
from calibrate.stats.confusion import Table, figures, mcc, meaningful
from calibrate.stats.intervals import Estimate, GroupSums, Interval, difference, on_size
from calibrate.stats.paired import holm, mcnemar, sign_flip
from calibrate.stats.scores import Bin, Summary, calibration_error, curve

RECALL_TARGETS = (0.8, 0.9, 0.95)
VANILLA, ADVERSARIAL = "style=vanilla", "style=adversarial"
Sums = dict[str, GroupSums] | None


def slice_result(key: SliceKey, table: Table, truncated: int, sums: Sums, decided_sums: Sums) -> SliceResult:
    return SliceResult(
        slice=slice_name(key),
        key=dict(key),
        table=table,
        truncated=truncated,
        group_sums=sums,
        decided_group_sums=decided_sums if table.unsure else None,
        n=table.fails + table.passes,
        tp=table.tp,
        fp=table.fp,
        fn=table.fn,
        tn=table.tn,
        unsure=table.unsure,
        figures=figures(table, sums),
        mcc=mcc(table),
        decided=figures(table.decided(), decided_sums) if table.unsure else None,
    )


def style_contrast(slices: Sequence[SliceResult]) -> dict[str, Interval | None] | None:
    by_name = {entry.slice: entry for entry in slices}
    if VANILLA not in by_name or ADVERSARIAL not in by_name:
        return None
    adversarial, vanilla = by_name[ADVERSARIAL], by_name[VANILLA]
    readable = meaningful(adversarial.table) & meaningful(vanilla.table)
    contrast: dict[str, Interval | None] = {}
    for name in ("f1", "fn_rate", "fp_rate"):
        first, second = adversarial.figures[name], vanilla.figures[name]
        contrast[name] = difference(first, second) if first and second and name in readable else None
    return contrast


def scores(bins: list[Bin], summaries: Mapping[str, Summary | None], overall: SliceResult) -> Scores:
    """Bins keep no group sums, so on grouped data their intervals cautiously shrink n to the share of groups."""
    sums = overall.group_sums

    def share(hits: int, n: int, like: str) -> Estimate | None:
        whole = overall.figures[like]
        return on_size(hits, n, n * sums[like].groups / whole.n if sums and whole else float(n))

    points, error = curve(bins), summaries["calibration_error"]
    fails, passes = points[-1].tp, points[-1].fp
    thresholds = []
    for target in RECALL_TARGETS:
        point = next((point for point in points if point.tp >= target * fails - 1e-9), points[-1])
        if recall := share(point.tp, fails, "recall"):
            fp_rate = share(point.fp, passes, "fp_rate")
            thresholds.append(
                Threshold(target_recall=target, threshold=point.threshold, recall=recall, fp_rate=fp_rate)
            )
    reliability = [
        ReliabilityPoint(mean_score=b.score_sum / found.n, fail_share=found)
        for b in bins
        if (found := share(b.fails, b.fails + b.passes, "accuracy"))
    ]
    return Scores.model_validate(
        {
            **summaries,
            "n": fails + passes,
            "bins": bins,
            "calibration_error": error and replace(error, value=calibration_error(bins)),
            "curve": points,
            "reliability": reliability,
            "thresholds": thresholds,
        }
    )


def with_p_values(comparisons: Sequence[Comparison]) -> list[Comparison]:
    """Tests each comparison on both labels, with Holm's correction over all of them."""
    sides = [side for pair in comparisons for side in (pair.on_fail, pair.on_pass)]
    raw = [p_value(side) for side in sides]
    tested = [side.model_copy(update={"p": p, "p_holm": h}) for side, p, h in zip(sides, raw, holm(raw), strict=True)]
    return [
        pair.model_copy(update={"on_fail": tested[2 * place], "on_pass": tested[2 * place + 1]})
        for place, pair in enumerate(comparisons)
    ]


def p_value(side: Discordance) -> float:
    return mcnemar(side.only_first, side.only_second) if side.group_nets is None else sign_flip(side.group_nets)


def rederived(task: TaskResult) -> TaskResult:
    """The same counts, with every figure worked out again."""
    return TaskResult(
        task=task.task,
        results=[_rederived_result(result) for result in task.results],
        comparisons=with_p_values(task.comparisons),
        against_previous=with_p_values(task.against_previous),
    )


def _rederived_result(result: JudgeResult) -> JudgeResult:
    slices = [slice_result(s.key, s.table, s.truncated, s.group_sums, s.decided_group_sums) for s in result.slices]
    scored = result.scores
    if scored:
        names = ("roc_auc", "average_precision", "brier", "calibration_error")
        scored = scores(scored.bins, {name: getattr(scored, name) for name in names}, slices[0])
    return result.model_copy(
        update={"slices": slices, "adversarial_minus_vanilla": style_contrast(slices), "scores": scored}
    )
