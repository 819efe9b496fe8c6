"""Feeds items to a judge in batches, through the cache, and keeps only the verdicts."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from calibrate.config.privacy import without_secrets
from calibrate.errors import Unavailable
from calibrate.execution.cache import VerdictCache, cache_key
from calibrate.execution.executor import Executor
from calibrate.files import json_sha256
from calibrate.judges.core.spec import BaseJudge
from calibrate.record.ledger import Columns
from calibrate.verdicts import Item, Judgement, Outcome

_Batch = tuple[list[int], list[bytes]]  # the items' places, and their cache keys


@dataclass
class Streamed:
    columns: Columns
    judged: int = 0
    cached: int = 0


def stream(
    judge: BaseJudge,
    items: Iterable[Item | None],
    executor: Executor,
    cache: VerdictCache | None,
    advance: Callable[[int], None],
) -> Streamed:
    """None stands for an item that is left out.

    Batches are cut by place and not by what the cache lacks, so a resumed run gives a model the same batches.
    """
    result = Streamed({task: [] for task in judge.tasks})
    judge_sha256 = json_sha256([type(judge).__name__, without_secrets(judge.identity())])

    def keep(place: int, judgement: Judgement) -> None:
        for task, column in result.columns.items():
            column[place] = judgement[task]

    def batches() -> Iterator[tuple[_Batch, Sequence[Item]]]:
        remaining, start, size = iter(items), 0, judge.batch_size
        while batch := list(islice(remaining, size)):
            for column in result.columns.values():
                column.extend([None] * len(batch))
            wanted = {place: item for place, item in enumerate(batch, start) if item}
            keys = {place: cache_key(judge_sha256, item) for place, item in wanted.items()} if cache else {}
            known = cache.get(list(keys.values())) if cache else {}
            for place in [place for place, key in keys.items() if known.get(key, {}).keys() >= result.columns.keys()]:
                keep(place, known[keys.pop(place)])
                del wanted[place]
                result.cached += 1
            advance(len(batch) - len(wanted))
            start += len(batch)
            if wanted:
                yield (list(wanted), list(keys.values())), list(wanted.values())

    for (places, keys), judgements in executor.map(judge, batches()):
        if cache:
            cache.put(dict(zip(keys, judgements, strict=True)))
        for place, judgement in zip(places, judgements, strict=True):
            keep(place, judgement)
        result.judged += len(places)
        advance(len(places))
    _check_it_ran(result.columns)
    return result


def _check_it_ran(columns: Columns) -> None:
    """A judge that erred and never decided has not been measured; a score of 0 would blame it for its set-up."""
    verdicts = [column for column in columns.values() if not any(v and v.outcome is not Outcome.UNSURE for v in column)]
    if len(verdicts) == len(columns) and (fault := next((v for c in verdicts for v in c if v and v.transient), None)):
        raise Unavailable(f"it decided no item ({fault.note})")
