"""A record, arranged as the pages show it. Nothing here computes a statistic."""

from dataclasses import dataclass
from functools import cached_property

from calibrate.record.schema import ALWAYS_FAIL, REFERENCE_ROWS, Dataset, JudgeResult, Record, SliceResult, TaskResult
from calibrate.stats.confusion import meaningful
from calibrate.stats.intervals import Estimate
from calibrate.verdicts import TaskName
from site_builder.rating import Rating, rate

_MOST_CATEGORIES = 10


@dataclass(frozen=True)
class Cell:
    """One judge on one slice."""

    entry: SliceResult
    rating: Rating | None  # none for a reference row

    @cached_property
    def figures(self) -> dict[str, Estimate | None]:
        """With one class only, just that class's figures."""
        shown = meaningful(self.entry.table)
        return {name: figure if name in shown else None for name, figure in self.entry.figures.items()}


@dataclass(frozen=True)
class Line:
    """One judge on one task of one data set."""

    dataset: Dataset
    task: TaskName
    result: JudgeResult
    marks: list[str]
    cells: dict[str, Cell]

    @property
    def judge(self) -> str:
        return self.result.judge

    @property
    def overall(self) -> Cell:
        return next(iter(self.cells.values()))


@dataclass(frozen=True)
class Section:
    """One task of one data set."""

    dataset: Dataset
    results: TaskResult
    judges: list[Line]
    references: list[Line]

    @property
    def task(self) -> TaskName:
        return self.results.task

    @property
    def lines(self) -> list[Line]:
        return self.judges + self.references

    @cached_property
    def all_categories(self) -> list[str]:
        return [name for name in self.references[0].cells if name.startswith("category=") and ",style=" not in name]

    @cached_property
    def categories(self) -> list[str]:
        """The largest ones, where there are too many for one table."""
        cells = self.references[0].cells
        largest = sorted(self.all_categories, key=lambda name: -cells[name].entry.n)[:_MOST_CATEGORIES]
        return [name for name in self.all_categories if name in largest]

    @property
    def with_styles(self) -> list[Line]:
        return [line for line in self.judges if line.result.adversarial_minus_vanilla]


class RecordView:
    def __init__(self, record: Record) -> None:
        self.record = record
        self.sections = [self._section(dataset, task) for dataset in record.datasets for task in dataset.tasks]

    def sections_of(self, dataset: Dataset) -> list[Section]:
        return [section for section in self.sections if section.dataset is dataset]

    def lines_of(self, judge: str) -> list[Line]:
        return [line for section in self.sections for line in section.judges if line.judge == judge]

    def debuts(self, dataset: Dataset) -> dict[str, list[Line]]:
        """The judges for which this is the first data set that measured them, each with its lines there."""
        found = {judge.name: self.lines_of(judge.name) for judge in self.record.judges}
        return {
            name: [line for line in lines if line.dataset is dataset]
            for name, lines in found.items()
            if lines and lines[0].dataset is dataset
        }

    def elsewhere(self, line: Line) -> list[Line]:
        return [other for other in self.lines_of(line.judge) if other.task == line.task and other is not line]

    @cached_property
    def not_measured(self) -> dict[str, str]:
        """The judges that have no figure at all, with the reason."""
        runs = [run for dataset in self.record.datasets for run in dataset.runs if not self.lines_of(run.judge)]
        return {run.judge: run.reason or "the data has no labels for the tasks that it answers" for run in runs}

    def _section(self, dataset: Dataset, task: TaskResult) -> Section:
        flag_all = {
            entry.slice: entry for result in task.results if result.judge == ALWAYS_FAIL for entry in result.slices
        }
        judges: list[Line] = []
        references: list[Line] = []
        for result in task.results:
            is_reference = result.judge in REFERENCE_ROWS
            cells = {s.slice: Cell(s, None if is_reference else rate(s, flag_all.get(s.slice))) for s in result.slices}
            line = Line(
                dataset, task.task, result, ["reference"] if is_reference else self._marks(dataset, result), cells
            )
            (references if is_reference else judges).append(line)
        return Section(dataset, task, judges, references)

    def _marks(self, dataset: Dataset, result: JudgeResult) -> list[str]:
        run = dataset.run(result.judge)
        fitting = run.fitting if run else "none"
        with_members = [
            info for name in (result.judge, *(run.members if run else ())) if (info := self.record.judge(name))
        ]
        marks = {
            "off-label": result.off_label,
            "cross-fitted": fitting == "cross_fitted",
            "recorded": fitting == "recorded",
            "in-distribution": any(dataset.name in info.trained_beside for info in with_members),
            "developed here": any(dataset.name in info.developed_on for info in with_members),
        }
        return [mark for mark, applies in marks.items() if applies]
