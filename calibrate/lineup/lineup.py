"""The judges of one command: made ready once, and then asked for their verdicts."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Self

from calibrate.config.settings import Config
from calibrate.errors import IF_CONFIGURED, CalibrateError, Unavailable, suggest
from calibrate.execution.cache import Cache
from calibrate.execution.executor import Executor, InProcess
from calibrate.judges.core.registry import Entry
from calibrate.judges.older.versions import as_fitted, as_recorded, format_1_hash
from calibrate.lineup.fitted_file import with_fitted_file
from calibrate.lineup.items import ItemSet, Progress, no_progress
from calibrate.lineup.judge_result import JudgeResult
from calibrate.lineup.matching import differences, differing_settings
from calibrate.lineup.resolved_judge import ResolvedJudge
from calibrate.lineup.runner import JudgeRunner, not_fitted
from calibrate.lineup.trainer import Trainer
from calibrate.record.ledger import Columns
from calibrate.record.methods import MethodRules, method_of
from calibrate.record.schema import METHOD_VERSION, Record
from calibrate.sources.resolve import open_sources
from calibrate.sources.source import Source, joined
from calibrate.verdicts import Item

log = logging.getLogger(__name__)


class Lineup:
    """Use it as a context manager. Call `line_up` for the judges first, and then ask for their results."""

    def __init__(
        self,
        entries: Mapping[str, Entry],
        config: Config,
        progress: Progress = no_progress,
        *,
        may_download: bool = True,
        stop_if_unreadable: bool = True,
        is_release: bool = False,
        with_cache: bool = True,
    ) -> None:
        self.entries, self._config, self._may_download = entries, config, may_download
        self._cache = Cache(config.paths.cache_folder, afresh=not config.run.cache) if with_cache else None
        self.executor = _executor(config)
        self._runner = JudgeRunner(
            config, self.executor, self._cache, progress, stop_if_unreadable=stop_if_unreadable, is_release=is_release
        )
        self._resolved: dict[str, ResolvedJudge] = {}
        self._downloads: dict[str, int] = {}
        self.judges: dict[str, ResolvedJudge] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._runner.close()
        self.executor.close()
        if self._cache:
            self._cache.close()

    def line_up(self, names: Iterable[str]) -> list[str]:
        """Finds out which of these judges can run, says what must be downloaded, and trains those with `train`.

        Returns their names and their members', each judge after its members.
        """
        order = self._resolved_in_order(names)
        for name in order:
            if name not in self.judges:
                self.judges[name] = self._trained(self._with_ready_members(self._resolved[name]))
        return order

    def _resolved_in_order(self, names: Iterable[str]) -> list[str]:
        order = list(dict.fromkeys(needed for name in names for needed in self._with_members(name, ())))
        if sizes := {name: size for name in order if (size := self._downloads.pop(name, 0))}:
            listed = ", ".join(f"{name} {size / 1e9:.1f} GB" for name, size in sizes.items())
            log.info("To download: %s; %.1f GB in all", listed, sum(sizes.values()) / 1e9)
        return order

    def _with_members(self, name: str, within: tuple[str, ...]) -> Iterator[str]:
        if name in within:
            raise CalibrateError(f"an ensemble cannot be its own member: {' > '.join([*within, name])}")
        if name not in self.entries:
            where = f"judges.{within[-1]}.members: " if within else ""
            raise CalibrateError(f"{where}there is no judge {name!r}. {suggest(name, self.entries)} {IF_CONFIGURED}")
        if name not in self._resolved:
            self._resolved[name] = self._resolve(name)
        for member in self._resolved[name].judges_needed():
            yield from self._with_members(member, (*within, name))
        yield name

    def _resolve(self, name: str) -> ResolvedJudge:
        entry = self.entries[name]
        try:
            if missing := entry.spec.missing_setting():
                raise Unavailable(f"it needs a setting: judges.{name}.{missing}")
            where = self.executor if entry.spec.run_policy().portable else InProcess()
            resolution = where.resolve(entry.spec, may_download=self._may_download)
            judge = ResolvedJudge(name, entry, resolution.spec)
            if path := entry.spec.needs().fitted:
                judge = with_fitted_file(judge, path, self.entries)
        except Unavailable as error:
            return ResolvedJudge(name, entry, entry.spec, problem=error)
        for task in resolution.spec.tasks:
            self._config.require_task(task, f"the judge {name}")
        self._downloads[name] = resolution.download_bytes
        return judge

    def _with_ready_members(self, judge: ResolvedJudge) -> ResolvedJudge:
        members = {
            name: self._with_ready_members(judge.held[name]) if name in judge.held else self.judges[name]
            for name in judge.member_names
        }
        try:
            if judge.training:
                members = {name: _as_fitted(members[name], judge.training.given[name]) for name in members}
        except Unavailable as error:
            return replace(judge, problem=error)
        return replace(judge, members=members)

    def _trained(self, judge: ResolvedJudge, rules: MethodRules | None = None) -> ResolvedJudge:
        """Fits a judge that has `train`, by the `rules` of the record that it is to match."""
        if judge.problem or not (judge.must_be_fitted and (train := judge.spec.needs().train)):
            return judge
        try:
            source = joined(open_sources(train, self._config, for_training=True))
            return replace(judge, training=self._runner.train(judge, replace(source, rules=rules or source.rules)))
        except Unavailable as error:
            return replace(judge, problem=error)

    def measured_alone(self, names: Iterable[str]) -> set[str]:
        """Returns these judges, and those of their members that see every item, as a cascade's later ones do not."""
        return {seeing for name in names for seeing in (name, *_seeing_all(self.judges[name]))}

    def share_reading(self, names: Iterable[str], data: ItemSet, items: Iterator[Item]) -> None:
        """Reads a source's items for the first time. Those of these judges that take no time judge them on the way.

        That spares each of them a reading of its own, and `result` then has its verdicts.
        """

        def can_share(entry: Entry) -> bool:
            policy = entry.spec.run_policy()
            is_here = isinstance(self._runner.executor_of(policy), InProcess)
            applies = entry.is_measured_on(data.source.name)
            return policy.instant and is_here and applies and not entry.spec.needs().columns

        sharing = [self.judges[name] for name in self.line_up(name for name in names if can_share(self.entries[name]))]
        self._runner.share_reading([judge for judge in sharing if not judge.problem], data, items)

    def prepared(self, name: str) -> ResolvedJudge:
        """Returns a judge that has been lined up, or raises if it cannot run."""
        judge = self.judges[name]
        if judge.problem:
            raise Unavailable(f"{name} cannot run: {judge.problem}")
        return judge

    def require_fitted(self, name: str) -> None:
        """Stops early for a judge that could not judge items without labels."""
        if self.prepared(name).has_unfitted_part:
            raise Unavailable(f"{name} cannot run: {not_fitted(name)}")

    def match_record(self, names: Iterable[str], record: Record) -> dict[str, list[str]]:
        """Lines these judges up as the record describes them, each in the version that it names.

        Returns the settings that still differ from the record's, by judge, members included.
        """
        order, before = self._resolved_in_order(names), dict(self.judges)
        for name in order:
            judge, known = _as_recorded(record, self._with_ready_members(self._resolved[name])), before.get(name)
            is_known = known and (known.spec, known.members) == (judge.spec, judge.members) and not judge.problem
            is_current = record.method.version == METHOD_VERSION or not judge.spec.needs().train
            self.judges[name] = known if known and is_known and is_current else self._trained(judge, method_of(record))
        return {
            name: keys for name in order if (keys := differing_settings(record, name, self.judges[name].identity()))
        }

    def require_same_judge(self, name: str, record: Record, dataset: str | None = None) -> None:
        """Raises unless the record's figures on a data set, or else on any, are those of this very judge."""
        for other in self.match_record([name], record):
            self.prepared(other)
        self.require_fitted(name)
        runs = {one.name: run for one in record.datasets if (run := one.run(name)) and run.status == "measured"}
        found = {on: list(dict.fromkeys(differences(record, run, self.judges[name]))) for on, run in runs.items()}
        if not (relevant := [clauses for on, clauses in found.items() if dataset in (None, on)]):
            raise CalibrateError(f"record {record.title} has not measured {name}; measure it with `calibrate run`")
        if clauses := min(relevant, key=len):
            elsewhere = [f". Its figures on {on} do: add --dataset {on}" for on in found if not found[on]]
            raise CalibrateError(
                f"{name} is not the judge that record {record.title} measured, so those figures do not apply: "
                + "; ".join(clauses)
                + (elsewhere[0] if elsewhere else ". Use the record's settings, or measure these with `calibrate run`")
            )

    def result(self, name: str, data: ItemSet) -> JudgeResult:
        """Judges the items. A judge that cannot run comes back with the reason."""
        return self._runner.result(self.judges[name], data)

    def verdicts(self, name: str, data: ItemSet) -> Columns:
        """Judges the items, for a command that cannot go on without this judge."""
        result = self.result(name, data)
        if result.reason:
            raise CalibrateError(f"{name} cannot run: {result.reason}")
        return result.columns

    def trainer(self, data: ItemSet) -> Trainer | None:
        return self._runner.trainer(data)

    def fit(self, name: str, source: Source) -> ResolvedJudge:
        """Returns the judge fitted on a source. One that itself learns nothing then holds its fitted members."""
        if not self.prepared(name).has_unfitted_part:
            raise CalibrateError(f"{name} has nothing to fit; name a judge that learns, such as `linear`")
        judge = self.judges[name]
        if judge.must_be_fitted:
            return replace(judge, training=self._runner.train(judge, source))
        return replace(
            judge, held={n: self.fit(n, source) for n, one in judge.members.items() if one.has_unfitted_part}
        )


