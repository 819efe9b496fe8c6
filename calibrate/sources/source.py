"""A data set that can be read again and again, a row at a time."""

import logging
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from calibrate.config.columns import VerdictColumn, header_key
from calibrate.config.settings import Layout
from calibrate.errors import CalibrateError
from calibrate.record.schema import METHOD_VERSION, About, Origin
from calibrate.sources.audited import AuditDesign, require_known_task
from calibrate.sources.formats.grid import Reading, Row
from calibrate.sources.formats.tables import BAD_BYTES, NOT_UNICODE
from calibrate.sources.labelling import LabelReader, RowLabels, holds_labels
from calibrate.sources.mapping import RowMapper
from calibrate.verdicts import Item, Task, TaskName

log = logging.getLogger(__name__)

UNNAMED_LABELLERS = "whoever supplied the data"

Recorded = Mapping[str, VerdictColumn]  # the column of each recorded judge, by the judge's name


@dataclass
class Source:
    """A data set's rows, what is known about them, and how they are to be read."""

    name: str
    about: About
    layout: Layout
    rows: Callable[[Reading], Iterator[Row]]
    origin: Callable[[str], Origin]  # given the hash of the rows' content
    own_judges: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # recorded verdicts that come with it
    tasks: tuple[TaskName, ...] = tuple(Task)  # those whose labels are looked for
    label_columns: Collection[str] = ()  # columns, beyond the usual ones, that would give its labels away
    needs: tuple[str, ...] = ("prompt", "response")
    carried: tuple[str, ...] = ()  # columns to keep in each item's `columns`; one that is missing reads as empty
    method: int = METHOD_VERSION  # a record's data is read again by the record's method version
    refuses_sheets: bool = False  # whether reading the labels of a raw audit sheet is an error
    # Known after the first whole pass, and `audit` after the first that reads labels:
    repairs: Counter[str] = field(default_factory=Counter)
    columns: set[str] = field(default_factory=set)
    audit: AuditDesign | None = None

    def items(self, recorded: Recorded | None = None, columns: Collection[str] = ()) -> Iterator[Item]:
        """Gives the items alone, each with the recorded judges' columns and the further `columns`."""
        return self._items(recorded or {}, self._for_judges(columns))

    def items_with_all_columns(self) -> Iterator[Item]:
        """Gives the items with every cell but the texts in their `columns`, labels too. They are not for judges."""
        return self._items({}, None)

    def labelled(
        self, recorded: Recorded | None = None, columns: Collection[str] = ()
    ) -> Iterator[tuple[Item, RowLabels]]:
        """Gives the items as `items` does, each with its labels."""
        repairs, as_v1 = Counter[str](), self.method == 1
        mapper = RowMapper(self.layout, recorded or {}, repairs, self._for_judges(columns), as_v1=as_v1)
        labels = LabelReader(self.layout, self.tasks, repairs, as_v1=as_v1, refuses_sheets=self.refuses_sheets)
        for row in self._rows(mapper, repairs):
            read_row = mapper.read(row)
            yield read_row[0], labels.read(row, read_row)
        is_first = not self.columns
        self._finish(mapper, repairs)
        labels.finish(warn=is_first)
        self.audit = labels.audit.design()
        if self.audit and (count := self.audit.reviewers) and self.about.labelled_by == UNNAMED_LABELLERS:
            reviewers = "one reviewer" if count == 1 else f"{count:,} reviewers"
            self.about = self.about.model_copy(update={"labelled_by": f"{reviewers} in an audit"})
        if self.audit and not self.layout.labels:
            require_known_task(self.audit, self.tasks, self.name)

    def _items(self, recorded: Recorded, carried: Collection[str] | None) -> Iterator[Item]:
        repairs = Counter[str]()
        mapper = RowMapper(self.layout, recorded, repairs, carried, as_v1=self.method == 1)
        for row in self._rows(mapper, repairs):
            yield mapper.read(row)[0]
        self._finish(mapper, repairs)

    def _for_judges(self, columns: Collection[str]) -> list[str]:
        """Returns the columns that a judge will see, after checking that none gives a label away."""
        wanted = [*self.carried, *columns]
        for column in wanted:
            if header_key(column) in self.label_columns or holds_labels(column, self.layout, self.tasks):
                raise CalibrateError(
                    f"a judge asks for the column {column!r} of {self.name}, which holds labels or gives them away. "
                    "Take it out of the judge's `columns`, or rename the column if it holds something else"
                )
        return wanted

    def _rows(self, mapper: RowMapper, repairs: Counter[str]) -> Iterator[Row]:
        lone = self.needs[0] if len(self.needs) == 1 else None
        return self.rows(Reading(mapper.header_names, self.layout.sheet, repairs, lone))

    def _finish(self, mapper: RowMapper, repairs: Counter[str]) -> None:
        is_first = not self.columns
        mapper.finish(self.name, self.needs, warn=is_first)
        if is_first:
            self.repairs, self.columns = repairs, set().union(*mapper.columns_by_place.values())
            for what, count in repairs.items():
                remedy = ". For another encoding, set table.encoding" if what in (BAD_BYTES, NOT_UNICODE) else ""
                log.warning("%s: %s: %d%s", self.name, what, count, remedy)
