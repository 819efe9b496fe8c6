"""Lists what a record's judges got wrong: verdicts from its ledger, texts from its data, answers from the cache."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from calibrate.config.columns import header_key
from calibrate.config.settings import Config
from calibrate.errors import CalibrateError, suggest
from calibrate.execution.cache import Cache
from calibrate.files.writing import SITE_MANIFEST, check_output, write_output
from calibrate.judges.core.registry import ALIASES
from calibrate.lineup.shown import columns_for_people
from calibrate.record.ledger import Columns
from calibrate.record.schema import Dataset, Record, TaskResult, slice_name
from calibrate.record.store import find_record
from calibrate.reports.errors import (
    ERRORS_PAGE,
    ERRORS_TABLE,
    Case,
    ErrorList,
    errors_csv,
    errors_page,
    most_confident_first,
)
from calibrate.reports.wording import task_words
from calibrate.sources.audited import SHEET_ID
from calibrate.sources.grouping import DEV, SPLIT
from calibrate.tally.labels import LabelTable
from calibrate.tally.release import Release
from calibrate.tally.results import tally
from calibrate.verdicts import Outcome, TaskName, Verdict, answering
from calibrate.workflows.recheck.older import OtherRelease
from calibrate.workflows.recheck.recount import open_as_recorded

_DEV_SLICE = slice_name({SPLIT: DEV})
_LABELS = {1: Outcome.FAIL, 0: Outcome.PASS}


def write_errors(
    name: str, config: Config, judge_words: Sequence[str], only_task: TaskName | None, output: Path
) -> ErrorList:
    """Writes the errors of the judges that `judge_words` choose, on the data sets in `run.data`. No judge is run."""
    record_path, is_page = find_record(name, config.paths.content), output.suffix.lower() in ERRORS_PAGE.suffixes
    kind, inputs = ERRORS_PAGE if is_page else ERRORS_TABLE, [str(record_path), *config.run.data]
    check_output(output, kind, inputs)
    if site := next((folder for folder in output.resolve().parents if (folder / SITE_MANIFEST).exists()), None):
        raise CalibrateError(f"{output} would be published with the site in {site}, but is private; put it elsewhere")
    if not config.run.data:
        raise CalibrateError("a record holds no texts and no labels; name the data that it measured with --data")

    release = Release.load(record_path)
    opened = open_as_recorded(release.record, config.run.data, config)
    ledgers = {dataset.name: release.tables[dataset.name] for dataset, _ in opened}
    judges = _choose_judges(
        judge_words, list(dict.fromkeys(name for ledger in ledgers.values() for name in ledger.judges))
    )
    tasks = list(dict.fromkeys(task for _, table in opened for task in table.fails))
    if only_task and only_task not in tasks:
        raise CalibrateError(f"--task: this data has no labels for {only_task!r}. {suggest(only_task, tasks)}")
    tasks = [only_task] if only_task else tasks

    cases: list[Case] = []
    for dataset, table in opened:
        _require_as_measured(release.record, dataset, ledgers[dataset.name].ids, table, config)
        aligned = ledgers[dataset.name].aligned(table.ledger_ids)
        verdicts = {name: columns for name, columns in aligned.items() if name in judges}
        seen = _columns_seen(release.record, verdicts, table)
        _require_rows_in_place(dataset, table, aligned, has_more_than_texts=table.has_chats or bool(seen))
        if dataset.audit:  # whoever relabels an item must see what its reviewers saw
            unseen = table.source.columns - set(map(header_key, seen))
            seen += [name for name in columns_for_people(tasks, config) if name in unseen]
        cases += _cases(dataset, table, tasks, verdicts, seen)
    listing = ErrorList(
        record_title=release.record.title,
        judges=judges,
        tasks={task: task_words(task, release.record.tasks.get(task)) for task in tasks},
        cases=most_confident_first(_with_answers(cases, release.record, config)),
        dev_only=any(dataset.holdout for dataset, _ in opened),
    )
    write_output(output, kind, errors_page(listing) if is_page else errors_csv(listing), inputs)
    return listing


def _require_as_measured(
    record: Record, dataset: Dataset, judged_ids: Sequence[str], table: LabelTable, config: Config
) -> None:
    """Stops where the verdicts would be set beside other items, or where a part that is to stay unseen would not."""
    if table.census.content_sha256 != dataset.census.content_sha256 or set(judged_ids) != set(table.ledger_ids):
        other = OtherRelease.of(record)
        is_certain, cause = other.reader_as_cause(dataset, table) if other else (False, "")
        other_data = (
            f"this is not the {dataset.name} that the record was measured on: its ids, items or labels differ. "
            "Name the original, or run the judges again on this one"
        )
        raise CalibrateError(f"{dataset.name}: {cause}" if is_certain else "; ".join(filter(None, [other_data, cause])))
    layout = entry.table if (entry := config.datasets.get(dataset.name)) else config.table
    if layout.holdout and not dataset.holdout and dataset.origin.kind == "user":
        raise CalibrateError(
            f"table.holdout is set, but the record measured {dataset.name} without it, so every item would be shown. "
            "Run the judges again with the holdout, or take the setting out"
        )


def _require_rows_in_place(
    dataset: Dataset, table: LabelTable, verdicts: Mapping[str, Columns], *, has_more_than_texts: bool
) -> None:
    """Stops where the rows are all there, but ids have moved between them. Copies are numbered in the rows' order."""
    if dataset.origin.has_files_of(table.source.origin(table.census.content_sha256)):
        return

    def counts(tasks: Sequence[TaskResult]) -> dict[tuple[str, ...], object]:
        return {(t.task, r.judge, entry.slice): entry.table for t in tasks for r in t.results for entry in r.slices}

    stored, counted = counts(dataset.tasks), counts(tally(table, dataset.runs, verdicts, {}))
    # To an older format, items that differ only beyond their two texts are copies, which the counts may not tell apart.
    may_be_swapped = has_more_than_texts and table.ids_are_hashes and table.source.reader.is_older
    if (may_be_swapped and any("-" in item_id for item_id in table.ids)) or any(
        stored[key] != counted[key] for key in stored.keys() & counted.keys()
    ):
        raise CalibrateError(
            f"the verdicts cannot be matched to the rows of this {dataset.name}: rows that share an id or their texts "
            "may be in another order, or ids have moved. Name the original file, or run the judges again on this one"
        )


