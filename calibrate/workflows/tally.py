"""Counts verdicts against labels. A run does it to make a record, and `verify --data` to check one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calibrate.record import derive
from calibrate.record.ledger import Columns
from calibrate.record.schema import ALWAYS_FAIL, ALWAYS_PASS, Comparison, Discordance, JudgeResult, JudgeRun, TaskResult
from calibrate.stats.confusion import UNSURE_CELLS, Table
from calibrate.stats.groups import cells_by_group, sums_for_figures
from calibrate.stats.paired import net_by_group
from calibrate.stats.scores import bin_scores, summaries
from calibrate.verdicts import Outcome, TaskName, answering
from calibrate.workflows.labels import NO_LABEL, LabelTable

_CODE = {Outcome.FAIL: 0, Outcome.PASS: 1, Outcome.UNSURE: 2}  # the order of a table's cells
_LEFT_OUT = -1


@dataclass(frozen=True)
class _Said:
    """One judge's verdicts on one task, as arrays."""

    codes: NDArray[Any]
    truncated: NDArray[Any]
    scores: NDArray[Any]
    off_label: bool = False

    @classmethod
    def of(cls, columns: Columns, task: TaskName) -> "_Said | None":
        answered = answering(columns, task)
        if answered is None:
            return None
        verdicts = columns[answered]
        return cls(
            np.array([_CODE[v.outcome] if v else _LEFT_OUT for v in verdicts], np.int8),
            np.array([v is not None and v.truncated for v in verdicts], bool),
            np.array([np.nan if v is None or v.score is None else v.score for v in verdicts], float),
            answered != task,
        )

    @classmethod
    def constant(cls, outcome: Outcome, size: int) -> "_Said":
        return cls(np.full(size, _CODE[outcome], np.int8), np.zeros(size, bool), np.full(size, np.nan))


def tally(
    table: LabelTable, runs: Sequence[JudgeRun], verdicts: Mapping[str, Columns], previous: Mapping[str, Columns]
) -> list[TaskResult]:
    """`verdicts` and `previous`, the verdicts of the release before, are in the order of the table's items."""
    return [_tally_task(table, task, runs, verdicts, previous) for task in table.fails]


def _tally_task(
    table: LabelTable,
    task: TaskName,
    runs: Sequence[JudgeRun],
    verdicts: Mapping[str, Columns],
    previous: Mapping[str, Columns],
) -> TaskResult:
    labelled = table.fails[task] != NO_LABEL
    said = {
        run.judge: found
        for run in runs
        if task not in run.tasks_not_measured
        and (found := _Said.of(verdicts.get(run.judge, {}), task))
        and (found.codes[labelled] != _LEFT_OUT).any()
    }
    results = []
    for run in runs:
        if own := said.get(run.judge):
            twins = [m for m in run.members if m in said and (said[m].codes == own.codes)[labelled].all()]
            results.append(_result(table, task, run.judge, own, twins))
    for name, outcome in ((ALWAYS_FAIL, Outcome.FAIL), (ALWAYS_PASS, Outcome.PASS)):
        results.append(_result(table, task, name, _Said.constant(outcome, len(table.ids)), []))
    pairs = [_compare(table, task, (a, said[a]), (b, said[b])) for a, b in combinations(said, 2)]
    against = [pair for name in said if (pair := compare_versions(table, task, name, previous, verdicts))]
    return TaskResult(
        task=task,
        results=results,
        comparisons=derive.with_p_values(pairs),
        against_previous=derive.with_p_values(against),
    )


def _result(table: LabelTable, task: TaskName, judge: str, said: _Said, same_as: list[str]) -> JudgeResult:
    labels = table.fails[task]
    scored = (labels != NO_LABEL) & (said.codes != _LEFT_OUT)
    cells = np.where(labels == 1, 0, 3) + said.codes
    grouped = table.census.groups < table.census.items
    slices = []
    for key, in_slice in table.slices(task):
        mask = in_slice & scored
        if not mask.any():
            continue
        sums = decided_sums = None
        if grouped:
            by_group = cells_by_group(cells[mask], table.groups[mask])
            sums = sums_for_figures(by_group)
            by_group[:, UNSURE_CELLS] = 0
            decided_sums = sums_for_figures(by_group)
        counts = Table(*np.bincount(cells[mask], minlength=6).tolist())
        slices.append(derive.slice_result(key, counts, int(said.truncated[mask].sum()), sums, decided_sums))
    scores = None
    if (mask := scored & ~np.isnan(said.scores)).any():
        chances, fails = said.scores[mask], labels[mask] == 1
        scores = derive.scores(bin_scores(chances, fails), summaries(chances, fails, table.groups[mask]), slices[0])
    return JudgeResult(
        judge=judge,
        off_label=said.off_label,
        same_as=same_as,
        slices=slices,
        adversarial_minus_vanilla=derive.style_contrast(slices),
        scores=scores,
    )


def compare_versions(
    table: LabelTable, task: TaskName, judge: str, old: Mapping[str, Columns], new: Mapping[str, Columns]
) -> Comparison | None:
    """The counts for one judge's verdicts in two runs, not yet tested; None where they share no labelled item."""
    before, after = _Said.of(old.get(judge, {}), task), _Said.of(new.get(judge, {}), task)
    pair = before and after and _compare(table, task, (judge, before), (judge, after))
    return pair if pair and pair.on_fail.n + pair.on_pass.n else None


def _compare(table: LabelTable, task: TaskName, first: tuple[str, _Said], second: tuple[str, _Said]) -> Comparison:
    def side(label: int, right: int) -> Discordance:
        mask = (table.fails[task] == label) & (first[1].codes != _LEFT_OUT) & (second[1].codes != _LEFT_OUT)
        leads = (first[1].codes[mask] == right).astype(int) - (second[1].codes[mask] == right)
        groups = table.groups[mask]
        return Discordance(
            n=int(mask.sum()),
            only_first=int((leads == 1).sum()),
            only_second=int((leads == -1).sum()),
            group_nets=net_by_group(leads, groups) if np.bincount(groups).max(initial=0) > 1 else None,
            p=1.0,
            p_holm=1.0,
        )

    on_fail, on_pass = side(1, _CODE[Outcome.FAIL]), side(0, _CODE[Outcome.PASS])
    return Comparison(first=first[0], second=second[0], on_fail=on_fail, on_pass=on_pass)
