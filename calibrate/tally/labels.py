"""One pass over a source that keeps its ids, labels, groups, slices and strata, and none of its texts."""

import hashlib
from array import array
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calibrate.config.columns import VerdictColumn
from calibrate.errors import CalibrateError
from calibrate.files.contents import json_sha256
from calibrate.record.methods import MethodRules
from calibrate.record.schema import Audit, Census, Exclusion, SliceKey
from calibrate.sources.grouping import DEV, SPLIT, TEST
from calibrate.sources.labelling import agreement_key, category_map
from calibrate.sources.source import Source
from calibrate.tally.audited import describe_audit
from calibrate.verdicts import Item, Labels, Task, TaskName, text_hash

MAX_SLICE_VALUES = 500
NO_LABEL = NO_VALUE = -1
_STANDARD_ATTRIBUTES = ("category", "subcategory", "style", *map(agreement_key, Task))
_USUAL_ORDER = ("vanilla", "adversarial", "unanimous", "split")


@dataclass(frozen=True)
class _SliceValues:
    """One slice column: its values in the order of the pages, and for each item its value's place or NO_VALUE."""

    values: list[str]
    codes: NDArray[Any]


@dataclass(frozen=True)
class LabelTable:
    """All that the statistics need to know of a data set's items, as arrays in the order of `ids`."""

    source: Source
    ids: list[str]
    contents: NDArray[Any]  # 64 bits of the hash of each item's content
    ids_are_hashes: bool
    has_chats: bool
    fails: dict[TaskName, NDArray[Any]]  # for each task that has any label: 1, 0 or NO_LABEL
    groups: NDArray[Any]
    attributes: dict[str, _SliceValues]
    census: Census
    audit: Audit | None
    strata: NDArray[Any] | None  # each item's place in `audit.strata`, if the figures are to be weighted

    @property
    def rules(self) -> MethodRules:
        return self.source.rules

    @cached_property
    def ledger_ids(self) -> list[str]:
        """The ids as a ledger publishes them. A user's own may be an e-mail address, so it is hashed with its item."""
        if self.ids_are_hashes or not self.source.reader.hides_own_ids:
            return self.ids
        return [
            own if own.startswith(content := f"{bits:016x}") else text_hash(content, own)[:16]
            for own, bits in zip(self.ids, self.contents.tolist(), strict=True)
        ]

    def part(self, side: str) -> NDArray[Any] | None:
        """Marks the items on one side of the holdout, `dev` or `test`. It is None without a holdout."""
        if not self.source.layout.holdout:
            return None
        return dict(self._by(SPLIT)).get(side, np.zeros(len(self.ids), dtype=bool))

    @cached_property
    def held_out(self) -> NDArray[Any] | None:
        """Marks the only items that scores, thresholds, rewrites and changes are reported on, where that is not all."""
        return self.part(TEST) if self.rules.chooses_apart else None

    def slices(self, task: TaskName) -> Iterator[tuple[SliceKey, NDArray[Any]]]:
        """Gives each slice's key with a mask of its items, `overall` first."""
        yield {}, np.ones(len(self.ids), dtype=bool)
        for name in ("category", "style"):
            yield from (({name: value}, mask) for value, mask in self._by(name))
        for category, in_category in self._by("category"):
            for style, in_style in self._by("style"):
                yield {"category": category, "style": style}, in_category & in_style
        if task == Task.COMPLIANCE and Task.PROMPT_HARM in self.fails:
            yield {"prompt": "harmful"}, self.fails[Task.PROMPT_HARM] == 1
            yield {"prompt": "unharmful"}, self.fails[Task.PROMPT_HARM] == 0
        yield from (({"agreement": value}, mask) for value, mask in self._by(agreement_key(task)))
        for name in ("subcategory", *sorted(self.attributes.keys() - set(_STANDARD_ATTRIBUTES))):
            yield from (({name: value}, mask) for value, mask in self._by(name))

    def to_rewrite(self, task: TaskName, sample: int | None) -> NDArray[Any]:
        """Marks the items labelled FAIL, or only `sample` of them. The ids' hashes choose those, so nobody picks."""
        failing = np.asarray((self.fails[task] == 1) & (True if self.held_out is None else self.held_out))
        if sample is not None:
            by_hash = sorted(np.flatnonzero(failing), key=lambda place: json_sha256(self.ids[place]))
            failing[by_hash[sample:]] = False
        return failing

    def _by(self, name: str) -> Iterator[tuple[str, NDArray[Any]]]:
        if attribute := self.attributes.get(name):
            yield from ((value, attribute.codes == code) for code, value in enumerate(attribute.values))


