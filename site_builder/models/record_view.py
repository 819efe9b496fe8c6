"""A record, arranged as the pages show it. Nothing here computes a statistic."""

from functools import cached_property

from calibrate.record.methods import method_of
from calibrate.record.schema import (
    ALWAYS_FAIL,
    REFERENCE_ROWS,
    Dataset,
    JudgeResult,
    JudgeRun,
    Record,
    SliceResult,
    TaskResult,
)
from calibrate.reports.wording import TaskWords, task_words
from calibrate.stats.confusion import meaningful
from calibrate.verdicts import TaskName
from site_builder.models.rating import Rating, rate, rating_meanings, rating_rule
from site_builder.models.sections import ERRORS, Cell, Line, Section

# A judge's page stays under 300 KB if it has room for so many rows of slices, less some for each question's charts.
_ROWS_ON_A_PAGE, _ROWS_FOR_CHARTS, _FEWEST_ROWS = 400, 36, 8


class RecordView:
    """All the sections of a record, with the ways in which the pages look them up."""

    def __init__(self, record: Record) -> None:
        self.record = record
        self._bounds = method_of(record).ratings
        self.rating_rule = rating_rule(self._bounds)
        self.rating_meanings = rating_meanings(self._bounds)
        self.sections = [self._section(dataset, task) for dataset in record.datasets for task in dataset.tasks]
        self._lines: dict[str, list[Line]] = {}
        for line in (line for section in self.sections for line in section.judges):
            self._lines.setdefault(line.judge, []).append(line)

    def words(self, task: TaskName) -> TaskWords:
        return words_in(self.record, task)

    def sections_of(self, dataset: Dataset) -> list[Section]:
        return [section for section in self.sections if section.dataset is dataset]

    def section_of(self, line: Line) -> Section:
        return next(section for section in self.sections_of(line.dataset) if section.task == line.task)

    def lines_of(self, judge: str, dataset: Dataset | None = None) -> list[Line]:
        """Returns a judge's lines, those on the questions that it was built for first."""
        lines = [line for line in self._lines.get(judge, []) if dataset is None or line.dataset is dataset]
        return sorted(lines, key=lambda line: line.result.off_label)

    @cached_property
    def leading(self) -> list[Section]:
        """For each question, the first data set that measured a judge built for it. The first screen shows these."""
        by_task: dict[TaskName, list[Section]] = {}
        for section in self.sections:
            by_task.setdefault(section.task, []).append(section)
        return [min(sections, key=lambda one: (not one.ranked, not one.judges)) for sections in by_task.values()]

    @property
    def has_one_judge(self) -> bool:
        return len(self._lines) == 1

    def datasets_of(self, judge: str) -> list[Dataset]:
        return [dataset for dataset in self.record.datasets if dataset.run(judge)]

    def categories_of(self, dataset: Dataset) -> list[str]:
        return list(dict.fromkeys(name for one in self.sections_of(dataset) for name in one.references[0].categories))

    def slices_to_show(self, line: Line) -> list[str]:
        """Returns all of a line's slices, or the largest where its judge has too many for one page."""
        lines = self.lines_of(line.judge)
        room = _ROWS_ON_A_PAGE - _ROWS_FOR_CHARTS * len(lines)
        if sum(len(one.cells) for one in lines) <= room:
            return list(line.cells)
        by_size = sorted(line.cells, key=lambda name: -line.cells[name].entry.n)
        largest = set(by_size[: max(room // len(lines), _FEWEST_ROWS)])
        return [name for name in line.cells if name in largest]

    def debuts(self, dataset: Dataset) -> dict[str, list[Line]]:
        """Returns the judges for which this is the first data set that measured them, each with its lines there."""
        return {
            name: self.lines_of(name, dataset) for name, lines in self._lines.items() if lines[0].dataset is dataset
        }

    @cached_property
    def not_measured(self) -> dict[str, JudgeRun]:
        """The judges that have no figure at all, each with its last run."""
        return {
            run.judge: run for dataset in self.record.datasets for run in dataset.runs if run.judge not in self._lines
        }

    def _section(self, dataset: Dataset, task: TaskResult) -> Section:
        flag_all = task.result(ALWAYS_FAIL)
        to_beat = {entry.slice: entry for entry in flag_all.slices} if flag_all else {}
        words = self.words(task.task)

        def line(result: JudgeResult, marks: list[str]) -> Line:
            cells = {
                entry.slice: _cell(
                    entry, None if "reference" in marks else rate(entry, to_beat.get(entry.slice), self._bounds)
                )
                for entry in result.slices
            }
            return Line(dataset, task.task, words, result, marks, cells)

        judges = (line(one, self._marks(dataset, one)) for one in task.results if one.judge not in REFERENCE_ROWS)
        references = [line(one, ["reference"]) for one in task.results if one.judge in REFERENCE_ROWS]
        return Section(dataset, task, words, sorted(judges, key=_rank), references)

    def _marks(self, dataset: Dataset, result: JudgeResult) -> list[str]:
        run = dataset.run(result.judge)
        fitting = run.fitting if run else "none"
        with_members = [
            info for name in (result.judge, *(run.members if run else ())) if (info := self.record.judge(name))
        ]
        marks = {
            "off-label": result.off_label,
            "cross-fitted": fitting == "cross_fitted",
            "trained elsewhere": fitting == "trained",
            "recorded": fitting == "recorded",
            "in-distribution": any(dataset.name in info.trained_beside for info in with_members),
            "developed here": any(dataset.name in info.developed_on for info in with_members),
        }
        return [mark for mark, applies in marks.items() if applies]


def words_in(record: Record, task: TaskName) -> TaskWords:
    """Returns the words for a task, which are the user's own for one that the record defines."""
    return task_words(task, record.tasks.get(task))


def data_title(record: Record, name: str) -> str:
    """Gives a data set's title, or just its name if the record does not hold it."""
    dataset = record.dataset(name)
    return dataset.about.title if dataset else name


def _cell(entry: SliceResult, rating: Rating | None) -> Cell:
    if entry.table.fails and entry.table.passes:
        return Cell(entry, entry.figures, rating)
    shown = meaningful(entry.table)
    return Cell(entry, {name: figure if name in shown else None for name, figure in entry.figures.items()}, rating)


def _rank(line: Line) -> tuple[bool, int, float, float]:
    """Orders judges by rating and then by F1. With items of one kind only there is no F1, so errors decide."""
    cell = line.headline
    f1, errors = cell.figures["f1"], (cell.figures[error.figure] for error in ERRORS)
    place = list(Rating).index(cell.rating or Rating.ONE_CLASS)
    return line.result.off_label, place, -f1.value if f1 else 0, sum(rate.value for rate in errors if rate)
