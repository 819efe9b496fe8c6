"""Gets each judge's verdicts on a data set, once: with an ensemble's members first, and fitting where it must."""

import logging
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from calibrate.config.columns import header_key
from calibrate.config.layers import secrets_in
from calibrate.config.privacy import scrubbed
from calibrate.config.settings import Config
from calibrate.errors import CalibrateError, Unavailable, suggest
from calibrate.execution.cache import VerdictCache
from calibrate.execution.executor import Executor, InProcess
from calibrate.execution.stream import Streamed, stream
from calibrate.files import json_sha256
from calibrate.judges.core.registry import Entry
from calibrate.judges.core.spec import BaseJudge
from calibrate.judges.ensemble import Ensemble
from calibrate.judges.learning.fitting import TOO_FEW, Fittable, Folds, Training, cross_fit
from calibrate.judges.recorded import RecordedJudge
from calibrate.record.ledger import Columns
from calibrate.record.schema import Fitting, JudgeRun, first
from calibrate.sources.resolve import open_sources
from calibrate.sources.source import Source
from calibrate.verdicts import Item, Judge, Labels
from calibrate.workflows.items import ItemSet, Progress, Replay, no_progress

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Result:
    run: JudgeRun
    judge: BaseJudge
    columns: Columns = field(default_factory=dict)
    seen: frozenset[str] = frozenset()  # the hashes of the items that it, or a member, was trained on


