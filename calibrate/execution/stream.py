"""Feeds items to a judge in batches, through the cache, and keeps only the verdicts."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from calibrate.execution.cache import Cache, verdict_key
from calibrate.execution.executor import Executor, Job
from calibrate.execution.watch import Watch
from calibrate.record.ledger import Columns
from calibrate.verdicts import Item, Judgement

_Batch = dict[int, Item]  # by the items' places


@dataclass
class Stream:
    """One pass of one judge over some items. After `run`, `columns` holds a verdict or None for each of them."""

    job: Job
    executor: Executor
    cache: Cache | None
    watch: Watch
    advance: Callable[[int], None]
    total: int
    due: int  # those of them that are to be judged, which for a part of a data set is fewer
    columns: Columns = field(init=False)
    judged: int = 0
    cached: int = 0
    with_tool_calls: int = 0
    _pending: int = 0

    def run(self, items: Iterable[Item | None]) -> None:
        """Judges the items. None stands for one that is left out."""
        self.columns = {task: [None] * self.total for task in self.job.tasks}
        batches = self._batches(iter(items))
        while self.watch.awaits_estimate and (first := next(batches, None)):
            self._judge([first])  # one at a time, until it is known what they cost
        self._judge(batches)
        if self._pending:  # a batch was held back. Those under way have ended, so the sum is all that was spent
            raise self.watch.out_of_budget()

    def adaptations(self) -> dict[str, str]:
        """Returns what was changed to suit the judge's server, also in the earlier runs whose verdicts were used."""
        now = self.executor.adaptations(self.job)
        if not (self.cache and self.job.fingerprint):
            return now
        key = [self.job.fingerprint, "adaptations"]
        adapted = {**((self.cached and self.cache.get(key)) or {}), **now}
        if now:
            self.cache.put(key, adapted)
        return adapted

    def _batches(self, items: Iterator[Item | None]) -> Iterator[tuple[_Batch, Sequence[Item]]]:
        """Batches are cut by place and not by what the cache lacks, so a resumed run gives a model the same ones."""
        start, size = 0, self.executor.batch_size(self.job)
        while cut := list(islice(items, size)):
            batch = {place: item for place, item in enumerate(cut, start) if item}
            start += len(cut)
            self.with_tool_calls += sum(item.calls_tools for item in batch.values() if item.messages)
            batch = self._less_cached(batch)
            if batch:
                self._pending += len(batch)
                if not self.watch.affords(self._pending):
                    return
                yield batch, list(batch.values())

    def _keys(self, batch: _Batch) -> list[bytes]:
        return [verdict_key(self.job.fingerprint or "", item, self.job.needs) for item in batch.values()]

    def _less_cached(self, batch: _Batch) -> _Batch:
        if not (self.cache and self.job.fingerprint and batch):
            return batch
        keys = self._keys(batch)
        known = self.cache.verdicts(keys)
        hits = {p: known[k] for p, k in zip(batch, keys, strict=True) if known.get(k, {}).keys() >= self.columns.keys()}
        self._keep({place: batch[place] for place in hits}, list(hits.values()))
        self.cached += len(hits)
        if hits:
            self.advance(len(hits))
            self.watch.trust()
        return {place: item for place, item in batch.items() if place not in hits}

    def _judge(self, batches: Iterable[tuple[_Batch, Sequence[Item]]]) -> None:
        for batch, judgements in self.executor.map(self.job, batches):
            if self.cache and self.job.fingerprint:
                self.cache.keep_verdicts(dict(zip(self._keys(batch), judgements, strict=True)))
            self._keep(batch, judgements)
            reused = sum(map(_is_reused, judgements))
            self.judged, self.cached = self.judged + len(batch) - reused, self.cached + reused
            self._pending -= len(batch)
            self.advance(len(batch))
            self.watch.see(judgements, self.due - self.judged - self.cached)

    def _keep(self, batch: _Batch, judgements: Sequence[Judgement]) -> None:
        has_answers = False
        for task, column in self.columns.items():
            for place, judgement in zip(batch, judgements, strict=True):
                verdict = column[place] = judgement[task]
                has_answers = has_answers or bool(verdict.answer)
        for item, judgement in zip(batch.values(), judgements, strict=True) if has_answers else ():
            if self.cache:
                self.cache.keep_answers_behind(self.job.settings_sha256, item, judgement)


def _is_reused(judgement: Judgement) -> bool:
    """Says whether a judge only read answers that it had in the cache, so that its speed is not overstated."""
    for verdict in judgement.values():
        if verdict.usage:
            return not verdict.usage.paid
    return False
