"""One pass over a source that keeps its ids, labels, groups, slices and strata, and none of its texts."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calibrate.config.columns import VerdictColumn
from calibrate.errors import CalibrateError
from calibrate.files.contents import json_sha256
from calibrate.record.methods import MethodRules
from calibrate.record.schema import Audit, Census, Exclusion, SliceKey
from calibrate.sources.grouping import DEV, SPLIT, TEST
from calibrate.sources.labelling import Meaning, agreement_key, category_map
from calibrate.sources.source import Source
from calibrate.tally.audited import describe_audit
from calibrate.verdicts import Item, Task, TaskName, text_hash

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
        if self.ids_are_hashes or self.source.reader.is_older:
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


def _hashed(meaning: Meaning) -> str:
    """Returns what a row's labels, attributes and stratum add to its hash."""
    hashed = [str(int(meaning.fails.get(task, NO_LABEL))) for task in Task]
    hashed += [meaning.attributes.get(name, "") for name in _STANDARD_ATTRIBUTES]
    # These come last, and only where they exist, so that other data keeps the hash that it has always had.
    hashed += [f"{task}={meaning.fails[task]:d}" for task in sorted(meaning.fails.keys() - set(Task))]
    hashed += [f"stratum={meaning.stratum}"] if meaning.stratum else []
    return "\t".join(hashed)


def _first_64_bits(hashes: Iterable[str]) -> bytes:
    return bytes.fromhex("".join([digits[:16] for digits in hashes]))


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
        self._source, self._ids_are_hashes, self._has_chats = source, True, False
        # The different meanings that the rows have, each with its number, and what each adds to a row's hash.
        self._kinds: dict[Meaning, int] = {}
        self._hashed: list[str] = []
        self._values: dict[str, set[str]] = defaultdict(set)  # of each attribute
        self._row_kinds, self._contents, self._groups, self._row_hashes = (
            array("i"),
            bytearray(),
            bytearray(),
            bytearray(),
        )
        self.ids: list[str] = []

    def items(self, recorded: Mapping[str, VerdictColumn] | None = None) -> Iterator[Item]:
        """Gives the items without their labels, and with the recorded judges' columns, which are checked on the way."""
        known, hashed = self._kinds, self._hashed
        for items, meanings, groups, content_hashes, row_keys in self._source.labelled_batches(recorded):
            kinds = [known[meaning] if meaning in known else self._add(meaning) for meaning in meanings]
            self.ids += (ids := [item.id for item in items])
            self._ids_are_hashes &= [own[:16] for own in ids] == [key[:16] for key in row_keys]
            self._has_chats |= any(item.messages for item in items)
            self._row_kinds.fromlist(kinds)
            self._contents += _first_64_bits(content_hashes)
            self._groups += _first_64_bits(groups)
            for key, kind in zip(row_keys, kinds, strict=True):
                self._row_hashes += sha256(f"{key}\t{hashed[kind]}".encode()).digest()
            yield from items

    def _add(self, meaning: Meaning) -> int:
        for name, value in meaning.attributes.items():
            self._values[name].add(value)
            if len(self._values[name]) > MAX_SLICE_VALUES:
                raise CalibrateError(f"{name!r} has over {MAX_SLICE_VALUES} values, too many for a slice; group them")
        self._hashed.append(_hashed(meaning))
        return self._kinds.setdefault(meaning, len(self._kinds))

    def _attribute(self, name: str, kind_of: NDArray[Any]) -> _SliceValues:
        usual = [value for value in (*category_map(), *_USUAL_ORDER) if value in self._values[name]]
        values = usual + sorted(self._values[name] - set(usual))
        return _SliceValues(values, _codes([kind.attributes.get(name) for kind in self._kinds], values)[kind_of])

    def table(self) -> LabelTable:
        source, kinds, kind_of = self._source, self._kinds, np.asarray(self._row_kinds)
        by_kind = {task: np.array([kind.fails.get(task, NO_LABEL) for kind in kinds], np.int8) for task in source.tasks}
        fails = {task: labels[kind_of] for task, labels in by_kind.items() if (labels != NO_LABEL).any()}
        if not fails:
            raise CalibrateError(
                f"{source.name} has no labels. Name a column with --label TASK=COLUMN[:FAIL[/PASS]], where TASK is one "
                f"of {', '.join(source.tasks)}. Its columns are: {', '.join(sorted(source.columns - {''}))[:500]}"
            )
        groups, contents = (np.frombuffer(bits, ">u8").astype(np.uint64) for bits in (self._groups, self._contents))
        group_of = np.unique(groups, return_inverse=True)[1]
        np.frombuffer(self._row_hashes, "S32").sort()  # in place
        content = sha256(self._row_hashes)
        audit = strata = None
        if design := source.audit:
            content.update(",".join(str(stratum.size) for stratum in design.strata).encode())
            strata = _codes([kind.stratum for kind in kinds], [stratum.name for stratum in design.strata])[kind_of]
            audit, fails = describe_audit(source.name, design, strata, fails, group_of)
        table = LabelTable(
            source=source,
            ids=self.ids,
            contents=contents,
            ids_are_hashes=self._ids_are_hashes,
            has_chats=self._has_chats,
            fails=fails,
            groups=group_of,
            attributes={name: self._attribute(name, kind_of) for name in self._values},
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
