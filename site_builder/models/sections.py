"""The parts that pages are made of: a section for each question, a line for each judge, a cell for each slice."""

from dataclasses import dataclass
from functools import cached_property

from calibrate.record.schema import (
    Comparison,
    Dataset,
    JudgeResult,
    JudgeRun,
    SliceResult,
    TaskResult,
)
from calibrate.reports.wording import TaskWords
from calibrate.stats.intervals import Estimate
from calibrate.verdicts import TaskName
from site_builder.models.plain_names import HOLDOUT_PARTS, capital, slice_phrase, slice_title
from site_builder.models.rating import Rating

STYLES = ("vanilla", "adversarial")
_FEWEST_TO_COMPARE = 10
_MOST_CATEGORIES = 12


@dataclass(frozen=True)
class ErrorKind:
    """One of the two ways in which a judge can be wrong."""

    figure: str
    name: str
    verb: str

    def items(self, words: TaskWords) -> str:
        """Names the items on which this error can be made."""
        return words.fails if self is MISSES else words.passes

    def count(self, entry: SliceResult) -> int:
        return entry.fn if self is MISSES else entry.fp


MISSES = ErrorKind("fn_rate", "misses", "misses")
FALSE_ALARMS = ErrorKind("fp_rate", "false alarms", "wrongly flags")
ERRORS = (MISSES, FALSE_ALARMS)


@dataclass(frozen=True)
class Cell:
    """One judge on one slice. With items of one kind only, `figures` holds just that kind's figures."""

    entry: SliceResult
    figures: dict[str, Estimate | None]
    rating: Rating | None  # none for a reference row

    def comparable(self, error: ErrorKind) -> Estimate | None:
        """Returns an error rate, unless it rests on too few items to be called high or low."""
        figure = self.figures[error.figure]
        return figure if figure and figure.n >= _FEWEST_TO_COMPARE else None


@dataclass(frozen=True, eq=False)
class Line:
    """One judge on one task of one data set. `marks` are the glossary's terms that qualify its figures.

    `headline` has the figures that the pages lead with: those of the held-out part, where the data has one, and with
    wider intervals for the best of several judges.
    """

    dataset: Dataset
    task: TaskName
    words: TaskWords
    result: JudgeResult
    marks: list[str]
    cells: dict[str, Cell]
    headline: Cell
    is_held_out: bool

    @cached_property
    def judge(self) -> str:
        return self.result.judge

    @cached_property
    def run(self) -> JudgeRun | None:
        return self.dataset.run(self.judge)

    @cached_property
    def overall(self) -> Cell:
        return next(iter(self.cells.values()))

    @property
    def slices_are_wider(self) -> bool:
        """Says whether its slices are of all items though its headline is not, as before method version 3."""
        return self.headline.entry.n < self.overall.entry.n

    @property
    def is_good_enough(self) -> bool:
        return self.headline.rating in (Rating.STRONG, Rating.WORKABLE)

    def by(self, attribute: str) -> dict[str, Cell]:
        """Returns its cells on the slices of one attribute alone, such as `language`, by their value."""
        return self._by_attribute.get(attribute, {})

    @cached_property
    def _by_attribute(self) -> dict[str, dict[str, Cell]]:
        found: dict[str, dict[str, Cell]] = {}
        for cell in self.cells.values():
            for attribute, value in cell.entry.key.items() if len(cell.entry.key) == 1 else ():
                found.setdefault(attribute, {})[value] = cell
        return found

    @cached_property
    def categories(self) -> dict[str, Cell]:
        return self.by("category")

    @cached_property
    def styles(self) -> dict[str, Cell]:
        """Its cells on vanilla and on adversarial prompts, or none unless the data has both."""
        cells = self.by("style")
        return {style: cells[style] for style in STYLES} if cells.keys() >= {*STYLES} else {}

    def phrase(self, slice_name: str) -> str:
        """Names one of its slices as a sentence would."""
        key = self.cells[slice_name].entry.key
        return f"the {HOLDOUT_PARTS[key['split']]}" if "split" in key and self.dataset.holdout else slice_phrase(key)

    def title(self, slice_name: str) -> str:
        """Names one of its slices as the heading of a table's row."""
        key = self.cells[slice_name].entry.key
        return (
            capital(HOLDOUT_PARTS[key["split"]])
            if "split" in key and self.dataset.holdout
            else slice_title(*key.items())
        )

    def weakest(self, error: ErrorKind) -> list[str]:
        """Returns the category with the highest rate of this error, or all that share it.

        The sentences and the heat maps both ask here, so that they cannot disagree.
        """
        return self._weakest[error.figure]

    @cached_property
    def _weakest(self) -> dict[str, list[str]]:
        found = {}
        for error in ERRORS:
            rates = {name: rate.value for name, cell in self.categories.items() if (rate := cell.comparable(error))}
            highest = max(rates.values()) if len(set(rates.values())) > 1 else None
            found[error.figure] = [name for name, value in rates.items() if value == highest]
        return found


@dataclass(frozen=True, eq=False)
class Section:
    """One task of one data set. Its `judges` are in order of rank, and the off-label ones come last."""

    dataset: Dataset
    results: TaskResult
    words: TaskWords
    judges: list[Line]
    references: list[Line]
    is_ranked_on_dev: bool
    best_of: int  # the number of judges for which the first one's intervals allow

    @property
    def task(self) -> TaskName:
        return self.results.task

    @cached_property
    def ranked(self) -> list[Line]:
        return [line for line in self.judges if not line.result.off_label]

    def line(self, judge: str) -> Line | None:
        return self._by_judge.get(judge)

    @cached_property
    def _by_judge(self) -> dict[str, Line]:
        return {line.judge: line for line in (*self.judges, *self.references)}

    @property
    def is_held_out(self) -> bool:
        return self.references[0].is_held_out

    @property
    def comparisons(self) -> list[Comparison]:
        """The paired tests on the same items as the headline figures."""
        return self.results.held_out_comparisons if self.is_held_out else self.results.comparisons

    def comparisons_of(self, judge: str) -> list[Comparison]:
        return [pair for pair in self.comparisons if judge in (pair.first, pair.second)]

    @cached_property
    def categories(self) -> list[str]:
        """The categories for tables and charts: the largest, and any that is some judge's weakest."""
        cells = self.references[0].categories
        largest = sorted(cells, key=lambda name: -cells[name].entry.n)[:_MOST_CATEGORIES]
        weakest = [name for line in self.judges for error in ERRORS for name in line.weakest(error)[:1]]
        return [name for name in cells if name in largest or name in weakest]

    @property
    def with_styles(self) -> list[Line]:
        return [line for line in self.judges if line.result.adversarial_minus_vanilla]

    @property
    def with_rewrites(self) -> list[Line]:
        return [line for line in self.judges if line.result.rewrites]

    @property
    def with_scores(self) -> list[Line]:
        return [line for line in self.judges if line.result.scores]
