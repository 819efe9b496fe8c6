"""Excel workbooks, read as a person sees them: with the values of formulas, and of merged cells."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from itertools import islice, repeat
from typing import Any

from calibrate.errors import CalibrateError
from calibrate.sources.formats.grid import (
    HEADER_SEARCH,
    Place,
    Reading,
    Row,
    excel_error,
    is_blank,
    no_header,
    rows_under_header,
    within_limit,
)
from calibrate.sources.formats.text import MAX_CELL, MAX_WHOLE, DataFile

MAX_ROWS = 1 << 20  # as in Excel
_MERGED = re.compile(rb"""mergeCell [^<>]*ref=["']([A-Z]{1,3}\d{1,10}:[A-Z]{1,3}\d{1,10})["'][^<>]*>""")
_FORMULA = re.compile(rb"</(?:\w+:)?f>")

Numbered = Iterator[tuple[int, list[Any]]]


class ErrorCell(str):
    """What Excel shows in place of a formula's value, such as #NAME?."""


def read_workbook(file: DataFile, reading: Reading) -> Iterator[Row]:
    book = _opened(file, data_only=True)
    name, header_row, width = _find_header(file, book.wb, reading)
    xml = book.archive.read(next(part.target for sheet, part in book.parser.find_sheets() if sheet.name == name))
    formulas = _opened(file, data_only=False).wb[name] if _FORMULA.search(xml) else None
    cells = _unmerged(_cells(file, book.wb[name], formulas, header_row, width), _MERGED.findall(xml), reading)
    is_large = sum(part.file_size for part in book.archive.infolist()) > MAX_CELL
    del xml
    for row in rows_under_header(Place(f"{file.path}, sheet {name!r}", "row"), cells, reading, ragged=True):
        for column in reading.texts:
            if isinstance(row.cells.get(column), ErrorCell):
                raise excel_error(row, column, "empty the cell")
        yield within_limit(row) if is_large else row


def _opened(file: DataFile, *, data_only: bool) -> Any:
    from openpyxl.reader.excel import ExcelReader

    try:
        book = ExcelReader(io.BytesIO(file.whole()), read_only=True, data_only=data_only)
        if sum(part.file_size for part in book.archive.infolist()) > MAX_WHOLE:
            raise CalibrateError(f"{file.path} unpacks to over the limit of 1 GiB for a workbook; save it as CSV")
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
            book.read()
    except (zipfile.BadZipFile, KeyError, ValueError, OSError, SyntaxError):
        raise CalibrateError(
            f"{file.path} is not a whole xlsx workbook: it may be cut off, a zip archive, or an old or "
            "password-protected Excel file. Unzip it, or save it as xlsx or CSV"
        ) from None
    return book


def _find_header(file: DataFile, book: Any, reading: Reading) -> tuple[str, int, int]:
    """Returns the name of the sheet that holds the items, and the row number and the width of its header."""
    names = [sheet.title for sheet in book.worksheets if reading.sheet in (None, sheet.title)]
    if not names:
        raise CalibrateError(f"{file.path} has no sheet {reading.sheet!r}; it has {', '.join(book.sheetnames)}")
    tops = [(name, *numbered) for name in names for numbered in _cells(file, book[name], last=HEADER_SEARCH)]
    scores = [min(reading.header_score(cells), 2) for _, _, cells in tops]
    if not (best := max(scores, default=0)):
        raise no_header(str(file.path), (cells for _, number, cells in tops if number <= 5), reading)
    if len(holding := {top[0]: None for top, score in zip(tops, scores, strict=True) if score == best}) > 1:
        raise CalibrateError(
            f"{file.path}: the sheets {', '.join(holding)} all hold items; choose with --set table.sheet=NAME"
        )
    name, number, cells = tops[scores.index(best)]
    return name, number, max(at for at, cell in enumerate(cells, 1) if cell != "")


def _cells(
    file: DataFile, values: Any, formulas: Any = None, first: int = 1, width: int | None = None, last: int | None = None
) -> Numbered:
    """Gives the rows that hold anything. Where a formula has no value, it is a text that starts with "="."""
    from openpyxl.cell.read_only import EMPTY_CELL
    from openpyxl.utils.escape import unescape

    def rows(sheet: Any) -> Any:
        sheet.reset_dimensions()  # some programs write wrong ones, which would hide rows
        return islice(sheet.iter_rows(min_row=first, max_col=width), last)

    def value(cell: Any, formula: Any) -> Any:
        held = formula.value if cell.value is None and cell.data_type != "str" else cell.value  # that is ""
        if cell.data_type == "e":
            return ErrorCell(held)
        return unescape(held or "") if isinstance(held, str | None) else held

    before = None
    try:
        pairs = zip(rows(values), rows(formulas) if formulas else repeat(None), strict=False)
        for number, (row, written) in enumerate(pairs, first):
            if number > MAX_ROWS:
                raise CalibrateError(
                    f"{file.path}, sheet {values.title!r}: a cell lies past the limit of {MAX_ROWS:,} rows; remove it"
                )
            if row is not before and any(cell is not EMPTY_CELL for cell in row):  # a gap is one row, given again
                yield number, list(map(value, row, written or row))
            before = row
    except (SyntaxError, ValueError, IndexError, zipfile.BadZipFile) as error:
        raise CalibrateError(f"{file.path}: the sheet {values.title!r} is damaged ({error}); save it again") from None


def _unmerged(rows: Numbered, ranges: Sequence[bytes], reading: Reading) -> Numbered:
    """Gives each cell of a merged range below the header the value of its first, which alone is stored."""
    from openpyxl.utils import range_boundaries

    starting: dict[int, list[tuple[int, int, int]]] = {}
    for left, top, right, bottom in (range_boundaries(text.decode()) for text in ranges):
        starting.setdefault(top, []).append((left - 1, right, bottom))
    reaching: list[tuple[int, int, int, Any]] = []  # the ranges that reach this row, each with its value
    yield next(rows)
    for number, cells in rows:
        if starting and not is_blank(cells):
            new = [(*span, cells[span[0]]) for span in starting.get(number, ()) if span[0] < len(cells)]
            if any(left == 0 and right >= len(cells) > 1 for left, right, _, _ in new):
                reading.repairs["headings merged across the table skipped"] += 1
                continue
            reaching = [span for span in reaching if span[2] >= number] + new
            for left, right, _, value in reaching:
                cells[left:right] = [value] * len(cells[left:right])
        yield number, cells
