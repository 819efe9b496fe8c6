"""Gets each judge's verdicts on some items, once: with its members first, and fitting it where it must."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from itertools import islice

from calibrate.config.columns import header_key
from calibrate.config.privacy import scrubbed
from calibrate.config.settings import Config
from calibrate.errors import Unavailable
from calibrate.execution.cache import Cache
from calibrate.execution.executor import Executor, InProcess, Job
from calibrate.execution.stream import Stream
from calibrate.execution.watch import Watch
from calibrate.files.contents import json_sha256
from calibrate.judges.core.foreign import Redeclared
from calibrate.judges.core.identity import hidden_texts
from calibrate.judges.core.spec import RunPolicy
from calibrate.judges.learning.fitting import Folds
from calibrate.lineup.items import ItemSet, Progress
from calibrate.lineup.judge_pass import BrokeOff, JudgePass
from calibrate.lineup.judge_result import JudgeResult
from calibrate.lineup.resolved_judge import ResolvedJudge, Training
from calibrate.lineup.seen import Seen, seen_in
from calibrate.lineup.spot_check import FOR_A_DRAFT, FOR_A_RELEASE, SpotCheck
from calibrate.lineup.trainer import Trainer
from calibrate.reports.wording import listed
from calibrate.sources.source import BATCH, Source
from calibrate.verdicts import Item, Judge


def not_fitted(name: str) -> Unavailable:
    return Unavailable(
        "it has not been fitted",
        f"run `calibrate fit --judge {name} --data LABELLED --output FILE`, then add --set judges.{name}.fitted=FILE",
    )


class JudgeRunner:
    """Remembers each result, so that a judge that is also a member of others runs only once."""

    def __init__(
        self,
        config: Config,
        executor: Executor,
        cache: Cache | None,
        progress: Progress,
        *,
        stop_if_unreadable: bool,
        is_release: bool,
    ) -> None:
        self._executor, self._here, self._cache, self._progress = executor, InProcess(), cache, progress
        self._config, self._folds = config, Folds(config.run.folds, config.run.seed)
        self._stop_if_unreadable, self._is_release, self._began = stop_if_unreadable, is_release, time.time()
        self._spot_checks: dict[ResolvedJudge, SpotCheck] = {}
        self._results: dict[tuple[ResolvedJudge, ItemSet], JudgeResult] = {}
        self._cross_fitted: dict[tuple[ResolvedJudge, ItemSet], Judge] = {}
        self._trainers: dict[ItemSet, Trainer] = {}
        self._seen_items: dict[tuple[ResolvedJudge, ItemSet], Seen] = {}
        self._jobs: dict[ResolvedJudge, Job] = {}
        self._watches: dict[ResolvedJudge, Watch] = {}

    def close(self) -> None:
        self._here.close()

    def result(self, judge: ResolvedJudge, data: ItemSet) -> JudgeResult:
        """Reads the items for this judge alone, unless it has judged them already."""
        if (judge, data) not in self._results:
            with self._noting_failure(judge, data):
                self._results[judge, data] = self._judge_alone(judge, data)
        return self._results[judge, data]

    def share_reading(self, judges: Sequence[ResolvedJudge], data: ItemSet, items: Iterator[Item]) -> None:
        """Reads the items to their end, and feeds them to all these judges in turn, a few at a time."""
        passes = {judge: self._begin(judge, data) for judge in judges}
        doing = ", ".join(judge.name for judge in judges) + " on" if judges else "reading"
        with self._progress(f"{doing} {data.title}", None) as advance:
            while portion := list(islice(items, BATCH)):
                for judge_pass in passes.values():
                    judge_pass.feed(portion)
                advance(len(portion))
        for judge, judge_pass in passes.items():
            with self._noting_failure(judge, data):
                _check_applies(judge, data)  # again, since only now are the source's columns known
                self._results[judge, data] = judge_pass.result()

    def executor_of(self, policy: RunPolicy) -> Executor:
        return self._executor if policy.portable else self._here

    def train(self, judge: ResolvedJudge, source: Source) -> Training:
        """Fits a judge on all of a source."""
        data = ItemSet(source, [item.id for item in source.items()], source, is_for_training=True)
        _check_applies(judge, data)
        given = self._members(judge, data, but=[name for name, one in judge.members.items() if one.must_be_fitted])
        for name, result in given.items():
            if fault := result.first_error():
                raise Unavailable(f"its member {name} erred on the training data ({fault.note})", "run it again")
        return Trainer(data, self._folds, self._progress).train(judge, given)

    def trainer(self, data: ItemSet) -> Trainer | None:
        """Returns what has cross-fitted judges on these items, if anything has."""
        return self._trainers.get(data)

    @contextmanager
    def _noting_failure(self, judge: ResolvedJudge, data: ItemSet) -> Iterator[None]:
        """Keeps why a judge cannot run as its result, without any secret or any setting that the record withholds."""
        try:
            yield
        except Unavailable as error:
            withheld = [*self._config.secrets, *hidden_texts(judge.spec.identity(), judge.spec.hidden_settings())]
            texts = error.cause, error.remedy, error.refused_model or ""
            cause, remedy, model = (scrubbed(text, withheld) for text in texts)
            public = Unavailable(cause, remedy, refused_model=model or None, missing=error.missing)
            self._results[judge, data] = JudgeResult(judge, public, broke_off=isinstance(error, BrokeOff))

    def _judge_alone(self, judge: ResolvedJudge, data: ItemSet) -> JudgeResult:
        judge_pass = self._begin(judge, data)
        if spot_check := self._spot_check(judge):
            spot_check.check(data)
        try:
            with self._progress(f"{judge.name} on {data.title}", data.size) as advance:
                judge_pass.feed(data.items(judge.name, judge.needs()), advance)
        except Redeclared as plugin:  # it was just opened, and has judged nothing yet
            judge.spec = judge.spec.model_copy(update=plugin.declarations)
            for task in judge.spec.tasks:
                self._config.require_task(task, f"the judge {judge.name}")
            del self._jobs[judge]
            return self._judge_alone(judge, data)
        result = judge_pass.result()
        if not spot_check:
            return result
        not_checked = spot_check.unchecked.get(data.whole or data)
        return replace(result, served_in_check=spot_check.served, not_checked=not_checked)

    def _spot_check(self, judge: ResolvedJudge) -> SpotCheck | None:
        job, cache = self._jobs.get(judge), self._cache
        if judge not in self._spot_checks and job and job.policy.served and cache and not cache.afresh:
            once = judge.spec.for_a_spot_check()
            self._spot_checks[judge] = SpotCheck(
                name=judge.name,
                job=replace(job, recall=once.recall(cache) if job.recall else None),
                fresh=replace(job, open=once.open, recall=None, key=f"{job.key} afresh"),
                repeats=judge.identity().get("repeats", 1),
                executor=self.executor_of(job.policy),
                cache=cache,
                watch=self._watches[judge],
                size=FOR_A_RELEASE if self._is_release else FOR_A_DRAFT,
                seed=self._config.run.seed,
                began=self._began,
            )
        return self._spot_checks.get(judge)

    def _begin(self, judge: ResolvedJudge, data: ItemSet) -> JudgePass:
        _check_applies(judge, data)
        members = self._members(judge, data)
        started = time.perf_counter()
        job = self._job(judge, members, data)
        # Stopping saves nothing where the answers are a member's, or were recorded.
        may_stop = self._stop_if_unreadable and not (members or judge.spec.is_recorded)
        watch = self._watches.setdefault(judge, Watch(judge.name, job.policy, stop_if_unreadable=may_stop))
        stream = Stream(job, self.executor_of(job.policy), self._cache, watch, data.size)
        return JudgePass(judge, data, members, stream, time.perf_counter() - started, self._seen(judge, data))

    def _seen(self, judge: ResolvedJudge, data: ItemSet) -> Seen:
        """Under the older methods, a rewritten reply counted as a new item."""
        if not data.labelled or (data.rewrite and not data.labelled.rules.hides_seen_labels):
            return Seen()
        if (key := (judge, data.whole or data)) not in self._seen_items:
            self._seen_items[key] = seen_in(data.labelled, judge)
        return self._seen_items[key]

    def _members(self, judge: ResolvedJudge, data: ItemSet, but: Iterable[str] = ()) -> dict[str, JudgeResult]:
        """Returns the results of those of its members that can run."""
        if judge.spec.needs().members_in_turn:
            return self._members_in_turn(judge, data)
        results = {}
        for name, member in judge.members.items():
            if name in but or (judge.training and name not in judge.training.given):
                continue
            result = self.result(member, data)
            if not result.error:
                results[name] = result
            elif judge.training or not data.labelled:  # with no record to say so, a missing member would go unseen
                raise _member_failed(name, result.error)
        return results

    def _members_in_turn(self, judge: ResolvedJudge, data: ItemSet) -> dict[str, JudgeResult]:
        """Gives each member only what is still unsettled. One that has judged everything anyway is not asked again."""
        tasks, results, part = {name: one.tasks for name, one in judge.members.items()}, {}, data
        for name, member in judge.members.items():
            whole = self._results.get((member, data))
            result = results[name] = whole.within(part) if whole else self.result(member, part)
            if result.error:
                raise _member_failed(name, result.error)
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
        answers = self._cache if isinstance(self.executor_of(policy), InProcess) else None
        job = Job(
            open=partial(spec.open, answers),
            tasks=spec.tasks,
            needs=judge.needs(),
            policy=policy,
            fingerprint=spec.fingerprint() if policy.cacheable else None,
            settings_sha256=json_sha256(judge.settings()),
            recall=spec.recall(answers) if answers else None,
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
            trainer = self._trainers.setdefault(data, Trainer(data, self._folds, self._progress))
            self._cross_fitted[judge, data] = trainer.cross_fit(judge, self._members(judge, data))
        return self._cross_fitted[judge, data]


def _as_it_is(judge: Judge) -> AbstractContextManager[Judge]:
    return nullcontext(judge)


def _member_failed(name: str, error: Unavailable) -> Unavailable:
    return Unavailable(f"its member {name} cannot run: {error.cause}", error.remedy)


def _check_applies(judge: ResolvedJudge, data: ItemSet) -> None:
    if judge.problem:
        raise judge.problem
    if judge.entry.came_with_other_data(data.source.name):
        raise Unavailable(f"its verdicts were recorded for {listed(judge.entry.only_for)} only")
    if data.labelled and not data.is_for_training and not judge.entry.is_measured_on(data.source.name):
        raise Unavailable("its `data` setting does not list this data set")
    if judge.must_be_fitted and not data.labelled:
        raise not_fitted(judge.name)
    if judge.spec.needs_prompt() and not data.source.has_prompts:
        raise Unavailable(f"{data.source.name} has no column 'prompt'", "name it with --column prompt=NAME")
    needs = judge.spec.needs()
    for column in (*needs.columns, *([needs.verdict_column.column] if needs.verdict_column else ())):
        if data.source.columns and header_key(column) not in data.source.columns:
            raise Unavailable(f"{data.source.name} has no column {column!r}")
