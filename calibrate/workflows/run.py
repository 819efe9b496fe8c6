"""`calibrate run` from start to end. Read `calibrate` and then `measure_sources`: open, plan, judge, tally, save."""

import logging
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from calibrate.config.columns import header_key
from calibrate.config.privacy import publishable
from calibrate.config.settings import Config, ReadOnly
from calibrate.errors import CalibrateError, Unavailable, suggest
from calibrate.judges.core.registry import Selection
from calibrate.lineup.choice import choose_judges, recorded_columns
from calibrate.lineup.completeness import could_not_run, failures, gaps, warn_of_gaps
from calibrate.lineup.describing import describe_judge, describe_run, describe_tasks
from calibrate.lineup.items import ItemSet, Progress, no_progress
from calibrate.lineup.judge_result import JudgeResult
from calibrate.lineup.lineup import Lineup
from calibrate.lineup.resolved_judge import ResolvedJudge
from calibrate.lineup.robustness import (
    Robustness,
    announce_cost,
    describe_rewrites,
    judge_rewrites,
    rewritten_sets,
    verdicts_by_rewrite,
)
from calibrate.record import store
from calibrate.record.heading import heading_of
from calibrate.record.ledger import VerdictTable
from calibrate.record.loading import load_record
from calibrate.record.provenance import provenance
from calibrate.record.schema import (
    FORMAT_VERSION,
    METHOD_VERSION,
    Dataset,
    JudgeInfo,
    Link,
    Method,
    Record,
    SafeThreshold,
)
from calibrate.reports.diff import Key
from calibrate.reports.wording import listed
from calibrate.sources.resolve import open_sources
from calibrate.sources.source import Source
from calibrate.stats.intervals import CONFIDENCE, FEW_GROUPS
from calibrate.tally.labels import LabelCollector, LabelTable
from calibrate.tally.release import Release
from calibrate.tally.results import tally
from calibrate.tally.thresholds import exact_thresholds
from calibrate.verdicts import answering

log = logging.getLogger(__name__)

_UNSEALED = "0" * 64  # stands for a hash until the record is saved
_IN_A_CASCADE = Unavailable(
    "it judged only the items that a cascade passed on to it", "name it with --judge to measure it alone"
)


@dataclass(frozen=True)
class Measurement:
    """The parts of a record that come from judging, and every verdict by data set."""

    judges: list[JudgeInfo]
    datasets: list[Dataset]
    verdicts: dict[str, VerdictTable]
    workers: int
    failures: dict[str, str]  # the judges that were asked for by name and measured nowhere, with the reason
    gaps: list[str]  # all that makes it incomplete, those failures included
    thresholds: dict[Key, list[SafeThreshold]]  # exact ones, which would give labels away and so are never stored

    @property
    def has_verdicts(self) -> bool:
        return any(table.judges for table in self.verdicts.values())


