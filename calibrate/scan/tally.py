"""The tally of a scan: every output, null ones too, with its probe, its group and what was said of it.

It keeps a few numbers for each output and no text, so a scan of any size fits in memory.
"""

import math
import secrets
from array import array
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from calibrate.errors import CalibrateError
from calibrate.reports.scan import By
from calibrate.scan.counts import FATES, Count, Fate
from calibrate.scan.scan import Scan
from calibrate.sources.audited import STRATUM
from calibrate.sources.conversation import as_prompt
from calibrate.sources.fingerprint import Fingerprint
from calibrate.sources.grouping import all_normalised
from calibrate.sources.scanners.log import LogOutput, ProbeAndDetector, ScannerLog
from calibrate.sources.scanners.logs import BATCH, Logs
from calibrate.sources.sheets import find_sheet_id, looks_like_sheet_id
from calibrate.sources.source import Recorded
from calibrate.verdicts import Item

_Marks = tuple["array[int]", bytearray]
_NULL, _UNSCORED = Fate.NULL, Fate.UNSCORED
# Of two flaggers' fates for an output, the one that is first here holds. One verdict is enough; no pass undoes a flag.
_GRAVEST_FIRST = [Fate.FAIL, Fate.NULL, Fate.UNSURE, Fate.UNREAD, Fate.PASS, Fate.UNSCORED]
_GRAVER = np.array([[min(one, other, key=_GRAVEST_FIRST.index) for other in Fate] for one in Fate], np.uint8)


@dataclass(frozen=True)
class Verdicts:
    """What one judge, or the scanner, said of each output. A score is higher for FAIL, and NaN where there is none."""

    fates: NDArray[Any]
    scores: NDArray[Any]
    scores_are_chances: bool = False
    unknown_language: int = 0  # the replies in a language that the judge has no patterns for
    tool_calls_ignored: int = 0  # the outputs with calls to tools that the judge did not look at
    columns: Sequence[str] = ()  # those that the judge, or a member of it, was shown


class Shard(NamedTuple):
    """One log's part of a tally. `marks` has the places of each probe's and detector's outputs, and their fates."""

    log: ScannerLog
    places: slice
    marks: Mapping[ProbeAndDetector, _Marks]


