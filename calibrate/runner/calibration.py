"""A calibration from start to end: open the data, judge it, tally, and save the record."""

import logging
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from calibrate.config.columns import VerdictColumn, header_key
from calibrate.config.privacy import publishable
from calibrate.config.settings import Config
from calibrate.errors import CalibrateError, Unavailable, suggest
from calibrate.judges.base import BaseJudge
from calibrate.judges.recorded import RecordedJudge
from calibrate.judges.registry import Entry, Selection, build, configured_judges, select
from calibrate.record import store
from calibrate.record.files import file_sha256
from calibrate.record.ledger import Columns, Sheet, ledger_path, read_ledger
from calibrate.record.schema import METHOD_VERSION, Dataset, JudgeInfo, Link, Method, Record
from calibrate.runner.data import Data, Progress, no_progress
from calibrate.runner.labels import LabelTable, read_labels
from calibrate.runner.panel import Panel, Result
from calibrate.runner.provenance import provenance
from calibrate.runner.tally import tally
from calibrate.sources.resolve import open_sources
from calibrate.sources.source import Source
from calibrate.stats.intervals import CONFIDENCE, FEW_GROUPS

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Release:
    """An earlier record with its verdicts."""

    record: Record
    sheets: dict[str, Sheet]

    @classmethod
    def load(cls, path: Path) -> "Release":
        record, sheets = store.load_record(path), read_ledger(ledger_path(path))
        if file_sha256(ledger_path(path)) != record.ledger_sha256:
            raise CalibrateError(f"{ledger_path(path)} is not the ledger that {path} was written with; restore it")
        return cls(record, sheets)

    def verdicts_on(self, name: str, table: LabelTable) -> dict[str, Columns]:
        """Its verdicts on the same items. A user's own ids show that items are the same only if all the rows are."""
        before = self.record.dataset(name)
        if before and (table.ids_are_hashes or before.census.content_sha256 == table.census.content_sha256):
            return self.sheets[name].aligned(table.ids)
        return {}


@dataclass(frozen=True)
class Measurement:
    judges: list[JudgeInfo]
    datasets: list[Dataset]
    sheets: dict[str, Sheet]
    workers: int
    failures: dict[str, str]  # the judges that were asked for by name and measured nowhere, with the reason


def calibrate(
    config: Config,
    *,
    recorded: Sequence[str] = (),
    version: str | None = None,
    output: Path | None = None,
    progress: Progress = no_progress,
) -> tuple[Path, Record, Mapping[str, str]]:
    """Returns where the record was saved, the record, and the named judges that could not run."""
    started, content = time.perf_counter(), config.paths.content
    path = output or (store.release_path(content, version) if version else store.draft_path(content))
    store.check_writable(path, version)
    previous = _previous_release(path.parent if version else content / "calibration", version)
    prose = store.current_prose(content) if version else None
    sources, fallback = _open_data(config, is_release=version is not None)
    entries, selection = choose_judges(config, sources, recorded)
    found = measure_sources(config, sources, entries, selection, previous, progress, may_download=not fallback)
    link = previous and previous.record.version and Link(version=previous.record.version, sha256=previous.record.sha256)
    made_by = provenance(found.workers, time.perf_counter() - started)

    def make_record(ledger_sha256: str) -> Record:
        return Record(
            format="judge-calibration/record",
            format_version=1,
            version=version,
            sha256="0" * 64,
            ledger_sha256=ledger_sha256,
            previous=link or None,
            fallback=fallback,
            method=Method(version=METHOD_VERSION, confidence=CONFIDENCE, folds=config.run.folds, seed=config.run.seed),
            provenance=made_by,
            prose=prose,
            judges=found.judges,
            datasets=found.datasets,
        )

    return path, store.save(path, found.sheets, make_record), found.failures


def _previous_release(folder: Path, version: str | None) -> Release | None:
    releases = store.releases_in(folder)
    earlier = [name for name in releases if not version or store.version_key(name) < store.version_key(version)]
    return Release.load(releases[earlier[-1]]) if earlier else None


def _open_data(config: Config, *, is_release: bool) -> tuple[list[Source], str | None]:
    """The sources, and why the sample stands in for WildGuardTest if it does."""
    try:
        return open_sources(config.run.data or ["wildguardtest"], config), None
    except Unavailable as error:
        if config.run.data:
            raise
        if is_release:
            raise CalibrateError(f"{error}. A release never falls back on the sample") from None
        log.warning("%s", error)
        log.warning("Running on the built-in SAMPLE instead. Its figures say nothing of how good a judge is.")
        return open_sources(["sample"], config), f"WildGuardTest could not be loaded: {publishable(str(error))}."


def choose_judges(
    config: Config, sources: Iterable[Source], recorded: Sequence[str]
) -> tuple[dict[str, Entry], Selection]:
    """`recorded` are the judges from --recorded. With those and no choice of judges, only they run."""
    entries = configured_judges(config)
    brought = {
        name: replace(build(name, {"type": "recorded", **settings}, {}), only_for=source.name)
        for source in sources
        for name, settings in source.own_judges.items()
        if name not in entries and _has_column(source, settings["column"])
    }
    entries |= brought
    if recorded and config.origins.get(("run", "judges")) != "command line":
        return entries, select(recorded, entries)
    return entries, select(config.run.judges, entries, [*recorded, *brought])


