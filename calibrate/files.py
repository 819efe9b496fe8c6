"""Atomic writes, hashes, and the JSON and CSV dialects of all that is written."""

import csv
import hashlib
import io
import json
import os
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from calibrate.errors import CalibrateError

_LINE_WIDTH = 120


@contextmanager
def atomic(path: Path, *, replace: bool = True) -> Iterator[BinaryIO]:
    """A file that appears whole or not at all. Without `replace`, an existing one raises FileExistsError."""
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = partial.open("xb")
    except OSError as error:
        raise CalibrateError(f"cannot write {path}: {error.strerror}") from None
    try:
        with file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if not replace:
            path.touch(exist_ok=False)  # claims the name, so that of two writers only one goes on
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str, *, replace: bool = True) -> None:
    with atomic(path, replace=replace) as file:
        file.write(text.encode())


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def json_sha256(value: Any) -> str:
    """The hash of a value as JSON with sorted keys, no spaces and ASCII escapes."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def to_json(value: Any) -> str:
    """Strict JSON for people and for diffs: indented, but with each short value and each slice on one line."""
    return _laid_out(value, "") + "\n"


def _laid_out(value: Any, indent: str) -> str:
    flat = json.dumps(value, allow_nan=False, separators=(",", ":"))
    if not isinstance(value, dict | list) or len(flat) <= _LINE_WIDTH or (isinstance(value, dict) and "table" in value):
        return flat
    inner = indent + " "
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + _laid_out(part, inner) for part in value) + f"\n{indent}]"
    lines = (f"{inner}{json.dumps(key)}: {_laid_out(part, inner)}" for key, part in value.items())
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"


def read_json(path: Path, what: str) -> Any:
    try:
        return json.loads(path.read_bytes())
    except OSError as error:
        raise CalibrateError(f"cannot read {what} {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise CalibrateError(f"{what} {path} is not valid JSON: {error}") from None


def _inert(cell: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    risky = isinstance(cell, str) and (cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r")))
    return f"'{cell}" if risky else cell


def to_csv(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(
        [_inert(cell.replace("\r", "\n") if isinstance(cell, str) else cell) for cell in row] for row in rows
    )
    return buffer.getvalue()