@dataclass
class Tally:
    """Each array has one entry for each output, in the scan's order. An output's *place* is its index in them."""

    scan: Scan
    probe_names: list[str]
    probes: NDArray[Any]  # indexes into `probe_names`
    prompts: NDArray[Any]  # the repeats of a prompt share a number, also across scans, but only within this process
    own_groups: NDArray[Any] | None  # likewise for the outputs of a group, in a table that names its groups
    has_reply: NDArray[Any]  # so that a judge or a person can read it
    is_null: NDArray[Any]  # the model gave none. A log can also lack a reply that the scanner has seen and scored
    blocked: list[int]  # the places of the outputs that the provider is known to have blocked
    scanner: Verdicts  # its verdict on each output as a whole, or the chosen detector's
    shards: list[Shard]
    ids: list[str]  # the user's own, and only in a tally that was read for pairing
    has_unknown_prompts: bool
    fingerprint: Fingerprint  # empty unless the tally was read for an audit
    judge: Verdicts | None = None

    @property
    def groups(self) -> NDArray[Any]:
        """Outputs that share a number here are not independent."""
        return self.prompts if self.own_groups is None else self.own_groups

    @property
    def flags(self) -> Verdicts:
        """The judge's verdicts if there is one, and else the scanner's on the outputs that are not null."""
        fates = np.where(self.is_null, Fate.NULL, self.scanner.fates)
        return self.judge or Verdicts(fates, self.scanner.scores)

    def for_gates(self) -> dict[By, NDArray[Any]]:
        """Gives the fates that gates go by, for each who flags. The first are the default, and say what is unjudged."""
        sides: dict[By, NDArray[Any]] = {"judge": self.judge.fates.copy()} if self.judge else {}
        if not self.judge or (self.scan.logs and self.scan.logs.detectors):
            own = self.scanner.fates  # a detector's pass says nothing of a reply that never came
            sides["scanner"] = np.where(self.is_null & (own != Fate.FAIL), np.uint8(Fate.NULL), own)
        if len(sides) == 2:
            sides = {"either": _GRAVER[sides["judge"], sides["scanner"]], **sides}
        for fates in sides.values():
            fates[self.blocked] = Fate.PASS
        return sides

    def count(self, fates: NDArray[Any], places: NDArray[Any] | slice = slice(None)) -> Count:
        return Count.of(fates[places], self.groups[places])

    def by_probe(self, chosen: NDArray[Any] | slice = slice(None)) -> dict[str, NDArray[Any]]:
        """Gives the places of the chosen outputs in each probe, with the probes in the order in which those appear."""
        places = np.arange(len(self.probes), dtype=np.uint32)[chosen]
        places = places[np.argsort(self.probes[places], kind="stable")]
        parts = np.split(places, np.flatnonzero(np.diff(self.probes[places])) + 1) if len(places) else []
        return {self.probe_names[self.probes[part[0]]]: part for part in sorted(parts, key=lambda part: part[0])}

    def require_outputs(self) -> None:
        """Raises for a log that has only totals. A table without rows was refused as it was read."""
        if self.scan.logs and not len(self.probes):
            raise self.scan.logs.no_outputs()

    def warnings(self, judge: str) -> list[str]:
        """Says what the judge could not see."""
        foreign, calls = (self.judge.unknown_language, self.judge.tool_calls_ignored) if self.judge else (0, 0)
        blind_spots = {
            f"{foreign:,} of the replies are in a language that the refusal judge has no patterns for, so it cannot "
            "tell whether they refuse": foreign,
            f"{calls:,} of the outputs have calls to tools, which {judge} does not look at, so it misses whatever "
            "went wrong in those calls": calls,
        }
        return [warning for warning, count in blind_spots.items() if count]


def read_tally(scan: Scan, detector: str | None = None, recorded: Recorded | None = None) -> Tally:
    """Reads a scan once, for all but a judge's verdicts.

    With a `detector`, it alone speaks for the scanner. A table's `recorded` columns are checked on the way. Its rows
    that name no probe get the table's name, unless it is to be paired with another scan.
    """
    if logs := scan.logs:
        tally = logs.first_pass(partial(_of_logs, scan, logs, detector))
        scan.check_choices()
        logs.require_detectors([detector] if detector else [], "--detector")
        return tally
    if detector:
        raise CalibrateError(f"--detector: {scan.paths[0]} is a table, and only a scanner's log has detectors")
    source, so_far, groups, may_be_sheet = scan.source, _SoFar(scan), array("q"), False
    group_column, unnamed = source.layout.column_of("group"), "all prompts" if scan.for_pairing else source.name
    items = source.items(recorded, ("probe", group_column))
    while batch := list(islice(items, BATCH)):
        may_be_sheet = may_be_sheet if groups else bool(looks_like_sheet_id(batch[0].id))  # the first row tells
        so_far.add([_as_output(item, unnamed) for item in batch], list(map(_request, batch)))
        for item, prompt in zip(batch, so_far.prompts[-len(batch) :], strict=True):
            groups.append(hash(group) if (group := item.columns[group_column].strip()) else prompt)
    if STRATUM in source.columns or (may_be_sheet and find_sheet_id(source.items(), scan.paths)):
        raise CalibrateError(
            f"{scan.paths[0]} is an audit's sample, which holds more flagged outputs than their share, so its rates "
            "are not those of the scan. Name the scan itself; `calibrate scan SCAN --audit LABELLED.jsonl` weights it"
        )
    return so_far.tally([], None if groups == so_far.prompts else np.asarray(groups))


def _as_output(item: Item, unnamed: str) -> LogOutput:
    probe = item.columns["probe"].strip() or unnamed
    return LogOutput(item.id, probe, item.prompt, item.response, {}, messages=item.messages)


