"""A data set that can be read again and again, a row at a time."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from calibrate.config.columns import VerdictColumn
from calibrate.config.settings import Layout
from calibrate.record.schema import About, Origin
from calibrate.sources.formats.grid import Reading, Row
from calibrate.sources.mapping import RowMapper
from calibrate.verdicts import Item, Labels

log = logging.getLogger(__name__)


@dataclass
class Source:
    name: str
    about: About
    layout: Layout
    rows: Callable[[Reading], Iterator[Row]]
    origin: Callable[[str], Origin]  # given the hash of the rows' content
    own_judges: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # recorded verdicts that come with it
    needs: tuple[str, ...] = ("prompt", "response")
    carried: tuple[str, ...] = ()  # columns to keep in each item's `columns`
    # Known after the first whole pass:
    repairs: Counter[str] = field(default_factory=Counter)
    columns: set[str] = field(default_factory=set)

    def items(self, recorded: Mapping[str, VerdictColumn] | None = None) -> Iterator[Item]:
        """The items alone, with the columns of the given recorded judges. Labels are not even parsed."""
        for mapper, row in self._pass(recorded or {}):
            yield mapper.item(row)

    def labelled(self, recorded: Mapping[str, VerdictColumn] | None = None) -> Iterator[tuple[Item, Labels]]:
        for mapper, row in self._pass(recorded or {}):
            item = mapper.item(row)
            yield item, mapper.labels(row, item)

    def _pass(self, recorded: Mapping[str, VerdictColumn]) -> Iterator[tuple[RowMapper, Row]]:
        repairs: Counter[str] = Counter()
        mapper = RowMapper(self.layout, recorded, repairs, self.carried)
        lone = self.needs[0] if len(self.needs) == 1 else None
        for row in self.rows(Reading(mapper.header_names, self.layout.sheet, repairs, lone)):
            yield mapper, row
        is_first = not self.columns
        mapper.finish(self.name, self.needs, warn=is_first)
        if is_first:
            self.repairs, self.columns = repairs, set().union(*mapper.columns_by_place.values())
            for what, count in repairs.items():
                log.warning("%s: %s: %d", self.name, what, count)
