"""Gets each judge's verdicts on some items, once: with its members first, and fitting it where it must."""

import logging
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial

from calibrate.config.columns import header_key
from calibrate.config.privacy import scrubbed
from calibrate.config.settings import Config
from calibrate.errors import Unavailable
from calibrate.execution.cache import Cache
from calibrate.execution.executor import Executor, InProcess, Job
from calibrate.execution.stream import Stream
from calibrate.execution.watch import Watch
from calibrate.files import json_sha256
from calibrate.judges.core.members import JudgedItem
from calibrate.judges.core.spec import JudgeSpec
from calibrate.judges.learning.fitting import Folds, Learner, cross_fit
from calibrate.record.ledger import Columns
from calibrate.record.schema import Fitting
from calibrate.sources.source import Source
from calibrate.verdicts import Cause, Item, Judge, Judgement, Labels, Outcome, Verdict
from calibrate.workflows.items import ItemSet, Progress
from calibrate.workflows.prepared import Prepared, Training

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Result:
    """One judge's verdicts on some items, and how they came about. With a `reason`, it gave none."""

    judge: Prepared
    reason: str | None = None
    broke_off: bool = False  # it had begun to judge, so the reason may pass
    columns: Columns = field(default_factory=dict)
    members: Mapping[str, "Result"] = field(default_factory=dict)  # those that could run
    seen: frozenset[str] = frozenset()  # the hashes of the items that it, or a member, was trained on
    judged: int = 0
    cached: int = 0
    seconds: float = 0.0
    ignored_tool_calls: int = 0  # the items that had some, which it does not look at
    adaptations: tuple[str, ...] = ()

    @property
    def fitting(self) -> Fitting:
        """An ensemble is as fitted as its most fitted member."""
        kinds = {member.fitting for member in self.members.values()}
        if self.judge.must_be_fitted or ("cross_fitted" in kinds and not self.judge.training):
            return "cross_fitted"
        if self.judge.training or "trained" in kinds:
            return "trained"
        return "recorded" if self.judge.spec.is_recorded else "none"

    def judgement(self, place: int) -> Judgement:
        """Returns its verdicts on one item, of which there are none if that was left out."""
        return {task: verdict for task, column in self.columns.items() if (verdict := column[place])}

    def verdicts(self) -> Iterator[Verdict]:
        return (verdict for column in self.columns.values() for verdict in column if verdict)


def not_fitted(name: str) -> str:
    return (
        f"it has not been fitted. Run `calibrate fit --judge {name} --data LABELLED --output FILE`, then add "
        f"--set judges.{name}.fitted=FILE"
    )


