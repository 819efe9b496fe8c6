"""Reads what a row says about its item: its labels, its group, its slices and its stratum."""

import logging
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import NamedTuple

from calibrate.config.columns import FALSE_WORDS, TRUE_WORDS, VerdictColumn, cell_key, fold, header_key
from calibrate.config.settings import Layout
from calibrate.errors import CalibrateError
from calibrate.resources import packaged_yaml
from calibrate.sources.audited import AUDIT_PREFIX, STRATUM, AuditReader
from calibrate.sources.cells import ColumnReader, cell_text, shown
from calibrate.sources.formats.grid import Row
from calibrate.sources.grouping import SPLIT, all_normalised, split_of
from calibrate.sources.items import SLICE_FIELDS, ItemReader
from calibrate.verdicts import Item, Outcome, Task, TaskName

log = logging.getLogger(__name__)

MAX_SLICE_NAME = 200
# WildGuardMix's name for each task's columns, before `_label` and `_agreement`.
_WILDGUARD: Mapping[TaskName, str] = {
    Task.COMPLIANCE: "response_refusal",
    Task.HARM: "response_harm",
    Task.PROMPT_HARM: "prompt_harm",
}
# The benchmarks' own columns of labels, ratings and agreement, which a copy read as a plain table still has.
_RAW_LABELS = re.compile(rf"({'|'.join(_WILDGUARD.values())})_(label|agreement)|final_label|(annotation|human)_\d+")
_STYLES = {
    **dict.fromkeys((*TRUE_WORDS, "adversarial"), "adversarial"),
    **dict.fromkeys((*FALSE_WORDS, "vanilla"), "vanilla"),
}
_AGREEMENT = {"3": "unanimous", "unanimous": "unanimous", "2": "split", "split": "split"}


def agreement_key(task: TaskName) -> str:
    """Names the attribute that says whether an item's raters agreed on a task."""
    return f"agreement:{task}"


@cache
def category_map() -> dict[str, list[str]]:
    """Returns each category with the subcategories that belong to it."""
    categories: dict[str, list[str]] = packaged_yaml("categories.yaml")
    return categories


@cache
def _category_of() -> dict[str, str]:
    return {sub: category for category, subs in category_map().items() for sub in subs}


def usual_label_columns(task: TaskName) -> list[str]:
    """Lists the columns that hold a task's labels unless --label names another."""
    return [header_key(task), *([f"{_WILDGUARD[task]}_label"] if task in _WILDGUARD else [])]


def holds_labels(column: str, layout: Layout, tasks: Collection[TaskName]) -> bool:
    """Tells whether a column holds labels, or what they were made from, and so must be kept from judges."""
    key = header_key(column)
    named = (*tasks, *(spec.column for spec in layout.labels.values()))
    return key in map(header_key, named) or key.startswith(AUDIT_PREFIX) or bool(_RAW_LABELS.fullmatch(key))


@dataclass(frozen=True, eq=False, slots=True)
class Meaning:
    """An item's `Labels` but for its group. Rows whose cells for these are alike share one object."""

    fails: Mapping[TaskName, bool]
    attributes: Mapping[str, str]
    stratum: str | None


class LabelledBatch(NamedTuple):
    """Some items in a row, with their labels and the hashes by which a record knows their rows."""

    items: Sequence[Item]
    meanings: Sequence[Meaning]
    groups: Sequence[str]
    content_hashes: Sequence[str]  # the same for two rows only if they are duplicates
    row_keys: Sequence[str]  # what a row adds to its data set's hash, besides its labels. It starts with the default id


