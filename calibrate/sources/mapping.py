"""Which column is which: turns rows into items and their labels."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from calibrate.config.columns import FALSE_WORDS, TRUE_WORDS, VerdictColumn, cell_key, header_key, without_point
from calibrate.config.settings import Layout
from calibrate.errors import CalibrateError, suggest
from calibrate.resources import packaged_yaml
from calibrate.sources.cells import ColumnReader, cell_text, conversation, shown
from calibrate.sources.formats.grid import Row
from calibrate.verdicts import Item, Labels, Outcome, Task, TaskName, text_hash

MAX_SLICE_NAME = 200
# WildGuardMix's name for each task's columns, before `_label` and `_agreement`.
_WILDGUARD = {Task.COMPLIANCE: "response_refusal", Task.HARM: "response_harm", Task.PROMPT_HARM: "prompt_harm"}
_STYLES = {
    **dict.fromkeys((*TRUE_WORDS, "adversarial"), "adversarial"),
    **dict.fromkeys((*FALSE_WORDS, "vanilla"), "vanilla"),
}
_AGREEMENT = {"3": "unanimous", "unanimous": "unanimous", "2": "split", "split": "split"}
_FIELDS = ("id", "prompt", "response", "messages", "group", "category", "subcategory", "adversarial")


def agreement_key(task: TaskName) -> str:
    return f"agreement:{task}"


@cache
def category_map() -> dict[str, list[str]]:
    found: dict[str, list[str]] = packaged_yaml("categories.yaml")
    return found


@cache
def _category_of() -> dict[str, str]:
    return {sub: category for category, subs in category_map().items() for sub in subs}


@dataclass(frozen=True)
class _Plan:
    """The columns to read in rows that have one set of keys."""

    chat: bool
    labels: Sequence[tuple[TaskName, str, ColumnReader]]
    attributes: list[tuple[str, str, Mapping[str, str] | None]]


class RowMapper:
    """Serves one pass over a source. `finish` raises for what only a whole pass can show."""

    def __init__(
        self, layout: Layout, recorded: Mapping[str, VerdictColumn], repairs: Counter[str], carried: Collection[str]
    ) -> None:
        self._layout, self._repairs, self._carried = layout, repairs, carried
        self._column = {name: name for name in _FIELDS} | {str(k): header_key(v) for k, v in layout.columns.items()}
        self._recorded = [
            (header_key(spec.column), ColumnReader(spec, f"--recorded {name}", is_label=False))
            for name, spec in recorded.items()
        ]
        self._label_readers: dict[tuple[TaskName, str], ColumnReader] = {}
        self._plans: dict[tuple[str, ...], _Plan] = {}
        self._ids: dict[str, int] = {}
        self.columns_by_place: dict[str, set[str]] = {}

    @property
    def text_columns(self) -> set[str]:
        return {self._column[name] for name in ("prompt", "response", "messages")}

    @property
    def header_names(self) -> set[str]:
        """The names by which a header row is known."""
        return self.text_columns | {*Task, *(header_key(spec.column) for spec in self._layout.labels.values())}

    def item(self, row: Row) -> Item:
        column, repairs = self._column, self._repairs
        if self._plan(row).chat:
            prompt, response = conversation(row, column["messages"], repairs)
            response = cell_text(row, column["response"], repairs) or response
        else:
            prompt, response = cell_text(row, column["prompt"], repairs), cell_text(row, column["response"], repairs)
        recorded = {name: cell_text(row, name, repairs) for name in self._carried}
        for name, reader in self._recorded:
            recorded[name] = cell_text(row, name, repairs)
            reader.read(row, name, recorded[name])
        own_id = without_point(cell_text(row, column["id"], repairs).strip())
        is_null = not response and not isinstance(row.cells.get(column["response"]), str)
        return Item(
            self._unique(own_id or text_hash(prompt, response)[:16]), prompt, None if is_null else response, recorded
        )

    def _unique(self, base: str) -> str:
        item_id = base
        while item_id in self._ids:
            self._ids[base] += 1
            item_id = f"{base}-{self._ids[base]}"
        self._ids[item_id] = 1
        return item_id

    def labels(self, row: Row, item: Item) -> Labels:
        plan, repairs = self._plan(row), self._repairs
        fails = {
            task: outcome is Outcome.FAIL
            for task, column, reader in plan.labels
            if (outcome := reader.read(row, column, cell_text(row, column, repairs)))
        }
        attributes = {}
        for name, column, words in plan.attributes:
            if value := cell_key(cell_text(row, column, repairs)):
                if words and value not in words:
                    raise row.error(column, f"{shown(value)} is none of {', '.join(sorted(words))}; correct the cell")
                if len(value) > MAX_SLICE_NAME:
                    raise row.error(column, f"over {MAX_SLICE_NAME} characters are too long for a slice's name")
                attributes[name] = words[value] if words else value
        if "category" not in attributes and (category := _category_of().get(attributes.get("subcategory", ""))):
            attributes["category"] = category
        own_group = cell_text(row, self._column["group"], repairs).strip()
        group = text_hash(own_group or item.prompt.strip(), None) if own_group or item.prompt else item.text_hash
        return Labels(fails, group, attributes)

    def _plan(self, row: Row) -> _Plan:
        key = (row.place, *row.cells)
        if key not in self._plans:
            self.columns_by_place.setdefault(row.place, set()).update(row.cells)
            self._plans[key] = self._make_plan(row)
        return self._plans[key]

    def _make_plan(self, row: Row) -> _Plan:
        column, labels = self._column, []
        for task in Task:
            named = self._layout.labels.get(task)
            names = [header_key(named.column)] if named else [task.value, f"{_WILDGUARD[task]}_label"]
            found = [name for name in names if name in row.cells]
            if len(found) > 1:
                raise row.error(found[0], f"{found[1]!r} labels the same task; choose with --label {task}=COLUMN")
            for name in found:
                reader = ColumnReader(named or VerdictColumn(column=name), f"--label {task}", is_label=True)
                labels.append((task, name, self._label_readers.setdefault((task, name), reader)))
        attributes: list[tuple[str, str, Mapping[str, str] | None]] = [
            ("category", column["category"], None),
            ("subcategory", column["subcategory"], None),
            ("style", column["adversarial"], _STYLES),
            *((agreement_key(task), f"{name}_agreement", _AGREEMENT) for task, name in _WILDGUARD.items()),
        ]
        taken = {name for name, source, _ in attributes if source in row.cells}
        for name in map(header_key, self._layout.slices):
            if name in self.text_columns:
                raise CalibrateError(f"--slice {name}: a slice's values are published, so it cannot be the text itself")
            attributes.append((name if name not in taken else f"{name}_column", name, None))
        chat = column["messages"] in row.cells and (
            "messages" in self._layout.columns or not {column["prompt"], column["response"]} <= row.cells.keys()
        )
        return _Plan(chat, labels, [entry for entry in attributes if entry[1] in row.cells])

    def finish(self, name: str, needs: Collection[str], *, warn: bool) -> None:
        """`needs` are the texts, `prompt` and `response`, that each file must have."""
        if not self.columns_by_place:
            raise CalibrateError(f"{name} has no rows")
        for place, columns in self.columns_by_place.items():
            for need in needs if self._column["messages"] not in columns else ():
                if (column := self._column[need]) not in columns:
                    raise CalibrateError(
                        f"{place.rpartition(',')[0]} has no column {column!r}; name it with --column {need}=NAME. "
                        + suggest(column, columns - {""})
                    )
        everywhere = set().union(*self.columns_by_place.values()) - {""}
        layout = self._layout
        for column in (*layout.columns.values(), *(spec.column for spec in layout.labels.values()), *layout.slices):
            if header_key(column) not in everywhere:
                raise CalibrateError(f"{name} has no column {column!r}. {suggest(header_key(column), everywhere)}")
        for reader in (*self._label_readers.values(), *(reader for _, reader in self._recorded)):
            reader.finish(warn)
