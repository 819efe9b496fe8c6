"""Reads a record's data again as it was read then, and counts its ledger against the labels once more."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from calibrate.config.settings import Config
from calibrate.errors import CalibrateError
from calibrate.lineup.items import Progress
from calibrate.record import store
from calibrate.record.findings import Findings, differences
from calibrate.record.ledger import VerdictTable, ledger_path, read_ledger
from calibrate.record.schema import Comparison, Dataset, Record
from calibrate.record.verify import recount_differences
from calibrate.reports.diff import Key
from calibrate.sources.older.readers import as_recorded, recorded_layout
from calibrate.sources.resolve import LOOKALIKE, SourceSpec, open_source
from calibrate.tally.labels import LabelTable, read_labels
from calibrate.tally.release import Release
from calibrate.tally.results import compare_versions, tally, with_verdict_counts
from calibrate.workflows.recheck.older import OtherRelease
from calibrate.workflows.recheck.rerun import judge_again


def open_as_recorded(record: Record, texts: Sequence[str], config: Config) -> list[tuple[Dataset, LabelTable]]:
    """Reads the labels of each source with the columns, ids and method that the record was made with."""
    # A task that was defined since has no part in the record, even if the data has a column for it.
    config, opened = config.model_copy(update={"tasks": {}}).with_tasks(record.tasks), []
    for spec in (SourceSpec.parse(text, config) for text in texts):
        if not record.dataset(spec.name) and record.dataset(named := spec.name.removesuffix(LOOKALIKE)):
            spec = SourceSpec.parse(f"{named}={spec.location}", config)
        own = [entry for entry in record.datasets if entry.origin.kind == "user"]
        dataset = record.dataset(spec.name) or (own[0] if len(own) == 1 and not spec.benchmark else None)
        if not dataset:
            names = ", ".join(entry.name for entry in record.datasets)
            raise CalibrateError(f"the record has no data set {spec.name!r}, but {names}; write --data NAME=PATH")
        is_named = spec.entry or spec.benchmark or dataset.name in config.datasets
        given = config.typed_table if is_named else config.table  # the record knows the rest
        labels = {task: column for task, column in given.labels.items() if task in record.task_names}
        layout = given.model_copy(update={"labels": labels}).over(recorded_layout(record, dataset))
        source = as_recorded(open_source(spec, layout, config), record, dataset)
        opened.append((dataset, read_labels(source)))
    return opened


def recount(
    path: Path,
    record: Record,
    findings: Findings,
    config: Config,
    progress: Progress,
    *,
    rerun: bool,
    sample: int | None,
) -> set[str]:
    """Counts each data set again, and adds to the findings. Returns the names of the data sets that it checked."""
    config = config.with_tasks(record.tasks)
    opened = open_as_recorded(record, config.run.data, config)
    try:
        ledger = read_ledger(ledger_path(path))
    except CalibrateError as error:
        findings.problems.append(f"ledger: {error}")
        return set()
    previous, other = _previous_release(path, record, config, findings), OtherRelease.of(record)
    for dataset, table in opened:
        if not (stored := ledger.get(dataset.name)):
            findings.problems.append(f"ledger: has no item of {dataset.name}")
            continue
        is_certain, cause = other.reader_as_cause(dataset, table) if other else (False, "")
        if is_certain:
            findings.problems.append(f"{dataset.name}: {cause}")
            findings.unchecked.append(f"{dataset.name}: the ledger against the labels, since the rows are not the same")
            continue
        known = len(findings.problems)
        if _count_again(record, dataset, table, stored, previous, findings) and rerun:
            judge_again(record, dataset, table, stored, findings, config, progress, sample)
        if table.has_chats and table.source.reader.is_older:
            findings.unchecked.append(f"{dataset.name}: system messages and tool calls, which this format did not hash")
        if cause and findings.problems[known:]:
            findings.problems.insert(known, f"{dataset.name}: {cause}")
    return {dataset.name for dataset, _ in opened}


def _count_again(
    record: Record,
    dataset: Dataset,
    table: LabelTable,
    ledger: VerdictTable,
    previous: Release | None,
    findings: Findings,
) -> bool:
    """Holds one data set's counts against its ledger and labels. Returns False if those two share no item."""
    matched = len(set(ledger.ids) & set(table.ledger_ids))
    summary = f"{dataset.name}: {matched} of the ledger's {len(ledger.ids)} ids matched the data's {len(table.ids)}"
    if not matched == len(ledger.ids) == len(table.ids):
        findings.problems.append(f"{summary}, so this is not the data that was measured")
    if not matched:
        return False
    compared = previous if previous and (table.rules.follows_renames or previous.record.dataset(dataset.name)) else None
    before = compared.verdicts_on(dataset.name, table, dataset.origin) if compared else {}
    rewrites = {name: ledger.aligned(table.ledger_ids, name) for name in ledger.rewrites}
    rebuilt = tally(table, dataset.runs, ledger.aligned(table.ledger_ids), before, rewrites)
    findings.problems += recount_differences(
        dataset, table.census, table.audit, rebuilt, with_previous=bool(previous or not record.previous)
    )
    if table.rules.counts_causes and matched == len(ledger.ids):
        findings.problems += _miscounted_runs(dataset, ledger)
    findings.checked.append(f"{summary}; its counts and figures were rebuilt from the ledger and the labels")
    return True


def _miscounted_runs(dataset: Dataset, ledger: VerdictTable) -> Iterator[str]:
    """Names each count of UNSURE causes, or of varied verdicts, that the ledger does not bear out."""
    for run in dataset.runs:
        counted = with_verdict_counts(run, ledger.judges.get(run.judge, {}))
        where = f"datasets[{dataset.name}].runs[{run.judge}]"
        yield from differences(run.model_dump(mode="json"), counted.model_dump(mode="json"), where)


def _previous_release(path: Path, record: Record, config: Config, findings: Findings) -> Release | None:
    if not record.previous:
        return None
    with suppress(CalibrateError):
        beside = store.releases_in(path.parent).get(record.previous.version)
        release = Release.load(beside or store.find_record(record.previous.version, config.paths.content))
        if release.record.sha256 == record.previous.sha256:
            return release
    findings.unchecked.append(
        f"the paired counts against v{record.previous.version}: that release is not here, or not whole"
    )
    return None


def paired_counts(old_path: Path, new_path: Path, config: Config) -> dict[Key, Comparison]:
    """Counts the items on which two records differ, on the data sets given with --data."""
    old, new = Release.load(old_path), Release.load(new_path)
    pairs = {}
    for dataset, table in open_as_recorded(new.record, config.run.data, config):
        if table.census.content_sha256 != dataset.census.content_sha256:
            raise CalibrateError(f"this is not the {dataset.name} that {new.record.title} was measured on")
        before, after = (release.verdicts_on(dataset.name, table, dataset.origin) for release in (old, new))
        for task in table.fails:
            for judge in after:
                if pair := compare_versions(table, task, judge, before, after):
                    pairs[dataset.name, task, judge] = pair
    return pairs