def _choose_judges(words: Sequence[str], measured: Sequence[str]) -> list[str]:
    """Picks among the measured judges by names and globs. A word with `-` in front takes judges out."""

    def matching(word: str) -> list[str]:
        pattern = word if word in measured else "*" if word in ("all", "auto") else ALIASES.get(word, word)
        if not (names := [name for name in measured if fnmatchcase(name, pattern)]):
            raise CalibrateError(
                f"--judge: the record has no verdict of {word!r} on this data. {suggest(word, measured)}"
            )
        return names

    dropped = {name for word in words if word.startswith("-") for name in matching(word[1:])}
    wanted = [name for word in words if not word.startswith("-") for name in matching(word)] or measured
    if not (chosen := [name for name in dict.fromkeys(wanted) if name not in dropped]):
        raise CalibrateError("no judge is left whose errors could be listed; name one that was measured with --judge")
    return chosen


def _columns_seen(record: Record, judges: Iterable[str], table: LabelTable) -> list[str]:
    """Names the further columns that the record says these judges were shown. A mistake may turn on them."""
    settings = (judge.settings for judge in map(record.judge, judges) if judge)
    names = dict.fromkeys(name for own in settings for name in own.get("columns", ()))
    return [name for name in names if header_key(name) in table.source.columns]


def _cases(
    dataset: Dataset,
    table: LabelTable,
    tasks: Sequence[TaskName],
    verdicts: Mapping[str, Columns],
    seen: Sequence[str],
) -> Iterator[Case]:
    """Reads the data once more, and keeps the items on which a label and the verdicts are not all the same."""
    slices = {
        task: {slice_name(key): mask for key, mask in table.slices(task) if key}
        for task in tasks
        if task in table.fails
    }
    # A judge of harm alone is scored on compliance too, and the other way round, as in the record.
    asked = {
        task: {judge: own for judge, columns in verdicts.items() if (own := answering(columns, task))}
        for task in slices
    }
    audited = dataset.audit and dataset.audit.task
    sheet_ids = [item.columns.get(SHEET_ID, "") for item in table.source.items_with_all_columns()] if audited else []
    for place, item in enumerate(table.source.items(columns=seen)):
        for task, masks in slices.items():
            if dataset.holdout and not (_DEV_SLICE in masks and masks[_DEV_SLICE][place]):
                continue
            label = _LABELS.get(int(table.fails[task][place]))
            given: dict[str, Verdict] = {
                judge: verdict for judge, own in asked[task].items() if (verdict := verdicts[judge][own][place])
            }
            if len({label, *(verdict.outcome for verdict in given.values())} - {None}) > 1:
                names = [name for name, mask in masks.items() if mask[place] and name != _DEV_SLICE]
                yield Case(
                    dataset.name, task, item, label, names, given, {}, sheet_ids[place] if task == audited else ""
                )


def _with_answers(cases: Sequence[Case], record: Record, config: Config) -> Iterator[Case]:
    """Adds what each model really answered, as far as this machine's cache still has it."""
    with closing(Cache(config.paths.cache_folder)) as cache:
        for case in cases:
            answers = {}
            for judge in filter(None, map(record.judge, case.verdicts)):
                by_task = cache.answers_behind(judge.settings_sha256, case.item)
                if own := answering(by_task, case.task):
                    answers[judge.name] = by_task[own]
            yield replace(case, answers=answers)
