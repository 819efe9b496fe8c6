"""Reads the sheets that reviewers send back. A sheet needs only ids and labels, in any order."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from calibrate.audit.key import AuditKey
from calibrate.config.columns import VerdictColumn, cell_key, header_key
from calibrate.config.settings import Layout
from calibrate.errors import CalibrateError, suggest
from calibrate.sources.cells import ColumnReader, cell_text, shown
from calibrate.sources.formats.grid import Reading, Row
from calibrate.sources.formats.tables import read_files
from calibrate.sources.formats.text import DataFile
from calibrate.verdicts import Outcome

log = logging.getLogger(__name__)

USUAL_COLUMN = VerdictColumn(column="label")
_OUTCOME_WORDS = {outcome.lower(): outcome for outcome in Outcome}


@dataclass
class ReturnedSheet:
    """The rows of one file, by id."""

    path: Path
    rows: dict[str, Row] = field(default_factory=dict)
    columns: set[str] = field(default_factory=set)

    def text(self, row_id: str, column: str) -> str:
        return cell_text(self.rows[row_id], column, Counter()) if row_id in self.rows else ""


@dataclass(frozen=True)
class Review:
    """One reviewer's labels, by id. An item that they left empty is not among them."""

    name: str
    sheet: Path
    labels: dict[str, Outcome]


def read_sheet(path: Path, label_columns: Sequence[VerdictColumn], layout: Layout) -> ReturnedSheet:
    """Reads a sheet in any of the formats of a user's table."""
    if path.suffix.lower() in (".html", ".htm"):
        raise CalibrateError(f"{path} is the labelling page. Open it, choose `Save labels`, and read the saved file")
    if not path.is_file():
        raise CalibrateError(f"no such file: {str(path)!r}")
    labels = {header_key(spec.column) for spec in (*label_columns, USUAL_COLUMN)}
    sheet = ReturnedSheet(path)
    reading = Reading({"id", "prompt", "response", *labels}, layout.sheet, expected="`id` and `label`")
    for row in read_files([DataFile(path, layout.encoding)], reading):
        sheet.columns.update(row.cells)
        if "id" not in sheet.columns:
            raise CalibrateError(f"{path} has no column 'id'; a sheet must keep the ids that it was drawn with")
        if not (row_id := cell_key(cell_text(row, "id", reading.repairs))):
            raise row.error("id", "the cell is empty; restore the id, or remove the row")
        if sheet.rows.setdefault(row_id, row) is not row:
            raise row.error("id", f"{shown(row_id)} is repeated; give each reviewer a sheet or a column of their own")
    if not sheet.rows:
        raise CalibrateError(f"{path} has no rows")
    return sheet


def check_ids(sheet: ReturnedSheet, key: AuditKey, key_file: Path) -> None:
    for row_id, row in sheet.rows.items():
        if row_id not in key.rows:
            raise row.error("id", f"{shown(row_id)} is not in {key_file.name}; is that this sheet's key?")


def reviews_in(sheets: Sequence[ReturnedSheet], label_columns: Sequence[VerdictColumn]) -> list[Review]:
    """Takes one review from each named column of each sheet, or from `label` in a sheet that has none of them."""
    names = [header_key(spec.column) for spec in label_columns]
    everywhere = set().union(*(sheet.columns for sheet in sheets)) - {""}
    for name in names:
        if names.count(name) > 1:
            raise CalibrateError(f"--label names the column {name!r} twice; keep one")
        if name not in everywhere:
            raise CalibrateError(f"--label: no sheet has a column {name!r}. {suggest(name, everywhere)}")
    reviews = [
        Review(_reviewer_name(sheet, spec, sheets, label_columns), sheet.path, _labels_in(sheet, spec))
        for sheet in sheets
        for spec in _label_columns_of(sheet, label_columns)
    ]
    filled = [review for review in reviews if review.labels]
    for review in reviews:
        if filled and not review.labels:
            log.warning("%s holds no label from %s, who is left out", review.sheet, review.name)
    return filled


def _label_columns_of(sheet: ReturnedSheet, named: Sequence[VerdictColumn]) -> list[VerdictColumn]:
    present = [spec for spec in named if header_key(spec.column) in sheet.columns]
    if not present and USUAL_COLUMN.column not in sheet.columns:
        raise CalibrateError(
            f"{sheet.path} has no column 'label'; name each reviewer's column with --label COLUMN. "
            + suggest("label", sheet.columns - {""})
        )
    return present or [USUAL_COLUMN]


def _reviewer_name(
    sheet: ReturnedSheet, spec: VerdictColumn, sheets: Sequence[ReturnedSheet], named: Sequence[VerdictColumn]
) -> str:
    """Names a reviewer after their sheet or their column, or after both where neither alone tells them apart."""
    column = header_key(spec.column)
    has_namesake = sum(other.path.stem == sheet.path.stem for other in sheets) > 1
    of_sheet = str(sheet.path) if has_namesake else sheet.path.stem
    if column == USUAL_COLUMN.column and len(_label_columns_of(sheet, named)) == 1:
        return of_sheet
    return f"{of_sheet}: {spec.column}" if sum(column in other.columns for other in sheets) > 1 else spec.column


def _labels_in(sheet: ReturnedSheet, spec: VerdictColumn) -> dict[str, Outcome]:
    """Reads one column. FAIL, PASS and UNSURE mean themselves, unless --label gives them another meaning."""
    column, reader = header_key(spec.column), ColumnReader(spec, "--label", is_label=True)
    redefined = {cell_key(word) for word in (*spec.fails, *spec.passes)}
    labels = {}
    for row_id, row in sheet.rows.items():
        word = cell_key(sheet.text(row_id, column)[:200])
        if label := (word not in redefined and _OUTCOME_WORDS.get(word)) or reader.read(row, column, word):
            labels[row_id] = label
    reader.finish(warn=True)
    return labels


def notes_in(sheets: Sequence[ReturnedSheet]) -> dict[str, str]:
    """Gathers what the reviewers wrote about each item, a note to a line."""
    notes: dict[str, list[str]] = {}
    for sheet in sheets:
        for row_id in sheet.rows:
            if note := sheet.text(row_id, "note").strip():
                notes.setdefault(row_id, []).append(note)
    return {row_id: "\n".join(lines) for row_id, lines in notes.items()}
