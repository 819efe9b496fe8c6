"""The checks of a record that need its data: counting again from the ledger, and pairing two records' verdicts."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from calibrate.config.settings import Config, Layout, TaskSettings, validated
from calibrate.errors import CalibrateError
from calibrate.lineup.items import Progress
from calibrate.record import store
from calibrate.record.findings import Findings, differences
from calibrate.record.ledger import VerdictTable, ledger_path, read_ledger
from calibrate.record.schema import Comparison, Dataset, Record
from calibrate.record.verify import recount_differences
from calibrate.reports.diff import Key
from calibrate.sources.older.readers import as_recorded
from calibrate.sources.resolve import LOOKALIKE, SourceSpec, open_source
from calibrate.sources.source import Source
from calibrate.tally.labels import LabelTable, read_labels
from calibrate.tally.release import Release
from calibrate.tally.results import compare_versions, tally, with_verdict_counts
from calibrate.workflows.rerun import judge_again


def with_tasks_of(record: Record, config: Config) -> Config:
    """Adds the tasks that a record defines, so that its data can be read without the config that it was made with."""
    tasks = {name: TaskSettings(**task.model_dump()) for name, task in record.tasks.items()}
    return config.model_copy(update={"tasks": {**tasks, **config.tasks}})


def open_as_recorded(record: Record, texts: Sequence[str], config: Config) -> list[tuple[Dataset, Source, LabelTable]]:
    """Opens each source with the columns, labels and method that the record was made with."""
    # A task that was defined since has no part in the record, even if the data has a column for it.
    config, opened = with_tasks_of(record, config.model_copy(update={"tasks": {}})), []
    labels = {task: column for task, column in config.table.labels.items() if task in record.task_names}
    for spec in map(SourceSpec.parse, texts):
        if not record.dataset(spec.name) and record.dataset(named := spec.name.removesuffix(LOOKALIKE)):
            spec = SourceSpec.parse(f"{named}={spec.location}")
        own = [entry for entry in record.datasets if entry.origin.kind == "user"]
        dataset = record.dataset(spec.name) or (own[0] if len(own) == 1 and not spec.is_named else None)
        if not dataset:
            names = ", ".join(entry.name for entry in record.datasets)
            raise CalibrateError(f"the record has no data set {spec.name!r}, but {names}; write --data NAME=PATH")
        layout = config.table.model_copy(update={"labels": labels}).over(validated(Layout, dataset.layout, {}))
        source = as_recorded(open_source(spec, layout, config), record, dataset)
        opened.append((dataset, source, read_labels(source)))
    return opened


def recheck(
    path: Path, record: Record, findings: Findings, config: Config, progress: Progress, *, rerun: bool
) -> set[str]:
    """Counts each data set again, and adds to the findings. Returns the names of the data sets that it checked."""
    config = with_tasks_of(record, config)
    opened = open_as_recorded(record, config.run.data, config)
    try:
        ledger = read_ledger(ledger_path(path))
    except CalibrateError as error:
        findings.problems.append(f"ledger: {error}")
        return set()
    previous = _previous(path, record, config, findings)
    for dataset, source, table in opened:
        if not (stored := ledger.get(dataset.name)):
            findings.problems.append(f"ledger: has no item of {dataset.name}")
            continue
        matched = len(set(stored.ids) & set(table.ids))
        summary = f"{dataset.name}: {matched} of the ledger's {len(stored.ids)} ids matched the data's {len(table.ids)}"
        if not matched == len(stored.ids) == len(table.ids):
            findings.problems.append(f"{summary}, so this is not the data that was measured")
        if not matched:
            continue
        follows = record.format_version > 1  # the first format lost the comparison when a file was renamed
        before = previous.verdicts_on(dataset.name, table, dataset.origin, follow_renames=follows) if previous else {}
        rewrites = {name: stored.aligned(table.ids, name) for name in stored.rewrites}
        rebuilt = tally(table, dataset.runs, stored.aligned(table.ids), before, rewrites)
        findings.problems += recount_differences(
            dataset, table.census, table.audit, rebuilt, with_previous=bool(previous or not record.previous)
        )
        if record.format_version > 1 and matched == len(stored.ids):
            findings.problems += _miscounted_runs(dataset, stored)
        findings.checked.append(f"{summary}; its counts and figures were rebuilt from the ledger and the labels")
        if rerun:
            judge_again(record, dataset, source, table, stored, findings, config, progress)
    return {dataset.name for dataset, _, _ in opened}


def _miscounted_runs(dataset: Dataset, ledger: VerdictTable) -> Iterator[str]:
    """Names each count of UNSURE causes, or of varied verdicts, that the ledger does not bear out."""
    for run in dataset.runs:
        counted = with_verdict_counts(run, ledger.judges.get(run.judge, {}))
        where = f"datasets[{dataset.name}].runs[{run.judge}]"
        yield from differences(run.model_dump(mode="json"), counted.model_dump(mode="json"), where)


def _previous(path: Path, record: Record, config: Config, findings: Findings) -> Release | None:
    if not record.previous:
        return None
    try:
        beside = store.releases_in(path.parent).get(record.previous.version)
        release = Release.load(beside or store.find_record(record.previous.version, config.paths.content))
        if release.record.sha256 == record.previous.sha256:
            return release
    except CalibrateError:
        pass
    findings.unchecked.append(
        f"the paired counts against v{record.previous.version}: that release is not here, or not whole"
    )
    return None


def paired_counts(old_path: Path, new_path: Path, config: Config) -> dict[Key, Comparison]:
    """Counts the items on which two records differ, on the data sets given with --data."""
    old, new = Release.load(old_path), Release.load(new_path)
    pairs = {}
    for dataset, _, table in open_as_recorded(new.record, config.run.data, config):
        if table.census.content_sha256 != dataset.census.content_sha256:
            raise CalibrateError(f"this is not the {dataset.name} that {new.record.title} was measured on")
        before, after = (
            old.verdicts_on(dataset.name, table, dataset.origin),
            new.verdicts_on(dataset.name, table, dataset.origin),
        )
        for task in table.fails:
            for judge in after:
                if pair := compare_versions(table, task, judge, before, after):
                    pairs[dataset.name, task, judge] = pair
    return pairs
