"""Asks a server again about a few items before its cached answers are used, since a provider may swap the model."""

import heapq
import logging
import math
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

from calibrate.errors import CalibrateError
from calibrate.execution.cache import Cache
from calibrate.execution.executor import Executor, Job
from calibrate.execution.stream import cached
from calibrate.execution.watch import Watch, usage_of
from calibrate.files.contents import json_sha256
from calibrate.lineup.items import ItemSet
from calibrate.reports.wording import listed
from calibrate.stats.noise import recheck
from calibrate.verdicts import Cause, Item, Judgement, Outcome, Served

log = logging.getLogger(__name__)

FOR_A_DRAFT, FOR_A_RELEASE = 24, 100  # items
_SCOUTS = 3  # items that are asked about first. If none is answered, the server is down
_LEAST_SHARE = 0.25  # of a budget that the check may take, even if the run itself needs all of it
_PORTION = 256


@dataclass
class _Survey:
    """What earlier commands left in the cache of one judge on some items."""

    sample: list[tuple[str, Item, Judgement]] = field(default_factory=list)
    models: set[str] = field(default_factory=set)
    items: int = 0
    cost: float = 0.0


@dataclass
class SpotCheck:
    """Serves one judge for a whole command. `job` makes one request of an item, and `fresh` does so without the cache.

    `served` is what the server said of itself. `unchecked` has the data sets for which the check could not be made.
    """

    name: str
    job: Job
    fresh: Job
    repeats: int
    executor: Executor
    cache: Cache
    watch: Watch
    size: int
    seed: int
    began: float  # an answer that was given since is not stale
    served: list[Served] = field(default_factory=list)
    unchecked: dict[ItemSet, str] = field(default_factory=dict)
    _checked: set[ItemSet] = field(default_factory=set)

    def check(self, data: ItemSet) -> None:
        """Raises if the cached answers on these items are stale. Each data set is sampled once, rewrites and all."""
        survey = self._survey(item for item in data.items(self.name, self.job.needs) if item)
        if survey.items and (whole := data.whole or data) not in self._checked:
            self._checked.add(whole)
            if why := self._ask_again(survey, data):
                self.unchecked[whole] = why
                log.warning("%s uses its cached answers on %s without a check, as %s", self.name, data.title, why)
        if change := self._model_change(survey):
            raise self._stale(change, survey, data)

    def _survey(self, items: Iterable[Item]) -> _Survey:
        survey, price, items = _Survey(), self.job.policy.price, iter(items)
        while portion := list(islice(items, _PORTION)):
            for item, judgement in zip(portion, cached(self.job, self.cache, portion), strict=True):
                served = _served(judgement)
                is_new = any(self.began <= one.time <= time.time() for one in served)
                if is_new or all(verdict.cause is Cause.EMPTY for verdict in judgement.values()):
                    continue
                survey.items += 1
                survey.models.update(model for one in served for model in one.models)
                survey.cost += price.of(usage) if price and (usage := usage_of(judgement)) else 0
                survey.sample.append((json_sha256([self.seed, item.id, item.text_hash]), item, judgement))
            survey.sample = heapq.nsmallest(self.size, survey.sample, key=lambda entry: entry[0])
        return survey

    def _ask_again(self, survey: _Survey, data: ItemSet) -> str | None:
        """Returns why the check could not be made, if it could not."""
        lacking, left = data.size - survey.items, self.watch.budget_left
        each = survey.cost / survey.items
        calls = max(left - each * self.repeats * lacking, left * _LEAST_SHARE) / each if each else math.inf
        if not (sample := survey.sample[: int(min(calls, self.size))]):
            return "its `budget` leaves no room for one"

        def ask(indexes: Sequence[int]) -> list[tuple[Outcome, ...] | None] | None:
            nonlocal calls
            if len(indexes) > calls:
                return None
            calls -= len(indexes)
            said = dict(self.executor.map(self.fresh, ((index, [sample[index][1]]) for index in indexes)))
            judgements = [said[index][0] for index in indexes]
            self.watch.charge(judgements, lacking)
            self.served += [one for judgement in judgements for one in _served(judgement)]
            return [None if _is_lost(judgement) else _outcomes(judgement) for judgement in judgements]

        try:
            first = ask(range(min(_SCOUTS, len(sample)))) or []
            first += (ask(range(len(first), len(sample))) or []) if any(first) else [None] * (len(sample) - len(first))
            if self._model_change(survey):
                return None  # that settles it
            found = recheck([_outcomes(judgement) for _, _, judgement in sample], first, ask)
        except CalibrateError as error:  # if any item is lacking, the run will meet the same and say what to do
            log.warning("%s: %s", self.name, str(error).partition("\n")[0])
            return "its server did not answer"
        if found.finding in ("changed", "few"):
            noise = "its `budget` left no room to see whether it only varies"
            noise = "it does not vary so much by itself" if found.reruns > 1 else noise
            counts = f"{len(found.changed)} of {found.answered}"
            raise self._stale(f"asked again, it gave another verdict on {counts} items, and {noise}", survey, data)
        if 2 * found.answered < len(sample):
            return "its server did not answer, or not so that it could be read"
        log.info("%s was asked again about %d of its cached answers, and they still hold", self.name, found.answered)
        return None

    def _model_change(self, survey: _Survey) -> str | None:
        """A gateway may share the requests among several models. Then only a wholly other set of names is a change."""
        now = {model for one in self.served for model in one.models}
        gone = survey.models - now
        if gone and now and (len(now) == 1 or gone == survey.models):
            before, after = (listed([repr(name) for name in sorted(names)]) for names in (gone, now))
            return f"they came from {before}, and its server now runs {after}"
        return None

    def _stale(self, why: str, survey: _Survey, data: ItemSet) -> CalibrateError:
        cost = f"{data.size * self.repeats:,} requests"
        if survey.cost:
            cost += f", which cost about {survey.cost / survey.items * data.size * self.repeats:.4g}"
        return CalibrateError(
            f"the cached answers of {self.name} on {data.title} are stale: {why}. Add --no-cache (or set run.cache to "
            f"false) to ask afresh and replace them. For these items that takes {cost}"
        )


def _served(judgement: Judgement) -> list[Served]:
    return [verdict.served for verdict in judgement.values() if verdict.served]


def _outcomes(judgement: Judgement) -> tuple[Outcome, ...]:
    return tuple(judgement[task].outcome for task in sorted(judgement))


def _is_lost(judgement: Judgement) -> bool:
    return any(verdict.cause in (Cause.ERROR, Cause.UNREADABLE) for verdict in judgement.values())
