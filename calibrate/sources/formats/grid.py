"""Turns the cells of a CSV file or a sheet into rows: finds the header, and checks each row against it."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, repeat
from typing import Any, NamedTuple

from calibrate.config.columns import header_key
from calibrate.errors import CalibrateError
from calibrate.sources.formats.text import MAX_CELL

HEADER_SEARCH = 100  # rows of titles and comments that may stand above the header


class Place(NamedTuple):
    """What holds some rows, such as a file, and what they are counted in there, such as "line"."""

    name: object
    unit: str

    def __str__(self) -> str:
        return f"{self.name}, {self.unit}"


@dataclass(slots=True)
class Row:
    """One row's cells, keyed by `header_key`. `place` and `number` say where it is."""

    place: Place
    number: int
    cells: dict[str, Any]

    def error(self, column: str, problem: str) -> CalibrateError:
        return CalibrateError(f"{self.place} {self.number}, column {column!r}: {problem}")


@dataclass
class Reading:
    """One pass over a source: the columns that mark a header, and a count of what had to be mended."""

    wanted: Collection[str]
    sheet: str | None = None
    repairs: Counter[str] = field(default_factory=Counter)
    lone_column: str | None = None  # where one text is all that is needed, a .txt file has one to a line
    expected: str = "`prompt` and `response`, or `messages`"  # how messages name the wanted columns
    texts: Collection[str] = ()  # the columns in which a spreadsheet's error must not pass for a text

    def header_score(self, cells: Sequence[Any]) -> int:
        return len({header_key(cell) for cell in cells if isinstance(cell, str) and len(cell) < 200} & {*self.wanted})


def within_limit(row: Row) -> Row:
    """Returns the row, after checking that no cell is too long. A format whose lines are limited has no need of it."""
    for column, cell in row.cells.items():
        if (len(cell) if type(cell) is str else _length(cell)) > MAX_CELL:
            raise row.error(column, f"the cell is over the limit of {MAX_CELL:,} characters")
    return row


def _length(cell: Any) -> int:
    if isinstance(cell, dict | list | tuple):
        return sum(map(_length, cell.values() if isinstance(cell, dict) else cell))
    return len(cell) if isinstance(cell, str | bytes) else 0


def excel_error(row: Row, column: str, other_remedy: str) -> CalibrateError:
    return row.error(
        column,
        f"holds Excel's error {row.cells[column]}, as where a text that starts with =, + or - was taken for a formula. "
        f"Enter the text again with an apostrophe in front, or {other_remedy}",
    )


def is_blank(cells: Iterable[Any]) -> bool:
    return all(cell is None or (isinstance(cell, str) and not cell.strip()) for cell in cells)


def no_header(where: str, top: Iterable[Sequence[Any]], reading: Reading) -> CalibrateError:
    widest = max(top, key=len, default=())
    names = ", ".join(str(cell).strip() for cell in widest if cell and len(str(cell)) <= 40)
    return CalibrateError(
        f"{where}: found no header with {reading.expected}"
        + (f"; its columns seem to be: {names[:300]}" if names else "")
        + ". Add a header row, or name the columns, as in --column response=answer. If the file is in another format, "
        "give its name the right ending"
    )


def keyed(place: Place, number: int, names: Sequence[Any]) -> list[str]:
    """Turns a header's names into the keys of its rows, and refuses two columns of one name."""
    keys = ["" if name is None else header_key(str(name)) for name in names]
    if twice := [key for key, count in Counter(keys).items() if key and count > 1]:
        raise CalibrateError(f"{place} {number}: two columns are named {twice[0]!r}; rename or remove one")
    return keys


def rows_under_header(
    place: Place, numbered: Iterator[tuple[int, Sequence[Any]]], reading: Reading, *, ragged: bool = False
) -> Iterator[Row]:
    """Gives the rows of `numbered`, which starts at the header. With `ragged`, a row may stop short or run on."""
    number, header = next(numbered)
    keys = keyed(place, number, header)
    named = max(index for index, key in enumerate(keys) if key) + 1
    first_name, width = header[0], len(keys)
    for number, cells in numbered:
        # Nearly every row is whole and has a first cell of its own, which rules out all the cases below.
        if len(cells) == width and (first := cells[0]) != first_name and isinstance(first, str) and first.strip():
            yield Row(place, number, dict(zip(keys, cells)))  # noqa: B905
            continue
        if is_blank(cells):
            continue
        if cells[0] == first_name and list(cells) == list(header):
            reading.repairs["repeated header rows skipped"] += 1
            continue
        if not ragged and (len(cells) < named or (len(cells) > len(keys) and not is_blank(cells[len(keys) :]))):
            raise CalibrateError(
                f"{place} {number}: {len(cells)} cell(s), but the header has {len(keys)}. Put quotes around texts "
                "that hold the separator or a line break, give every row all its cells, and remove lines that are "
                "not rows"
            )
        yield Row(place, number, dict(zip(keys, chain(cells, repeat("")), strict=False)))
