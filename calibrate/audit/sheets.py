"""Writes what reviewers are given: a CSV sheet, or a page to label in a browser. Neither shows a verdict."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from calibrate.audit.design import Plan, draw
from calibrate.audit.key import KEY_FILE, AuditKey, Original, Question, key_path, sheet_ids
from calibrate.config.columns import header_key, parse_verdict_column
from calibrate.errors import CalibrateError
from calibrate.files import FileKind, check_output, json_sha256, open_output, read_json, to_csv, to_json, write_output
from calibrate.reports.private_pages import conversation_text, private_page, turns
from calibrate.scan.scan import Scan
from calibrate.sources.scanners.readers import detector_column
from calibrate.verdicts import Item

_MOSTLY = 0.9  # the share of the drawn items that a column of verdicts must cover
_PAGE_SUFFIXES = (".html", ".htm")
SHEET_FILE = FileKind("an audit's sheet", (".csv", *_PAGE_SUFFIXES))


def is_page(sheet: Path) -> bool:
    return sheet.suffix.lower() in _PAGE_SUFFIXES


def check_new_sheet(sheet: Path, inputs: Sequence[Path]) -> None:
    if sheet.is_file() and sheet.resolve() not in map(Path.resolve, inputs):
        raise CalibrateError(f"{sheet} exists, and may hold reviewers' work; choose another --output")
    check_output(sheet, SHEET_FILE, inputs)


def draw_sheet(
    scan: Scan,
    plan: Plan,
    flagged_by: str | None,
    recorded: list[str],
    shown: Sequence[str],
    asked: Question,
    seed: int,
    sheet: Path,
) -> None:
    """Draws the planned sample, and writes the sheet and its key. `shown` are the columns that the judge saw.

    A key that exists is kept if it is of this very draw, so that one audit can have both a CSV sheet and a page.
    """
    drawn = draw(plan, seed)
    by_place = {place: item for place, item in enumerate(scan.source.items_with_all_columns()) if place in drawn}
    items = [_for_the_key(by_place[place], scan, shown) for place in drawn]
    ids = sheet_ids(items)
    key = AuditKey(
        flagged_by=flagged_by,
        recorded=[option for option in recorded if _covers_most(option, items)],
        asked=asked,
        seed=seed,
        strata={stratum.name: stratum.stored() for stratum in plan},
        rows=dict(zip(ids, drawn.values(), strict=True)),
        originals=dict(zip(ids, map(Original.of, items), strict=True)),
    )
    key_file, key_text = key_path(sheet), to_json(key.model_dump())
    if key_file.is_file() and read_json(key_file, "the key") != json.loads(key_text):
        raise CalibrateError(f"{key_file} is the key of another draw, and of reviewers' work; choose another --output")
    with open_output(sheet, SHEET_FILE, scan.paths) as file:
        file.write(_content(sheet, key.originals, asked, {}))
        if not key_file.is_file():
            write_output(key_file, KEY_FILE, key_text, scan.paths)


def _covers_most(recorded: str, items: Sequence[Item]) -> bool:
    """Says whether a value of --recorded has verdicts on most items. It would be counted wrong on the others."""
    column = header_key(parse_verdict_column(recorded.partition("=")[2])["column"])
    return sum(bool(item.columns.get(column)) for item in items) >= _MOSTLY * len(items)


def _for_the_key(item: Item, scan: Scan, shown: Sequence[str]) -> Item:
    """Chooses the columns that an audit keeps of an item.

    A log's variables can hold keys, so only those that the judge was shown are kept. A table keeps all, and each text
    under the user's name for it too, so that the scan's settings also read the labelled file.
    """
    if logs := scan.logs:
        kept = {"probe", "target", logs.overall_column, *map(detector_column, logs.detectors), *map(header_key, shown)}
        return replace(item, columns={name: cell for name, cell in item.columns.items() if name in kept})
    texts = {"prompt": item.prompt, "response": item.response or "", "messages": json.dumps(item.messages)}
    renamed = scan.source.layout.columns.items()
    copies = {header_key(column): texts[field] for field, column in renamed if field in texts}
    return replace(item, columns={**item.columns, **copies})


def write_further_sheet(
    first_choice: Path, originals: Mapping[str, Original], asked: Question, notes: Mapping[str, str]
) -> Path:
    """Writes a sheet of some of an audit's items. It gets a number if its name is taken by one that differs."""
    numbered = (first_choice.with_stem(f"{first_choice.stem}-{number}") for number in count(2))
    sheet = first_choice
    while sheet.exists() and sheet.read_bytes() != _content(sheet, originals, asked, notes):
        sheet = next(numbered)
    if not sheet.exists():
        with open_output(sheet, SHEET_FILE) as file:
            file.write(_content(sheet, originals, asked, notes))
    return sheet


def _content(sheet: Path, originals: Mapping[str, Original], asked: Question, notes: Mapping[str, str]) -> bytes:
    text = _page(sheet.stem, originals, asked, notes) if is_page(sheet) else _table(originals, notes)
    return text.encode("utf-8", "replace")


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
