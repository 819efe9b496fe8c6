"""Several data sets as one, so that a judge can learn from them together."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from calibrate.reports.wording import listed
from calibrate.sources.labelling import RowLabels
from calibrate.sources.source import Recorded, Source
from calibrate.verdicts import Item


def joined(sources: Sequence[Source]) -> Source:
    """Returns a source with the items of all these, in order. It serves for fitting, and is never measured."""
    return sources[0] if len(sources) == 1 else _Joined(sources)


class _Joined(Source):
    """Each part is read by its own reader. An id starts with its part's number, since two parts may share one."""

    def __init__(self, parts: Sequence[Source]) -> None:
        first = parts[0]
        super().__init__(listed([part.name for part in parts]), first.about, first.layout, first.rows, first.origin)
        self._parts = parts

    def items(self, recorded: Recorded | None = None, columns: Collection[str] = ()) -> Iterator[Item]:
        return (item for item, _ in self.labelled(recorded, columns))

    def labelled(
        self, recorded: Recorded | None = None, columns: Collection[str] = ()
    ) -> Iterator[tuple[Item, RowLabels]]:
        for number, part in enumerate(self._parts):
            for item, labels in part.labelled(recorded, columns):
                yield replace(item, id=f"{number}:{item.id}"), labels
        self.columns = set.intersection(*(part.columns for part in self._parts))
