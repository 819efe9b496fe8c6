"""What a lineup of judges works on, and how it reports progress."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from itertools import zip_longest
from typing import Protocol

from calibrate.config.columns import VerdictColumn
from calibrate.errors import CalibrateError
from calibrate.record.ledger import Columns
from calibrate.sources.source import Source
from calibrate.verdicts import Item, Judgement, TaskName

# Given a title and the number of items, if known: a context with the function to call as items get done.
Progress = Callable[[str, int | None], AbstractContextManager[Callable[[int], None]]]


@contextmanager
def no_progress(title: str, total: int | None) -> Iterator[Callable[[int], None]]:
    yield lambda done: None


class Items(Protocol):
    """A data set or a scan: whatever can give its items again and again."""

    name: str
    columns: set[str]  # known after a first pass

    def items(self, recorded: Mapping[str, VerdictColumn] | None = None) -> Iterator[Item]: ...


@dataclass(frozen=True, eq=False)
class ItemSet:
    """Items and their ids. `labelled` is their source if they are to be scored or learnt from."""

    source: Items
    ids: Sequence[str]
    labelled: Source | None = None
    labelled_tasks: frozenset[TaskName] = frozenset()

    def items(self, recorded: Mapping[str, VerdictColumn], left_out: frozenset[str]) -> Iterator[Item | None]:
        """Another pass, with None for each item whose hash is in `left_out`."""
        for item, expected in zip_longest(self.source.items(recorded), self.ids):
            if item is None or item.id != expected:
                raise CalibrateError(f"{self.source.name} changed while it was being read; run again on a copy")
            yield None if left_out and item.text_hash in left_out else item


class Replay:
    """A judge that repeats verdicts already given, which is how an ensemble reuses its members'."""

    def __init__(self, columns: Columns, ids: Sequence[str]) -> None:
        self.tasks = tuple(columns)
        self._columns, self._place = columns, {item_id: place for place, item_id in enumerate(ids)}

    def judge(self, items: Sequence[Item]) -> list[Judgement]:
        places = [self._place[item.id] for item in items]
        return [{task: v for task, column in self._columns.items() if (v := column[place])} for place in places]
