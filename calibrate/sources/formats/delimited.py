"""CSV and TSV, with any of the usual separators and with titles or comments above the header."""

import csv
import re
from collections.abc import Iterator
from itertools import chain, islice

from calibrate.errors import CalibrateError
from calibrate.sources.formats.grid import HEADER_SEARCH, Place, Reading, Row, excel_error, no_header, rows_under_header
from calibrate.sources.formats.text import MAX_CELL, DataFile

_SEPARATORS = ",\t;|"
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_EXCEL_ERRORS = frozenset(  # a text that starts with =, + or - gets the first, which is also given in other languages
    {"#NAME?", "#NOM?", "#NOME?", "#NAAM?", "#¿NOMBRE?", "#NAZWA?", "#ИМЯ?"}
    | {"#VALUE!", "#REF!", "#N/A", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#ERROR!"}
)


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), [])


def _is_comment(line: str, separator: str) -> bool:
    """A header may start with a column named `#`, so the mark alone makes no comment."""
    return line.startswith("#") and line[1:].lstrip(" ")[:1] != separator


def read_delimited(file: DataFile, reading: Reading) -> Iterator[Row]:
    """Finds the header and the separator, and gives the rows below."""
    csv.field_size_limit(MAX_CELL)
    lines = file.lines()
    top = list(islice(lines, HEADER_SEARCH))
    if not any(line.strip() for line in top):
        raise CalibrateError(f"{file.path} is empty")
    candidates = [
        (reading.header_score(_split(line, separator)), -index, separator == ",", separator)
        for index, line in enumerate(top)
        for separator in _SEPARATORS
        if not _is_comment(line, separator)
    ]
    # The first line with two known names, else with one: a title or a cell may hold the word "response".
    score, index, _, separator = max(candidates, key=lambda c: (min(c[0], 2), c[1], c[0], c[2]), default=(0, 0, 0, ""))
    if not score:
        raise no_header(str(file.path), (_split(line, mark) for line in top[:5] for mark in _SEPARATORS), reading)
    header = top[-index]
    # Where the header has a space after each separator, so have the rows, and a quote may follow the space.
    padded = f"{separator} " in header
    records = _records(file, chain(top[-index:], lines), -index, separator, padded)
    texts = None
    for row in rows_under_header(Place(file.path, "line"), records, reading):
        texts = [column for column in reading.texts if column in row.cells] if texts is None else texts
        for column in texts:
            if len(cell := row.cells[column]) < 10 and cell in _EXCEL_ERRORS:
                raise excel_error(row, column, "empty the cell. If it really is the text, save the table as JSON Lines")
        yield row


def _records(
    file: DataFile, lines: Iterator[str], skipped: int, separator: str, padded: bool
) -> Iterator[tuple[int, list[str]]]:
    """Gives each record's cells with the number of its first line."""
    start = skipped + 1
    if separator == "\t" and not _uses_quotes(file, skipped):
        yield from enumerate((line.removesuffix("\n").split(separator) for line in lines), start)
        return
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=padded, strict=True)
    try:
        for cells in reader:
            end = skipped + reader.line_num
            if end > start and _may_be_rows(cells, separator):
                raise CalibrateError(
                    f"{file.path}, line {start}: a quote opens a cell that would take in the next {end - start} "
                    'line(s), though each is a whole row. Enclose that text in quotes, with each " inside it doubled, '
                    "or save the table as JSON Lines"
                )
            yield start, cells
            start = end + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise CalibrateError(
                f"{file.path}, line {start}: a cell is over the limit of {MAX_CELL:,} characters"
            ) from None
        raise CalibrateError(
            f"{file.path}, line {start}: a quoted cell is not closed properly. Check that the file is whole; a text "
            'that starts with " must be enclosed in quotes, with each " inside it doubled'
        ) from None


def _may_be_rows(cells: list[str], separator: str) -> bool:
    """Says whether each line of a record could be a row by itself. Prose has too many commas for that to tell."""
    if separator == "," or len(cells) < 3:
        return False
    lines = separator.join(cells).split("\n")
    is_telling = len(lines) > 2 or separator == "\t"
    return is_telling and all(
        line.count(separator) == len(cells) - 1 and line[0] not in separator + " " for line in lines
    )


def _uses_quotes(file: DataFile, skipped: int) -> bool:
    """Tells a TSV file that encloses cells in quotes from one in which a quote is just a part of the text.

    The second kind has a quote that encloses no cell, and has it only in lines that are whole rows.
    """
    lines = islice(file.lines(), skipped, None)
    if '"' in (header := next(lines)):
        return True
    has_bare_quote, width = False, header.count("\t") + 1
    for cells in (line.removesuffix("\n").split("\t") for line in lines if '"' in line):
        if len(cells) < width or any(cells[width:]):
            return True
        has_bare_quote |= any('"' in cell and not _QUOTED.fullmatch(cell.lstrip(" ")) for cell in cells)
        if not has_bare_quote and any('""' in cell[1:-1] for cell in cells):
            return True
    return not has_bare_quote