def _has_column(source: Source, column: str) -> bool:
    """A partial copy of a benchmark lacks some of its recorded judges."""
    if not source.columns:
        for _ in source.items():
            pass
    return header_key(column) in source.columns


def measure_sources(
    config: Config,
    sources: Sequence[Source],
    entries: Mapping[str, Entry],
    selection: Selection,
    previous: Release | None = None,
    progress: Progress = no_progress,
    *,
    may_download: bool = True,
) -> Measurement:
    tables = _read_tables(sources, {name: entries[name] for name in selection.names}, progress)
    origins = [source.origin(table.census.content_sha256) for source, table in zip(sources, tables, strict=True)]
    data = [Data(s, table.ids, s, frozenset(table.fails)) for s, table in zip(sources, tables, strict=True)]
    results: list[dict[str, Result]] = [{} for _ in sources]
    with Panel(entries, config, progress, may_download=may_download) as panel:
        names = panel.line_up(selection.names)
        for name in names:  # judge by judge, so that each model is loaded once
            for one, found in zip(data, results, strict=True):
                if entries[name].only_for in (None, one.source.name):
                    found[name] = panel.result(name, one)
    judges, failures = [], {}
    for name in names:
        tries = [found[name] for found in results if name in found]
        judges.append(_describe(name, entries[name].type, tries[0]))
        _report(name, tries)
        if name in selection.named and all(found.run.reason for found in tries):
            failures[name] = tries[0].run.reason or ""

    datasets, sheets = [], {}
    for source, table, origin, found in zip(sources, tables, origins, results, strict=True):
        runs = [result.run for result in found.values()]
        sheets[source.name] = Sheet(table.ids, {name: r.columns for name, r in found.items() if r.columns})
        before = previous.verdicts_on(source.name, table) if previous else {}
        datasets.append(
            Dataset(
                name=source.name,
                about=source.about,
                origin=origin,
                layout=source.layout.model_dump(mode="json"),
                census=table.census,
                repairs=dict(source.repairs),
                runs=runs,
                tasks=tally(table, runs, sheets[source.name].judges, before),
            )
        )
    return Measurement(judges, datasets, sheets, panel.executor.workers, failures)


def recorded_columns(entries: Mapping[str, Entry], source: str) -> dict[str, VerdictColumn]:
    return {
        name: entry.judge
        for name, entry in entries.items()
        if isinstance(entry.judge, RecordedJudge) and entry.only_for in (None, source)
    }


def _read_tables(sources: Sequence[Source], entries: Mapping[str, Entry], progress: Progress) -> list[LabelTable]:
    tables = []
    for source in sources:
        with progress(f"reading {source.name}", None):
            table = read_labels(source, recorded_columns(entries, source.name))
        tables.append(table)
        census = table.census
        if census.groups < min(census.items, FEW_GROUPS):
            log.warning(
                "%s: its items fall in only %d group(s), so its intervals are rough", source.name, census.groups
            )
        if conflicts := sum(census.conflicts.values()):
            log.warning("%s: %d text(s) appear with conflicting labels; every copy is kept", source.name, conflicts)
    columns = set().union(*(source.columns for source in sources)) - {""}
    for name, spec in recorded_columns(entries, "").items():
        if header_key(spec.column) not in columns:
            raise CalibrateError(f"--recorded {name}: no column {spec.column!r}. {suggest(spec.column, columns)}")
    return tables


def _describe(name: str, kind: str, result: Result) -> JudgeInfo:
    judge = result.judge
    return JudgeInfo(
        name=name,
        type=kind,
        description=publishable(judge.describe()),
        settings=publishable(judge.identity()),
        settings_sha256=judge.settings_sha256(),
        runtime=publishable(judge.runtime()),
        developed_on=list(judge.developed_on),
        trained_beside=judge.trained_beside(),
    )


def settings_that_differ(recorded: JudgeInfo, judge: BaseJudge) -> list[str]:
    here = publishable(judge.identity())
    return [key for key in {**here, **recorded.settings} if here.get(key) != recorded.settings.get(key)]


def _report(name: str, results: Sequence[Result]) -> None:
    for reason in dict.fromkeys(result.run.reason for result in results if result.run.reason):
        log.warning("%s is not measured: %s", name, reason)
    for result in results:
        if result.run.left_out:
            log.warning("%s was trained on %d of these items, which are left out", name, result.run.left_out)
        for task, reason in result.run.tasks_not_measured.items():
            log.warning("%s is not measured on %s: %s", name, task, reason)
        if erred := [v for v in next(iter(result.columns.values()), ()) if v and v.transient]:
            log.warning("%s erred on %d item(s), which count as UNSURE (%s)", name, len(erred), erred[0].note)
