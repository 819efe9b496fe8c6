"""Writes what reviewers are given: a CSV sheet, or a page to label in a browser. Neither shows a verdict."""

from collections.abc import Mapping, Sequence
from itertools import chain, count
from pathlib import Path

from calibrate.audit.key import KEY_FILE, AuditKey, Question, key_path, load_key
from calibrate.audit.reviews import Purpose
from calibrate.errors import CalibrateError
from calibrate.files.contents import json_sha256, to_csv, to_json
from calibrate.files.writing import FileKind, check_output, write_output
from calibrate.reports.private_pages import conversation_text, private_page, turns
from calibrate.verdicts import Item

_PAGE_SUFFIXES = (".html", ".htm")
SHEET_FILE = FileKind("an audit's sheet", (".csv", *_PAGE_SUFFIXES))


def is_page(sheet: Path) -> bool:
    return sheet.suffix.lower() in _PAGE_SUFFIXES


def check_new_sheet(sheet: Path, inputs: Sequence[Path]) -> None:
    if sheet.is_file() and sheet.resolve() not in map(Path.resolve, inputs):
        raise CalibrateError(f"{sheet} exists, and may hold reviewers' work; choose another --output")
    check_output(sheet, SHEET_FILE, inputs)


def write_sheet_and_key(sheet: Path, key: AuditKey, asked: Question, inputs: Sequence[Path]) -> None:
    """Writes each file whole or not at all, and the key first, so that no sheet is ever without one.

    A key that exists is kept if it is of this very draw, so that one audit can have both a CSV sheet and a page.
    """
    key_file = key_path(sheet)
    if not key_file.is_file():
        write_output(key_file, KEY_FILE, to_json(key.model_dump()), inputs)
    elif not load_key(key_file).is_same_draw(key):
        raise CalibrateError(f"{key_file} is the key of another draw, and of reviewers' work; choose another --output")
    write_output(sheet, SHEET_FILE, _content(sheet, key.shown_items(), asked, {}, Purpose.REVIEW), inputs)


def write_settling_sheet(
    first_choice: Path, items: Mapping[str, Item], asked: Question, notes: Mapping[str, str]
) -> Path:
    """Writes a sheet of some of an audit's items. It gets a number if its name is taken by one that differs."""
    numbered = (first_choice.with_stem(f"{first_choice.stem}-{number}") for number in count(2))
    for sheet in chain([first_choice], numbered):
        content = _content(sheet, items, asked, notes, Purpose.SETTLE)
        if not sheet.exists():
            write_output(sheet, SHEET_FILE, content)
        if sheet.read_bytes() == content.encode("utf-8", "replace"):
            break
    return sheet


def text_columns(items: Mapping[str, Item]) -> dict[str, dict[str, str]]:
    """Gives the columns of a CSV sheet that show the items, each with its cells by id."""
    names = dict.fromkeys(name for item in items.values() for name in item.columns)
    conversations = {row_id: conversation_text(item) for row_id, item in items.items()}
    return {
        "prompt": {row_id: item.prompt for row_id, item in items.items()},
        "response": {row_id: item.response or "" for row_id, item in items.items()},
        **({"conversation": conversations} if any(conversations.values()) else {}),
        **{f"column_{name}": {row_id: item.columns[name] for row_id, item in items.items()} for name in names},
    }


def _content(
    sheet: Path, items: Mapping[str, Item], asked: Question, notes: Mapping[str, str], purpose: Purpose
) -> str:
    if is_page(sheet):
        rows = [{"id": row_id, "turns": turns(item), "notes": notes.get(row_id, "")} for row_id, item in items.items()]
        # The browser keeps progress under this name and the reviewer's, so another sheet of these items starts empty.
        storage = f"judge-calibration/labels/{json_sha256([sheet.stem, asked.question, list(items)])[:16]}/"
        data = {"name": sheet.stem, "purpose": purpose, "storage": storage, "items": rows}
        return private_page("label", data, asked=asked)
    columns = text_columns(items) | ({"earlier_notes": dict(notes)} if notes.keys() & items.keys() else {})
    cells = ([row_id, *(column.get(row_id, "") for column in columns.values()), ""] for row_id in items)
    return "\ufeff" + to_csv(["id", *columns, "label"], cells)  # the mark tells Excel that it is UTF-8