def calibrate(
    config: Config,
    *,
    recorded: Sequence[str] = (),
    version: str | None = None,
    output: Path | None = None,
    robustness: bool = False,
    allow_incomplete: bool = False,
    progress: Progress = no_progress,
) -> tuple[Path, Record, Measurement]:
    """Returns where the record was saved, the record, and all that was measured for it."""
    started, content = time.perf_counter(), config.paths.content

    # Open: make sure that the record can be written, and find the data.
    path = output or (store.release_path(content, version) if version else store.draft_path(content))
    store.check_writable(path, version, config.run.data)
    previous = _latest_release(path.parent if version else content / "calibration")
    if version and not previous:
        log.info("This will be the first release in %s, so it follows no earlier one.", path.parent.resolve())
    prose = store.current_prose(content) if version else None
    sources, fallback = _open_data(config, path, is_release=version is not None)

    # Plan: choose the judges, and the rewrites to test them with.
    entries, selection = choose_judges(config, sources, recorded)
    rewrites = config.rewrites if robustness else {}

    # Judge and tally.
    with Lineup(
        entries,
        config,
        progress,
        may_download=not fallback,
        stop_if_unreadable=not allow_incomplete,
        is_release=bool(version),
    ) as lineup:
        measured = measure_sources(sources, lineup, selection, previous, rewrites)
    if version and measured.gaps and not allow_incomplete:
        raise CalibrateError(
            f"release {version} is refused, and nothing was written: {' '.join(measured.gaps)} Mend that and run "
            "again, which resumes from the cache; or add --allow-incomplete, and the record will say what is missing"
        )
    if measured.failures and not allow_incomplete and path.is_file() and not measured.has_verdicts:
        raise CalibrateError(f"{' '.join(measured.gaps)} Nothing was measured, so {path} is left as it was")

    # Save.
    link = previous and previous.record.version and Link(version=previous.record.version, sha256=previous.record.sha256)
    record = Record(
        format="judge-calibration/record",
        format_version=FORMAT_VERSION,
        version=version,
        sha256=_UNSEALED,
        ledger_sha256=_UNSEALED,
        previous=link or None,
        fallback=fallback,
        incomplete=measured.gaps,
        could_not_run=could_not_run(measured.failures),
        method=Method(version=METHOD_VERSION, confidence=CONFIDENCE, folds=config.run.folds, seed=config.run.seed),
        provenance=provenance(measured.workers, time.perf_counter() - started),
        prose=prose,
        tasks=describe_tasks(config, measured.datasets),
        rewrites=describe_rewrites(rewrites),
        judges=measured.judges,
        datasets=measured.datasets,
    )
    return path, store.save(path, record, measured.verdicts, config.run.data), measured


def measure_sources(
    sources: Sequence[Source],
    lineup: Lineup,
    selection: Selection,
    previous: Release | None = None,
    rewrites: Mapping[str, str] = ReadOnly(),
) -> Measurement:
    """Runs the chosen judges over labelled sources, and counts their verdicts against the labels. It writes nothing."""
    # Read the labels first, so that bad input stops the run before any slow judge starts.
    tables, item_sets = _read_labels(sources, lineup, selection.names)
    origins = {source.name: source.origin(tables[source.name].census.content_sha256) for source in sources}
    rewritten = cache(lambda name, sample: rewritten_sets(item_sets[name], tables[name], rewrites, sample))

    # Judge, with one judge after another, so that each model is loaded once.
    judges = lineup.line_up(selection.names)
    due = {name: _with_labels(lineup, selection.names, table) for name, table in tables.items()}
    listing = {name: [one for one in due[name] if lineup.entries[one].is_measured_on(name)] for name in due}
    taking_part = {name: {*due[name], *lineup.line_up(listing[name])} for name in due}  # members included
    alone = {name: lineup.measured_alone(listing[name]) for name in due}
    _warn_of_unlabelled([lineup.judges[name] for name in sorted(selection.named)], tables.values())
    for judge in judges:
        sample = lineup.entries[judge].rewrite_sample
        announce_cost(
            lineup.judges[judge], [one for name in item_sets if judge in alone[name] for one in rewritten(name, sample)]
        )
    results: dict[str, dict[str, JudgeResult]] = {name: {} for name in item_sets}
    tested: dict[str, dict[str, Robustness]] = {name: {} for name in item_sets}
    for judge in judges:
        for name, data in item_sets.items():
            if judge in taking_part[name] and not lineup.entries[judge].came_with_other_data(name):
                result = _result(lineup, judge, data, is_alone=judge in alone[name])
                sets = rewritten(name, lineup.entries[judge].rewrite_sample)
                results[name][judge], tested[name][judge] = result, judge_rewrites(lineup, judge, result, sets)
    warn_of_gaps(results, tested)

    # Tally.
    datasets, verdicts, thresholds = [], {}, dict[Key, list[SafeThreshold]]()
    for source in sources:
        name, table = source.name, tables[source.name]
        trainer = lineup.trainer(item_sets[name])
        runs = [describe_run(result, table, tested[name][judge], trainer) for judge, result in results[name].items()]
        given = {judge: result.columns for judge, result in results[name].items() if result.columns}
        verdicts[name] = VerdictTable(table.ledger_ids, given, verdicts_by_rewrite(tested[name]))
        before = previous.verdicts_on(name, table, origins[name]) if previous else {}
        datasets.append(
            Dataset(
                name=name,
                about=source.about,
                origin=origins[name],
                layout=source.layout.model_dump(mode="json"),
                census=table.census.model_copy(update=trainer.census if trainer else {}),
                audit=table.audit,
                repairs=dict(source.repairs),
                runs=runs,
                tasks=tally(table, runs, given, before, verdicts[name].rewrites),
            )
        )
        thresholds |= exact_thresholds(datasets[-1], table, given)
    described = [describe_judge(lineup.judges[judge], sources) for judge in judges]
    failed = failures(results, selection.named)
    return Measurement(
        described, datasets, verdicts, lineup.executor.workers, failed, gaps(results, tested, failed), thresholds
    )


