"""Reads the JSON files that this tool has stored."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from calibrate.errors import CalibrateError
from calibrate.files import json_sha256, read_json
from calibrate.record.schema import Record

_Model = TypeVar("_Model", bound=BaseModel)


def read_tagged(path: Path, kind: str) -> dict[str, Any]:
    """One of our JSON files, after a check of its kind and format version."""
    raw = read_json(path, f"the {kind}")
    if not isinstance(raw, dict) or raw.get("format") != f"judge-calibration/{kind}":
        raise CalibrateError(f"{path} is not a judge-calibration {kind} file")
    if isinstance(found := raw.get("format_version"), int) and found > 1:
        raise CalibrateError(f"{path} has format_version {found}, which needs a newer judge-calibration")
    return raw


def strictly(model: type[_Model], path: Path) -> _Model:
    """Validates without coercion: "5" is not 5. A shell's redirection may have written the file as UTF-16."""
    data = path.read_bytes()
    return model.model_validate_json(data.decode(json.detect_encoding(data)), strict=True)


def load(model: type[_Model], path: Path, kind: str) -> _Model:
    read_tagged(path, kind)
    try:
        return strictly(model, path)
    except ValidationError as error:
        fault = error.errors()[0]
        raise CalibrateError(f"{path} is damaged: {'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None


def record_sha256(raw: Mapping[str, Any]) -> str:
    return json_sha256({key: value for key, value in raw.items() if key != "sha256"})


def load_record(path: Path) -> Record:
    """A record whose figures are about to be used, so one that was edited is refused."""
    record = load(Record, path, "record")
    if record_sha256(read_tagged(path, "record")) != record.sha256:
        raise CalibrateError(f"{path} was changed after it was written; `calibrate verify` names the fields")
    return record
