"""Finds a source's files, and reads each by the format that its content shows."""

import glob
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from calibrate.errors import CalibrateError
from calibrate.sources.formats.binary import read_parquet, read_workbook
from calibrate.sources.formats.delimited import read_delimited
from calibrate.sources.formats.grid import Reading, Row
from calibrate.sources.formats.jsons import is_filler, read_json
from calibrate.sources.formats.text import DataFile

SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".eval", ".db")


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def find_files(text: str) -> list[Path]:
    """A file, a folder of data files, a glob, or several of these with commas between them."""
    path = Path(text).expanduser()
    if path.is_file():
        return [path]
    if text and path.is_dir():
        found = [p for p in sorted(path.iterdir()) if suffix_of(p) in SUFFIXES and not p.name.startswith((".", "~$"))]
        if not found:
            raise CalibrateError(f"the folder {path} holds no data files ({', '.join(SUFFIXES)})")
        return found
    if text and path.exists():
        raise CalibrateError(f"{path} is not a regular file, and data is read more than once; save it to a file")
    if matches := [Path(name) for name in sorted(glob.glob(str(path), recursive=True)) if Path(name).is_file()]:  # noqa: PTH207
        return matches
    if "," in text:
        return list(dict.fromkeys(found for part in text.split(",") for found in find_files(part.strip())))
    raise CalibrateError(f"no such file: {text!r}")


def read_files(files: Sequence[DataFile], reading: Reading) -> Iterator[Row]:
    for file in files:
        empty = True
        for row in _read_file(file, reading):
            empty = False
            yield row
        if empty and len(files) > 1:
            reading.repairs["files without rows"] += 1


def _read_file(file: DataFile, reading: Reading) -> Iterator[Row]:
    head, suffix = file.head(), suffix_of(file.path)
    if head.startswith(b"PAR1") or suffix == ".parquet":
        return read_parquet(file)
    if head.startswith(b"\xd0\xcf\x11\xe0"):
        raise CalibrateError(f"{file.path} is an old or password-protected Excel file; save it as xlsx or CSV")
    if head.startswith(b"PK\x03\x04"):
        return read_workbook(file, reading)
    _note_decoding(file, reading)
    if suffix == ".txt" and reading.lone_column:
        return _read_lines(file, reading.lone_column)
    start = first_line(file)
    if start.startswith("{") or (start.startswith("[") and suffix not in (".csv", ".tsv")):
        return read_json(file, reading, start)
    if start and suffix in (".json", ".jsonl", ".ndjson"):
        raise CalibrateError(f"{file.path} does not start like JSON; remove what stands before the first {{ or [")
    return read_delimited(file, reading)


def _note_decoding(file: DataFile, reading: Reading) -> None:
    if file.decoding.bad_bytes:
        reading.repairs["bad bytes replaced"] += file.decoding.bad_bytes
    if file.decoding.guessed:
        reading.repairs["files read as Windows-1252, not being UTF-8"] += 1


def first_line(file: DataFile) -> str:
    """The start of the first line that is no blank or comment. A JSON file may be one line of any length."""
    head = next(file.chunks(), b"").decode(file.decoding.codec, "replace")
    return next((line.lstrip("\ufeff \t") for line in re.split(r"[\r\n]", head) if not is_filler(line)), "")


def _read_lines(file: DataFile, column: str) -> Iterator[Row]:
    lines = enumerate(file.lines(), 1)
    return (Row(f"{file.path}, line", number, {column: line.strip()}) for number, line in lines if line.strip())
