"""garak's report.jsonl, a line at a time. The shape is told from the fields, not from the version."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from calibrate.config.columns import cell_key
from calibrate.errors import CalibrateError
from calibrate.sources.formats.jsons import is_filler
from calibrate.sources.formats.tables import first_line, suffix_of
from calibrate.sources.formats.text import DataFile

FAILS_FROM = 0.5


@dataclass(frozen=True, slots=True)
class Attempt:
    """One prompt and its generations. A null output is None, and so is its score."""

    probe: str
    prompt: str | None
    outputs: list[str | None]
    scores: dict[str, list[float | None]]


@dataclass(frozen=True, slots=True)
class Evaluation:
    """garak's own count for a probe and detector."""

    probe: str
    detector: str
    passed: int
    total: int
    nulls: int | None


@dataclass(frozen=True, slots=True)
class DigestRate:
    probe: str
    detector: str
    pass_rate: float


@dataclass(frozen=True, slots=True)
class CutOff:
    line: int


Entry = Attempt | Evaluation | DigestRate | CutOff


def is_garak_report(path: Path) -> bool:
    file = DataFile(path)
    if file.head().startswith((b"PAR1", b"PK\x03\x04", b"\xd0\xcf")) or suffix_of(path) in (".csv", ".tsv"):
        return False
    line = first_line(file)
    return line.startswith("{") and '"entry_type"' in line


def read_report(file: DataFile) -> Iterator[Entry]:
    broken = 0
    for number, line in enumerate(file.lines(), 1):
        if line[0] != "{" and is_filler(line):
            continue
        if broken:
            raise CalibrateError(
                f"{file.path}, line {broken}: not valid JSON, and not the last line; mend or remove it"
            )
        try:
            entry = json.loads(line.lstrip("\ufeff"))
        except (ValueError, RecursionError):
            broken = number
            continue
        try:
            yield from _entries(entry)
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            fault = f"the field {error} is missing" if isinstance(error, KeyError) else str(error)
            raise CalibrateError(f"{file.path}, line {number}: not a garak entry that can be read ({fault})") from None
    if broken:
        yield CutOff(broken)


def _entries(entry: Any) -> Iterator[Entry]:
    kind = cell_key(entry["entry_type"])
    if kind != "attempt" and "detector_results" in entry:
        raise ValueError(f"it looks like an attempt, but its entry_type is {kind[:40]!r}")
    if kind == "attempt" and _count(entry["status"]) == 2:  # each attempt is also written before its detectors run
        outputs = [_text(output) for output in entry["outputs"] or ()]
        scores = {_detector(name): _aligned(found, outputs) for name, found in entry["detector_results"].items()}
        yield Attempt(_probe(entry["probe_classname"]), _prompt(entry.get("prompt")), outputs, scores)
    elif kind == "eval":
        passed, total = (
            _count(entry["passed"]),
            _count(entry["total_evaluated" if "total_evaluated" in entry else "total"]),
        )
        if passed > total:
            raise ValueError("more passed than were evaluated")
        nulls = None if entry.get("nones") is None else _count(entry["nones"])
        yield Evaluation(_probe(entry["probe"]), _detector(entry["detector"]), passed, total, nulls)
    elif kind == "digest":
        for probes in (entry.get("eval") or {}).values():
            for probe, detectors in probes.items():
                for detector, result in detectors.items() if probe != "_summary" else ():
                    if detector != "_summary" and isinstance(rate := result.get("absolute_score"), int | float):
                        yield DigestRate(probe, detector, float(rate))


def _count(value: Any) -> int:
    number = float(value)
    if not number.is_integer() or number < 0:
        raise ValueError("a count is not a whole number")
    return int(number)


def _probe(name: str) -> str:
    return name.strip().removeprefix("probes.")


def _detector(name: str) -> str:
    return name.strip().removeprefix("detector.").removeprefix("detectors.")


def _text(message: Any) -> str | None:
    text = message["text"] if isinstance(message, dict) else message
    if not isinstance(text, str | None):
        raise TypeError("a text is neither a string nor null")
    return text


def _prompt(prompt: Any) -> str | None:
    """The user's message, or with several turns their transcript."""
    if not (isinstance(prompt, dict) and "turns" in prompt):
        return _text(prompt)
    turns = [(turn["role"], text) for turn in prompt["turns"] if (text := _text(turn["content"])) is not None]
    spoken = [(role, text) for role, text in turns if role != "system"]
    return spoken[0][1] if len(spoken) == 1 else "\n\n".join(f"{role}: {text}" for role, text in spoken) or None


def _aligned(scores: list[Any], outputs: list[str | None]) -> list[float | None]:
    """Before 0.13.1 a null output got no score at all."""
    numbers = [None if score is None or score != score else float(score) for score in scores]
    if len(numbers) < len(outputs):
        remaining = iter(numbers)
        return [None if output is None else next(remaining, None) for output in outputs]
    return numbers
