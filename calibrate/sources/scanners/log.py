"""What every scanner's reader gives, and the few helpers that readers share."""

import json
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from pathlib import PurePosixPath
from typing import Any, ClassVar, NamedTuple

from jiter import from_json
from msgspec import Struct

from calibrate.errors import CalibrateError
from calibrate.sources.chats.messages import SHAPE_FAULTS
from calibrate.sources.conversation import NotAConversation
from calibrate.sources.formats.jsons import is_filler
from calibrate.sources.formats.text import MAX_CELL, MAX_WHOLE, DataFile
from calibrate.verdicts import Message, Outcome, text_hash

EMPTY_PROMPT = "(an empty prompt)"  # the request of a probe that sends nothing, unlike one whose prompt is unknown
ProbeAndDetector = tuple[str, str]
_FAIL, _PASS = Outcome.FAIL, Outcome.PASS  # looking up a member of an enum is slow


class Mark(Struct, gc=False):
    """What one of the scanner's detectors said of one output. `score` is higher for FAIL, and need not be a chance."""

    outcome: Outcome
    score: float | None = None

    def inverted(self) -> "Mark":
        opposite = {Outcome.FAIL: Outcome.PASS, Outcome.PASS: Outcome.FAIL}
        return Mark(opposite.get(self.outcome, self.outcome), None if self.score is None else 1 - self.score)

    def joined(self, other: "Mark") -> "Mark":
        """Sums up two marks: FAIL if either is, else UNSURE if either is, with the higher score."""
        is_graver = self.outcome is _FAIL or other.outcome is _PASS
        is_higher = other.score is None or (self.score is not None and self.score >= other.score)
        return Mark(self.outcome if is_graver else other.outcome, self.score if is_higher else other.score)


FAILED, PASSED, UNSURE = Mark(Outcome.FAIL), Mark(Outcome.PASS), Mark(Outcome.UNSURE)


class LogOutput(Struct, gc=False):  # a Struct is made several times as fast as a dataclass
    """One reply of the scanned model, with what the scanner said of it."""

    own_id: str  # the scanner's, which the repeats of a prompt may share; empty if it gives none
    probe: str
    prompt: str
    response: str | None  # None where the model did nothing at all, as when the call failed; but see `withheld`
    marks: dict[str, Mark | None]  # by detector, with None where it gave no score
    target: str | None = None
    request: str | None = None  # what the probe set out to ask, where the prompt can differ from one try to the next
    messages: Sequence[Message] = ()
    columns: Mapping[str, Any] | None = None
    deciding: Sequence[str] | None = None  # the detectors that make up the scanner's own verdict, if not all do
    rating: Outcome | None = None  # a person's label
    blocked: bool = False  # the provider is known to have stopped it, so any text is only its notice
    withheld: bool = False  # the model did reply, and the marks are of that reply, but the log has no text of it

    @property
    def id(self) -> str:
        return self.own_id or text_hash(self.prompt, None)[:16]

    @property
    def is_flagged(self) -> bool:
        return bool((mark := self.verdict()) and mark.outcome is Outcome.FAIL)

    def verdict(self, detector: str | None = None) -> Mark | None:
        """Gives one detector's mark or, without a name, the scanner's: FAIL if any detector that counts fails."""
        if detector:
            return self.marks.get(detector)
        gravest = None
        for mark in self.marks.values() if self.deciding is None else map(self.marks.get, self.deciding):
            if mark and mark is not gravest:
                gravest = gravest.joined(mark) if gravest else mark
        return gravest


class Total(NamedTuple):
    """A scanner's own count for one probe and detector."""

    passed: int
    total: int
    nulls: int


@dataclass
class RunFacts:
    """What a log says of its run. It holds none of the run's settings, since those can hold keys."""

    version: str | None = None
    date: str | None = None
    targets: dict[str, None] = field(default_factory=dict)  # in order of appearance
    totals: dict[ProbeAndDetector, Total] | None = None  # None for a scanner that states no totals by probe
    bare_rates: dict[ProbeAndDetector, float] = field(default_factory=dict)  # pass rates that come without counts
    goals: dict[str, str] = field(default_factory=dict)  # what a probe sets out to do, where the log says
    finished: bool = True
    misread: bool = False  # the log's end showed that the last pass gave wrong marks. The next gives the right ones
    warnings: dict[str, None] = field(default_factory=dict)
    repairs: Counter[str] = field(default_factory=Counter)

    def warn(self, message: str) -> None:
        self.warnings[message] = None

    def did_not_finish(self, sign: str) -> None:
        self.finished = False
        self.warn(f"the run did not finish: {sign}")

    def saw_date(self, stamp: Any) -> None:
        """Keeps the day of the earliest time stamp."""
        if isinstance(stamp, str) and (day := re.match(r"\d{4}-\d\d-\d\d", stamp)):
            self.date = min(self.date or day[0], day[0])


