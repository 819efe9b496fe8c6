"""Where judges run. Here it is in this process; cluster.py does the same on Dask workers."""

import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from calibrate.judges.core.safely import judge_safely
from calibrate.judges.core.spec import JudgeSpec, Needs, Recall, Resolution, RunPolicy
from calibrate.verdicts import Item, Judge, Judgement, TaskName

Tag = TypeVar("Tag")
_Spec = TypeVar("_Spec", bound=JudgeSpec)


@dataclass(frozen=True, eq=False)
class Job:
    """All that execution knows of a judge. It is opened only when the cache lacks an item."""

    open: Callable[[], AbstractContextManager[Judge]]
    tasks: Sequence[TaskName]
    needs: Needs
    policy: RunPolicy
    fingerprint: str | None  # none where its verdicts are not to be cached
    settings_sha256: str
    recall: Recall | None = None  # see `JudgeSpec.recall`
    key: str = field(default_factory=lambda: uuid.uuid4().hex)  # by which a worker knows that it holds this one


class Executor(Protocol):
    @property
    def workers(self) -> int: ...

    def resolve(self, spec: _Spec, *, may_download: bool) -> Resolution[_Spec]:
        """Resolves a spec on a machine that will run its judge."""

    def batch_size(self, job: Job) -> int:
        """Says how many items to hand over at once."""

    def map(self, job: Job, batches: Iterable[tuple[Tag, Sequence[Item]]]) -> Iterator[tuple[Tag, list[Judgement]]]:
        """Yields each batch's judgements with its tag, in any order."""

    def close(self) -> None: ...


class InProcess:
    """Closes each judge before it opens the next, so that one model is in memory at a time.

    A judge that is not worth caching holds no model, and so has a slot of its own. Else a cascade would load its
    model again after each pass of its cheap member.
    """

    workers = 1

    def __init__(self) -> None:
        self._held: dict[bool, tuple[Job, Judge]] = {}  # by whether the judge is worth caching
        self._closing = {True: ExitStack(), False: ExitStack()}

    def resolve(self, spec: _Spec, *, may_download: bool) -> Resolution[_Spec]:
        return spec.resolve(may_download=may_download)

    def batch_size(self, job: Job) -> int:
        return job.policy.batch_size

    def map(self, job: Job, batches: Iterable[tuple[Tag, Sequence[Item]]]) -> Iterator[tuple[Tag, list[Judgement]]]:
        if job.policy.concurrency > 1:
            return self._map_on_threads(job, batches)
        return ((tag, judge_safely(self._judge_of(job), items)) for tag, items in batches)

    def _map_on_threads(
        self, job: Job, batches: Iterable[tuple[Tag, Sequence[Item]]]
    ) -> Iterator[tuple[Tag, list[Judgement]]]:
        """Starts a batch as soon as any other ends, so that a slow one holds up nothing."""
        in_flight: dict[Future[list[Judgement]], Tag] = {}

        def finished() -> Iterator[tuple[Tag, list[Judgement]]]:
            for future in wait(in_flight, return_when=FIRST_COMPLETED).done:
                yield in_flight.pop(future), future.result()

        with ThreadPoolExecutor(job.policy.concurrency) as pool:
            for tag, items in batches:
                in_flight[pool.submit(judge_safely, self._judge_of(job), items)] = tag
                if len(in_flight) >= job.policy.concurrency:
                    yield from finished()
            while in_flight:
                yield from finished()

    def _judge_of(self, job: Job) -> Judge:
        slot = job.policy.cacheable
        if slot not in self._held or self._held[slot][0] is not job:
            self._vacate(slot)
            self._held[slot] = job, self._closing[slot].enter_context(job.open())
        return self._held[slot][1]

    def _vacate(self, slot: bool) -> None:
        self._held.pop(slot, None)
        self._closing[slot].close()

    def close(self) -> None:
        for slot in self._closing:
            self._vacate(slot)
