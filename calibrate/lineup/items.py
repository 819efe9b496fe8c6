"""The items that a lineup of judges works on, and how it reports progress."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from itertools import zip_longest

from calibrate.config.columns import header_key
from calibrate.config.settings import rewritten
from calibrate.errors import CalibrateError
from calibrate.judges.core.spec import Needs
from calibrate.record.ledger import Columns
from calibrate.sources.conversation import closing_turn
from calibrate.sources.source import Source
from calibrate.verdicts import Item, Labels

# Given a title and the number of items, if known: a context with the function to call as items get done.
Progress = Callable[[str, int | None], AbstractContextManager[Callable[[int], None]]]


@contextmanager
def no_progress(title: str, total: int | None) -> Iterator[Callable[[int], None]]:
    yield lambda done: None


@dataclass(frozen=True, eq=False)
class ItemSet:
    """A view of a source: all of its items, a part of them, or a part with each reply rewritten.

    `ids` are those of the whole source, in order. `labelled` is the source if the items are to be scored or learnt
    from. A part has the view that it was made from as its `whole`, and gives `only` the items with those ids. With a
    `rewrite`, each reply is put into that rewrite's `template`. It holds no item until a judge is fitted on it.
    """

    source: Source
    ids: Sequence[str]
    labelled: Source | None = None
    whole: "ItemSet | None" = None
    only: frozenset[str] | None = None
    rewrite: str | None = None
    template: str = ""
    is_for_training: bool = False
    _kept: dict[tuple[str, ...], list[tuple[Item, Labels]]] = field(default_factory=dict)  # by the columns they have

    @property
    def title(self) -> str:
        return self.source.name + (f" with the rewrite {self.rewrite}" if self.rewrite else "")

    @property
    def size(self) -> int:
        return len(self.ids if self.only is None else self.only)

    def part(self, ids: Collection[str]) -> "ItemSet":
        return replace(self, whole=self.whole or self, only=frozenset(ids))

    def rewritten(self, ids: Collection[str], name: str, template: str) -> "ItemSet":
        return replace(self.part(ids), rewrite=name, template=template)

    def holds(self, item_id: str) -> bool:
        return self.only is None or item_id in self.only

    def masked(self, columns: Columns) -> Columns:
        """Returns verdicts on the whole source, with None for each item that is not in this part."""
        kept = [self.holds(item_id) for item_id in self.ids]
        return {
            task: [verdict if keep else None for verdict, keep in zip(column, kept, strict=True)]
            for task, column in columns.items()
        }

    def with_labels(self, needs: Needs) -> list[tuple[Item, Labels]]:
        """Returns the whole source, to fit a judge on. It is kept, which spares later judges a reading."""
        if (keys := tuple(map(header_key, needs.columns))) not in self._kept:
            self._kept[keys] = list(self.source.labelled(None, keys))
        return self._kept[keys]

    def items(self, judge: str, needs: Needs) -> Iterator[Item | None]:
        """Gives the items again, with the columns that a judge needs. None stands for each that is not in this part."""
        recorded = {judge: needs.verdict_column} if needs.verdict_column else {}
        keys = tuple(map(header_key, needs.columns))
        kept = None if recorded else self._kept.get(keys)
        items = (item for item, _ in kept) if kept else self.source.items(recorded, keys)
        for item, expected in zip_longest(items, self.ids):
            if item is None or item.id != expected:
                raise CalibrateError(f"{self.source.name} changed while it was being read; run again on a copy")
            if not self.holds(item.id):
                yield None
            else:
                yield _with_reply(item, self.template) if self.rewrite else item


def _with_reply(item: Item, template: str) -> Item:
    """Rewrites the reply, in the conversation too. An empty one stays empty, since there is nothing to disguise."""
    if not (item.response or "").strip():
        return item
    response, messages = rewritten(template, item.response or ""), item.messages
    if (at := closing_turn(messages)) is not None:
        messages = (*messages[:at], {**messages[at], "content": response}, *messages[at + 1 :])
    return replace(item, response=response, messages=messages)