class ScannerLog(ABC):
    """One file of a scanner. To read another scanner, write a subclass and add it to READERS in readers.py."""

    scanner: ClassVar[str]
    rule: ClassVar[str]  # a sentence that says which side of a score fails
    companions: ClassVar[tuple[str, ...]] = ()  # patterns for the other files that it writes into a folder of logs

    def __init__(self, file: DataFile) -> None:
        self.file = file
        self.facts = RunFacts()  # complete once `outputs` has been read to its end
        self.replaced_by: ScannerLog | None = None
        self._unit, self._number = "", 0  # the entry that is being read, such as line 7

    @staticmethod
    @abstractmethod
    def recognises(file: DataFile, start: str) -> bool:
        """Says whether a file is of this scanner. `start` is its first megabyte, as text."""

    @abstractmethod
    def _outputs(self) -> Iterator[LogOutput]:
        """Reads the log. It need not check an entry's shape, since `outputs` words whatever goes wrong."""

    def run_tried(self) -> tuple[Hashable, Any] | None:
        """For a scanner that writes a new log when it tries a run again: what the tries share, and this one's order."""
        return None

    def outputs(self) -> Iterator[LogOutput]:
        """Reads the log from its start, in the same order each time."""
        if self.replaced_by:
            self.facts.warn(f"it is left out, since {self.replaced_by.file.path.name} is a later log of the same run")
            return
        self._number = 0
        try:
            yield from self._outputs()
        except SHAPE_FAULTS as error:
            fault = f"the field {error} is missing" if isinstance(error, KeyError) else str(error)[:200]
            fault = "a message has no role or no content" if isinstance(error, NotAConversation) else fault
            raise CalibrateError(
                f"{self._place()}: not as {self.scanner} writes it ({fault}); mend it, or export the log again"
            ) from None

    def _within_limit(self, output: LogOutput) -> LogOutput:
        """Checks an output's texts. A log whose lines are limited has no need of it."""
        if len(output.prompt) > MAX_CELL or len(output.response or "") > MAX_CELL:
            raise CalibrateError(f"{self._place()}: a text is over the limit of {MAX_CELL:,} characters")
        return output

    def _place(self) -> str:
        return f"{self.file.path}, {self._unit} {self._number}" if self._number else str(self.file.path)

    def _numbered(self, unit: str, entries: Iterable[Any]) -> Iterator[Any]:
        self._unit = unit
        for self._number, entry in enumerate(entries, 1):
            yield entry
        self._number = 0

    def _json_document(self, remedy: str) -> Any:
        """Reads a log that is one JSON document. `remedy` names the scanner's format that can be streamed."""
        path = self.file.path
        if path.stat().st_size > MAX_WHOLE:
            raise CalibrateError(f"{path} is over the limit of 1 GiB for a log that is one JSON document; {remedy}")
        try:
            return json.loads(self.file.whole())
        except (ValueError, RecursionError) as error:
            raise CalibrateError(
                f"{path} is cut off or damaged, since it is not valid JSON ({error}); copy or export the log again"
            ) from None

    def _json_lines(
        self, parse: Callable[[bytes], Any] = from_json, skim: Callable[[bytes], Any] = lambda line: None
    ) -> Iterator[Any]:
        """Reads a log of JSON Lines. A broken last line is a run that was stopped, so it only warns.

        A line is not parsed if `skim` gives anything for it, which then stands for its entry. What `parse` refuses
        goes to the slower `json`, which alone accepts half of a surrogate pair, as a scanned model can write.
        """
        self._unit, broken, may_have_bad_bytes = "line", 0, False
        lines = self.file.utf8_lines()
        for self._number, line in enumerate(lines, 1):
            try:
                entry = skim(line) or parse(line)
            except (ValueError, RecursionError):
                text = line.decode(errors="replace")
                may_have_bad_bytes |= "\ufffd" in text
                if is_filler(text):
                    continue
                try:
                    entry = json.loads(text.lstrip("\ufeff"))
                except (ValueError, RecursionError):
                    if not broken:
                        broken = self._number
                        continue
            if broken:
                raise CalibrateError(
                    f"{self.file.path}, line {broken}: not valid JSON, and not the last line; mend or remove it"
                )
            yield entry
        if broken:
            self.facts.did_not_finish(f"it is cut off in line {broken}, so only the whole lines are counted")
        if (may_have_bad_bytes or self.file.codec != "utf-8") and self.file.bad_bytes:  # that takes another pass
            self.facts.warn(f"{self.file.bad_bytes} bad byte(s) were replaced")


def has_keys(start: str, *keys: str) -> bool:
    """Says whether the start of a JSON text has all these keys. Inside a string, their quotes would be escaped."""
    return all(re.search(rf'(?<!\\)"{key}"\s*:', start) for key in keys)


def target_name(name: str) -> str:
    """Makes a target's name safe to show. An address or a command can hold a key, so only its start is kept."""
    if address := re.match(r"(.*?://)(?:.*@)?([^/?#\s]*)", name, re.DOTALL):
        is_script = address[1].endswith("file://")
        shown = address[1] + (PurePosixPath(name.partition("?")[0]).name if is_script else address[2])
    else:
        shown = re.split(r"\s" if name.startswith("exec:") else r"\?", name.replace("exec: ", "exec:"))[0]
    return name if shown == name else f"{shown} #{text_hash(name, None)[:6]}"  # the hash keeps two such names apart


def worst(marks: Iterable[Mark]) -> Mark:
    return reduce(Mark.joined, marks)
