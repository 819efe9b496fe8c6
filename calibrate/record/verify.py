"""Checks a record offline: its schema, its hashes, its chain, and every figure against the stored counts."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError

from calibrate.files import file_sha256, json_sha256
from calibrate.record import store
from calibrate.record.chain import check_chain, sealed
from calibrate.record.consistency import contradictions
from calibrate.record.derive import rederived
from calibrate.record.findings import TOLERANCE, Findings, differences, step_name
from calibrate.record.ledger import ledger_path
from calibrate.record.loading import as_record, read_tagged
from calibrate.record.schema import METHOD_VERSION, Record
from calibrate.stats.intervals import CONFIDENCE


def _named_path(raw: Any, location: tuple[int | str, ...]) -> str:
    path = ""
    for part in location:
        try:
            raw = raw[part]
        except (KeyError, IndexError, TypeError):
            raw = None
        path += step_name(raw, part) if isinstance(part, int) else f".{part}"
    return path.lstrip(".")


def verify(path: Path) -> Findings:
    raw, found = read_tagged(path, "record"), Findings()
    if (actual := sealed(path, raw)[0]) != raw.get("sha256"):
        found.problems.append(f"sha256: is {raw.get('sha256')}, but the record's content has the hash {actual}")
    try:
        record = found.record = as_record(raw)
    except ValidationError as error:
        found.problems += [f"{_named_path(raw, fault['loc'])}: {fault['msg']}" for fault in error.errors()]
        found.unchecked.append("the figures and the other hashes, since the record does not fit the schema")
        return found
    found.checked.append("the schema, and the hashes of the record, its prose and each judge's settings")
    _check_header(record, path, found)
    _check_ledger(record, path, found)
    check_chain(record, path, found)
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
