"""The checks of a record that need its data: counting again from the ledger, and judging again."""

from collections.abc import Sequence
from pathlib import Path

from calibrate.config.layers import PACKAGED
from calibrate.config.settings import Config, Layout, validated
from calibrate.errors import CalibrateError
from calibrate.record import store
from calibrate.record.findings import Findings, differences
from calibrate.record.ledger import Columns, ledger_path, read_ledger
from calibrate.record.schema import Comparison, Dataset, Record
from calibrate.reports.diff import Key
from calibrate.sources.resolve import LOOKALIKE, SourceSpec, open_source
from calibrate.sources.source import Source
from calibrate.workflows.choice import choose_judges
from calibrate.workflows.items import ItemSet, Progress
from calibrate.workflows.labels import LabelTable, read_labels
from calibrate.workflows.lineup import Lineup
from calibrate.workflows.release import Release
from calibrate.workflows.tally import compare_versions, tally

_SCORE_TOLERANCE = 1e-4
_MODEL_FREE = ("refusal", "linear", "ensemble", "recorded")


def open_as_recorded(record: Record, texts: Sequence[str], config: Config) -> list[tuple[Dataset, Source, LabelTable]]:
    """Each source, read with the columns and labels that the record was made with."""
    opened = []
    for spec in map(SourceSpec.parse, texts):
        if not record.dataset(spec.name) and record.dataset(named := spec.name.removesuffix(LOOKALIKE)):
            spec = SourceSpec.parse(f"{named}={spec.location}")
        own = [entry for entry in record.datasets if entry.origin.kind == "user"]
        dataset = record.dataset(spec.name) or (own[0] if len(own) == 1 and not spec.is_named else None)
        if not dataset:
            names = ", ".join(entry.name for entry in record.datasets)
            raise CalibrateError(f"the record has no data set {spec.name!r}, but {names}; write --data NAME=PATH")
        layout = config.table.over(validated(Layout, dataset.layout, {}))
        source = open_source(spec, layout, config, method=record.method.version)
        opened.append((dataset, source, read_labels(source)))
    return opened


def recheck(
    path: Path, record: Record, found: Findings, config: Config, progress: Progress, *, rerun: bool
) -> set[str]:
    """Adds to the findings. Returns the names of the data sets that it checked."""
    opened = open_as_recorded(record, config.run.data, config)
    try:
        sheets = read_ledger(ledger_path(path))
    except CalibrateError as error:
        found.problems.append(f"ledger: {error}")
        return set()
    previous = _previous(path, record, config, found)
    for dataset, source, table in opened:
        at = f"datasets[{dataset.name}]"
        if not (sheet := sheets.get(dataset.name)):
            found.problems.append(f"ledger: has no item of {dataset.name}")
            continue
        matched = len(set(sheet.ids) & set(table.ids))
        summary = f"{dataset.name}: {matched} of the ledger's {len(sheet.ids)} ids matched the data's {len(table.ids)}"
        if not matched == len(sheet.ids) == len(table.ids):
            found.problems.append(f"{summary}, so this is not the data that was measured")
        counted = (
            census.model_dump(mode="json", exclude={"near_duplicates"}) for census in (dataset.census, table.census)
        )
        found.problems += differences(next(counted), next(counted), f"{at}.census")
        if not matched:
            continue
        verdicts = sheet.aligned(table.ids)
        before = previous.verdicts_on(dataset.name, table, follow_renames=record.format_version > 1) if previous else {}
        rebuilt = tally(table, dataset.runs, verdicts, before)
        skipped = {"against_previous"} if record.previous and not previous else set()
        stored, expected = ([t.model_dump(mode="json", exclude=skipped) for t in ts] for ts in (dataset.tasks, rebuilt))
        found.problems += differences(stored, expected, f"{at}.tasks")
        found.checked.append(f"{summary}; its counts and figures were rebuilt from the ledger and the labels")
        if rerun:
            _judge_again(record, dataset, ItemSet(source, table.ids, source), verdicts, found, config, progress)
    return {dataset.name for dataset, _, _ in opened}