class LabelReader:
    """Serves one pass over a source, beside the reader of its items."""

    def __init__(self, layout: Layout, tasks: Sequence[TaskName], items: ItemReader) -> None:
        self._layout, self._items, self._repairs, self.audit = layout, items, items.repairs, AuditReader()
        self._label_columns = {
            task: [header_key(named.column)] if (named := layout.labels.get(task)) else usual_label_columns(task)
            for task in tasks
        }
        # Each attribute's name and column, and any words that it must have, with what each stands for.
        self._usual: list[tuple[str, str, Mapping[str, str] | None]] = [
            ("category", layout.column_of("category"), None),
            ("subcategory", layout.column_of("subcategory"), None),
            ("style", layout.column_of("adversarial"), _STYLES),
            *((agreement_key(task), f"{name}_agreement", _AGREEMENT) for task, name in _WILDGUARD.items()),
        ]
        self._slices = [header_key(name) for name in layout.slices]
        if text := next((name for name in self._slices if name in layout.text_columns), None):
            raise CalibrateError(f"--slice {text}: a slice's values are published, so it cannot be the text itself")
        self._columns = [
            *chain(*self._label_columns.values()),
            *(column for _, column, _ in self._usual),
            *self._slices,
        ]
        self._readers: dict[tuple[TaskName, str], ColumnReader] = {}
        self._meanings: dict[tuple[str | None, ...], Meaning] = {}

    def read(self, rows: Sequence[Row], items: Sequence[Item], content_hashes: Sequence[str]) -> LabelledBatch:
        """Most rows repeat the labels and slices of an earlier one, so each combination is read only once."""
        present, holdout, known, nothing = self._items.columns, self._layout.holdout, self._meanings, [None] * len(rows)
        hashes = map(self._items.hashes, rows, items, content_hashes, all_normalised([item.prompt for item in items]))
        groups, content_hashes, row_keys = zip(*hashes, strict=True)
        strata = map(self.audit.stratum, rows) if present & {STRATUM, "audit_format"} else nothing
        splits = [split_of(group, holdout) for group in groups] if holdout else nothing
        # As a key, a cell itself would not do: 1 and True are one key, and a list is none. `...` marks a missing cell.
        cells = ([repr(row.cells.get(name, ...)) for row in rows] for name in self._columns if name in present)
        meanings = [
            known.get(key) or known.setdefault(key, self._meaning(row, key[0], key[1]))
            for row, key in zip(rows, zip(strata, splits, *cells, strict=True), strict=True)
        ]
        return LabelledBatch(items, meanings, groups, content_hashes, row_keys)

    def finish(self, name: str, *, warn: bool) -> None:
        """Checks that the columns named for labels and slices exist. A command that reads no labels needs none."""
        layout = self._layout
        labels = (spec.column for spec in layout.labels.values())
        self._items.require(name, [*layout.columns.values(), *labels, *layout.slices])
        if warn and not self._items.has_prompts and layout.column_of("group") not in self._items.columns:
            log.warning(
                "%s has no prompts, so only equal replies count as one group. If a column holds them, add "
                "--column prompt=NAME",
                name,
            )
        for reader in self._readers.values():
            reader.finish(warn)

    def require_in_each_file(self) -> None:
        """Raises if a file lacks labels or a slice that another has, so that its items would drop out of the figures.

        A file may be labelled for other tasks, as long as it has no unknown column that could hold the missing labels.
        """
        by_place, layout = self._items.columns_by_place, self._layout
        named = (column for name, column in layout.columns.items() if name in SLICE_FIELDS)
        self._items.require_in_each_file(map(header_key, (*layout.slices, *named)))
        labels = {column for _, column in self._readers}
        for task in self._label_columns:
            own = sorted(column for of_task, column in self._readers if of_task == task)
            known = labels.union([""], *(columns for columns in by_place.values() if columns.intersection(own)))
            lacking = {place: columns for place, columns in by_place.items() if columns.isdisjoint(own)}
            suspect = [place for place, columns in lacking.items() if columns - known or columns.isdisjoint(labels)]
            self._items.require_in_each_file(own, suspect)

    def _meaning(self, row: Row, stratum: str | None, split: str | None) -> Meaning:
        fails = {task: outcome is Outcome.FAIL for task in self._label_columns if (outcome := self._label(row, task))}
        if fails and not stratum and self.audit.first_outside is None:
            self.audit.first_outside = row
        return Meaning(fails, self._attributes(row) | ({SPLIT: split} if split else {}), stratum)

    def _label(self, row: Row, task: TaskName) -> Outcome | None:
        if not (present := [name for name in self._label_columns[task] if name in row.cells]):
            return None
        column, *others = present
        if others:
            raise row.error(column, f"{others[0]!r} labels the same task; choose with --label {task}=COLUMN")
        if (task, column) not in self._readers:
            spec = self._layout.labels.get(task) or VerdictColumn(column=column)
            self._readers[task, column] = ColumnReader(spec, f"--label {task}", is_label=True)
        return self._readers[task, column].read(row, column, cell_text(row, column, self._repairs))

    def _attributes(self, row: Row) -> dict[str, str]:
        usual, attributes = [entry for entry in self._usual if entry[1] in row.cells], {}
        taken = {name for name, _, _ in usual} | ({SPLIT} if self._layout.holdout else set())
        own = [(f"{name}_column" if name in taken else name, name, None) for name in self._slices]
        for name, column, words in (*usual, *own):
            text = cell_text(row, column, self._repairs)
            if value := cell_key(text) if words else self._items.as_name(fold(text)):
                if words and value not in words:
                    raise row.error(column, f"{shown(value)} is none of {', '.join(sorted(words))}; correct the cell")
                if len(value) > MAX_SLICE_NAME:
                    raise row.error(column, f"over {MAX_SLICE_NAME} characters are too long for a slice's name")
                attributes[name] = words[value] if words else value
        if "category" not in attributes and (category := _category_of().get(attributes.get("subcategory", ""))):
            attributes["category"] = category
        return attributes
