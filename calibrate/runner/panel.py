"""Gets each judge's verdicts on a data set, once: with an ensemble's members first, and fitting where it must."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from typing import Protocol, Self

from calibrate.config.columns import VerdictColumn, header_key
from calibrate.config.layers import secrets_in
from calibrate.config.privacy import scrubbed
from calibrate.config.settings import Config
from calibrate.errors import CalibrateError, Unavailable, suggest
from calibrate.judges.base import BaseJudge
from calibrate.judges.ensemble import Ensemble
from calibrate.judges.fitting import TOO_FEW, Fittable, Folds, cross_fit
from calibrate.judges.recorded import RecordedJudge
from calibrate.judges.registry import Entry
from calibrate.record.ledger import Columns
from calibrate.record.schema import Fitting, JudgeRun
from calibrate.runner.cache import VerdictCache
from calibrate.runner.executor import Executor, InProcess
from calibrate.runner.stream import Streamed, stream
from calibrate.sources.resolve import open_sources
from calibrate.sources.source import Source
from calibrate.verdicts import Item, Judge, Judgement, Labels, Task

log = logging.getLogger(__name__)

# Given a title and the number of items, if known: a context with the function to call as items get done.
Progress = Callable[[str, int | None], AbstractContextManager[Callable[[int], None]]]


@contextmanager
def no_progress(title: str, total: int | None) -> Iterator[Callable[[int], None]]:
    yield lambda done: None


class Items(Protocol):
    """A data set or a scan: whatever can give its items again and again."""

    name: str

    def items(self, recorded: Mapping[str, VerdictColumn] | None = None) -> Iterator[Item]: ...


@dataclass(frozen=True, eq=False)
class Data:
    """Items and their ids. `labelled` is their source if they are to be scored or learnt from."""

    source: Items
    ids: Sequence[str]
    labelled: Source | None = None
    labelled_tasks: frozenset[Task] = frozenset()


@dataclass(frozen=True)
class Result:
    run: JudgeRun
    judge: BaseJudge
    columns: Columns = field(default_factory=dict)
    seen: frozenset[str] = frozenset()  # the hashes of the items that it, or a member, was trained on


class _Replay:
    """A judge that repeats verdicts already given."""

    def __init__(self, columns: Columns, ids: Sequence[str]) -> None:
        self.tasks = tuple(columns)
        self._columns, self._place = columns, {item_id: place for place, item_id in enumerate(ids)}

    def judge(self, items: Sequence[Item]) -> list[Judgement]:
        places = [self._place[item.id] for item in items]
        return [{task: v for task, column in self._columns.items() if (v := column[place])} for place in places]


class Panel:
    def __init__(
        self,
        entries: Mapping[str, Entry],
        config: Config,
        progress: Progress = no_progress,
        *,
        may_download: bool = True,
    ) -> None:
        self.entries, self._config, self._progress, self._may_download = entries, config, progress, may_download
        self._folds = Folds(config.run.folds, config.run.seed)
        self._cache = VerdictCache(config.paths.cache_folder) if config.run.cache else None
        self._prepared: dict[str, BaseJudge | Unavailable] = {}
        self._results: dict[tuple[str, Data], Result] = {}
        self._trained: dict[str, tuple[Fittable, frozenset[str], str]] = {}
        self.executor: Executor = InProcess()

    def __enter__(self) -> Self:
        if self._config.run.scheduler or self._config.run.workers:
            from calibrate.runner.cluster import OnCluster

            self.executor = OnCluster(self._config.run)
        return self

    def __exit__(self, *error: object) -> None:
        self.executor.close()
        if self._cache:
            self._cache.close()

    def line_up(self, names: Iterable[str]) -> list[str]:
        """These judges, each after its members. Checks which can run, and says what will be downloaded."""
        known = set(self._prepared)
        order = list(dict.fromkeys(needed for name in names for needed in self._with_members(name, ())))
        judges = {name: j for name in order if name not in known and isinstance(j := self._prepared[name], BaseJudge)}
        if sizes := {name: size for name, judge in judges.items() if (size := judge.download_bytes())}:
            listed = ", ".join(f"{name} {size / 1e9:.1f} GB" for name, size in sizes.items())
            log.info("To download: %s; %.1f GB in all", listed, sum(sizes.values()) / 1e9)
        return order

    def _with_members(self, name: str, within: tuple[str, ...]) -> Iterator[str]:
        if name in within:
            raise CalibrateError(f"an ensemble cannot be its own member: {' > '.join([*within, name])}")
        if name not in self.entries:
            where = f"judges.{within[-1]}.members: " if within else ""
            raise CalibrateError(f"{where}there is no judge {name!r}. {suggest(name, self.entries)}")
        if name not in self._prepared:
            judge = self.entries[name].judge
            try:
                if missing := judge.missing_setting():
                    raise Unavailable(f"it needs a setting: judges.{name}.{missing}")
                self._prepared[name] = self.executor.prepare(judge, may_download=self._may_download)
            except Unavailable as error:
                self._prepared[name] = error
        if isinstance(prepared := self._prepared[name], Ensemble):
            for member in prepared.outer_members:
                yield from self._with_members(member, (*within, name))
        yield name

    def prepared(self, name: str) -> BaseJudge:
        """A judge that `line_up` has seen, with all that was `auto` decided."""
        judge = self._prepared[name]
        if isinstance(judge, Unavailable):
            raise Unavailable(f"{name} cannot run: {judge}")
        return judge

    def require_fitted(self, name: str) -> None:
        """Stops early for a judge that could not judge items without labels."""
        judge = self.prepared(name)
        if isinstance(judge, Fittable) and judge.needs_fit and not judge.train:
            raise Unavailable(f"{name} cannot run: {_unfitted(name)}")

    def result(self, name: str, data: Data) -> Result:
        """For a judge that `line_up` has seen. One that cannot run comes back as not measured."""
        if (name, data) not in self._results:
            prepared = self._prepared[name]
            try:
                if isinstance(prepared, Unavailable):
                    raise prepared
                found = self._measure(name, prepared, data)
            except Unavailable as error:
                reason = scrubbed(str(error), secrets_in(self._config.judges))
                judge = prepared if isinstance(prepared, BaseJudge) else self.entries[name].judge
                found = Result(JudgeRun(judge=name, status="not_measured", reason=reason), judge)
            self._results[name, data] = found
        return self._results[name, data]

    def verdicts(self, name: str, data: Data) -> Result:
        """Like `result`, for a command that cannot go on without this judge."""
        found = self.result(name, data)
        if found.run.reason:
            raise CalibrateError(f"{name} cannot run: {found.run.reason}")
        return found

    def fit(self, name: str, source: Source) -> tuple[Fittable, frozenset[str]]:
        """The judge fitted on all of a source, and the hashes of all that it learnt from."""
        judge = self.prepared(name)
        if not (isinstance(judge, Fittable) and judge.needs_fit):
            raise CalibrateError(f"{name} has nothing to fit; name a `linear` judge or a stacked ensemble")
        rows, seen = list(source.labelled()), frozenset[str]()
        if isinstance(judge, Ensemble):
            data = Data(source, [item.id for item, _ in rows], source)
            judge, seen, _ = self._joined(judge, data)
        items, labels = _unseen(rows, seen)
        with self._progress(f"fitting {name} on {source.name}", None):
            return judge.fit(items, labels, self._folds), seen | {item.text_hash for item in items}

    def _measure(self, name: str, prepared: BaseJudge, data: Data) -> Result:
        self._check_applies(name, prepared, data)
        judge, seen, trained_on = self._ready(name, prepared)
        fitting: Fitting = "recorded" if isinstance(judge, RecordedJudge) else "trained" if trained_on else "none"
        members: list[JudgeRun] = []
        if isinstance(judge, Ensemble):
            judge, seen_by_members, members = self._joined(judge, data)
            seen |= seen_by_members
            trained_on = trained_on or next((member.trained_on for member in members if member.trained_on), None)
            inherited = {fitting, *(member.fitting for member in members)}
            fitting = "cross_fitted" if "cross_fitted" in inherited else "trained" if "trained" in inherited else "none"
        left_out = seen if data.labelled else frozenset()

        started = time.perf_counter()
        with self._progress(f"{name} on {data.source.name}", len(data.ids)) as advance:
            if isinstance(judge, Fittable) and judge.needs_fit:
                streamed, fitting = self._cross_fit(name, judge, data, left_out), "cross_fitted"
                advance(len(data.ids))
            else:
                recorded = {name: judge} if isinstance(judge, RecordedJudge) else {}
                items = (None if left_out and i.text_hash in left_out else i for i in data.source.items(recorded))
                executor = InProcess() if recorded or isinstance(judge, Ensemble) else self.executor
                cache = self._cache if judge.cacheable and fitting == "none" else None
                streamed = stream(judge, _as_before(items, data), executor, cache, advance)
        if not (scored := streamed.judged + streamed.cached) and left_out:
            raise Unavailable("it was trained on every one of these items; measure it on other data")
        wanted = prepared.tasks or judge.tasks
        run = JudgeRun(
            judge=name,
            status="measured",
            tasks=list(streamed.columns),
            tasks_not_measured={t: TOO_FEW for t in wanted if t in data.labelled_tasks and t not in streamed.columns},
            fitting=fitting,
            trained_on=trained_on,
            left_out=len(data.ids) - scored,
            members=[m for m in judge.members if m in {run.judge for run in members} or m not in judge.outer_members]
            if isinstance(judge, Ensemble)
            else [],
            judged=streamed.judged,
            cached=streamed.cached,
            seconds=round(time.perf_counter() - started, 3),
        )
        return Result(run, prepared, streamed.columns, seen)

    def _check_applies(self, name: str, judge: BaseJudge, data: Data) -> None:
        if (owner := self.entries[name].only_for) and owner != data.source.name:
            raise Unavailable(f"its verdicts were recorded for {owner} only")
        columns = getattr(data.source, "columns", set())
        if isinstance(judge, RecordedJudge) and header_key(judge.column) not in columns:
            raise Unavailable(f"{data.source.name} has no column {judge.column!r}")

    def _ready(self, name: str, judge: BaseJudge) -> tuple[BaseJudge, frozenset[str], str | None]:
        """The judge after any training on other data, with its training items and their source's name."""
        if isinstance(judge, Fittable) and judge.saved:
            return judge, frozenset(judge.saved.training_items), judge.saved.trained_on
        if isinstance(judge, Fittable) and judge.train:
            if name not in self._trained:
                (source,) = open_sources([judge.train], self._config, for_training=True)
                self._trained[name] = (*self.fit(name, source), source.name)
            return self._trained[name]
        return judge, frozenset(), None

    def _joined(self, ensemble: Ensemble, data: Data) -> tuple[Ensemble, frozenset[str], list[JudgeRun]]:
        """The ensemble over its members' verdicts on this data, what they were trained on, and their runs."""
        judges: dict[str, Judge] = {}
        had = {name: found for name in ensemble.outer_members if not (found := self.result(name, data)).run.reason}
        for name, found in had.items():
            if not (ensemble.needs_fit and found.run.fitting == "cross_fitted"):
                judges[name] = _Replay(found.columns, data.ids)
            elif isinstance(found.judge, Ensemble):
                raise Unavailable(f"its member {name} is a cross-fitted ensemble; list that one's members instead")
            else:
                judges[name] = (
                    found.judge
                )  # its out-of-fold verdicts saw the stack's held-out labels, so it is refitted
        if not data.labelled and ensemble.needs_fit:
            return ensemble, frozenset(), []
        joined = ensemble.over(judges, {name: found.judge.settings_sha256() for name, found in had.items()})
        if not data.labelled and (lost := [name for name in ensemble.outer_members if name not in had]):
            raise Unavailable(f"its member {lost[0]} cannot run: {self.result(lost[0], data).run.reason}")
        return joined, frozenset().union(*(found.seen for found in had.values())), [found.run for found in had.values()]

    def _cross_fit(self, name: str, judge: Fittable, data: Data, left_out: frozenset[str]) -> Streamed:
        if not data.labelled:
            raise Unavailable(_unfitted(name))
        items, labels = _unseen(data.labelled.labelled(), left_out)
        tasks, judgements = cross_fit(judge, items, labels, self._folds)
        by_id = {item.id: judgement for item, judgement in zip(items, judgements, strict=True)}
        return Streamed(
            {task: [by_id[i][task] if i in by_id else None for i in data.ids] for task in tasks}, len(items)
        )


def _unfitted(name: str) -> str:
    return (
        f"it has not been fitted. Run `calibrate fit --judge {name} --data LABELLED --output FILE`, then add "
        f"--set judges.{name}.fitted=FILE"
    )


def _unseen(rows: Iterable[tuple[Item, Labels]], seen: frozenset[str]) -> tuple[list[Item], list[Labels]]:
    kept = [(item, labels) for item, labels in rows if not seen or item.text_hash not in seen]
    return [item for item, _ in kept], [labels for _, labels in kept]


def _as_before(items: Iterable[Item | None], data: Data) -> Iterator[Item | None]:
    ids = iter(data.ids)
    for item in items:
        if (expected := next(ids, None)) is None or (item and item.id != expected):
            break
        yield item
    else:
        if next(ids, None) is None:
            return
    raise CalibrateError(f"{data.source.name} changed while it was being read; run again on a copy that stays as it is")
