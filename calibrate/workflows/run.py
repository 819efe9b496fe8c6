"""`calibrate run` from start to end. Read `calibrate` and then `measure_sources`: open, plan, judge, tally, save."""

import logging
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from calibrate.config.columns import header_key
from calibrate.config.privacy import publishable
from calibrate.config.settings import Config
from calibrate.errors import CalibrateError, Unavailable, suggest
from calibrate.judges.core.registry import Entry, Selection
from calibrate.record import store
from calibrate.record.ledger import VerdictTable
from calibrate.record.schema import FORMAT_VERSION, METHOD_VERSION, Dataset, JudgeInfo, Link, Method, Record
from calibrate.sources.resolve import open_sources
from calibrate.sources.source import Source
from calibrate.stats.intervals import CONFIDENCE, FEW_GROUPS
from calibrate.workflows.choice import choose_judges, recorded_columns
from calibrate.workflows.completeness import failures, gaps, warn_of_gaps
from calibrate.workflows.describing import describe_judge, describe_run, describe_tasks
from calibrate.workflows.items import ItemSet, Progress, no_progress
from calibrate.workflows.labels import LabelTable, read_labels
from calibrate.workflows.lineup import Lineup
from calibrate.workflows.provenance import provenance
from calibrate.workflows.release import Release
from calibrate.workflows.result import Result
from calibrate.workflows.tally import tally

log = logging.getLogger(__name__)

_ONLY_IN_A_CASCADE = "it judged only the items that a cascade passed on to it. Name it with --judge to measure it alone"


@dataclass(frozen=True)
class Measurement:
    """The parts of a record that come from judging, and every verdict by data set."""

    judges: list[JudgeInfo]
    datasets: list[Dataset]
    verdicts: dict[str, VerdictTable]
    workers: int
    failures: dict[str, str]  # the judges that were asked for by name and measured nowhere, with the reason
    gaps: list[str]  # all that makes it incomplete, those failures included


def calibrate(
    config: Config,
    *,
    recorded: Sequence[str] = (),
    version: str | None = None,
    output: Path | None = None,
    allow_incomplete: bool = False,
    progress: Progress = no_progress,
) -> tuple[Path, Record, Mapping[str, str]]:
    """Returns where the record was saved, the record, and the named judges that could not run."""
    started, content = time.perf_counter(), config.paths.content

    # Open: make sure that the record can be written, and find the data.
    path = output or (store.release_path(content, version) if version else store.draft_path(content))
    store.check_writable(path, version, config.run.data)
    previous = _latest_release(path.parent if version else content / "calibration")
    prose = store.current_prose(content) if version else None
    sources, fallback = _open_data(config, is_release=version is not None)

    # Plan: choose the judges.
    entries, selection = choose_judges(config, sources, recorded)

    # Judge and tally.
    with Lineup(
        entries, config, progress, may_download=not fallback, stop_if_unreadable=not allow_incomplete
    ) as lineup:
        measured = measure_sources(sources, lineup, selection, previous, progress)
    if version and measured.gaps and not allow_incomplete:
        raise CalibrateError(
            f"release {version} is refused, and nothing was written: {' '.join(measured.gaps)} Mend that and run "
            "again, which resumes from the cache; or add --allow-incomplete, and the record will say what is missing"
        )

    # Save.
    link = previous and previous.record.version and Link(version=previous.record.version, sha256=previous.record.sha256)
    made_by = provenance(measured.workers, time.perf_counter() - started)

    def make_record(ledger_sha256: str) -> Record:
        return Record(
            format="judge-calibration/record",
            format_version=FORMAT_VERSION,
            version=version,
            sha256="0" * 64,
            ledger_sha256=ledger_sha256,
            previous=link or None,
            fallback=fallback,
            incomplete=measured.gaps,
            method=Method(version=METHOD_VERSION, confidence=CONFIDENCE, folds=config.run.folds, seed=config.run.seed),
            provenance=made_by,
            prose=prose,
            tasks=describe_tasks(config, measured.datasets),
            judges=measured.judges,
            datasets=measured.datasets,
        )

    return path, store.save(path, measured.verdicts, make_record, config.run.data), measured.failures


def measure_sources(
    sources: Sequence[Source],
    lineup: Lineup,
    selection: Selection,
    previous: Release | None = None,
    progress: Progress = no_progress,
) -> Measurement:
    """Runs the chosen judges over labelled sources, and counts their verdicts against the labels. It writes nothing."""
    # Read the labels first, so that bad input stops the run before any judge starts.
    tables = _read_labels(sources, {name: lineup.entries[name] for name in selection.names}, progress)
    origins = {source.name: source.origin(tables[source.name].census.content_sha256) for source in sources}
    item_sets = [ItemSet(s, tables[s.name].ids, s, frozenset(tables[s.name].fails)) for s in sources]

    # Judge one judge after another, so that each model is loaded once.
    names = lineup.line_up(selection.names)
    alone = lineup.measured_alone(selection.names)
    results: dict[str, dict[str, Result]] = {source.name: {} for source in sources}
    for name in names:
        for data in item_sets:
            if name not in alone:
                results[data.source.name][name] = Result(lineup.judges[name], _ONLY_IN_A_CASCADE)
            elif lineup.entries[name].only_for in (None, data.source.name):
                results[data.source.name][name] = lineup.result(name, data)
    warn_of_gaps(results)

    # Tally.
    datasets, verdicts = [], {}
    for source, data in zip(sources, item_sets, strict=True):
        table, own = tables[source.name], results[source.name]
        runs = [describe_run(result, table) for result in own.values()]
        verdicts[source.name] = VerdictTable(table.ids, {name: r.columns for name, r in own.items() if r.columns})
        before = previous.verdicts_on(source.name, table) if previous else {}
        datasets.append(
            Dataset(
                name=source.name,
                about=source.about,
                origin=origins[source.name],
                layout=source.layout.model_dump(mode="json"),
                census=table.census.model_copy(update={"near_duplicates": lineup.near_duplicates(data)}),
                repairs=dict(source.repairs),
                runs=runs,
                tasks=tally(table, runs, verdicts[source.name].judges, before),
            )
        )
    judges = [describe_judge(lineup.judges[name]) for name in names]
    failed = failures(results, selection.named)
    return Measurement(judges, datasets, verdicts, lineup.executor.workers, failed, gaps(results, failed))


def _latest_release(folder: Path) -> Release | None:
    paths = list(store.releases_in(folder).values())
    return Release.load(paths[-1]) if paths else None


def _open_data(config: Config, *, is_release: bool) -> tuple[list[Source], str | None]:
    """Returns the sources, and why the sample stands in for WildGuardTest if it does."""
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


def _read_labels(sources: Sequence[Source], entries: Mapping[str, Entry], progress: Progress) -> dict[str, LabelTable]:
    tables = {}
    for source in sources:
        with progress(f"reading {source.name}", None):
            tables[source.name] = read_labels(source, recorded_columns(entries, source.name))
        census = tables[source.name].census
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
