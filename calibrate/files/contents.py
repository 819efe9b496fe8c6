"""Hashes, and the JSON and CSV dialects of all that is written."""

import csv
import hashlib
import io
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import jiter
import msgspec

from calibrate.errors import CalibrateError


def file_sha256(path: Path) -> str:
    """Gives the hash of a file's bytes, as `sha256sum` does."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def json_sha256(value: Any) -> str:
    """Gives the hash of a value as JSON with sorted keys, no spaces and ASCII escapes."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def to_json(value: Any, indent: int = 2) -> str:
    """Lays out strict JSON for people and diffs, with one value to a line."""
    return json.dumps(value, indent=indent, allow_nan=False) + "\n"


def texts_in(value: Any) -> Iterator[str]:
    """Yields every text in a JSON value."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for inner in value.values() if isinstance(value, Mapping) else value:
            yield from texts_in(inner)


class RepeatedKey(CalibrateError):
    """A JSON object has one key twice, so that two readers may see different values."""


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Builds a JSON object, as the `object_pairs_hook` of `json.loads`, and refuses a repeated key."""
    if len(built := dict(pairs)) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise RepeatedKey(f"the key {key!r} is set twice in one object; keep one")
    return built


def json_as_utf8(path: Path) -> bytes:
    """Reads the bytes of a JSON file, which an editor may have saved with a byte order mark, or as UTF-16."""
    data = path.read_bytes()
    return data if (encoding := json.detect_encoding(data)) == "utf-8" else data.decode(encoding).encode()


def read_json(path: Path, what: str, *, allow_nan: bool = False) -> Any:
    """Reads a JSON file. `what` names it in messages, as in "the record". In our own, every number is finite."""
    try:
        value = jiter.from_json(data := json_as_utf8(path), catch_duplicate_keys=True, allow_inf_nan=allow_nan)
        if not allow_nan:
            msgspec.json.decode(data)  # refuses a number such as 1e999, which jiter reads as infinity
        return value
    except OSError as error:
        raise CalibrateError(f"cannot read {what} {path}: {error.strerror}") from None
    except ValueError as error:
        if str(error).startswith("Detected duplicate key"):
            raise RepeatedKey(f"{what} {path} was edited or damaged: {error}; restore the original") from None
        raise CalibrateError(f"{what} {path} is not valid JSON: {error}") from None


def _inert(text: str) -> str:
    """Puts an apostrophe in front of text that a spreadsheet would run as a formula."""
    text = text.replace("\r", "\n")
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith("\t") else text


def to_csv(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """Lays out a table as CSV, in which no cell can act as a formula."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow(header)
    writer.writerows([_inert(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return buffer.getvalue()
