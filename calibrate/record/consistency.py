"""Counts that must agree with each other, so that no one count can be changed unseen."""

from collections.abc import Iterator

from calibrate.record.schema import (
    ALWAYS_FAIL,
    ALWAYS_PASS,
    OVERALL,
    REFERENCE_ROWS,
    Dataset,
    JudgeResult,
    JudgeRun,
    Record,
    TaskResult,
)
from calibrate.verdicts import answering


def contradictions(record: Record, dataset: Dataset) -> Iterator[str]:
    at = f"datasets[{dataset.name}]"
    for run in dataset.runs:
        if not record.judge(run.judge):
            yield f"{at}.runs[{run.judge}]: the record describes no such judge"
        if (run.status == "measured") != (run.reason is None):
            yield f"{at}.runs[{run.judge}].status: does not agree with its reason"
        if run.status == "measured" and run.judged + run.cached + run.left_out != dataset.census.items:
            yield f"{at}.runs[{run.judge}]: judged, cached and left_out do not add up to census.items"
    for task in dataset.tasks:
        yield from (f"{at}.tasks[{task.task}].{line}" for line in _in_task(dataset, task))


def _in_task(dataset: Dataset, task: TaskResult) -> Iterator[str]:
    reference = task.result(ALWAYS_FAIL)
    if not reference or not task.result(ALWAYS_PASS):
        yield "results: a reference row is missing"
        return
    excluded = sum(entry.count for entry in dataset.census.exclusions if entry.task == task.task)
    if reference.overall.n + excluded != dataset.census.items:
        yield f"results[{ALWAYS_FAIL}].slices[overall].n: with census.exclusions it does not make census.items"
    for run in dataset.runs:
        due = answering(run.tasks, task.task) and task.task not in run.tasks_not_measured and not run.left_out
        if due and not task.result(run.judge):
            yield f"results[{run.judge}]: is missing, though the judge was measured"
    for result in task.results:
        yield from (
            f"results[{result.judge}]{line}" for line in _in_result(result, dataset.run(result.judge), reference, task)
        )
    for pair in task.comparisons:
        first, second = task.result(pair.first), task.result(pair.second)
        for name, side, right in (("on_fail", pair.on_fail, "tp"), ("on_pass", pair.on_pass, "tn")):
            at, lead = f"comparisons[{pair.first} vs {pair.second}].{name}", side.only_first - side.only_second
            if not first or not second:
                yield f"{at}: compares a judge that has no result"
            elif first.overall.n == second.overall.n == reference.overall.n and (
                lead != getattr(first.overall, right) - getattr(second.overall, right)
            ):
                yield f"{at}: only_first less only_second is not the difference in {right}"
            if side.group_nets is not None and sum(net * count for net, count in side.group_nets) != lead:
                yield f"{at}.group_nets: do not add up to only_first less only_second"


def _in_result(result: JudgeResult, run: JudgeRun | None, reference: JudgeResult, task: TaskResult) -> Iterator[str]:
    if result.overall.slice != OVERALL:
        yield ".slices: the first is not `overall`"
    if result.judge not in REFERENCE_ROWS:
        if not run or run.status != "measured":
            yield ": has figures, though the judge was not measured"
        elif result.off_label != (task.task not in run.tasks):
            yield f".off_label: is {result.off_label}, which does not agree with the judge's tasks"
    whole, sizes = result.overall.table, {s.slice: (s.table.fails, s.table.passes) for s in reference.slices}
    complete = not (run and run.left_out)
    if complete and (missing := sizes.keys() - {entry.slice for entry in result.slices}):
        yield f".slices[{min(missing)}]: is missing"
    for entry in result.slices:
        table, at = entry.table, f".slices[{entry.slice}]"
        if complete and sizes.get(entry.slice) != (table.fails, table.passes):
            yield f"{at}.table: its numbers of FAIL and PASS labels differ from the reference row's"
        if any(not 0 <= part <= total for part, total in zip(table.cells, whole.cells, strict=True)):
            yield f"{at}.table: has a count below 0 or above that of `overall`"
        if entry.truncated > entry.n:
            yield f"{at}.truncated: is more than n"
    for family in ("category", "subcategory", "style", "prompt", "agreement"):
        parts = [s.table.cells for s in result.slices if s.slice.startswith(f"{family}=") and ",style=" not in s.slice]
        totals = tuple(map(sum, zip(*parts, strict=True)))
        if sum(totals) >= sum(whole.cells) and totals != whole.cells:
            yield f".slices[{family}=...].table: these slices cover every item, but do not add up to `overall`"
    if result.scores:
        fails, passes = sum(b.fails for b in result.scores.bins), sum(b.passes for b in result.scores.bins)
        if fails > whole.fails or passes > whole.passes:
            yield ".scores.bins: hold more items than were scored"