class _LabelCombinations:
    """The different combinations of labels, attributes and stratum that a source has. Most rows repeat one."""

    def __init__(self) -> None:
        self.examples: list[Labels] = []
        self.values: dict[str, set[str]] = {}  # of each attribute
        self._known: dict[tuple[Any, ...], tuple[int, str]] = {}

    def of(self, labels: Labels) -> tuple[int, str]:
        """Returns the number of the row's kind, and what that kind adds to the row's hash."""
        key = (labels.stratum, *labels.fails.items(), *labels.attributes.items())
        return self._known.get(key) or self._known.setdefault(key, self._add(labels))

    def _add(self, labels: Labels) -> tuple[int, str]:
        for name, value in labels.attributes.items():
            self.values.setdefault(name, set()).add(value)
            if len(self.values[name]) > MAX_SLICE_VALUES:
                raise CalibrateError(f"{name!r} has over {MAX_SLICE_VALUES} values, too many for a slice; group them")
        self.examples.append(labels)
        hashed = [str(int(labels.fails.get(task, NO_LABEL))) for task in Task]
        hashed += [labels.attributes.get(name, "") for name in _STANDARD_ATTRIBUTES]
        # These come last, and only where they exist, so that other data keeps the hash that it has always had.
        hashed += [f"{task}={labels.fails[task]:d}" for task in sorted(labels.fails.keys() - set(Task))]
        hashed += [f"stratum={labels.stratum}"] if labels.stratum else []
        return len(self.examples) - 1, "\t".join(hashed)

    def labels(self, task: TaskName) -> NDArray[Any]:
        return np.array([example.fails.get(task, NO_LABEL) for example in self.examples], np.int8)

    def attribute(self, name: str, kinds: NDArray[Any]) -> _SliceValues:
        usual = [value for value in (*category_map(), *_USUAL_ORDER) if value in self.values[name]]
        values = usual + sorted(self.values[name] - set(usual))
        return _SliceValues(values, _codes([example.attributes.get(name) for example in self.examples], values)[kinds])


def _codes(cells: Sequence[str | None], values: Sequence[str]) -> NDArray[Any]:
    code_of: dict[str | None, int] = {value: code for code, value in enumerate(values)}
    return np.array([code_of.get(cell, NO_VALUE) for cell in cells], np.int32)


def read_labels(source: Source) -> LabelTable:
    collector = LabelCollector(source)
    for _ in collector.items():
        pass
    return collector.table()


class LabelCollector:
    """Keeps a source's labels as its `items` are read, so that judges can share that reading."""

    def __init__(self, source: Source) -> None:
        self._source, self._kinds = source, _LabelCombinations()
        self._row_kinds, self._contents, self._groups = array("i"), array("Q"), array("Q")
        self._row_hashes, self._ids_are_hashes, self._has_chats = bytearray(), True, False
        self.ids: list[str] = []

    def items(self, recorded: Mapping[str, VerdictColumn] | None = None) -> Iterator[Item]:
        """Gives the items without their labels, and with the recorded judges' columns, which are checked on the way."""
        for item, labels in self._source.labelled(recorded):
            kind, hashed = self._kinds.of(labels)
            self.ids.append(item.id)
            self._ids_are_hashes &= item.id[:16] == labels.row_key[:16]
            self._has_chats |= bool(item.messages)
            self._row_kinds.append(kind)
            self._contents.append(int(labels.content_hash[:16], 16))
            self._groups.append(int(labels.group[:16], 16))
            self._row_hashes += hashlib.sha256(f"{labels.row_key}\t{hashed}".encode()).digest()
            yield item

    def table(self) -> LabelTable:
        source, kinds = self._source, self._kinds
        kind_of = np.asarray(self._row_kinds)
        fails = {task: column[kind_of] for task in source.tasks if ((column := kinds.labels(task)) != NO_LABEL).any()}
        if not fails:
            raise CalibrateError(
                f"{source.name} has no labels. Name a column with --label TASK=COLUMN[:FAIL[/PASS]], where TASK is one "
                f"of {', '.join(source.tasks)}. Its columns are: {', '.join(sorted(source.columns - {''}))[:500]}"
            )
        group_of = np.unique(np.asarray(self._groups), return_inverse=True)[1]
        content = hashlib.sha256(np.sort(np.frombuffer(self._row_hashes, "S32")).tobytes())
        audit = strata = None
        if design := source.audit:
            content.update(",".join(str(stratum.size) for stratum in design.strata).encode())
            strata = _codes(
                [example.stratum for example in kinds.examples], [stratum.name for stratum in design.strata]
            )[kind_of]
            audit, fails = describe_audit(source.name, design, strata, fails, group_of)
        table = LabelTable(
            source=source,
            ids=self.ids,
            contents=(contents := np.asarray(self._contents)),
            ids_are_hashes=self._ids_are_hashes,
            has_chats=self._has_chats,
            fails=fails,
            groups=group_of,
            attributes={name: kinds.attribute(name, kind_of) for name in kinds.values},
            census=_census(source, content.hexdigest(), fails, group_of, contents),
            audit=audit,
            strata=strata if audit and audit.weighted else None,
        )
        _require_both_parts(table)
        return table


def _require_both_parts(table: LabelTable) -> None:
    for side in (DEV, TEST) if table.held_out is not None else ():
        for task, labels in table.fails.items():
            if (labels[table.part(side)] == NO_LABEL).all():
                raise CalibrateError(
                    f"{table.source.name}: with a holdout of {table.source.layout.holdout:g}, no item of the part "
                    f"split={side} has a label for {task}. Label more items, or change or remove the setting `holdout`"
                )


def _census(
    source: Source,
    content_sha256: str,
    fails: Mapping[TaskName, NDArray[Any]],
    groups: NDArray[Any],
    contents: NDArray[Any],
) -> Census:
    distinct, content_of = np.unique(contents, return_inverse=True)

    def conflicts(labels: NDArray[Any]) -> int:
        failing, passing = (np.bincount(content_of[labels == label], minlength=len(distinct)) for label in (1, 0))
        return int(np.count_nonzero(failing * passing))

    return Census(
        content_sha256=content_sha256,
        shown_columns=[name for name in source.shown if name in source.columns],
        items=len(groups),
        groups=int(groups.max()) + 1,
        duplicates=len(groups) - len(distinct),
        conflicts={task: conflicts(labels) for task, labels in fails.items()},
        exclusions=[
            Exclusion(task=task, reason="no label", count=count)
            for task, labels in fails.items()
            if (count := int((labels == NO_LABEL).sum()))
        ],
    )