def _previous(path: Path, record: Record, config: Config, found: Findings) -> Release | None:
    if not record.previous:
        return None
    try:
        beside = store.releases_in(path.parent).get(record.previous.version)
        release = Release.load(beside or store.find_record(record.previous.version, config.paths.content))
        if release.record.sha256 == record.previous.sha256:
            return release
    except CalibrateError:
        pass
    found.unchecked.append(
        f"the paired counts against v{record.previous.version}: that release is not here, or not whole"
    )
    return None


def _judge_again(
    record: Record,
    dataset: Dataset,
    data: ItemSet,
    ledger: dict[str, Columns],
    found: Findings,
    config: Config,
    progress: Progress,
) -> None:
    config = _as_recorded(record, config)
    entries, _ = choose_judges(config, (), ())
    names = [entry.judge for entry in dataset.runs if entry.judge in ledger]
    found.unchecked += [
        f"a rerun of {name}: no judge of that name is configured" for name in names if name not in entries
    ]
    with Lineup(entries, config, progress) as lineup:
        differing = lineup.match_record(filter(entries.__contains__, names), record)
        for name in filter(lineup.judges.__contains__, names):
            result = lineup.result(name, data)
            if result.reason:
                found.unchecked.append(f"a rerun of {name} on {dataset.name}: {result.reason}")
                continue
            changes = _changes(name, data.ids, ledger[name], result.columns)
            keys = differing.get(name, [])
            remark = f"; its settings here differ from the record's in {', '.join(keys)}" * bool(keys)
            found.problems += [f"rerun on {dataset.name}: {line}" for line in changes]
            if result.judge.spec.is_recorded:
                found.checked.append(
                    f"the column of {name} in {dataset.name} against the ledger: {len(changes)} changed{remark}"
                )
                found.unchecked.append(f"that {name} really gave its verdicts: they were recorded elsewhere")
            else:
                found.checked.append(
                    f"{name} judged {dataset.name} again, without the cache: {len(changes)} changed{remark}"
                )


def _as_recorded(record: Record, config: Config) -> Config:
    """The config, with the record's settings for each judge that is harmless to take from it.

    A record could name any code, model, file or server, so such judges come only from this machine's config. So do
    those that the user has configured.
    """
    own = {key[1] for key, layer in config.origins.items() if key[0] == "judges" and key[1:] and layer != PACKAGED}
    judges = dict(config.judges)
    for judge in record.judges:
        reads_files = judge.settings.get("train") or judge.settings.get("fitted")
        if judge.type in _MODEL_FREE and judge.name not in own and not reads_files:
            settings = {key: value for key, value in judge.settings.items() if key not in ("logic", "patterns_sha256")}
            judges[judge.name] = {**settings, "type": judge.type}
    run = config.run.model_copy(update={"cache": False, "seed": record.method.seed, "folds": record.method.folds})
    return config.model_copy(update={"run": run, "judges": judges})


def _changes(judge: str, ids: Sequence[str], before: Columns, after: Columns) -> list[str]:
    lines = []
    for task in before.keys() | after.keys():
        nothing = [None] * len(ids)
        for item_id, old, new in zip(ids, before.get(task, nothing), after.get(task, nothing), strict=True):
            was, now = (verdict.outcome if verdict else "absent" for verdict in (old, new))
            if was != now:
                lines.append(f"{judge}, {task}, item {item_id}: was {was}, is now {now}")
            elif old and new and abs((old.score or 0) - (new.score or 0)) > _SCORE_TOLERANCE:
                lines.append(f"{judge}, {task}, item {item_id}: the score was {old.score}, is now {new.score}")
    return sorted(lines)


def paired_counts(old_path: Path, new_path: Path, config: Config) -> dict[Key, Comparison]:
    """The discordant counts between any two records, on the data sets given with --data."""
    old, new = Release.load(old_path), Release.load(new_path)
    pairs = {}
    for dataset, _, table in open_as_recorded(new.record, config.run.data, config):
        if table.census.content_sha256 != dataset.census.content_sha256:
            raise CalibrateError(f"this is not the {dataset.name} that {new.record.title} was measured on")
        before, after = old.verdicts_on(dataset.name, table), new.verdicts_on(dataset.name, table)
        for task in table.fails:
            for judge in after:
                if pair := compare_versions(table, task, judge, before, after):
                    pairs[dataset.name, task, judge] = pair
    return pairs