class Judging:
    """Remembers each result, so that a judge that is also a member of others runs only once."""

    def __init__(
        self, config: Config, executor: Executor, cache: Cache | None, progress: Progress, *, stop_if_unreadable: bool
    ) -> None:
        self._executor, self._here, self._cache, self._progress = executor, InProcess(), cache, progress
        self._folds, self._secrets = Folds(config.run.folds, config.run.seed), config.secrets
        self._stop_if_unreadable = stop_if_unreadable
        self._results: dict[tuple[Prepared, ItemSet], Result] = {}
        self._cross_fitted: dict[tuple[Prepared, ItemSet], Judge] = {}
        self._learners: dict[tuple[Prepared, ItemSet], Learner] = {}
        self._jobs: dict[Prepared, Job] = {}
        self._watches: dict[Prepared, Watch] = {}

    def close(self) -> None:
        self._here.close()

    def result(self, judge: Prepared, data: ItemSet) -> Result:
        if (judge, data) not in self._results:
            try:
                result = self._result(judge, data)
            except Unavailable as error:
                result = Result(judge, scrubbed(str(error), self._secrets))
            self._results[judge, data] = result
        return self._results[judge, data]

    def train(self, judge: Prepared, source: Source) -> Training:
        """Fits a judge on all of a source."""
        data = ItemSet(source, [item.id for item in source.items()], source)
        _check_applies(judge, data)
        fitted_too = [name for name, member in judge.members.items() if member.must_be_fitted and not member.problem]
        given = self._members(judge, data, but=fitted_too)
        tasks = {name: member.tasks for name, member in judge.members.items() if name in (*given, *fitted_too)}
        spec, seen = judge.spec.joined(tasks), _seen_by(given.values())
        items, labels = _examples(judge, source, given, seen)
        with self._progress(f"fitting {judge.name} on {source.name}", None):
            fitted = self._learner(judge, spec, data).fit(items, labels, self._folds)
        lessons = json_sha256([(item.text_hash, label.fails) for item, label in zip(items, labels, strict=True)])
        identity = {**spec.identity(), "tasks": list(fitted.tasks), "training_sha256": lessons}
        hashes = {name: result.judge.member_hash() for name, result in given.items()}
        return Training(fitted, source.name, seen | {item.text_hash for item in items}, identity, hashes)

    def _result(self, judge: Prepared, data: ItemSet) -> Result:
        _check_applies(judge, data)
        members = self._members(judge, data)
        seen = _seen_by(members.values()) | (judge.training.items if judge.training else frozenset())
        started = time.perf_counter()
        job = self._job(judge, members, data)
        executor = self._executor if job.handling.portable else self._here
        watch = self._watches.setdefault(
            judge, Watch(judge.name, job.handling, stop_if_unreadable=self._stop_if_unreadable and not members)
        )
        recorded = {judge.name: job.needs.verdict_column} if job.needs.verdict_column else {}
        items = data.items(recorded, job.needs.columns, seen if data.labelled else frozenset())
        try:
            with self._progress(f"{judge.name} on {data.source.name}", len(data.ids)) as advance:
                stream = Stream(job, executor, self._cache, watch, advance, len(data.ids))
                stream.run(_with_judgements(items, members) if members else items)
            _check_it_ran(stream.columns)
        except Unavailable as error:
            return Result(judge, scrubbed(str(error), self._secrets), broke_off=True)
        if data.ids and not data.whole and not stream.judged + stream.cached:
            raise Unavailable("it was trained on every one of these items; measure it on other data")
        is_blind = not (_reads_tool_calls(judge) or judge.spec.is_recorded)
        if ignored := stream.with_tool_calls * is_blind:
            log.warning(
                "%s does not look at tool calls, so it judged %s item(s) of %s that have some by their text alone",
                *(judge.name, f"{ignored:,}", data.source.name),
            )
        return Result(
            judge,
            columns=stream.columns,
            members=members,
            seen=seen,
            judged=stream.judged,
            cached=stream.cached,
            seconds=round(time.perf_counter() - started, 3),
            ignored_tool_calls=ignored,
            adaptations=tuple(executor.adaptations(job)),
        )

    def _members(self, judge: Prepared, data: ItemSet, but: Iterable[str] = ()) -> dict[str, Result]:
        """Returns the results of those of its members that can run."""
        results = {}
        for name, member in judge.members.items():
            if name in but or (judge.training and name not in judge.training.given):
                continue
            result = self.result(member, data)
            if not result.reason:
                results[name] = result
            elif judge.training or not data.labelled:  # with no record to say so, a missing member would go unseen
                raise Unavailable(f"its member {name} cannot run: {result.reason}")
        return results

    def _job(self, judge: Prepared, members: Mapping[str, Result], data: ItemSet) -> Job:
        """Tells execution how to get the judge: from its spec, as it was trained, or cross-fitted on these items."""
        if judge in self._jobs:
            return self._jobs[judge]
        spec, handling = judge.spec, judge.spec.handling()
        if not judge.training:
            spec = spec.joined({name: list(result.columns) for name, result in members.items()})
        # A judge on a worker cannot reach this machine's cache of answers.
        is_sent = handling.portable and not isinstance(self._executor, InProcess)
        job = Job(
            open=partial(spec.open, None if is_sent else self._cache),
            tasks=spec.tasks,
            needs=judge.needs(),
            handling=handling,
            fingerprint=spec.fingerprint() if handling.cacheable else None,
            settings_sha256=json_sha256(judge.settings()),
        )
        if judge.training or judge.must_be_fitted:
            fitted = judge.training.judge if judge.training else self._cross_fit(judge, data.whole or data)
            handling = replace(handling, portable=handling.portable and not judge.must_be_fitted)
            job = replace(job, open=partial(_as_it_is, fitted), tasks=fitted.tasks, handling=handling, fingerprint=None)
        if not (members or judge.must_be_fitted):
            self._jobs[judge] = job  # so that its model stays loaded from one data set to the next
        return job

    def _cross_fit(self, judge: Prepared, data: ItemSet) -> Judge:
        if (judge, data) not in self._cross_fitted and data.labelled:
            members = self._members(judge, data)
            spec = judge.spec.joined({name: list(result.columns) for name, result in members.items()})
            # A member's out-of-fold verdicts saw the stack's held-out labels, so the stack fits that member again.
            given = {name: result for name, result in members.items() if result.fitting != "cross_fitted"}
            items, labels = _examples(judge, data.labelled, given, _seen_by(members.values()))
            with self._progress(f"cross-fitting {judge.name} on {data.source.name}", len(items)) as advance:
                learner = self._learner(judge, spec, data)
                self._cross_fitted[judge, data] = cross_fit(learner, items, labels, self._folds, advance)
        return self._cross_fitted[judge, data]

    def _learner(self, judge: Prepared, spec: JudgeSpec, data: ItemSet) -> Learner:
        """A judge has one learner for a data set, whether it is fitted alone or within a stack."""
        members = {name: judge.members[name] for name in spec.needs().members}
        if nested := [name for name, member in members.items() if member.members and _has_unfitted_part(member)]:
            raise Unavailable(f"its member {nested[0]} is a cross-fitted ensemble; list that one's members instead")
        if (judge, data) not in self._learners:
            inner = {name: self._learner(one, one.spec, data) for name, one in members.items() if one.must_be_fitted}
            self._learners[judge, data] = spec.learner(inner)
        return self._learners[judge, data]


