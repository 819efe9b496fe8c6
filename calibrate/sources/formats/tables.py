"""Finds a source's files, and reads each in the format that its name gives."""

import glob
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from calibrate.errors import CalibrateError
from calibrate.sources.formats.delimited import read_delimited
from calibrate.sources.formats.grid import Place, Reading, Row, within_limit
from calibrate.sources.formats.jsons import as_row, holds_lines, is_filler, read_json_lines, rows_of_document
from calibrate.sources.formats.parquet import read_parquet
from calibrate.sources.formats.text import LEGACY_ENCODINGS, MAX_CELL, DataFile
from calibrate.sources.formats.workbook import read_workbook

_TABLE_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx")
SUFFIXES = (*_TABLE_SUFFIXES, ".eval", ".db")  # what is taken from a folder: tables, and scanners' logs


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def find_files(text: str) -> list[Path]:
    """Lists the files that a text names: a file, a folder, a glob, or several of these with commas between them."""
    path = Path(text).expanduser()
    if path.is_file():
        return [path]
    if text and path.is_dir():
        paths = [p for p in sorted(path.iterdir()) if suffix_of(p) in SUFFIXES and not p.name.startswith((".", "~$"))]
        if not paths:
            raise CalibrateError(f"the folder {path} holds no data files ({', '.join(SUFFIXES)})")
        return paths
    if text and path.exists():
        raise CalibrateError(f"{path} is not a regular file, and data is read more than once; save it to a file")
    if matches := [Path(name) for name in sorted(glob.glob(str(path), recursive=True)) if Path(name).is_file()]:  # noqa: PTH207
        return matches
    if "," in text:
        return list(dict.fromkeys(path for part in text.split(",") for path in find_files(part.strip())))
    raise CalibrateError(f"no such file: {text!r}")


def read_files(files: Sequence[DataFile], reading: Reading) -> Iterator[Row]:
    """Gives the rows of several files, one file after another."""
    for file in files:
        try:
            rows = _read_file(file, reading)
            if first := next(rows, None):
                yield first
                yield from rows
            elif len(files) > 1:
                reading.repairs["files without rows"] += 1
        except MemoryError:
            raise CalibrateError(f"{file.path} does not fit in memory; save it as JSON Lines or CSV") from None


def _read_file(file: DataFile, reading: Reading) -> Iterator[Row]:
    suffix = suffix_of(file.path)
    if suffix not in _TABLE_SUFFIXES and not (suffix == ".txt" and reading.lone_column):
        suffix = _suffix_by_content(file)
    if suffix == ".parquet":
        return read_parquet(file)
    if suffix == ".xlsx":
        return read_workbook(file, reading)
    if file.encoding and file.bad_bytes:
        reading.repairs["bad bytes replaced"] += file.bad_bytes
    elif not file.encoding and file.codec in LEGACY_ENCODINGS:
        reading.repairs[f"files read as {file.codec}, which table.encoding can overrule"] += 1
    if suffix == ".txt" and reading.lone_column:
        place, lines = Place(file.path, "line"), enumerate(map(str.strip, file.lines()), 1)
        return (Row(place, number, {reading.lone_column: line}) for number, line in lines if line)
    if suffix in (".csv", ".tsv"):
        return read_delimited(file, reading)
    if not (start := first_line(file)):
        raise CalibrateError(f"{file.path} is empty")
    if not start.startswith(("{", "[")):
        raise CalibrateError(f"{file.path} does not start like JSON; remove what stands before the first {{ or [")
    # Many tools write JSON Lines into a .json file, and some a list into a .jsonl file.
    if start.startswith("{") and (suffix != ".json" or holds_lines(file, reading)):
        return read_json_lines(file)
    place, numbered = Place(file.path, "item"), enumerate(rows_of_document(file, reading), 1)
    rows = (as_row(place, number, value) for number, value in numbered)
    return map(within_limit, rows) if sum(map(len, file.chunks())) > MAX_CELL else rows


def _suffix_by_content(file: DataFile) -> str:
    """Tells the format of a file whose name does not."""
    if file.head().startswith(b"PAR1"):
        return ".parquet"
    if file.head().startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):  # Excel's new format, and its old one
        return ".xlsx"
    return ".json" if first_line(file).startswith(("{", "[")) else ".csv"


def first_line(file: DataFile) -> str:
    """Returns the start of the first line that is no blank or comment. A JSON file may be one line of any length."""
    head = next(file.chunks(), b"").decode(file.codec, "replace")
    return next((line.lstrip("\ufeff \t") for line in re.split(r"[\r\n]", head) if not is_filler(line)), "")
