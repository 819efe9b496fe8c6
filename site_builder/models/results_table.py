"""The front page's table of one question: its columns of categories, and its row for one annotator."""

from collections.abc import Iterable
from dataclasses import dataclass

from calibrate.record.schema import first
from site_builder.models.glossary import has_three_labellers
from site_builder.models.rating import Rating
from site_builder.models.record_view import RecordView
from site_builder.models.sections import Cell, Line, Section

_MOST_COLUMNS = 8
_ALWAYS_WANTED = "prompt_injection"  # readers look for it, whatever the lead data set's own categories are


@dataclass(frozen=True)
class Column:
    """A category, with the section that has figures on it. That is another data set's if the lead one lacks it."""

    category: str
    section: Section

    def cell(self, line: Line) -> Cell | None:
        there = self.section.line(line.judge)
        return there.categories.get(self.category) if there else None


def columns(view: RecordView, section: Section) -> list[Column]:
    """Lists a section's largest categories, and then those that it should have and another data set supplies."""
    own = section.references[0].categories
    largest = sorted(own, key=lambda name: -own[name].entry.n)[:_MOST_COLUMNS]
    found = [Column(name, section) for name in own if name in largest]
    for name in dict.fromkeys([*section.dataset.about.category_map, _ALWAYS_WANTED]):
        others = (Column(name, other) for other in view.others(section))
        if name not in own and (column := first(one for one in others if any(map(one.cell, section.judges)))):
            found.append(column)
    return found


def has_unrated(section: Section, shown: Iterable[Column]) -> bool:
    cells = [column.cell(line) for column in shown for line in section.judges]
    cells += [cell for line in section.judges for cell in line.styles.values()]
    return any(cell and cell.rating is Rating.TOO_FEW for cell in cells)


def one_annotator(section: Section) -> dict[str, float] | None:
    """Scores one of three labellers against their majority, from which each differs on a third of the split items."""
    everything = section.references[0]
    split, fails = everything.by("agreement").get("split"), everything.overall.entry.table.fails
    if not (split and fails and has_three_labellers(section.dataset)):
        return None
    missed, wrongly_flagged = split.entry.table.fails / 3, split.entry.table.passes / 3
    caught = fails - missed
    return {
        "precision": caught / (caught + wrongly_flagged),
        "recall": caught / fails,
        "f1": 2 * caught / (2 * caught + missed + wrongly_flagged),
        "fn_rate": missed / fails,
    }
