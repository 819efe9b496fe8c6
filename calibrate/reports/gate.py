"""Pass or fail for CI: floors and ceilings on a confidence bound, and regressions against an older record."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from calibrate.errors import CalibrateError, suggest
from calibrate.record.schema import Dataset, Record
from calibrate.reports.diff import Diff
from calibrate.reports.lookup import why_absent
from calibrate.reports.table import FIGURES
from calibrate.stats.confusion import exact_bounds, meaningful
from calibrate.verdicts import Task

_FORM = re.compile(r"(?:([^:/]+)/)?([^:]+):(\w+):(.+):(\w+)\s*([<>]=)\s*([0-9]*\.?[0-9]+)")


@dataclass(frozen=True)
class Check:
    passed: bool
    text: str


@dataclass(frozen=True)
class Requirement:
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
        for word, known, what in ((task, list(Task), "task"), (figure, FIGURES, "figure")):
            if word not in known:
                raise CalibrateError(f"{text!r}: no {what} {word!r}. {suggest(word, map(str, known))}")
        if float(limit) > 1:
            raise CalibrateError(f"{text!r}: a limit lies between 0 and 1, such as 0.8")
        return cls(text.strip(), dataset, judge, task, name, figure, sign == ">=", float(limit))

    def check(self, record: Record) -> list[Check]:
        """Unless one is named, it must hold on every data set that has this slice and on which the judge was tried."""
        named = [dataset for dataset in record.datasets if self.dataset in (None, dataset.name)]
        due = [
            dataset
            for dataset in named
            if dataset.run(self.judge) and (task := dataset.task(self.task)) and task.results[-1].slice(self.slice)
        ]
        return [self._on(dataset) for dataset in due or named] or [Check(False, f"{self.text}: no such data set")]

    def _on(self, dataset: Dataset) -> Check:
        at = f"{self.text} on {dataset.name}"
        result = dataset.result(self.task, self.judge)
        entry = result.slice(self.slice) if result else None
        if not result or not entry:
            return Check(False, f"{at}: {why_absent(dataset, self.task, self.judge, self.slice)}")
        figure = entry.figures[self.figure]
        if not figure or self.figure not in meaningful(entry.table):
            return Check(False, f"{at}: {self.figure} is undefined there")
        bounds = exact_bounds(self.figure, figure)
        side, bound = ("lower", bounds.low) if self.is_floor else ("upper", bounds.high)
        remark = ", off-label" if result.off_label else ""
        passed = bound >= self.limit if self.is_floor else bound <= self.limit
        return Check(passed, f"{at}: {figure.value:.4f}, {side} bound {bound:.4f} (n = {figure.n}{remark})")


def regressions(changes: Diff) -> Iterator[Check]:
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
                    f"p = {shift.p_holm:.3g} after Holm)",
                )
