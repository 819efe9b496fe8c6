"""Parquet files and Excel workbooks."""

import io
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from calibrate.errors import CalibrateError
from calibrate.sources.formats.grid import HEADER_SEARCH, Reading, Row, keyed, no_header, rows_under_header
from calibrate.sources.formats.text import MAX_WHOLE, DataFile


def read_parquet(file: DataFile) -> Iterator[Row]:
    import pyarrow
    import pyarrow.parquet

    place, number = f"{file.path}, row", 0
    with file.open() as raw:
        try:
            table = pyarrow.parquet.ParquetFile(raw, buffer_size=1 << 20, pre_buffer=False)
            keys = keyed(place, 1, table.schema_arrow.names)
            for batch in table.iter_batches(batch_size=1024):
                for cells in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                    number += 1
                    yield Row(place, number, dict(zip(keys, cells, strict=True)))
        except (pyarrow.ArrowException, UnicodeError) as error:
            raise CalibrateError(f"{file.path} is not a whole Parquet file ({error}); copy it again") from None


def read_workbook(file: DataFile, reading: Reading) -> Iterator[Row]:
    values, formulas = _workbooks(file)
    names = [sheet.title for sheet in values.worksheets if reading.sheet in (None, sheet.title)]
    if not names:
        raise CalibrateError(f"{file.path} has no sheet {reading.sheet!r}; it has {', '.join(values.sheetnames)}")
    tops = {name: [row for _, row in islice(_cells(values[name], formulas[name]), HEADER_SEARCH)] for name in names}
    scores = {name: [min(reading.header_score(row), 2) for row in top] for name, top in tops.items()}
    best = max((score for of_sheet in scores.values() for score in of_sheet), default=0)
    if not best:
        raise no_header(str(file.path), (row for top in tops.values() for row in top[:5]), reading)
    name, *others = (name for name in names if best in scores[name])
    if others:
        raise CalibrateError(
            f"{file.path}: the sheets {', '.join([name, *others])} all hold items; choose with --set table.sheet=NAME"
        )
    cells = islice(_cells(values[name], formulas[name]), scores[name].index(best), None)
    yield from rows_under_header(f"{file.path}, sheet {name!r}, row", cells, reading, ragged=True)


def _workbooks(file: DataFile) -> tuple[Any, Any]:
    import openpyxl

    data = file.whole()
    try:
        if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MAX_WHOLE:
            raise CalibrateError(f"{file.path} unpacks to over the limit of 1 GiB for a workbook; save it as CSV")
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
            values, formulas = (
                openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=computed)
                for computed in (True, False)
            )
    except (zipfile.BadZipFile, KeyError, ValueError, OSError, SyntaxError):
        raise CalibrateError(
            f"{file.path} is not a whole xlsx workbook: it may be cut off, a zip archive, or an old or "
            "password-protected Excel file. Unzip it, or save it as xlsx or CSV"
        ) from None
    return values, formulas


def _cells(values: Any, formulas: Any) -> Iterator[tuple[int, Sequence[Any]]]:
    """A text that starts with "=" may have been stored as a formula with no value; then the formula is the text."""
    from openpyxl.utils.escape import unescape

    for sheet in (values, formulas):
        sheet.reset_dimensions()  # some programs write wrong ones, which would hide rows
    pairs = zip(values.iter_rows(values_only=True), formulas.iter_rows(values_only=True), strict=True)
    try:
        for number, (computed, written) in enumerate(pairs, 1):
            cells = [formula if value is None else value for value, formula in zip(computed, written, strict=True)]
            yield number, [unescape(cell or "") if isinstance(cell, str | None) else cell for cell in cells]
    except (SyntaxError, zipfile.BadZipFile) as error:
        raise CalibrateError(f"the sheet {values.title!r} is damaged ({error}); save the workbook again") from None