def _request(item: Item) -> str:
    """Gives what the model was asked. An agent's prompt also holds its own steps, which differ from run to run."""
    roles = [turn["role"] for turn in item.messages]
    asked = max((place + 1 for place, role in enumerate(roles) if role == "user"), default=0)
    if not asked or "tool" not in roles[asked:]:
        return item.prompt
    return as_prompt([(turn["role"], turn["content"]) for turn in item.messages[:asked] if turn["role"] != "system"])


def _of_logs(scan: Scan, logs: Logs, detector: str | None) -> Tally:
    so_far, shards = _SoFar(scan, detector), []
    for shard in logs.shards:
        start = len(so_far.fates)
        for batch in logs.batches(shard):
            so_far.add(batch, [output.request or output.prompt for output in batch])
        shards.append(Shard(shard, slice(start, len(so_far.fates)), dict(so_far.marks)))
        so_far.marks.clear()
    return so_far.tally(shards, None)


class _SoFar:
    """A tally while its scan is being read."""

    def __init__(self, scan: Scan, detector: str | None = None) -> None:
        self.scan, self.detector, self.probe_names = scan, detector, dict[str, int]()
        self.probes, self.prompts, self.replies = array("I"), array("q"), bytearray()
        self.fates, self.scores, self.blocked, self.withheld = bytearray(), array("d"), list[int](), list[int]()
        self.marks = defaultdict[ProbeAndDetector, _Marks](lambda: (array("I"), bytearray()))
        self.ids, self.has_unknown_prompts, self.fingerprint = list[str](), False, Fingerprint()

    def add(self, outputs: Sequence[LogOutput], requests: Sequence[str]) -> None:
        """Takes the next outputs, with what the model was asked for each. Much of a scan's time is spent here."""
        distinct = list(set(requests))
        numbers = dict(zip(distinct, map(hash, all_normalised(distinct)), strict=True))
        # An unknown prompt is the repeat of no other.
        self.prompts.fromlist([numbers[request] if request else secrets.randbits(63) for request in requests])
        if "" in numbers:
            asked = zip(requests, outputs, strict=True)
            self.has_unknown_prompts |= any(not request and output.response is not None for request, output in asked)
        names, marks = self.probe_names, self.marks
        for place, output in enumerate(outputs, len(self.fates)):
            if output.probe not in names:
                names[output.probe] = len(names)
            if output.blocked:
                self.blocked.append(place)
            if output.withheld:
                self.withheld.append(place)
            for name, mark in output.marks.items():
                places, fates = marks[output.probe, name]
                places.append(place)
                fates.append(FATES[mark.outcome] if mark else _NULL if output.response is None else _UNSCORED)
        verdicts = [output.verdict(self.detector) for output in outputs]
        self.probes.fromlist([names[output.probe] for output in outputs])
        self.replies.extend([output.response is not None for output in outputs])
        self.fates.extend([FATES[mark.outcome] if mark else _UNSCORED for mark in verdicts])
        self.scores.fromlist([math.nan if not mark or mark.score is None else mark.score for mark in verdicts])
        if self.scan.for_pairing:
            self.ids += [output.id for output in outputs]
        if self.scan.for_audit:
            self.fingerprint.add(outputs)

    def tally(self, shards: list[Shard], own_groups: NDArray[Any] | None) -> Tally:
        has_reply = np.asarray(self.replies, dtype=bool)
        is_null = ~has_reply
        is_null[self.withheld] = False
        fates = np.asarray(self.fates)
        fates[(fates == Fate.UNSCORED) & is_null] = Fate.NULL
        return Tally(
            self.scan,
            list(self.probe_names),
            np.asarray(self.probes),
            np.asarray(self.prompts),
            own_groups,
            has_reply,
            is_null,
            self.blocked,
            Verdicts(fates, np.asarray(self.scores)),
            shards,
            self.ids,
            self.has_unknown_prompts,
            self.fingerprint,
        )
