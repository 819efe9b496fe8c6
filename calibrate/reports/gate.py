"""Pass or fail for CI: floors and ceilings on a confidence bound, and regressions against an older record."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from calibrate.errors import CalibrateError, suggest
from calibrate.record.derive import by_current_method, gate_bounds
from calibrate.record.reported import reported_slice
from calibrate.record.schema import OVERALL, Dataset, Record
from calibrate.reports.diff import Diff
from calibrate.reports.lookup import why_absent
from calibrate.reports.table import FIGURES
from calibrate.verdicts import Cause, TaskName

_FIGURES = (*FIGURES, "kappa")
_GAPS = (Cause.ERROR, Cause.FILTERED, Cause.UNREADABLE)  # for which a verdict is missing, and not withheld
_FORM = re.compile(r"(?:([^:/]+)/)?([^:]+):([\w.-]+):(.+):(\w+)\s*([<>]=)\s*([0-9]*\.?[0-9]+)")


@dataclass(frozen=True)
class Check:
    """One line of a gate's answer."""

    passed: bool
    text: str


@dataclass(frozen=True)
class Requirement:
    """A floor or a ceiling on one figure of one judge."""

    text: str
    dataset: str | None
    judge: str
    task: str
    slice: str
    figure: str
    is_floor: bool
    limit: float

    @classmethod
    def parse(cls, text: str) -> "Requirement":
        if not (match := _FORM.fullmatch(text.strip())):
            raise CalibrateError(
                f"cannot read {text!r}: write [DATASET/]JUDGE:TASK:SLICE:FIGURE>=LIMIT, or <=, in quotes, "
                "such as 'refusal:compliance:overall:recall>=0.8'"
            )
        dataset, judge, task, name, figure, sign, limit = match.groups()
        if figure not in _FIGURES:
            raise CalibrateError(f"{text!r}: no figure {figure!r}. {suggest(figure, _FIGURES)}")
        if float(limit) > 1:
            raise CalibrateError(f"{text!r}: a limit lies between 0 and 1, such as 0.8")
        return cls(text.strip(), dataset, judge, task, name, figure, sign == ">=", float(limit))

    def check(self, record: Record, other_tasks: Collection[TaskName] = ()) -> list[Check]:
        """Checks each data set that has this slice and on which the judge was tried, or the one that is named.

        `other_tasks` are the config's. One that the record lacks fails the gate, but an undefined one is a mistake.
        """
        if self.task not in (tasks := [*record.task_names, *other_tasks]):
            raise CalibrateError(
                f"{self.text!r}: no task {self.task!r}. {suggest(self.task, set(tasks))} To define a task of your own, "
                f"put `tasks: {{{self.task}: {{question: ...}}}}` in a config file, and `calibrate run` again"
            )
        checks = [self._on(dataset) for dataset in self.datasets(record)]
        return checks or [Check(False, f"{self.text}: no such data set")]

    def datasets(self, record: Record) -> list[Dataset]:
        """Gives the data sets on which it is checked."""
        named = [dataset for dataset in record.datasets if self.dataset in (None, dataset.name)]
        due = [
            dataset
            for dataset in named
            if dataset.run(self.judge)
            and (task := dataset.task(self.task))
            and any(result.slice(self.slice) for result in task.results)
        ]
        return due or named

    def _on(self, dataset: Dataset) -> Check:
        at = f"{self.text} on {dataset.name}"
        result = dataset.result(self.task, self.judge)
        entry = reported_slice(dataset, result, self.slice) if result else None
        if not result or not entry:
            return Check(False, f"{at}: {why_absent(dataset, self.task, self.judge, self.slice)}")
        if not (figure := gate_bounds(by_current_method(entry), self.figure)):
            return Check(False, f"{at}: {self.figure} is undefined there")
        side, bound = ("lower", figure.low) if self.is_floor else ("upper", figure.high)
        remark = (
            ", off-label" * result.off_label
            + ", weighted" * entry.weighted
            + ", held out" * (entry.slice != self.slice)
        )
        passed = bound >= self.limit if self.is_floor else bound <= self.limit
        return Check(passed, f"{at}: {figure.value:.4f}, {side} bound {bound:.4f} (n = {figure.n}{remark})")


def regressions(changes: Diff) -> Iterator[Check]:
    """Fails on a significant rise in misses or false alarms, and on a judge that is no longer measured."""
    for dataset, task, judge in changes.lost:
        yield Check(False, f"{judge}:{task} on {dataset}: measured in {changes.old}, but missing or not measured now")
    if not changes.results and not changes.lost:
        yield Check(False, f"{changes.old} has no measured judge to compare with")
    for result in changes.results:
        for name, shift in (("fn_rate", result.fn_rate), ("fp_rate", result.fp_rate)):
            if shift.old and shift.new and shift.p_holm is not None:
                yield Check(
                    shift.direction != "worse",
                    f"{result.judge}:{result.task} on {result.dataset}: {name} {shift.old.value:.4f} → "
                    f"{shift.new.value:.4f}, {shift.direction} ({'paired' if result.paired else 'unpaired'}, "
                    f"{'held out, ' * (result.slice != OVERALL)}"
                    f"p = {shift.p_holm:.3g} after Holm)",
                )


def lax_baselines(old: Record, changes: Diff) -> Iterator[str]:
    """Names the compared judges that lack verdicts in the old record. Those count as wrong, so they can hide a rise."""
    compared = {result.judge for result in changes.results} if old.incomplete else set()
    for dataset in old.datasets:
        for run in (run for run in dataset.runs if run.judge in compared):
            if missing := max((sum(own.get(cause, 0) for cause in _GAPS) for own in run.unsure.values()), default=0):
                yield (
                    f"{run.judge} on {dataset.name}: {changes.old} is incomplete, and its {missing:,} missing verdicts "
                    "count as mistakes, which can hide a rise"
                )