def _seeing_all(judge: ResolvedJudge) -> Iterator[str]:
    """Names the configured judges, among its members and theirs, that are asked about all of its items."""
    for name, member in list(judge.members.items())[: 1 if judge.spec.needs().members_in_turn else None]:
        if name not in judge.held:
            yield name
        yield from _seeing_all(member)


def _as_recorded(record: Record, judge: ResolvedJudge) -> ResolvedJudge:
    """A judge from a fitted file has its version from that file."""
    recorded = record.judge(judge.name)
    if not recorded or recorded.type != judge.entry.type or judge.training or judge.problem:
        return judge
    try:
        return replace(judge, spec=as_recorded(judge.spec, recorded.settings))
    except Unavailable as error:
        return replace(judge, problem=error)


def _as_fitted(member: ResolvedJudge, member_hash: str) -> ResolvedJudge:
    """Returns a member as a saved stack knows it, or raises if it has other settings now."""
    if member.problem or member_hash in (member.member_hash(), format_1_hash(member.identity())):
        return member
    if not member.training and (spec := as_fitted(member.spec, member_hash)):
        return replace(member, spec=spec)
    raise Unavailable(f"it was fitted on other settings of {member.name}", "restore those, or fit it again")


def _executor(config: Config) -> Executor:
    if not (config.run.scheduler or config.run.workers):
        return InProcess()
    from calibrate.execution.cluster import OnCluster

    return OnCluster(config.run)
