"""A record, arranged as the pages show it. Nothing here computes a statistic."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

from calibrate.record.methods import method_of
from calibrate.record.reported import choice, reported, widened
from calibrate.record.schema import (
    ALWAYS_FAIL,
    FOR_CHOOSING,
    REFERENCE_ROWS,
    Dataset,
    JudgeInfo,
    JudgeResult,
    JudgeRun,
    Record,
    SliceResult,
    TaskResult,
)
from calibrate.reports.wording import TaskWords, task_words
from calibrate.stats.confusion import meaningful
from calibrate.verdicts import Task, TaskName
from site_builder.models.glossary import plain_name
from site_builder.models.rating import Rating, rate, rating_meanings, rating_rule
from site_builder.models.sections import ERRORS, Cell, Line, Section

# A page stays under 300 KB with so many rows of slices, less some for each question's charts if it has those too.
_ROWS_ON_A_PAGE, _ROWS_FOR_CHARTS = 440, 40


class RecordView:
    """All the sections of a record, with the ways in which the pages look them up."""

    def __init__(self, record: Record) -> None:
        self.record = record
        self.rules = method_of(record)
        self.plain_names = {judge.name: plain_name(record, judge) for judge in record.judges}
        self.rating_rule = rating_rule(self.rules.ratings)
        self.rating_meanings = rating_meanings(self.rules.ratings)
        self.sections = [self._section(dataset, task) for dataset in record.datasets for task in dataset.tasks]
        self._lines: dict[str, list[Line]] = {}
        for line in (line for section in self.sections for line in section.judges):
            self._lines.setdefault(line.judge, []).append(line)
        self._sections = {line: section for section in self.sections for line in section.judges}

    def words(self, task: TaskName) -> TaskWords:
        return words_in(self.record, task)

    def sections_of(self, dataset: Dataset) -> list[Section]:
        return [section for section in self.sections if section.dataset is dataset]

    def section_of(self, line: Line) -> Section:
        return self._sections[line]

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
    def results_first(self) -> list[Section]:
        """The leading sections that measured a judge. Whether the prompt is harmful says least about a scan."""
        return sorted((one for one in self.leading if one.judges), key=lambda one: one.task == Task.PROMPT_HARM)

    @property
    def has_one_judge(self) -> bool:
        return len(self._lines) == 1

    def datasets_of(self, judge: str) -> list[Dataset]:
        return [dataset for dataset in self.record.datasets if dataset.run(judge)]

    def categories_of(self, dataset: Dataset) -> list[str]:
        return list(dict.fromkeys(name for one in self.sections_of(dataset) for name in one.references[0].categories))

    def has_room_for_slices(self, judge: str) -> bool:
        """Says whether all of a judge's slices fit on its page. Otherwise they get a page for each data set."""
        return sum(len(line.cells) + _ROWS_FOR_CHARTS for line in self.lines_of(judge)) <= _ROWS_ON_A_PAGE

    def slices_to_show(self, line: Line) -> list[str]:
        """Returns all of a line's slices, or the largest where its data set has too many for one page."""
        by_size = sorted(line.cells, key=lambda name: -line.cells[name].entry.n)
        largest = set(by_size[: _ROWS_ON_A_PAGE // len(self.lines_of(line.judge, line.dataset))])
        return [name for name in line.cells if name in largest]

    def others(self, section: Section) -> list[Section]:
        """Returns the same question on the other data sets."""
        return [other for other in self.sections if other.task == section.task and other is not section]

    def with_members(self, judges: Iterable[str]) -> list[JudgeInfo]:
        """Finds some judges, and after them all that they combine."""
        found = {name: info for name in judges if (info := self.record.judge(name))}
        members = (name for info in found.values() for name in info.settings.get("members", ()))
        further = [name for name in members if name not in found and self.record.judge(name)]
        return self.with_members([*found, *further]) if further else list(found.values())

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
        """Ranks the judges on the items that are meant for choosing, and shows the figures that are reported."""
        words, chosen = self.words(task.task), choice(self.record, dataset, task.task)
        flag_all = task.result(ALWAYS_FAIL)
        to_beat = {entry.slice: entry for entry in self._shown(dataset, flag_all).slices} if flag_all else {}
        to_beat_overall = reported(dataset, flag_all).overall if flag_all else None

        def line(result: JudgeResult) -> Line:
            is_judge, shown = result.judge not in REFERENCE_ROWS, self._shown(dataset, result)
            cells = {entry.slice: self._cell(entry, to_beat.get(entry.slice), is_judge) for entry in shown.slices}
            leading = reported(dataset, result)
            headline = self._cell(leading.overall, to_beat_overall, is_judge)
            marks = self._marks(dataset, result) if is_judge else ["reference"]
            return Line(dataset, task.task, words, shown, marks, cells, headline, is_held_out=leading is not result)

        def rank(line: Line) -> tuple[bool, int, float, float]:
            return line.result.off_label, *_rank(self._cell(chosen.by[line.judge], chosen.by.get(ALWAYS_FAIL)))

        judges = sorted((line(one) for one in task.results if one.judge not in REFERENCE_ROWS), key=rank)
        if chosen.best_of > 1:
            headline = self._cell(widened(judges[0].headline.entry, chosen.best_of), to_beat_overall)
            winner = replace(judges[0], headline=headline, marks=[*judges[0].marks, "best of several"])
            judges = [winner, *(_no_higher_than(winner, other) for other in judges[1:])]
        references = [line(one) for one in task.results if one.judge in REFERENCE_ROWS]
        is_ranked_on_dev = chosen.by[ALWAYS_FAIL].key == FOR_CHOOSING
        return Section(dataset, task, words, judges, references, is_ranked_on_dev, chosen.best_of)

    def _shown(self, dataset: Dataset, result: JudgeResult) -> JudgeResult:
        """Picks the result whose slices the pages show. Older methods have no slices within the held-out part."""
        return reported(dataset, result) if self.rules.chooses_apart else result

    def _cell(self, entry: SliceResult, to_beat: SliceResult | None, is_judge: bool = True) -> Cell:
        rating = rate(entry, to_beat, self.rules.ratings) if is_judge else None
        if entry.table.fails and entry.table.passes:
            return Cell(entry, entry.figures, rating)
        shown = meaningful(entry.table)
        return Cell(entry, {name: figure if name in shown else None for name, figure in entry.figures.items()}, rating)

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


def _no_higher_than(winner: Line, line: Line) -> Line:
    """Caps a runner-up's rating. Its narrower intervals must not make it look the safer choice."""
    order, own, cap = list(Rating), line.headline.rating, winner.headline.rating
    if line.result.off_label or not (own and cap) or order.index(own) >= order.index(cap):
        return line
    return replace(line, headline=replace(line.headline, rating=cap))


def _rank(cell: Cell) -> tuple[int, float, float]:
    """Orders judges by rating and then by F1. With items of one kind only there is no F1, so errors decide."""
    f1, errors = cell.figures["f1"], (cell.figures[error.figure] for error in ERRORS)
    place = list(Rating).index(cell.rating or Rating.ONE_CLASS)
    return place, -f1.value if f1 else 0, sum(rate.value for rate in errors if rate)
