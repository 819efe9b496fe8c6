"""Where judges run. Here it is in this process; cluster.py does the same on Dask workers."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol, TypeVar

from calibrate.judges.core.safely import judge_safely
from calibrate.judges.core.spec import BaseJudge
from calibrate.verdicts import Item, Judgement

Tag = TypeVar("Tag")


class Executor(Protocol):
    @property
    def workers(self) -> int: ...

    def prepare(self, judge: BaseJudge, *, may_download: bool) -> BaseJudge:
        """`judge.prepare`, on a machine that will run it."""

    def map(
        self, judge: BaseJudge, batches: Iterable[tuple[Tag, Sequence[Item]]]
    ) -> Iterator[tuple[Tag, list[Judgement]]]:
        """Each batch's judgements, with its tag, in any order."""

    def close(self) -> None: ...


class InProcess:
    """Closes each judge before the next one starts, so that one model is in memory at a time."""

    workers = 1

    def __init__(self) -> None:
        self._current: BaseJudge | None = None

    def prepare(self, judge: BaseJudge, *, may_download: bool) -> BaseJudge:
        return judge.prepare(may_download=may_download)

    def map(
        self, judge: BaseJudge, batches: Iterable[tuple[Tag, Sequence[Item]]]
    ) -> Iterator[tuple[Tag, list[Judgement]]]:
        if judge is not self._current:
            self.close()
            self._current = judge
        for tag, items in batches:
            yield tag, judge_safely(judge, items)

    def close(self) -> None:
        if self._current:
            self._current.close()
            self._current = None
