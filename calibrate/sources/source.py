"""A source of items. Tables, benchmarks, audits' files and scanners' logs all become one, and are then read alike."""

import logging
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

from calibrate.config.columns import VerdictColumn, header_key
from calibrate.config.settings import Layout
from calibrate.errors import CalibrateError
from calibrate.record.methods import METHODS, MethodRules
from calibrate.record.schema import METHOD_VERSION, About, Audit, Origin
from calibrate.reports.wording import listed
from calibrate.sources.audited import STRATUM, require_known_task
from calibrate.sources.cells import cell_text
from calibrate.sources.formats.grid import Reading, Row
from calibrate.sources.items import ItemReader
from calibrate.sources.labelling import LabelledBatch, LabelReader, holds_labels
from calibrate.sources.sheets import looks_like_sheet_id, refuse_sheet
from calibrate.verdicts import Item, Labels, Task, TaskName

log = logging.getLogger(__name__)

BATCH = 256  # rows that are read at once; so few that their texts stay in the processor's cache
UNNAMED_LABELLERS = "whoever supplied the data"

Recorded = Mapping[str, VerdictColumn]  # the column of each recorded judge, by the judge's name


@dataclass
class Source:
    """Rows that can be read again and again, a few at a time, as `items` or as `labelled` items."""

    name: str
    about: About
    layout: Layout
    rows: Callable[[Reading], Iterator[Row]]
    origin: Callable[[str], Origin]  # given the hash of the rows' content
    own_judges: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # recorded verdicts that come with it
    tasks: tuple[TaskName, ...] = tuple(Task)  # those whose labels are looked for
    label_columns: Collection[str] = ()  # columns, beyond the usual ones, that would give its labels away
    paths: Sequence[Path] = ()  # the user's files that it reads
    benchmark: str | None = None  # the one that it is, if it has its name from `datasets` in the config
    is_table: bool = False  # its files are the user's tables, which must agree on their columns
    parts: Sequence["Source"] = ()  # if it is `joined`, the sources whose items it gives in place of its own
    # How it is read:
    needs: tuple[str, ...] = ("prompt", "response")
    shown: tuple[str, ...] = ()  # the columns that any judge of the run is shown, which ids and hashes cover
    reader: type[ItemReader] = ItemReader
    rules: MethodRules = METHODS[METHOD_VERSION]
    # Known after the first whole pass, and `audit` after the first that reads labels:
    repairs: Counter[str] = field(default_factory=Counter)
    columns: set[str] = field(default_factory=set)
    has_prompts: bool = True
    audit: Audit | None = None

    def items(self, recorded: Recorded | None = None, columns: Collection[str] = ()) -> Iterator[Item]:
        """Gives the items alone, each with the recorded judges' columns and the further `columns`."""
        if self.parts:
            return (item for item, _ in self.labelled(recorded, columns))
        return self._items(self.reader(self.layout, recorded or {}, self._for_judges(columns), self.shown))

    def items_with_all_columns(self) -> Iterator[Item]:
        """Gives the items with every cell but the texts in their `columns`, labels too. They are not for judges."""
        return self._items(self.reader(self.layout, {}, None, self.shown))

    def labelled(
        self, recorded: Recorded | None = None, columns: Collection[str] = ()
    ) -> Iterator[tuple[Item, Labels]]:
        """Gives the items as `items` does, each with its labels."""
        if self.parts:
            for number, part in enumerate(self.parts):  # an id starts with this number, since two parts may share one
                yield from (
                    (replace(item, id=f"{number}:{item.id}"), own) for item, own in part.labelled(recorded, columns)
                )
            self.columns = set.intersection(*(part.columns for part in self.parts))
            self.has_prompts = all(part.has_prompts for part in self.parts)
            return
        for batch in self.labelled_batches(recorded, columns):
            for item, own, group in zip(batch.items, batch.meanings, batch.groups, strict=True):
                yield item, Labels(own.fails, group, own.attributes, own.stratum)

    def labelled_batches(
        self, recorded: Recorded | None = None, columns: Collection[str] = ()
    ) -> Iterator[LabelledBatch]:
        """Gives the same some hundreds at a time, with the rows' hashes. A `joined` source has none."""
        reader = self.reader(self.layout, recorded or {}, self._for_judges(columns), self.shown)
        labels, is_first = LabelReader(self.layout, self.tasks, reader), not self.columns
        may_be_sheet = not reader.is_older
        for rows in self._batches(reader):
            items, content_hashes = reader.read(rows)
            if may_be_sheet and any(
                item.id[0] in "rR" and looks_like_sheet_id(item.id) and not cell_text(row, STRATUM, Counter()).strip()
                for row, item in zip(rows, items, strict=True)
            ):
                refuse_sheet(self.name, self.items(), self.paths)
                may_be_sheet = False
            yield labels.read(rows, items, content_hashes)
        self._finish(reader)
        labels.finish(self.name, warn=is_first)
        if self.is_table:
            labels.require_in_each_file()
        self.audit = labels.audit.design()
        if self.audit and (count := self.audit.reviewers) and self.about.labelled_by == UNNAMED_LABELLERS:
            reviewers = "one reviewer" if count == 1 else f"{count:,} reviewers"
            self.about = self.about.model_copy(update={"labelled_by": f"{reviewers} in an audit"})
        if self.audit and not self.layout.labels:
            require_known_task(self.audit, self.tasks, self.name)

    def _items(self, reader: ItemReader) -> Iterator[Item]:
        for rows in self._batches(reader):
            yield from reader.read(rows)[0]
        self._finish(reader)

    def _for_judges(self, columns: Collection[str]) -> Collection[str]:
        """Returns the columns that a judge will see, after checking that none gives a label away."""
        for column in columns:
            if header_key(column) in self.label_columns or holds_labels(column, self.layout, self.tasks):
                raise CalibrateError(
                    f"a judge asks for the column {column!r} of {self.name}, which holds labels or gives them away. "
                    "Take it out of the judge's `columns`, or rename the column if it holds something else"
                )
        return columns

    def _batches(self, reader: ItemReader) -> Iterator[list[Row]]:
        lone = self.needs[0] if len(self.needs) == 1 else None
        rows = self.rows(Reading(reader.header_names, self.layout.sheet, reader.repairs, lone, texts=reader.texts))
        while batch := list(islice(rows, BATCH)):
            yield batch

    def _finish(self, reader: ItemReader) -> None:
        is_first = not self.columns
        reader.finish(self.name, self.needs, warn=is_first)
        if self.is_table:
            reader.require_in_each_file(reader.named_columns)
        if is_first:
            self.repairs, self.columns = reader.repairs, reader.columns
            self.has_prompts = reader.has_prompts
            for what, count in self.repairs.items():
                log.warning("%s: %s: %d", self.name, what, count)


def joined(sources: Sequence[Source]) -> Source:
    """Returns a source with the items of all these, in order. It serves for fitting, and is never measured."""
    first, name = sources[0], listed([source.name for source in sources])
    return replace(first, name=name, parts=sources, columns=set()) if sources[1:] else first