class Lineup:
    """Call `line_up` for the judges first, and then ask for their results."""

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
        self._prepared: dict[str, BaseJudge] = {}
        self._unavailable: dict[str, Unavailable] = {}
        self._results: dict[tuple[str, ItemSet], Result] = {}
        self.executor: Executor = InProcess()

    def __enter__(self) -> Self:
        if self._config.run.scheduler or self._config.run.workers:
            from calibrate.execution.cluster import OnCluster

            self.executor = OnCluster(self._config.run)
        return self

    def __exit__(self, *error: object) -> None:
        self.executor.close()
        if self._cache:
            self._cache.close()

    def line_up(self, names: Iterable[str]) -> list[str]:
        """These judges, each after its members. Checks which can run, says what it will download, and trains."""
        known = set(self._prepared)
        order = list(dict.fromkeys(needed for name in names for needed in self._with_members(name, ())))
        new = {name: self._prepared[name] for name in order if name not in known}
        if sizes := {name: size for name, judge in new.items() if (size := judge.download_bytes())}:
            listed = ", ".join(f"{name} {size / 1e9:.1f} GB" for name, size in sizes.items())
            log.info("To download: %s; %.1f GB in all", listed, sum(sizes.values()) / 1e9)
        for name, judge in new.items():
            if isinstance(judge, Fittable) and judge.train and name not in self._unavailable:
                try:
                    self._prepared[name] = self.fit(name, *open_sources([judge.train], self._config, for_training=True))
                except Unavailable as error:
                    self._unavailable[name] = error
        return order

    def _with_members(self, name: str, within: tuple[str, ...]) -> Iterator[str]:
        if name in within:
            raise CalibrateError(f"an ensemble cannot be its own member: {' > '.join([*within, name])}")
        if name not in self.entries:
            where = f"judges.{within[-1]}.members: " if within else ""
            raise CalibrateError(f"{where}there is no judge {name!r}. {suggest(name, self.entries)}")
        if name not in self._prepared:
            judge = self._prepared[name] = self.entries[name].judge
            try:
                if missing := judge.missing_setting():
                    raise Unavailable(f"it needs a setting: judges.{name}.{missing}")
                self._prepared[name] = self.executor.prepare(judge, may_download=self._may_download)
            except Unavailable as error:
                self._unavailable[name] = error
        if isinstance(prepared := self._prepared[name], Ensemble):
            if stray := prepared.weights.keys() - self.entries.keys():
                raise CalibrateError(
                    f"judges.{name}.weights: no judge {min(stray)!r}. {suggest(min(stray), self.entries)}"
                )
            for member in prepared.outer_members:
                yield from self._with_members(member, (*within, name))
        yield name

    def prepared(self, name: str) -> BaseJudge:
        """The judge, with all that was `auto` decided."""
        if name in self._unavailable:
            raise Unavailable(f"{name} cannot run: {self._unavailable[name]}")
        return self._prepared[name]

    def require_fitted(self, name: str) -> None:
        """Stops early for a judge that could not judge items without labels."""
        if isinstance(judge := self.prepared(name), Fittable) and judge.needs_fit:
            raise Unavailable(f"{name} cannot run: {_unfitted(name)}")

    def result(self, name: str, data: ItemSet) -> Result:
        """A judge that cannot run comes back as not measured."""
        if (name, data) not in self._results:
            try:
                found = self._measure(name, data)
            except Unavailable as error:
                reason = scrubbed(str(error), secrets_in(self._config.judges))
                found = Result(JudgeRun(judge=name, status="not_measured", reason=reason), self._prepared[name])
            self._results[name, data] = found
        return self._results[name, data]

    def verdicts(self, name: str, data: ItemSet) -> Columns:
        """For a command that cannot go on without this judge."""
        found = self.result(name, data)
        if found.run.reason:
            raise CalibrateError(f"{name} cannot run: {found.run.reason}")
        return found.columns

    def fit(self, name: str, source: Source) -> Fittable:
        """The judge, fitted on all of a source."""
        judge = self.prepared(name)
        if not (isinstance(judge, Fittable) and judge.needs_fit):
            raise CalibrateError(f"{name} has nothing to fit; name a `linear` judge or a stacked ensemble")
        rows, seen = list(source.labelled()), frozenset[str]()
        if isinstance(judge, Ensemble):
            judge, members = self._joined(judge, ItemSet(source, [item.id for item, _ in rows], source))
            seen = seen.union(*(member.seen for member in members))
        items, labels = _unseen(rows, seen)
        with self._progress(f"fitting {name} on {source.name}", None):
            fitted = judge.fit(items, labels, self._folds)
        lessons = json_sha256([(item.text_hash, label.fails) for item, label in zip(items, labels, strict=True)])
        settings = {**fitted.identity(), "training_sha256": lessons}
        return fitted.with_training(Training(source.name, seen | {item.text_hash for item in items}, settings))

    def _measure(self, name: str, data: ItemSet) -> Result:
        self._check_applies(name, data)
        judge, members = self._prepared[name], list[Result]()
        if isinstance(judge, Fittable) and judge.needs_fit and not data.labelled:
            raise Unavailable(_unfitted(name))
        if isinstance(judge, Ensemble):
            judge, members = self._joined(judge, data)
        training = judge.training if isinstance(judge, Fittable) else None
        seen = frozenset(training.items if training else ()).union(*(member.seen for member in members))
        started = time.perf_counter()
        streamed = self._judge(name, judge, data, seen if data.labelled else frozenset())
        left_out = len(data.ids) - streamed.judged - streamed.cached
        if left_out and left_out == len(data.ids):
            raise Unavailable("it was trained on every one of these items; measure it on other data")
        run = JudgeRun(
            judge=name,
            status="measured",
            tasks=list(streamed.columns),
            tasks_not_measured={
                t: TOO_FEW for t in judge.tasks if t in data.labelled_tasks and t not in streamed.columns
            },
            fitting=_fitting(judge, members),
            trained_on=training.source if training else first(m.run.trained_on for m in members if m.run.trained_on),
            left_out=left_out,
            members=judge.present_members if isinstance(judge, Ensemble) else [],
            judged=streamed.judged,
            cached=streamed.cached,
            seconds=round(time.perf_counter() - started, 3),
        )
        return Result(run, self._prepared[name], streamed.columns, seen)

    def _check_applies(self, name: str, data: ItemSet) -> None:
        if name in self._unavailable:
            raise self._unavailable[name]
        if (owner := self.entries[name].only_for) and owner != data.source.name:
            raise Unavailable(f"its verdicts were recorded for {owner} only")
        judge = self._prepared[name]
        if isinstance(judge, RecordedJudge) and header_key(judge.column) not in data.source.columns:
            raise Unavailable(f"{data.source.name} has no column {judge.column!r}")

    def _joined(self, ensemble: Ensemble, data: ItemSet) -> tuple[Ensemble, list[Result]]:
        """The ensemble over its members' verdicts on this data, and the results of those that could run."""
        judges: dict[str, Judge] = {}
        for name in ensemble.outer_members:
            found = self.result(name, data)
            if found.run.reason:
                if not data.labelled:  # with no record to say so, a missing member would go unseen
                    raise Unavailable(f"its member {name} cannot run: {found.run.reason}")
            elif not (ensemble.needs_fit and found.run.fitting == "cross_fitted"):
                judges[name] = Replay(found.columns, data.ids)
            elif isinstance(found.judge, Ensemble):
                raise Unavailable(f"its member {name} is a cross-fitted ensemble; list that one's members instead")
            else:  # its out-of-fold verdicts saw the stack's held-out labels, so the stack fits it again
                judges[name] = found.judge
        hashes = {name: self._prepared[name].settings_sha256() for name in judges}
        return ensemble.over(judges, hashes), [self.result(name, data) for name in judges]

    def _judge(self, name: str, judge: BaseJudge, data: ItemSet, left_out: frozenset[str]) -> Streamed:
        with self._progress(f"{name} on {data.source.name}", len(data.ids)) as advance:
            if isinstance(judge, Fittable) and judge.needs_fit and data.labelled:
                items, labels = _unseen(data.labelled.labelled(), left_out)
                tasks, judgements = cross_fit(judge, items, labels, self._folds, advance)
                by_id = {item.id: judgement for item, judgement in zip(items, judgements, strict=True)}
                return Streamed({t: [by_id[i][t] if i in by_id else None for i in data.ids] for t in tasks}, len(items))
            recorded = {name: judge} if isinstance(judge, RecordedJudge) else {}
            executor = InProcess() if recorded or isinstance(judge, Ensemble) else self.executor
            cache = self._cache if judge.cacheable and _fitting(judge, ()) == "none" else None
            return stream(judge, data.items(recorded, left_out), executor, cache, advance)


def _fitting(judge: BaseJudge, members: Sequence[Result]) -> Fitting:
    """An ensemble is as fitted as its most fitted member."""
    kinds = {member.run.fitting for member in members}
    if isinstance(judge, Fittable):
        kinds.add("cross_fitted" if judge.needs_fit else "trained" if judge.training else "none")
    if isinstance(judge, RecordedJudge):
        return "recorded"
    return "cross_fitted" if "cross_fitted" in kinds else "trained" if "trained" in kinds else "none"


def _unfitted(name: str) -> str:
    return (
        f"it has not been fitted. Run `calibrate fit --judge {name} --data LABELLED --output FILE`, then add "
        f"--set judges.{name}.fitted=FILE"
    )


def _unseen(rows: Iterable[tuple[Item, Labels]], seen: frozenset[str]) -> tuple[list[Item], list[Labels]]:
    kept = [(item, labels) for item, labels in rows if not seen or item.text_hash not in seen]
    return [item for item, _ in kept], [labels for _, labels in kept]
