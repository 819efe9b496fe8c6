"""Reads the JSON files that this tool has stored."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args

import msgspec
from pydantic import BaseModel, ValidationError

from calibrate.errors import CalibrateError
from calibrate.files.contents import json_sha256, read_json
from calibrate.record.schema import FORMAT_VERSION, Record
from calibrate.record.upgrades import upgraded

_Model = TypeVar("_Model", bound=BaseModel)


def read_tagged(path: Path, kind: str, newest: int = FORMAT_VERSION) -> dict[str, Any]:
    """Reads one of our JSON files, and refuses another kind, or a format after `newest`."""
    stored = read_json(path, f"the {kind}")
    if not isinstance(stored, dict) or stored.get("format") != f"judge-calibration/{kind}":
        raise CalibrateError(f"{path} is not a judge-calibration {kind} file")
    if isinstance(version := stored.get("format_version"), int) and version > newest:
        raise CalibrateError(f"{path} has format_version {version}, which needs a newer judge-calibration")
    return stored


def kind_of(stored: Any) -> str:
    """Says which kind of our files some JSON claims to be, such as "scan"."""
    return str(stored.get("format") if isinstance(stored, dict) else "").removeprefix("judge-calibration/")


def strictly(model: type[_Model], stored: Mapping[str, Any]) -> _Model:
    """Validates without coercion: "5" is not 5. Raises pydantic's `ValidationError`."""
    return model.model_validate_json(msgspec.json.encode(stored), strict=True)


def _validated(model: type[_Model], stored: Mapping[str, Any], path: Path) -> _Model:
    try:
        return strictly(model, stored)
    except ValidationError as error:
        fault = error.errors()[0]
        raise CalibrateError(f"{path} is damaged: {'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None


def load(
    model: type[_Model], path: Path, kind: str, upgrade: Callable[[dict[str, Any]], dict[str, Any]] = dict
) -> _Model:
    """Loads a file that is not a record. The model's `format_version` lists the formats that can be read."""
    stored = read_tagged(path, kind, max(get_args(model.model_fields["format_version"].annotation)))
    return _validated(model, upgrade(stored), path)


def record_sha256(stored: Mapping[str, Any]) -> str:
    """Works out the hash that seals a record, from the record as it is stored."""
    return json_sha256({key: value for key, value in stored.items() if key != "sha256"})


def load_record(path: Path) -> Record:
    """Loads a record in three steps: checks the hash of what is stored, upgrades it, and validates it."""
    stored = read_tagged(path, "record")
    if record_sha256(stored) != stored.get("sha256"):
        raise CalibrateError(f"{path} was changed after it was written; `calibrate verify` names the fields")
    return _validated(Record, upgraded(stored), path)
