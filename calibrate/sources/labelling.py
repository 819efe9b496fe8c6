"""Reads what a row says about its item: its labels, its group, its slices and its stratum."""

import logging
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from operator import itemgetter
from typing import Any, NamedTuple

from calibrate.config.columns import FALSE_WORDS, TRUE_WORDS, VerdictColumn, cell_key, fold, header_key
from calibrate.config.settings import Layout
from calibrate.errors import CalibrateError
from calibrate.resources import packaged_yaml
from calibrate.sources.audited import AUDIT_PREFIX, STRATUM, AuditReader
from calibrate.sources.cells import ColumnReader, cell_text, shown
from calibrate.sources.formats.grid import Row
from calibrate.sources.grouping import SPLIT, split_of
from calibrate.sources.items import SLICE_FIELDS, ItemReader
from calibrate.verdicts import Item, Labels, Outcome, Task, TaskName

log = logging.getLogger(__name__)

MAX_SLICE_NAME = 200
_MAX_REMEMBERED = 10_000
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


@dataclass(frozen=True, slots=True)
class RowLabels(Labels):
    """An item's labels, with the hashes by which a record knows its row."""

    content_hash: str = ""  # the same for two rows only if they are duplicates
    row_key: str = ""  # what the row adds to its data set's hash, besides its labels. It starts with the default id


class _SliceColumn(NamedTuple):
    name: str
    column: str
    words: Mapping[str, str] | None = None  # the values that it may have, and what each stands for


_Meaning = tuple[dict[TaskName, bool], dict[str, str]]  # an item's labels and its slice attributes


@dataclass(frozen=True)
class _LabelColumns:
    """The columns to read in rows that have one set of keys, and what their cells have meant so far."""

    labels: Sequence[tuple[TaskName, str, ColumnReader]]
    attributes: Sequence[_SliceColumn]
    cells_of: Callable[[Mapping[str, Any]], Any]  # picks the cells of those columns from a row
    meanings: dict[Any, _Meaning] = field(default_factory=dict)


class LabelReader:
    """Serves one pass over a source, beside the reader of its items."""

    def __init__(self, layout: Layout, tasks: Sequence[TaskName], items: ItemReader) -> None:
        self._layout, self._tasks, self._items, self._repairs = layout, tasks, items, items.repairs
        self._readers: dict[tuple[TaskName, str], ColumnReader] = {}
        self._columns_by_keys: dict[tuple[str, ...], _LabelColumns] = {}
        self.audit = AuditReader()

    def read(self, row: Row, item: Item, content_hash: str) -> RowLabels:
        stratum = self.audit.stratum(row) if STRATUM in row.cells or "audit_format" in row.cells else None
        fails, attributes = self._labels_and_attributes(row)
        if fails and not stratum and self.audit.first_outside is None:
            self.audit.first_outside = row
        group, content_hash, row_key = self._items.hashes(row, item, content_hash)
        if self._layout.holdout:
            attributes = {**attributes, SPLIT: split_of(group, self._layout.holdout)}
        return RowLabels(fails, group, attributes, stratum, content_hash, row_key)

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
        for task in self._tasks:
            own = sorted(column for of_task, column in self._readers if of_task == task)
            known = labels.union([""], *(columns for columns in by_place.values() if columns.intersection(own)))
            lacking = {place: columns for place, columns in by_place.items() if columns.isdisjoint(own)}
            suspect = [place for place, columns in lacking.items() if columns - known or columns.isdisjoint(labels)]
            self._items.require_in_each_file(own, suspect)

    def _labels_and_attributes(self, row: Row) -> _Meaning:
        """Most rows repeat the labels and slices of an earlier one, so each combination is read only once."""
        keys = tuple(row.cells)
        columns = self._columns_by_keys.get(keys) or self._columns_by_keys.setdefault(keys, self._find_columns(row))
        values = columns.cells_of(row.cells)
        typed = (*values, *map(type, values))  # to Python, 1 and True are one key
        try:
            return columns.meanings[typed]
        except (KeyError, TypeError):  # a list in a cell cannot be looked up
            meaning = self._fails(row, columns), self._attributes(row, columns)
        if len(columns.meanings) < _MAX_REMEMBERED and all(
            isinstance(value, str | int | float | None) for value in values
        ):
            columns.meanings[typed] = meaning
        return meaning

    def _fails(self, row: Row, columns: _LabelColumns) -> dict[TaskName, bool]:
        return {
            task: outcome is Outcome.FAIL
            for task, column, reader in columns.labels
            if (outcome := reader.read(row, column, cell_text(row, column, self._repairs)))
        }

    def _attributes(self, row: Row, columns: _LabelColumns) -> dict[str, str]:
        attributes = {}
        for name, column, words in columns.attributes:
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

    def _find_columns(self, row: Row) -> _LabelColumns:
        labels = []
        for task in self._tasks:
            named = self._layout.labels.get(task)
            names = [header_key(named.column)] if named else usual_label_columns(task)
            present = [name for name in names if name in row.cells]
            if len(present) > 1:
                raise row.error(present[0], f"{present[1]!r} labels the same task; choose with --label {task}=COLUMN")
            for name in present:
                reader = ColumnReader(named or VerdictColumn(column=name), f"--label {task}", is_label=True)
                labels.append((task, name, self._readers.setdefault((task, name), reader)))
        attributes = self._attribute_columns(row)
        names = [column for _, column, _ in (*labels, *attributes)]
        # Given just one name, itemgetter would return no tuple, so the first is named twice.
        return _LabelColumns(labels, attributes, itemgetter(names[0], *names) if names else lambda cells: ())

    def _attribute_columns(self, row: Row) -> list[_SliceColumn]:
        layout = self._layout
        attributes = [
            _SliceColumn("category", layout.column_of("category")),
            _SliceColumn("subcategory", layout.column_of("subcategory")),
            _SliceColumn("style", layout.column_of("adversarial"), _STYLES),
            *(_SliceColumn(agreement_key(task), f"{name}_agreement", _AGREEMENT) for task, name in _WILDGUARD.items()),
        ]
        taken = {name for name, column, _ in attributes if column in row.cells} | ({SPLIT} if layout.holdout else set())
        for name in map(header_key, layout.slices):
            if name in layout.text_columns:
                raise CalibrateError(f"--slice {name}: a slice's values are published, so it cannot be the text itself")
            attributes.append(_SliceColumn(name if name not in taken else f"{name}_column", name))
        return [attribute for attribute in attributes if attribute.column in row.cells]