def _with_labels(lineup: Lineup, names: Sequence[str], table: LabelTable) -> list[str]:
    """Returns the judges for which a data set has labels. Any other's verdicts on it could not be counted."""
    tasks = {name: lineup.judges[name].tasks for name in names}
    return [name for name in names if not tasks[name] or any(answering(tasks[name], task) for task in table.fails)]


def _result(lineup: Lineup, judge: str, data: ItemSet, *, is_alone: bool) -> JudgeResult:
    """Measures a judge, unless it is only a later member of a cascade."""
    if is_alone or not lineup.entries[judge].is_measured_on(data.source.name):
        return lineup.result(judge, data)
    return JudgeResult(lineup.judges[judge], _IN_A_CASCADE)


def _warn_of_unlabelled(judges: Iterable[ResolvedJudge], tables: Iterable[LabelTable]) -> None:
    """Says, before any slow or costly judge starts, which judges will get no figures."""
    labelled = list(dict.fromkeys(task for table in tables for task in table.fails))
    for judge in judges:
        if judge.tasks and not any(answering(judge.tasks, task) for task in labelled):
            log.warning(
                "%s answers %s, but the data has labels only for %s, so it is not asked and gets no figures. "
                "Set its `tasks` if it can answer another, or choose another judge",
                *(judge.name, listed(judge.tasks), listed(labelled)),
            )


def _latest_release(folder: Path) -> Release | None:
    paths = list(store.releases_in(folder).values())
    return Release.load(paths[-1]) if paths else None


def _open_data(config: Config, path: Path, *, is_release: bool) -> tuple[list[Source], str | None]:
    """Returns the sources, and why the sample stands in for WildGuardTest if it does."""
    try:
        return open_sources(config.run.data or ["wildguardtest"], config), None
    except Unavailable as error:
        if config.run.data:
            raise
        if is_release:
            raise CalibrateError(f"{error}. A release never falls back on the sample") from None
        replaced = load_record(path).datasets if store.record_exists(path) and heading_of(path) else []
        if any(dataset.origin.kind != "sample" for dataset in replaced):
            raise CalibrateError(
                f"{error}. The built-in sample does not stand in, since {path} is a draft of real data and would be "
                "replaced. Name your data with --data, or another file with --output"
            ) from None
        log.warning("%s", error)
        log.warning("Running on the built-in SAMPLE instead. Its figures say nothing of how good a judge is.")
        return open_sources(["sample"], config), f"WildGuardTest could not be loaded: {publishable(str(error))}."


def _read_labels(
    sources: Sequence[Source], lineup: Lineup, names: Sequence[str]
) -> tuple[dict[str, LabelTable], dict[str, ItemSet]]:
    """Makes the first pass over each source, in which those of the named judges that are instant also judge it."""
    entries, tables, item_sets = {name: lineup.entries[name] for name in names}, {}, {}
    for source in sources:
        collector = LabelCollector(source)
        item_sets[source.name] = ItemSet(source, collector.ids, source)
        lineup.share_reading(names, item_sets[source.name], collector.items(recorded_columns(entries, source.name)))
        tables[source.name] = collector.table()
        census, audit = tables[source.name].census, tables[source.name].audit
        for warning in audit.warnings if audit else ():
            log.warning("%s: %s", source.name, warning)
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
    return tables, item_sets
