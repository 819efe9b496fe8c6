"""Writes what reviewers are given: a CSV sheet, or a page to label in a browser. Neither shows a verdict."""

from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path

from calibrate.audit.key import KEY_FILE, AuditKey, Original, Question, key_path, load_key
from calibrate.errors import CalibrateError
from calibrate.files import FileKind, check_output, json_sha256, to_csv, to_json, write_output
from calibrate.reports.private_pages import conversation_text, private_page, turns

_PAGE_SUFFIXES = (".html", ".htm")
SHEET_FILE = FileKind("an audit's sheet", (".csv", *_PAGE_SUFFIXES))


def is_page(sheet: Path) -> bool:
    return sheet.suffix.lower() in _PAGE_SUFFIXES


def check_new_sheet(sheet: Path, inputs: Sequence[Path]) -> None:
    if sheet.is_file() and sheet.resolve() not in map(Path.resolve, inputs):
        raise CalibrateError(f"{sheet} exists, and may hold reviewers' work; choose another --output")
    check_output(sheet, SHEET_FILE, inputs)


def write_sheet_and_key(sheet: Path, key: AuditKey, asked: Question, inputs: Sequence[Path]) -> None:
    """Keeps a key that exists if it is of this very draw, so that one audit can have both a CSV sheet and a page."""
    key_file = key_path(sheet)
    if not key_file.is_file():
        write_output(key_file, KEY_FILE, to_json(key.model_dump()), inputs)
    elif load_key(key_file) != key:
        raise CalibrateError(f"{key_file} is the key of another draw, and of reviewers' work; choose another --output")
    write_output(sheet, SHEET_FILE, _content(sheet, key.originals, asked, {}), inputs)


def write_further_sheet(
    first_choice: Path, originals: Mapping[str, Original], asked: Question, notes: Mapping[str, str]
) -> Path:
    """Writes a sheet of some of an audit's items. It gets a number if its name is taken by one that differs."""
    numbered = (first_choice.with_stem(f"{first_choice.stem}-{number}") for number in count(2))
    sheet = first_choice
    while sheet.exists() and sheet.read_bytes() != _content(sheet, originals, asked, notes).encode("utf-8", "replace"):
        sheet = next(numbered)
    if not sheet.exists():
        write_output(sheet, SHEET_FILE, _content(sheet, originals, asked, notes))
    return sheet


def _content(sheet: Path, originals: Mapping[str, Original], asked: Question, notes: Mapping[str, str]) -> str:
    return _page(sheet.stem, originals, asked, notes) if is_page(sheet) else _table(originals, notes)


def _table(originals: Mapping[str, Original], notes: Mapping[str, str]) -> str:
    optional = {
        "conversation": [conversation_text(original.item()) for original in originals.values()],
        "earlier_notes": [notes.get(row_id, "") for row_id in originals],
    }
    columns = {
        "id": list(originals),
        "prompt": [original.prompt for original in originals.values()],
        "response": [original.response for original in originals.values()],
        **{name: cells for name, cells in optional.items() if any(cells)},
        "label": [""] * len(originals),
    }
    return "\ufeff" + to_csv(list(columns), zip(*columns.values(), strict=True))  # the mark tells Excel it is UTF-8


def _page(name: str, originals: Mapping[str, Original], asked: Question, notes: Mapping[str, str]) -> str:
    items = [
        {"id": row_id, "turns": turns(original.item()), "notes": notes.get(row_id, "")}
        for row_id, original in originals.items()
    ]
    # The browser keeps progress under this name, so another sheet of the same items starts empty.
    storage = f"judge-calibration/labels/{json_sha256([name, asked.question, list(originals)])[:16]}"
    return private_page("label", {"name": name, "storage": storage, "items": items}, asked=asked)
