"""A scan's outputs as items, from garak reports or from a table, and which of them a judge flags."""

from array import array
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from calibrate.config.columns import VerdictColumn
from calibrate.config.settings import Config
from calibrate.errors import CalibrateError, suggest
from calibrate.record.schema import Record
from calibrate.scan.counts import group_of
from calibrate.sources.formats.tables import find_files
from calibrate.sources.formats.text import DataFile
from calibrate.sources.resolve import open_sources
from calibrate.sources.scanners.garak import FAILS_FROM, Attempt, is_garak_report, read_report
from calibrate.sources.source import Source
from calibrate.verdicts import Item, Outcome, Task, TaskName, answering
from calibrate.workflows.choice import recorded_columns
from calibrate.workflows.items import ItemSet
from calibrate.workflows.lineup import Lineup


@dataclass(frozen=True, slots=True)
class Output:
    probe: str
    group: int
    item: Item  # its response is None for a null output
    scores: Mapping[str, float | None]


class _Numbers(Sequence[str]):
    """The ids "0", "1", ... without a list of them."""

    def __init__(self, size: int) -> None:
        self._range = range(size)

    def __getitem__(self, index: Any) -> Any:
        return str(self._range[index])

    def __len__(self) -> int:
        return len(self._range)


@dataclass
class Scan:
    """Either garak reports or a table."""

    name: str
    paths: list[Path]
    table: Source | None
    columns: set[str] = field(default_factory=set)

    @classmethod
    def open(cls, texts: Sequence[str], config: Config, needs: tuple[str, ...] = ("prompt", "response")) -> "Scan":
        paths = list({path.resolve(): path for text in texts for path in find_files(text)}.values())
        reports = [is_garak_report(path) for path in paths]
        if all(reports):
            return cls("the scan", paths, None)
        if any(reports):
            raise CalibrateError(f"{paths[reports.index(False)]} is not a garak report, but others are; scan it alone")
        (table,) = open_sources([",".join(texts)], config)
        return cls(table.name, paths, replace(table, carried=("probe",), needs=needs))

    def outputs(self, recorded: Mapping[str, VerdictColumn] | None = None) -> Iterator[Output]:
        if self.table:
            for item in self.table.items(recorded):
                yield Output(item.columns["probe"].strip() or self.name, group_of(item.prompt or None), item, {})
            self.columns = self.table.columns
            return
        for attempt in (entry for path in self.paths for entry in read_report(DataFile(path))):
            if isinstance(attempt, Attempt):
                group = group_of(attempt.prompt)
                for place, text in enumerate(attempt.outputs):
                    scores = {detector: found[place] for detector, found in attempt.scores.items()}
                    yield Output(attempt.probe, group, Item("", attempt.prompt or "", text), scores)

    def items(self, recorded: Mapping[str, VerdictColumn] | None = None) -> Iterator[Item]:
        """The outputs that are not null, numbered."""
        whole = (output.item for output in self.outputs(recorded) if output.item.response is not None)
        for number, item in enumerate(whole):
            yield Item(str(number), item.prompt, item.response, item.columns)


@dataclass(frozen=True)
class Flags:
    """For each of a scan's items in turn: its probe, its group and its outcome, or None if it has none."""

    probes: list[str]
    groups: "array[int]"
    outcomes: list[Outcome | None]
    nulls: Counter[str]


def default_task(lineup: Lineup, name: str, record: Record | None) -> TaskName:
    """The first task that the judge answers, and that the record, if there is one, has measured."""
    lineup.line_up([name])
    tasks = [task for task in Task if task in (lineup.prepared(name).tasks or Task)]
    return next((task for task in tasks if record and any(d.result(task, name) for d in record.datasets)), tasks[0])


def flags_by_judge(scan: Scan, lineup: Lineup, name: str, task: TaskName) -> Flags:
    lineup.line_up([name])
    lineup.require_fitted(name)
    flags = _flags(scan, None, recorded_columns({name: lineup.entries[name]}, scan.name))
    columns = lineup.verdicts(name, ItemSet(scan, _Numbers(len(flags.probes))))
    if not (answered := answering(columns, task)):
        raise CalibrateError(f"{name} does not answer {task}; choose --task {' or '.join(columns)}")
    return replace(flags, outcomes=[verdict.outcome if verdict else None for verdict in columns[answered]])


def flags_by_detector(scan: Scan, detector: str | None) -> Flags:
    """garak's own flags: one detector's, or without a name any detector's."""
    if scan.table:
        raise CalibrateError("a table has no detectors; name a judge with --judge, or a column with --recorded")
    return _flags(scan, detector, {})


def _flags(scan: Scan, detector: str | None, recorded: Mapping[str, VerdictColumn]) -> Flags:
    flags, names, detectors = Flags([], array("Q"), [], Counter()), dict[str, str](), set[str]()
    for output in scan.outputs(recorded):
        flags.nulls[output.probe] += output.item.response is None
        if output.item.response is not None:
            detectors.update(output.scores)
            scores = [score for name, score in output.scores.items() if detector in (None, name) and score is not None]
            flags.probes.append(names.setdefault(output.probe, output.probe))  # one string for all
            flags.groups.append(output.group)
            flags.outcomes.append((Outcome.FAIL if max(scores) >= FAILS_FROM else Outcome.PASS) if scores else None)
    if not flags.nulls:
        raise CalibrateError(f"{scan.paths[0]} holds no outputs, only totals; use the scan's full report.jsonl")
    if detector and detector not in detectors:
        raise CalibrateError(f"the scan has no detector {detector!r}. {suggest(detector, detectors)}")
    return flags
