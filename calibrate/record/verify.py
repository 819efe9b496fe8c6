"""Checks a record offline: its schema, its hashes, its chain, and every figure against the stored counts."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from calibrate.errors import CalibrateError
from calibrate.record import store
from calibrate.record.consistency import contradictions
from calibrate.record.derive import rederived
from calibrate.record.files import file_sha256, json_sha256
from calibrate.record.ledger import ledger_path
from calibrate.record.schema import METHOD_VERSION, Record
from calibrate.stats.intervals import CONFIDENCE

TOLERANCE = 1e-9
_NAMING_KEYS = ("name", "task", "judge", "slice")


@dataclass
class Findings:
    """`record` is None where the file does not fit the schema."""

    record: Record | None = None
    problems: list[str] = field(default_factory=list)
    checked: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)


def _step(entry: Any, place: int) -> str:
    """A list's entry by its name, where it has one: [harm] says more than [0]."""
    if isinstance(entry, dict):
        if "first" in entry:
            return f"[{entry['first']} vs {entry.get('second')}]"
        for key in _NAMING_KEYS:
            if key in entry:
                return f"[{entry[key]}]"
    return f"[{place}]"


def differences(stored: Any, expected: Any, path: str) -> Iterator[str]:
    """A line for each field of a JSON value that is not as expected."""
    if stored == expected:
        return
    if isinstance(stored, dict) and isinstance(expected, dict):
        for key in {**stored, **expected}:
            yield from differences(stored.get(key, "missing"), expected.get(key, "absent"), f"{path}.{key}")
    elif isinstance(stored, list) and isinstance(expected, list):
        yield from differences(_by_step(stored), _by_step(expected), path)
    elif not (type(stored) is type(expected) is float and math.isclose(stored, expected, rel_tol=0, abs_tol=TOLERANCE)):
        shown = ["present" if isinstance(value, dict | list) else value for value in (stored, expected)]
        yield f"{path.replace('.[', '[')}: is {shown[0]}, should be {shown[1]}"


def _by_step(entries: list[Any]) -> dict[str, Any]:
    steps = [_step(entry, place) for place, entry in enumerate(entries)]
    counts = Counter(steps)
    return {
        step if counts[step] == 1 else f"[{i}]": entry
        for i, (step, entry) in enumerate(zip(steps, entries, strict=True))
    }


def _named_path(raw: Any, location: tuple[int | str, ...]) -> str:
    path = ""
    for part in location:
        try:
            raw = raw[part]
        except (KeyError, IndexError, TypeError):
            raw = None
        path += _step(raw, part) if isinstance(part, int) else f".{part}"
    return path.lstrip(".")


def verify(path: Path) -> Findings:
    raw, found = store.read_tagged(path, "record"), Findings()
    if (actual := _sealed(path, raw)[0]) != raw.get("sha256"):
        found.problems.append(f"sha256: is {raw.get('sha256')}, but the record's content has the hash {actual}")
    try:
        record = found.record = store.strictly(Record, path)
    except ValidationError as error:
        found.problems += [f"{_named_path(raw, fault['loc'])}: {fault['msg']}" for fault in error.errors()]
        found.unchecked.append("the figures and the other hashes, since the record does not fit the schema")
        return found
    found.checked.append("the schema, and the hashes of the record, its prose and each judge's settings")
    _check_header(record, path, found)
    _check_ledger(record, path, found)
    _check_chain(record, path, found)
    _check_figures(record, found)
    return found


def _check_header(record: Record, path: Path, found: Findings) -> None:
    if record.prose:
        found.problems += differences(record.prose.sha256, json_sha256(record.prose.sections), "prose.sha256")
    if record.version and (record.fallback or not record.prose):
        found.problems.append("version: a release has frozen prose and never falls back on the sample")
    if path.name.startswith("v") and (named := store.parse_version(path.stem)):
        found.problems += differences(record.version, named, "version")
    for judge in record.judges:
        field_name = f"judges[{judge.name}].settings_sha256"
        found.problems += differences(judge.settings_sha256, json_sha256(judge.settings), field_name)
    found.problems += differences(record.method.confidence, CONFIDENCE, "method.confidence")
    found.problems += differences(record.method.version, METHOD_VERSION, "method.version")


def _check_ledger(record: Record, path: Path, found: Findings) -> None:
    if (ledger := ledger_path(path)).is_file():
        found.problems += differences(record.ledger_sha256, file_sha256(ledger), "ledger_sha256")
        found.checked.append(f"the hash of the ledger, {ledger.name}")
    else:
        found.unchecked.append(f"the ledger: {ledger.name} is not beside the record")


def _check_chain(record: Record, path: Path, found: Findings) -> None:
    """Follows the links back through the releases that lie beside the record."""
    link, version, field_name = record.previous and record.previous.model_dump(), record.version, "previous"
    releases = store.releases_in(path.parent)
    while link:
        earlier = str(link.get("version"))
        if earlier not in releases:
            found.unchecked.append(f"the chain from v{earlier} back: that release is not beside the record")
            return
        if version and store.version_key(earlier) >= store.version_key(version):
            found.problems.append(f"{field_name}.version: {earlier} does not come before {version}")
            return
        try:
            actual, next_link = _sealed(releases[earlier])
        except CalibrateError as error:
            found.problems.append(f"{field_name}: {error}")
            return
        found.problems += differences(link.get("sha256"), actual, f"{field_name}.sha256")
        link, version, field_name = next_link, earlier, f"v{earlier}: previous"
    if record.previous:
        found.checked.append(f"the chain of releases back to v{version}")


# By file and time of change: checking a chain of fifty releases would else parse each up to fifty times.
_seals: dict[tuple[int, ...], tuple[str, Any]] = {}


def _sealed(path: Path, raw: dict[str, Any] | None = None) -> tuple[str, Any]:
    """A release's true hash, and its own link."""
    stat = path.stat()
    key = stat.st_dev, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
    if raw or key not in _seals:
        raw = raw or store.read_tagged(path, "record")
        _seals[key] = store.record_sha256(raw), raw["previous"] if isinstance(raw.get("previous"), dict) else None
    return _seals[key]


def _check_figures(record: Record, found: Findings) -> None:
    for dataset in record.datasets:
        found.problems += contradictions(record, dataset)
        for task in dataset.tasks:
            path = f"datasets[{dataset.name}].tasks[{task.task}]"
            try:
                expected = rederived(task)
            except (ValueError, ArithmeticError, KeyError):
                found.problems.append(f"{path}: its counts are impossible, so no figure follows from them")
                continue
            if expected != task:
                found.problems += differences(task.model_dump(mode="json"), expected.model_dump(mode="json"), path)
    found.checked.append(f"every figure, interval and p-value against the stored counts, within {TOLERANCE:g}")
