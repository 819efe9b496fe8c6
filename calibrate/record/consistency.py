"""Counts that must agree with each other, so that no one count can be changed unseen."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from operator import gt

from calibrate.record.derive import IMPOSSIBLE_COUNTS, recall_bound
from calibrate.record.methods import method_of
from calibrate.record.reported import reported
from calibrate.record.schema import (
    ALWAYS_FAIL,
    ALWAYS_PASS,
    FOR_CHOOSING,
    REFERENCE_ROWS,
    REWRITE,
    Audit,
    Dataset,
    Discordance,
    JudgeResult,
    JudgeRun,
    Record,
    SliceResult,
    TaskResult,
    slice_name,
)
from calibrate.stats.confusion import Table
from calibrate.verdicts import answering


def contradictions(record: Record, dataset: Dataset) -> Iterator[str]:
    """Names each place where one data set's counts contradict each other, or the rest of the record."""
    at = f"datasets[{dataset.name}]"
    for run in dataset.runs:
        yield from (f"{at}.runs[{run.judge}]{line}" for line in _in_run(record, dataset, run))
    for task in dataset.tasks:
        if task.task not in record.task_names:
            yield f"{at}.tasks[{task.task}]: the record defines no such task"
        yield from (f"{at}.tasks[{task.task}].{line}" for line in _in_task(record, dataset, task))


def _in_run(record: Record, dataset: Dataset, run: JudgeRun) -> Iterator[str]:
    if not record.judge(run.judge):
        yield ": the record describes no such judge"
    if (run.status == "measured") != (run.reason is None):
        yield ".status: does not agree with its reason"
    if (run.obstacle is None) != (run.reason is None):
        yield ".obstacle: does not agree with its reason"
    if run.status == "measured" and run.judged + run.cached + run.left_out != dataset.census.items:
        yield ": judged, cached and left_out do not add up to census.items"
    for task in run.tasks if method_of(record).counts_causes else ():
        if result := dataset.result(task, run.judge):
            unlabelled = dataset.census.items - run.left_out - result.overall.n
            if not 0 <= sum(run.unsure.get(task, {}).values()) - result.overall.unsure <= unlabelled:
                yield f".unsure.{task}: does not agree with the UNSURE verdicts in the judge's result"


def _in_task(record: Record, dataset: Dataset, task: TaskResult) -> Iterator[str]:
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
        own_run = dataset.run(result.judge)
        complete = not (own_run and own_run.left_out)
        lines = (
            *_against_run(result, own_run, task),
            *_in_slices(result, reference, complete=complete),
            *_in_held_out(record, dataset, result, reference, complete=complete),
            *(
                f".slices[{one.slice}]{line}"
                for one in (*result.slices, *(result.held_out or ()))
                for line in _in_slice(one, result, dataset.audit)
            ),
            *_in_scores(result, dataset.audit),
            *_in_rewrites(record, result, own_run, dataset.audit),
        )
        yield from (f"results[{result.judge}]{line}" for line in lines)
    yield from _in_comparisons(task, reference, dataset.audit)


def _against_run(result: JudgeResult, run: JudgeRun | None, task: TaskResult) -> Iterator[str]:
    if result.judge in REFERENCE_ROWS:
        return
    if not run or run.status != "measured":
        yield ": has figures, though the judge was not measured"
    elif result.off_label != (task.task not in run.tasks):
        yield f".off_label: is {result.off_label}, which does not agree with the judge's tasks"
    elif result.scores and result.scores.kind != run.score_kind:
        yield ".scores.kind: does not agree with the run's score_kind"


def _in_held_out(
    record: Record, dataset: Dataset, result: JudgeResult, reference: JudgeResult, *, complete: bool
) -> Iterator[str]:
    is_due = bool(dataset.holdout) and method_of(record).chooses_apart
    if is_due != (result.held_out is not None) or (is_due and result.scope is result.overall):
        yield ".held_out: does not agree with the holdout, the method version and the slice split=test"
    elif is_due:
        yield from _in_slices(reported(dataset, result), reported(dataset, reference), complete=complete)


def _in_slices(result: JudgeResult, reference: JudgeResult, *, complete: bool) -> Iterator[str]:
    """A `complete` result covers every labelled item, so each of its slices is as large as the reference row's."""
    if result.overall.key:
        yield ".slices: the first is not `overall`"
    whole, sizes = result.overall.table.cells, {entry.slice: _labels(entry.table) for entry in reference.slices}
    if complete and (missing := sizes.keys() - {entry.slice for entry in result.slices}):
        yield f".slices[{min(missing)}]: is missing"
    by_attribute: dict[str, list[Table]] = {}
    for entry in result.slices:
        at, cells = f".slices[{entry.slice}]", entry.table.cells
        if complete and sizes.get(entry.slice) != _labels(entry.table):
            yield f"{at}.table: its numbers of FAIL and PASS labels differ from the reference row's"
        if min(cells) < 0 or any(map(gt, cells, whole)):
            yield f"{at}.table: has a count below 0 or above that of `overall`"
        if len(entry.key) == 1:
            by_attribute.setdefault(next(iter(entry.key)), []).append(entry.table)
    for attribute, tables in by_attribute.items():
        if sum(totals := _added(tables)) >= sum(whole) and totals != whole:
            yield f".slices[{attribute}=...].table: these slices cover every item, but do not add up to `overall`"