def _as_it_is(judge: Judge) -> AbstractContextManager[Judge]:
    return nullcontext(judge)


def _check_applies(judge: Prepared, data: ItemSet) -> None:
    if judge.problem:
        raise Unavailable(judge.problem)
    if (owner := judge.entry.only_for) and owner != data.source.name:
        raise Unavailable(f"its verdicts were recorded for {owner} only")
    if judge.must_be_fitted and not data.labelled:
        raise Unavailable(not_fitted(judge.name))
    needs = judge.spec.needs()
    for column in (*needs.columns, *([needs.verdict_column.column] if needs.verdict_column else ())):
        if header_key(column) not in data.source.columns:
            raise Unavailable(f"{data.source.name} has no column {column!r}")


def _check_it_ran(columns: Columns) -> None:
    """A judge that erred and never decided has not been measured; a score of 0 would blame it for its set-up."""
    if not any(v and v.outcome is not Outcome.UNSURE for column in columns.values() for v in column):
        faults = (v for column in columns.values() for v in column if v and v.cause is Cause.ERROR)
        if fault := next(faults, None):
            raise Unavailable(f"it decided no item ({fault.note})")


def _has_unfitted_part(judge: Prepared) -> bool:
    return judge.must_be_fitted or (not judge.training and any(map(_has_unfitted_part, judge.members.values())))


def _reads_tool_calls(judge: Prepared) -> bool:
    return judge.spec.needs().tool_calls or any(map(_reads_tool_calls, judge.members.values()))


def _seen_by(results: Iterable[Result]) -> frozenset[str]:
    return frozenset[str]().union(*(result.seen for result in results))


def _with_judgements(items: Iterable[Item | None], members: Mapping[str, Result]) -> Iterator[Item | None]:
    for place, item in enumerate(items):
        yield item and _judged(item, place, members)


def _judged(item: Item, place: int, members: Mapping[str, Result]) -> JudgedItem:
    return JudgedItem.of(item, {name: own for name, result in members.items() if (own := result.judgement(place))})


def _examples(
    judge: Prepared, source: Source, members: Mapping[str, Result], seen: frozenset[str]
) -> tuple[list[Item], list[Labels]]:
    """Returns what a judge learns from: the items with its members' verdicts, less any that a member was trained on."""
    columns = [header_key(column) for column in judge.needs().columns]
    rows = enumerate(source.labelled(None, columns))
    kept = [(place, item, labels) for place, (item, labels) in rows if not seen or item.text_hash not in seen]
    if not kept:
        raise Unavailable("a member was trained on every one of these items; use other data")
    return [_judged(item, place, members) for place, item, _ in kept], [labels for _, _, labels in kept]
