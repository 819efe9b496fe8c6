"""Feeds items to a judge in batches, through the cache, and keeps only the verdicts."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from calibrate.execution.cache import Cache
from calibrate.execution.executor import Executor, Job
from calibrate.execution.watch import Watch
from calibrate.record.ledger import Columns
from calibrate.verdicts import Cause, Item, Judgement

Advance = Callable[[int], None]  # called with the number of items that have just been done
_Batch = dict[int, Item]  # by each item's index among all the items


class Stream:
    """One judge's way through some items. `columns` holds a verdict, or None, for each item that it has been fed.

    `due` is how many of the items are to be judged, from which their cost is estimated.
    """

    def __init__(self, job: Job, executor: Executor, cache: Cache | None, watch: Watch, due: int) -> None:
        self._job, self._executor, self._cache, self._watch, self._due = job, executor, cache, watch, due
        self._pending = 0
        self._unread: _Batch = {}
        self.columns: Columns = {task: [] for task in job.tasks}
        self.fed = self.judged = self.cached = 0

    def feed(self, items: Iterable[Item | None], advance: Advance) -> None:
        """Judges the next items, which may be all of them. None stands for one that is left out."""
        batches = self._affordable(self._batches(iter(items), advance))
        while self._watch.awaits_estimate and (first := next(batches, None)):
            self._judge([first], advance)  # one at a time, until it is known what they cost
        self._judge(batches, advance)
        if self._pending:  # a batch was held back. Those under way have ended, so the sum is all that was spent
            raise self._watch.out_of_budget()
        # A server's unreadable answer may be the notice of an outage, which by now may be over.
        unread, self._unread = self._unread, {}
        self._judge(self._affordable({index: item} for index, item in unread.items()), advance, again=True)
        self._pending = 0

    def _affordable(self, batches: Iterable[_Batch]) -> Iterator[tuple[_Batch, Sequence[Item]]]:
        for batch in batches:
            self._pending += len(batch)
            if not self._watch.affords(self._pending):
                return
            yield batch, list(batch.values())

    def _batches(self, items: Iterator[Item | None], advance: Advance) -> Iterator[_Batch]:
        """Batches are cut by index and not by what the cache lacks, so a resumed run gives a model the same ones."""
        while cut := list(islice(items, self._executor.batch_size(self._job))):
            batch = {index: item for index, item in enumerate(cut, self.fed) if item}
            self.fed += len(cut)
            for column in self.columns.values():
                column += [None] * len(cut)
            if batch := self._less_cached(batch, advance):
                yield batch

    def _less_cached(self, batch: _Batch, advance: Advance) -> _Batch:
        if not (self._cache and self._job.fingerprint and batch):
            return batch
        known = zip(batch, cached(self._job, self._cache, [*batch.values()]), strict=True)
        hits = {index: judgement for index, judgement in known if judgement.keys() >= self.columns.keys()}
        if hits:
            self._keep({index: batch[index] for index in hits}, list(hits.values()))
            self.cached += len(hits)
            advance(len(hits))
            self._watch.trust()
        return {index: item for index, item in batch.items() if index not in hits}

    def _judge(self, batches: Iterable[tuple[_Batch, Sequence[Item]]], advance: Advance, again: bool = False) -> None:
        for batch, judgements in self._executor.map(self._job, batches):
            if self._cache and self._job.fingerprint:
                self._cache.keep_verdicts(self._job.fingerprint, self._job.needs, batch.values(), judgements)
            self._keep(batch, judgements)
            self._pending -= len(batch)
            if not again:
                self.judged += len(batch)
                advance(len(batch))
                self._watch.check_readable(judgements)
                if self._job.policy.served:
                    said = zip(batch.items(), judgements, strict=True)
                    self._unread.update(entry for entry, judgement in said if _is_unread(judgement))
            self._watch.charge(judgements, self._due - self.judged - self.cached)

    def _keep(self, batch: _Batch, judgements: Sequence[Judgement]) -> None:
        """Puts the verdicts in their columns, and keeps what a model said for the command `errors`."""
        is_from_a_model = self._job.policy.served
        for task, column in self.columns.items():
            for index, judgement in zip(batch, judgements, strict=True):
                verdict = column[index] = judgement[task]
                if verdict.answer:
                    is_from_a_model = True
        if is_from_a_model and self._cache:
            for item, judgement in zip(batch.values(), judgements, strict=True):
                self._cache.keep_answers_behind(self._job.settings_sha256, item, judgement)


def _is_unread(judgement: Judgement) -> bool:
    return any(verdict.cause is Cause.UNREADABLE for verdict in judgement.values())


def cached(job: Job, cache: Cache, items: Sequence[Item]) -> list[Judgement]:
    """Returns what the cache knows of each item. A model's own answer, read anew, goes before a verdict."""
    verdicts = cache.verdicts(job.fingerprint or "", job.needs, items)
    if not job.recall:
        return verdicts
    return [kept if (read := job.recall(item)) is None else read for item, kept in zip(items, verdicts, strict=True)]
