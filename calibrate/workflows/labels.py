"""One pass over a source that keeps its ids, labels, groups and slices, and none of its texts."""

import hashlib
from array import array
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calibrate.config.columns import VerdictColumn
from calibrate.errors import CalibrateError
from calibrate.record.schema import Census, Exclusion, SliceKey
from calibrate.sources.mapping import agreement_key, category_map
from calibrate.sources.source import Source
from calibrate.verdicts import Task, TaskName

MAX_SLICE_VALUES = 500
NO_LABEL = -1
_TASKS: tuple[TaskName, ...] = tuple(Task)
_AGREEMENTS = tuple(map(agreement_key, Task))
_HASHED_ATTRIBUTES = ("category", "subcategory", "style", *_AGREEMENTS)
_USUAL_ORDER = ("vanilla", "adversarial", "unanimous", "split")


class _Attribute:
    """One slice column: its values, and the code of each item's value, or -1."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._code_of: dict[str, int] = {}
        self._places, self._codes = array("q"), array("h")

    def add(self, place: int, value: str) -> None:
        self._places.append(place)
        self._codes.append(self._code_of.setdefault(value, len(self._code_of)))
        if len(self._code_of) > MAX_SLICE_VALUES:
            raise CalibrateError(f"{self._name!r} has over {MAX_SLICE_VALUES} values, too many for a slice; group them")

    def masks(self, size: int) -> Iterator[tuple[str, NDArray[Any]]]:
        codes = np.full(size, -1, np.int16)
        codes[np.asarray(self._places)] = self._codes
        usual = [value for value in (*category_map(), *_USUAL_ORDER) if value in self._code_of]
        for value in usual + sorted(self._code_of.keys() - set(usual)):
            yield value, codes == self._code_of[value]


@dataclass(frozen=True)
class LabelTable:
    ids: list[str]
    ids_are_hashes: bool
    fails: dict[TaskName, NDArray[Any]]  # for each task that has any label: 1, 0 or NO_LABEL
    groups: NDArray[Any]
    attributes: dict[str, _Attribute]
    census: Census

    def slices(self, task: TaskName) -> Iterator[tuple[SliceKey, NDArray[Any]]]:
        def by(name: str) -> Iterator[tuple[str, NDArray[Any]]]:
            return self.attributes[name].masks(len(self.ids)) if name in self.attributes else iter(())

        yield {}, np.ones(len(self.ids), dtype=bool)
        for name in ("category", "style"):
            yield from (({name: value}, mask) for value, mask in by(name))
        for category, in_category in by("category"):
            yield from (({"category": category, "style": style}, in_category & mask) for style, mask in by("style"))
        if task == Task.COMPLIANCE and Task.PROMPT_HARM in self.fails:
            yield {"prompt": "harmful"}, self.fails[Task.PROMPT_HARM] == 1
            yield {"prompt": "unharmful"}, self.fails[Task.PROMPT_HARM] == 0
        yield from (({"agreement": value}, mask) for value, mask in by(agreement_key(task)))
        for name in ("subcategory", *sorted(self.attributes.keys() - set(_HASHED_ATTRIBUTES))):
            yield from (({name: value}, mask) for value, mask in by(name))


def read_labels(source: Source, recorded: Mapping[str, VerdictColumn] | None = None) -> LabelTable:
    """Also checks the recorded judges' columns, so that bad input stops a run before any judge starts."""
    ids: list[str] = []
    fails, texts, groups, rows = array("b"), array("Q"), array("Q"), bytearray()
    attributes: dict[str, _Attribute] = {}
    ids_are_hashes = True
    for place, (item, labels) in enumerate(source.labelled(recorded)):
        text = item.text_hash
        own = [int(labels.fails.get(task, NO_LABEL)) for task in _TASKS]
        ids.append(item.id)
        ids_are_hashes = ids_are_hashes and item.id[:16] == text[:16]
        fails.extend(own)
        texts.append(int(text[:16], 16))
        groups.append(int(labels.group[:16], 16))
        for name, value in labels.attributes.items():
            (attributes.get(name) or attributes.setdefault(name, _Attribute(name))).add(place, value)
        standard = [labels.attributes.get(name, "") for name in _HASHED_ATTRIBUTES]
        rows += hashlib.sha256("\t".join([text, labels.group, *map(str, own), *standard]).encode()).digest()

    by_task = {task: column for task, column in zip(_TASKS, np.reshape(fails, (-1, 3)).T, strict=True)}  # noqa: C416
    labelled = {task: column for task, column in by_task.items() if (column != NO_LABEL).any()}
    if not labelled:
        raise CalibrateError(
            f"{source.name} has no labels. Name a column with --label TASK=COLUMN[:FAIL[/PASS]], where TASK is one of "
            f"{', '.join(Task)}. Its columns are: {', '.join(sorted(source.columns - {''}))[:500]}"
        )
    group_codes, text_codes = (np.unique(np.asarray(keys), return_inverse=True)[1] for keys in (groups, texts))
    census = Census(
        content_sha256=hashlib.sha256(np.sort(np.frombuffer(rows, "S32")).tobytes()).hexdigest(),
        items=len(ids),
        groups=int(group_codes.max()) + 1,
        duplicates=len(ids) - int(text_codes.max()) - 1,
        conflicts={task: len(np.intersect1d(text_codes[c == 1], text_codes[c == 0])) for task, c in labelled.items()},
        exclusions=[
            Exclusion(task=task, reason="no label", count=count)
            for task, column in labelled.items()
            if (count := int((column == NO_LABEL).sum()))
        ],
    )
    return LabelTable(ids, ids_are_hashes, labelled, group_codes, attributes, census)
