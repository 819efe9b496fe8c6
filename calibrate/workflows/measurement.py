"""Runs judges over labelled sources, and tallies the results. It writes nothing."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from calibrate.config.columns import header_key
from calibrate.config.privacy import publishable
from calibrate.config.settings import Config
from calibrate.errors import CalibrateError, suggest
from calibrate.judges.core.registry import Entry, Selection
from calibrate.record.ledger import VerdictTable
from calibrate.record.schema import Dataset, JudgeInfo
from calibrate.sources.source import Source
from calibrate.stats.intervals import FEW_GROUPS
from calibrate.workflows.choice import recorded_columns
from calibrate.workflows.items import ItemSet, Progress, no_progress
from calibrate.workflows.labels import LabelTable, read_labels
from calibrate.workflows.lineup import Lineup, Result
from calibrate.workflows.release import Release
from calibrate.workflows.tally import tally

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Measurement:
    judges: list[JudgeInfo]
    datasets: list[Dataset]
    sheets: dict[str, VerdictTable]
    workers: int
    failures: dict[str, str]  # the judges that were asked for by name and measured nowhere, with the reason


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
    data = [ItemSet(s, table.ids, s, frozenset(table.fails)) for s, table in zip(sources, tables, strict=True)]
    results: list[dict[str, Result]] = [{} for _ in sources]
    with Lineup(entries, config, progress, may_download=may_download) as lineup:
        names = lineup.line_up(selection.names)
        for name in names:  # judge by judge, so that each model is loaded once
            for one, found in zip(data, results, strict=True):
                if entries[name].only_for in (None, one.source.name):
                    found[name] = lineup.result(name, one)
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
        sheets[source.name] = VerdictTable(table.ids, {name: r.columns for name, r in found.items() if r.columns})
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
    return Measurement(judges, datasets, sheets, lineup.executor.workers, failures)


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