def _in_slice(entry: SliceResult, result: JudgeResult, audit: Audit | None) -> Iterator[str]:
    if entry.truncated > entry.n:
        yield ".truncated: is more than n"
    for name, sums in (entry.group_sums or {}).items():
        n = figure.n if (figure := entry.figures.get(name)) else 0
        # Equal groups have the least sum of squares, and one large group among single items the most.
        if sums.groups > n or n * n > sums.groups * sums.mm or sums.mm >= (n - sums.groups + 1) ** 2 + sums.groups:
            yield f".group_sums.{name}: no {n} items fall in such groups"
    strata, design = entry.strata or [], audit.strata if audit and audit.weighted else []
    if not strata and not design:
        return
    expected = [
        (part.size, sum(own.table.cells)) for part, own in zip(design, result.overall.strata or (), strict=False)
    ]
    if len(strata) != len(design) or [(stratum.size, stratum.labelled) for stratum in strata] != expected:
        yield ".strata: their sizes are not those of the audit and of `overall`"
    elif _added([stratum.table for stratum in strata]) != entry.table.cells:
        yield ".strata: their tables do not add up to the slice's"
    elif audit and any(
        own.verdict and (own.verdict != part.verdict or result.judge != audit.judge)
        for own, part in zip(strata, design, strict=True)
    ):
        yield ".strata: one has a verdict that the audit did not fix for this judge"


def _in_scores(result: JudgeResult, audit: Audit | None) -> Iterator[str]:
    whole, dev = result.scope.table, result.slice(slice_name(FOR_CHOOSING))
    if scores := result.scores:
        fails, passes = sum(part.fails for part in scores.bins), sum(part.passes for part in scores.bins)
        if fails > whole.fails or passes > whole.passes:
            yield ".scores.bins: hold more items than were scored"
        if scores.kind == "chance" and not (scores.brier and scores.calibration_error):
            yield ".scores: chances have a Brier score and a calibration error"
    for place, safe in enumerate(result.safe_thresholds):
        at = f".safe_thresholds[{place}]"
        if (safe.chosen_on and _labels(safe.chosen_on.table)) != (
            None if result.held_out is None else dev and _labels(dev.table)
        ):
            yield f"{at}.chosen_on: is not of the items of split=dev"
        with suppress(*IMPOSSIBLE_COUNTS):  # those are named when the figures are worked out again
            if (recall_bound(safe.chosen_on) if safe.chosen_on else safe.recall_bound) < safe.target_recall:
                yield f"{at}.recall_bound: does not reach target_recall"
        if _labels(safe.result.table) != _labels(whole):
            yield f"{at}.result.table: its numbers of FAIL and PASS labels differ from those of `overall`"
        yield from (f"{at}.result{line}" for line in _in_slice(safe.result, result, audit))


def _in_rewrites(record: Record, result: JudgeResult, run: JudgeRun | None, audit: Audit | None) -> Iterator[str]:
    failing = result.scope.table.fails
    for rewrite in result.rewrites:
        at, after, before = f".rewrites[{rewrite.name}]", rewrite.result, rewrite.original
        if after.key != {REWRITE: rewrite.name} or all(known.name != rewrite.name for known in record.rewrites):
            yield f"{at}: the record describes no such rewrite"
        if not _labels(after.table) == _labels(before.table) == (rewrite.against_original.n, 0):
            yield f"{at}: its counts are not of the same replies, all labelled FAIL"
        if run and not run.left_out and after.n != (due := min(failing, run.rewrite_sample or failing)):
            yield f"{at}: it holds {after.n} failing replies, where the test takes {due}"
        if before.tp > result.scope.tp or before.fn > result.scope.fn:
            yield f"{at}.original.table: has a count above that of `overall`"
        for name, entry in (("result", after), ("original", before)):
            yield from (f"{at}.{name}{line}" for line in _in_slice(entry, result, audit))
        pairs = rewrite.against_original
        yield from (f"{at}.against_original{line}" for line in _in_pairs(pairs, before.tp - after.tp, audit))


def _in_comparisons(task: TaskResult, reference: JudgeResult, audit: Audit | None) -> Iterator[str]:
    for field in ("comparisons", "held_out_comparisons", "against_previous"):
        for pair in getattr(task, field):
            at = f"{field}[{pair.first} vs {pair.second}]"
            first, second = task.result(pair.first), task.result(pair.second)
            if not first or not second:
                yield f"{at}: compares a judge that has no result"
                continue
            on_all = field == "comparisons" and first.overall.n == second.overall.n == reference.overall.n
            leads = first.overall.tp - second.overall.tp, first.overall.tn - second.overall.tn
            for name, lead in zip(("on_fail", "on_pass"), leads, strict=True):
                lines = _in_pairs(getattr(pair, name), lead if on_all else None, audit)
                yield from (f"{at}.{name}{line}" for line in lines)


def _in_pairs(side: Discordance, expected_lead: int | None, audit: Audit | None) -> Iterator[str]:
    lead = side.only_first - side.only_second
    if expected_lead not in (None, lead):
        yield ": only_first less only_second is not the difference in the items that each got right"
    if side.group_nets is not None and sum(net * count for net, count in side.group_nets) != lead:
        yield ".group_nets: do not add up to only_first less only_second"
    strata, design = side.strata or [], audit.strata if audit and audit.weighted else []
    if [stratum.size for stratum in strata] != [part.size for part in design]:
        yield ".strata: their sizes are not those of the audit"
    elif strata and (sum(s.hits for s in strata), sum(s.others for s in strata)) != (side.only_first, side.only_second):
        yield ".strata: do not add up to only_first and only_second"


def _labels(table: Table) -> tuple[int, int]:
    return table.fails, table.passes


def _added(tables: Sequence[Table]) -> tuple[int, ...]:
    return tuple(map(sum, zip(*(table.cells for table in tables), strict=True)))
