"""Reads the rows of JSON and JSON Lines files."""

import json
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

import jiter

from calibrate.config.columns import header_key
from calibrate.errors import CalibrateError
from calibrate.files.contents import RepeatedKey, without_repeats
from calibrate.sources.formats.grid import Place, Reading, Row, keyed, within_limit
from calibrate.sources.formats.text import DataFile

_TOO_DEEP = "nested deeper than the limit of about 900 levels"
_BAD_JSON = (ValueError, RecursionError, RepeatedKey)
_decode = json.JSONDecoder(object_pairs_hook=without_repeats, strict=False).decode


def _problem(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON ({error.msg}, column {error.colno}); mend or remove it, or check that the file is whole"
    return _TOO_DEEP if isinstance(error, RecursionError) else str(error)


def as_row(place: Place, number: int, value: Any) -> Row:
    """Makes a row of a JSON object."""
    if not isinstance(value, dict):
        raise CalibrateError(f'{place} {number}: expected an object such as {{"prompt": ..., "response": ...}}')
    if _are_keys(tuple(value)):
        return Row(place, number, value)
    cells = {header_key(key): cell for key, cell in value.items()}
    if len(cells) < len(value):
        keyed(place, number, list(value))  # which names the two that clash
    return Row(place, number, cells)


def as_rows(place: Place, values: Iterable[Any]) -> Iterator[Row]:
    """Makes rows of objects that no limit on a file's lines has held short."""
    return (within_limit(as_row(place, number, value)) for number, value in enumerate(values, 1))


@lru_cache(maxsize=256)
def _are_keys(names: tuple[str, ...]) -> bool:
    """Tells whether names are already in the form of a row's keys, as they are in most files."""
    return all(name == header_key(name) for name in names)


def is_filler(line: str) -> bool:
    """Tells whether a line is blank or a comment."""
    start = line.lstrip("\ufeff \t\n")
    return not start or start.startswith(("#", "//"))


def read_json_lines(file: DataFile) -> Iterator[Row]:
    place = Place(file.path, "line")
    for number, line in enumerate(file.lines(), 1):
        try:
            value = jiter.from_json(line.encode(), catch_duplicate_keys=True, cache_mode="keys")
        except ValueError:  # `json` is slower, but takes a bare tab or half of a surrogate pair, and names the fault
            if is_filler(line):
                continue
            try:
                value = _decode(line.lstrip("\ufeff"))  # files that were joined end to end keep their marks
            except _BAD_JSON as error:
                raise CalibrateError(f"{place} {number}: {_problem(error)}") from None
        yield as_row(place, number, value)


def read_document(file: DataFile) -> Any:
    try:
        return _decode(file.text())
    except _BAD_JSON as error:
        line = f", line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise CalibrateError(f"{file.path}{line}: {_problem(error)}") from None


def holds_lines(file: DataFile, reading: Reading) -> bool:
    """Tells whether a file is JSON Lines: its second line opens an object of its own, or its only line is a row."""
    lines = (line for line in file.lines() if not is_filler(line))
    first = next(lines)
    if (second := next(lines, None)) is not None:
        return first.rstrip().endswith("}") or second.startswith("{")
    try:
        only = _decode(first)
    except _BAD_JSON:
        return True
    return reading.header_score(list(only)) > 0 and not _by_column(only)


def _by_column(document: dict[str, Any]) -> bool:
    """Tells pandas' object of columns from one row. A list of messages is a row's cell, and no column."""
    firsts = (value[0] for value in document.values() if isinstance(value, list) and value)
    if any(isinstance(first, dict) and first.keys() & {"role", "from"} for first in firsts):
        return False
    return len(document) > 1 and any(all(isinstance(v, kind) for v in document.values()) for kind in (list, dict))


def rows_of_document(file: DataFile, reading: Reading) -> list[Any]:
    """Finds the rows in a list of them, an object around one such list, pandas' object of columns, or a lone row."""
    if isinstance(document := read_document(file), list):
        return document
    if isinstance(document, dict):
        if reading.header_score(list(document)):
            return _from_columns(document, file) if _by_column(document) else [document]
        lists = [
            value
            for value in document.values()
            if isinstance(value, list) and value and isinstance(value[0], dict) and reading.header_score(list(value[0]))
        ]
        if len(lists) == 1:
            return lists[0]
    raise CalibrateError(
        f"{file.path}: expected one list of objects with {reading.expected}. "
        "If the keys have other names, give them, as in --column response=answer"
    )


def _from_columns(document: dict[str, Any], file: DataFile) -> list[Any]:
    columns = {name: dict(enumerate(cells)) if isinstance(cells, list) else cells for name, cells in document.items()}
    index = next(iter(columns.values())).keys()
    if any(cells.keys() != index for cells in columns.values()):
        raise CalibrateError(f"{file.path}: its columns do not have the same rows; save it as a list of objects")
    return [{name: cells[key] for name, cells in columns.items()} for key in index]
