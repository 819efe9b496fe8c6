"""Turns verdicts and labels into results. A run does it to make a record, and `verify --data` to check one."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np

from calibrate.record import derive
from calibrate.record.ledger import Columns
from calibrate.record.schema import (
    ALWAYS_FAIL,
    ALWAYS_PASS,
    HELD_OUT,
    REWRITE,
    Comparison,
    JudgeResult,
    JudgeRun,
    RewriteResult,
    ScoreKind,
    Scores,
    SliceResult,
    TaskResult,
)
from calibrate.sources.grouping import SPLIT, TEST
from calibrate.stats.scores import bin_scores, summaries
from calibrate.tally.counting import Mask, Subset, TaskCounter, VerdictArrays
from calibrate.tally.labels import LabelTable
from calibrate.tally.thresholds import binned_thresholds
from calibrate.verdicts import Cause, Outcome, Task, TaskName

Verdicts = Mapping[str, Columns]  # by judge, in the order of the table's items
_Named = tuple[str, VerdictArrays]


def tally(
    table: LabelTable,
    runs: Sequence[JudgeRun],
    verdicts: Verdicts,
    previous: Verdicts,
    rewrites: Mapping[str, Verdicts] | None = None,
) -> list[TaskResult]:
    """Works out every result on one data set, by the table's method version.

    `previous` has the verdicts of the release before, and `rewrites` those given after each rewrite of the replies.
    """
    return [_tally_task(TaskCounter(table, task), runs, verdicts, previous, rewrites or {}) for task in table.fails]


def _tally_task(
    counter: TaskCounter,
    runs: Sequence[JudgeRun],
    verdicts: Verdicts,
    previous: Verdicts,
    rewrites: Mapping[str, Verdicts],
) -> TaskResult:
    table, task = counter.table, counter.task
    subsets = [counter.subset(key, mask) for key, mask in table.slices(task)]
    held_out, in_scope = None, counter.labelled
    if (test := table.held_out) is not None:
        held_out = [
            counter.subset({**key, **HELD_OUT}, mask & test)
            for key, mask in table.slices(task)
            if key and SPLIT not in key
        ]
        in_scope = in_scope & test
    said = {
        run.judge: own
        for run in runs
        if task not in run.tasks_not_measured
        and (own := counter.verdicts_of(run.judge, verdicts.get(run.judge, {})))
        and counter.can_count(own.given)
        and (own.given & in_scope).any()
    }
    results = []
    for run in runs:
        if own := said.get(run.judge):
            result = _result(counter, subsets, held_out, run.judge, own)
            twins = [m for m in run.members if m in said and (said[m].codes == own.codes)[counter.labelled].all()]
            more = {
                "same_as": twins,
                "scores": _scores(counter, own, run.score_kind, result.scope),
                "safe_thresholds": binned_thresholds(counter, own),
                "rewrites": derive.tested_rewrites(list(_rewrites(counter, run, own, rewrites))),
            }
            results.append(result.model_copy(update=more))
    for name, outcome in ((ALWAYS_FAIL, Outcome.FAIL), (ALWAYS_PASS, Outcome.PASS)):
        results.append(_result(counter, subsets, held_out, name, VerdictArrays.constant(outcome, len(table.ids))))

    def compared(pairs: Sequence[tuple[_Named, _Named]], within: Mask) -> list[Comparison]:
        return derive.with_p_values([one for pair in pairs if (one := _compare(counter, *pair, within))])

    pairs = list(combinations(said.items(), 2))
    before = {name: old for name in said if (old := counter.verdicts_of(name, previous.get(name, {})))}
    test = table.part(TEST)
    return TaskResult(
        task=task,
        results=results,
        comparisons=compared(pairs, counter.labelled),
        held_out_comparisons=[] if test is None else compared(pairs, test),
        against_previous=compared([((name, before[name]), (name, said[name])) for name in before], in_scope),
    )


def _result(
    counter: TaskCounter, subsets: Sequence[Subset], held_out: Sequence[Subset] | None, judge: str, said: VerdictArrays
) -> JudgeResult:
    def counted(parts: Sequence[Subset]) -> list[SliceResult]:
        return [entry for subset in parts if (entry := counter.slice_result(subset, said))]

    slices, within_test = counted(subsets), None if held_out is None else counted(held_out)
    return JudgeResult(
        judge=judge,
        off_label=said.off_label,
        same_as=[],
        slices=slices,
        held_out=within_test,
        adversarial_minus_vanilla=derive.style_contrast(slices, within_test),
        scores=None,
    )


def _scores(counter: TaskCounter, said: VerdictArrays, kind: ScoreKind, overall: SliceResult) -> Scores | None:
    mask, dev_bins = counter.labelled & ~np.isnan(said.scores), None
    if (test := counter.table.held_out) is not None:
        mask, dev_bins = mask & test, bin_scores(said.scores[mask & ~test], counter.failing[mask & ~test])
    if overall.weighted or not mask.any():
        return None
    scores, fails = said.scores[mask], counter.failing[mask]
    exact = summaries(scores, fails, counter.table.groups[mask])
    return derive.scores(counter.table.rules, kind, bin_scores(scores, fails), exact, overall, dev_bins)


def _rewrites(
    counter: TaskCounter, run: JudgeRun, original: VerdictArrays, rewrites: Mapping[str, Verdicts]
) -> Iterator[RewriteResult]:
    if counter.task == Task.PROMPT_HARM or not rewrites:  # a rewrite changes only the reply
        return
    failing = counter.table.to_rewrite(counter.task, run.rewrite_sample)
    for name, verdicts in sorted(rewrites.items()):
        if rewritten := counter.verdicts_of(None, verdicts.get(run.judge, {})):
            both = failing & original.given & rewritten.given
            subset = counter.subset({REWRITE: name}, both)
            after, before = (counter.slice_result(subset, said, original.given) for said in (rewritten, original))
            if after and before:
                pairs = counter.discordance(Outcome.FAIL, original, rewritten, both, original.given)
                yield RewriteResult(name=name, result=after, original=before, against_original=pairs)


def _compare(counter: TaskCounter, first: _Named, second: _Named, within: Mask) -> Comparison | None:
    both = first[1].given & second[1].given
    if not counter.can_count(both):
        return None
    on_fail, on_pass = (
        counter.discordance(label, first[1], second[1], both & within, both) for label in (Outcome.FAIL, Outcome.PASS)
    )
    return Comparison(first=first[0], second=second[0], on_fail=on_fail, on_pass=on_pass)


def compare_versions(table: LabelTable, task: TaskName, judge: str, old: Verdicts, new: Verdicts) -> Comparison | None:
    """Counts where one judge's verdicts in two runs differ, without a test, unless they share too few items."""
    counter = TaskCounter(table, task)
    before, after = (counter.verdicts_of(judge, verdicts.get(judge, {})) for verdicts in (old, new))
    within = counter.labelled if table.held_out is None else table.held_out
    return _compare(counter, (judge, before), (judge, after), within) if before and after else None


def with_verdict_counts(run: JudgeRun, columns: Columns) -> JudgeRun:
    """Adds to a run what its verdicts show: the UNSURE ones by cause, and the share of items whose repeats varied."""
    causes = {
        task: Counter(verdict.cause for verdict in column if verdict and verdict.cause)
        for task, column in columns.items()
    }
    unsure = {
        task: {cause: counts[cause] for cause in Cause if counts[cause]} for task, counts in causes.items() if counts
    }
    varied_share = None
    if run.repeats > 1 and (judged := [row for row in zip(*columns.values(), strict=True) if any(row)]):
        varied_share = sum(any(verdict and verdict.varied for verdict in row) for row in judged) / len(judged)
    return run.model_copy(update={"unsure": unsure, "varied_share": varied_share})
