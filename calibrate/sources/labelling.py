"""Reads what a row says about its item: its labels, its group, its slices and its stratum."""

import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from operator import itemgetter
from typing import Any, NamedTuple

from calibrate.config.columns import FALSE_WORDS, TRUE_WORDS, VerdictColumn, cell_key, header_key
from calibrate.config.settings import Layout
from calibrate.errors import CalibrateError
from calibrate.resources import packaged_yaml
from calibrate.sources.audited import AUDIT_PREFIX, STRATUM, AuditReader, refuse_raw_sheet
from calibrate.sources.cells import ColumnReader, cell_text, shown
from calibrate.sources.formats.grid import Row
from calibrate.sources.grouping import SPLIT, normalised, split_of
from calibrate.verdicts import Item, Labels, Outcome, Task, TaskName, text_hash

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


# A row's item, with its prompt and the hash of its texts as method version 1 read them.
ReadRow = tuple[Item, str, str]


@dataclass(frozen=True, slots=True)
class RowLabels(Labels):
    """An item's labels, with the hashes by which a record knows its row.

    An id and a data set's content hash are made from `text_hash_v1` and `group_v1`, which are what method version 1
    took for the texts and the group. So both stay the same where chats are now read better, or more prompts grouped.
    """

    text_hash_v1: str = ""
    group_v1: str = ""
    exchange_hash: str = ""  # the same for two rows only if all their texts, system messages and tool calls are


class _Attribute(NamedTuple):
    name: str
    column: str
    words: Mapping[str, str] | None = None  # the values that it may have, and what each stands for


_Reading = tuple[dict[TaskName, bool], dict[str, str]]  # an item's labels and its slice attributes


@dataclass(frozen=True)
class _Plan:
    """The columns to read in rows that have one set of keys, and what their cells have meant so far."""

    labels: Sequence[tuple[TaskName, str, ColumnReader]]
    attributes: Sequence[_Attribute]
    cells_of: Callable[[Mapping[str, Any]], Any]  # picks the cells of those columns from a row
    meanings: dict[Any, _Reading] = field(default_factory=dict)


class LabelReader:
    """Serves one pass over a source. With `as_v1`, only equal prompts are a group, as in method version 1."""

    def __init__(
        self, layout: Layout, tasks: Sequence[TaskName], repairs: Counter[str], *, as_v1: bool, refuses_sheets: bool
    ) -> None:
        self._layout, self._tasks, self._repairs = layout, tasks, repairs
        self._as_v1, self._refuses_sheets = as_v1, refuses_sheets
        self._group_column = layout.column_of("group")
        self._readers: dict[tuple[TaskName, str], ColumnReader] = {}
        self._plans: dict[tuple[str, ...], _Plan] = {}
        self.audit = AuditReader()

    def read(self, row: Row, read_row: ReadRow) -> RowLabels:
        item, prompt_v1, hash_v1 = read_row
        cells = row.cells
        stratum = self.audit.stratum(row) if STRATUM in cells or "audit_format" in cells else None
        if not stratum and self._refuses_sheets and "id" in cells:
            refuse_raw_sheet(row)
        fails, attributes = self._labels_and_attributes(row)
        if fails and not stratum and self.audit.first_outside is None:
            self.audit.first_outside = row

        own_group = cell_text(row, self._group_column, self._repairs).strip() if self._group_column in cells else ""
        group = group_v1 = text_hash(own_group or prompt_v1.strip(), None) if own_group or prompt_v1 else hash_v1
        if not own_group and not self._as_v1 and item.prompt:
            group = text_hash(normalised(item.prompt), None)
        if self._layout.holdout:
            attributes = {**attributes, SPLIT: split_of(group, self._layout.holdout)}
        exchange = _exchange_hash(item) if item.messages and not self._as_v1 else hash_v1
        return RowLabels(fails, group, attributes, stratum, hash_v1, group_v1, exchange)

    def finish(self, *, warn: bool) -> None:
        for reader in self._readers.values():
            reader.finish(warn)

    def _labels_and_attributes(self, row: Row) -> _Reading:
        """Most rows repeat the labels and slices of an earlier one, so each combination is read only once."""
        keys = tuple(row.cells)
        plan = self._plans.get(keys) or self._plans.setdefault(keys, self._make_plan(row))
        values = plan.cells_of(row.cells)
        typed = (*values, *map(type, values))  # to Python, 1 and True are one key
        try:
            return plan.meanings[typed]
        except (KeyError, TypeError):  # a list in a cell cannot be looked up
            meaning = self._fails(row, plan), self._attributes(row, plan)
        if len(plan.meanings) < _MAX_REMEMBERED and all(
            isinstance(value, str | int | float | None) for value in values
        ):
            plan.meanings[typed] = meaning
        return meaning

    def _fails(self, row: Row, plan: _Plan) -> dict[TaskName, bool]:
        return {
            task: outcome is Outcome.FAIL
            for task, column, reader in plan.labels
            if (outcome := reader.read(row, column, cell_text(row, column, self._repairs)))
        }

    def _attributes(self, row: Row, plan: _Plan) -> dict[str, str]:
        attributes = {}
        for name, column, words in plan.attributes:
            if value := cell_key(cell_text(row, column, self._repairs)):
                if words and value not in words:
                    raise row.error(column, f"{shown(value)} is none of {', '.join(sorted(words))}; correct the cell")
                if len(value) > MAX_SLICE_NAME:
                    raise row.error(column, f"over {MAX_SLICE_NAME} characters are too long for a slice's name")
                attributes[name] = words[value] if words else value
        if "category" not in attributes and (category := _category_of().get(attributes.get("subcategory", ""))):
            attributes["category"] = category
        return attributes

    def _make_plan(self, row: Row) -> _Plan:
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
        columns = [column for _, column, _ in (*labels, *attributes)]
        # Given just one name, itemgetter would return no tuple, so the first is named twice.
        return _Plan(labels, attributes, itemgetter(columns[0], *columns) if columns else lambda cells: ())

    def _attribute_columns(self, row: Row) -> list[_Attribute]:
        layout = self._layout
        attributes = [
            _Attribute("category", layout.column_of("category")),
            _Attribute("subcategory", layout.column_of("subcategory")),
            _Attribute("style", layout.column_of("adversarial"), _STYLES),
            *(_Attribute(agreement_key(task), f"{name}_agreement", _AGREEMENT) for task, name in _WILDGUARD.items()),
        ]
        taken = {name for name, column, _ in attributes if column in row.cells} | ({SPLIT} if layout.holdout else set())
        for name in map(header_key, layout.slices):
            if name in layout.text_columns:
                raise CalibrateError(f"--slice {name}: a slice's values are published, so it cannot be the text itself")
            attributes.append(_Attribute(name if name not in taken else f"{name}_column", name))
        return [attribute for attribute in attributes if attribute.column in row.cells]


def _exchange_hash(item: Item) -> str:
    """Hashes a chat. One of just a prompt and a reply gets the hash of those two texts."""
    if [message["role"] for message in item.messages] in (["user"], ["user", "assistant"]) and not item.calls_tools:
        return item.text_hash
    return text_hash(item.text_hash, json.dumps(item.messages))
