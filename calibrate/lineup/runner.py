"""Gets each judge's verdicts on some items, once: with its members first, and fitting it where it must."""

import logging
import time
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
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
from calibrate.judges.core.identity import hidden_texts
from calibrate.judges.learning.fitting import Folds
from calibrate.lineup.items import ItemSet, Progress
from calibrate.lineup.judge_result import JudgeResult, seen_by, with_judgements
from calibrate.lineup.resolved_judge import ResolvedJudge, Training
from calibrate.lineup.trainer import Trainer
from calibrate.record.ledger import Columns
from calibrate.sources.source import Source
from calibrate.verdicts import Cause, Judge, Outcome

log = logging.getLogger(__name__)


def not_fitted(name: str) -> str:
    return (
        f"it has not been fitted. Run `calibrate fit --judge {name} --data LABELLED --output FILE`, then add "
        f"--set judges.{name}.fitted=FILE"
    )


class JudgeRunner:
    """Remembers each result, so that a judge that is also a member of others runs only once."""

    def __init__(
        self, config: Config, executor: Executor, cache: Cache | None, progress: Progress, *, stop_if_unreadable: bool
    ) -> None:
        self._executor, self._here, self._cache, self._progress = executor, InProcess(), cache, progress
        self._folds, self._secrets = Folds(config.run.folds, config.run.seed), config.secrets
        self._stop_if_unreadable = stop_if_unreadable
        self._results: dict[tuple[ResolvedJudge, ItemSet], JudgeResult] = {}
        self._cross_fitted: dict[tuple[ResolvedJudge, ItemSet], Judge] = {}
        self._trainers: dict[ItemSet, Trainer] = {}
        self._jobs: dict[ResolvedJudge, Job] = {}
        self._watches: dict[ResolvedJudge, Watch] = {}

    def close(self) -> None:
        self._here.close()

    def result(self, judge: ResolvedJudge, data: ItemSet) -> JudgeResult:
        if (judge, data) not in self._results:
            try:
                result = self._result(judge, data)
            except Unavailable as error:
                result = JudgeResult(judge, self._reason(judge, error))
            self._results[judge, data] = result
        return self._results[judge, data]

    def keep(self, result: JudgeResult, data: ItemSet) -> None:
        """Takes a result from the first pass. One that does not hold is dropped, and `result` then gives the reason."""
        with suppress(Unavailable):
            _check_applies(result.judge, data)
            _check_it_ran(result.columns)
            _warn(result.judge, data, result.columns, result.ignored_tool_calls)
            self._results[result.judge, data] = result

    def train(self, judge: ResolvedJudge, source: Source) -> Training:
        """Fits a judge on all of a source."""
        data = ItemSet(source, [item.id for item in source.items()], source)
        _check_applies(judge, data)
        given = self._members(judge, data, but=[name for name, one in judge.members.items() if one.must_be_fitted])
        for name, result in given.items():
            if fault := next((verdict for verdict in result.verdicts() if verdict.cause is Cause.ERROR), None):
                raise Unavailable(f"its member {name} erred on the training data ({fault.note}); run it again")
        return Trainer(source, self._folds, self._progress).train(judge, given)

    def near_duplicates(self, data: ItemSet) -> int | None:
        """Counts the items that were put in another group's fold. It is None where nothing was cross-fitted."""
        return self._trainers[data].near_duplicates if data in self._trainers else None

    def _reason(self, judge: ResolvedJudge, error: Unavailable) -> str:
        """Words an error for the record, without any secret or any setting that the record withholds."""
        withheld = hidden_texts(judge.spec.identity(), judge.spec.hidden_settings())
        return scrubbed(str(error), [*self._secrets, *withheld])

    def _result(self, judge: ResolvedJudge, data: ItemSet) -> JudgeResult:
        _check_applies(judge, data)
        members = self._members(judge, data)
        seen = seen_by(members.values()) | (judge.training.items if judge.training else frozenset())
        started = time.perf_counter()
        job = self._job(judge, members, data)
        executor = self._executor if job.policy.portable else self._here
        watch = self._watches.setdefault(
            judge, Watch(judge.name, job.policy, stop_if_unreadable=self._stop_if_unreadable and not members)
        )
        recorded = {judge.name: job.needs.verdict_column} if job.needs.verdict_column else {}
        items = data.items(recorded, job.needs.columns, seen if data.labelled else frozenset())
        if members:
            items = (item and with_judgements(item, place, members) for place, item in enumerate(items))
        due = len(data.ids if data.only is None else data.only)
        try:
            with self._progress(f"{judge.name} on {data.title}", due) as advance:
                stream = Stream(job, executor, self._cache, watch, advance, len(data.ids), due)
                stream.run(items)
            _check_it_ran(stream.columns)
        except Unavailable as error:
            return JudgeResult(judge, self._reason(judge, error), broke_off=True)
        if data.ids and not data.whole and not stream.judged + stream.cached:
            raise Unavailable("it was trained on every one of these items; measure it on other data")
        ignored = 0 if _reads_tool_calls(judge) or judge.spec.is_recorded else stream.with_tool_calls
        if not data.rewrite:
            _warn(judge, data, stream.columns, ignored)
        return JudgeResult(
            judge,
            columns=stream.columns,
            members=members,
            seen=seen,
            judged=stream.judged,
            cached=stream.cached,
            seconds=round(time.perf_counter() - started, 3),
            ignored_tool_calls=ignored,
            adaptations=stream.adaptations(),
        )

    def _members(self, judge: ResolvedJudge, data: ItemSet, but: Iterable[str] = ()) -> dict[str, JudgeResult]:
        """Returns the results of those of its members that can run."""
        if judge.spec.needs().members_in_turn:
            return self._members_in_turn(judge, data)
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

    def _members_in_turn(self, judge: ResolvedJudge, data: ItemSet) -> dict[str, JudgeResult]:
        """Gives each member only what is still unsettled. One that has judged everything anyway is not asked again."""
        tasks, results, part = {name: one.tasks for name, one in judge.members.items()}, {}, data
        for name, member in judge.members.items():
            whole = self._results.get((member, data))
            result = results[name] = whole.within(part) if whole else self.result(member, part)
            if result.reason:
                raise Unavailable(f"its member {name} cannot run: {result.reason}")
            tasks[name] = list(result.columns)  # a judge that learns has only the tasks that had labels
            spec = judge.spec.joined(tasks)
            part = data.part(
                [data.ids[at] for at in result.places() if not spec.is_settled(name, result.judgement(at))]
            )
        return results

    def _job(self, judge: ResolvedJudge, members: Mapping[str, JudgeResult], data: ItemSet) -> Job:
        """Tells execution how to get the judge: from its spec, as it was trained, or cross-fitted on these items."""
        if judge in self._jobs:
            return self._jobs[judge]
        spec, policy = judge.spec, judge.spec.run_policy()
        if not judge.training:
            spec = spec.joined({name: list(result.columns) for name, result in members.items()})
        # A judge on a worker cannot reach this machine's cache of answers.
        is_sent = policy.portable and not isinstance(self._executor, InProcess)
        job = Job(
            open=partial(spec.open, None if is_sent else self._cache),
            tasks=spec.tasks,
            needs=judge.needs(),
            policy=policy,
            fingerprint=spec.fingerprint() if policy.cacheable else None,
            settings_sha256=json_sha256(judge.settings()),
        )
        if judge.training or judge.must_be_fitted:
            fitted = judge.training.judge if judge.training else self._cross_fit(judge, data.whole or data)
            policy = replace(policy, portable=policy.portable and not judge.must_be_fitted)
            job = replace(job, open=partial(_as_it_is, fitted), tasks=fitted.tasks, policy=policy, fingerprint=None)
        if not (members or judge.must_be_fitted):
            self._jobs[judge] = job  # so that its model stays loaded from one data set to the next
        return job

    def _cross_fit(self, judge: ResolvedJudge, data: ItemSet) -> Judge:
        if (judge, data) not in self._cross_fitted and data.labelled:
            trainer = self._trainers.setdefault(data, Trainer(data.labelled, self._folds, self._progress))
            self._cross_fitted[judge, data] = trainer.cross_fit(judge, self._members(judge, data))
        return self._cross_fitted[judge, data]


def _as_it_is(judge: Judge) -> AbstractContextManager[Judge]:
    return nullcontext(judge)


def _warn(judge: ResolvedJudge, data: ItemSet, columns: Columns, ignored_tool_calls: int) -> None:
    """Says what of these items the judge could not take in."""
    if ignored_tool_calls:
        log.warning(
            "%s does not look at tool calls, so it judged %s item(s) of %s that have some by their text alone",
            *(judge.name, f"{ignored_tool_calls:,}", data.title),
        )
    for note in judge.spec.notable:
        if count := max(
            sum(1 for verdict in column if verdict and verdict.note == note) for column in columns.values()
        ):
            log.warning("%s is UNSURE of %s item(s) of %s: %s", judge.name, f"{count:,}", data.title, note)


def _check_applies(judge: ResolvedJudge, data: ItemSet) -> None:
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


def _reads_tool_calls(judge: ResolvedJudge) -> bool:
    return judge.spec.needs().tool_calls or any(map(_reads_tool_calls, judge.members.values()))
