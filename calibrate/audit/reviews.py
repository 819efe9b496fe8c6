"""Reads the sheets that reviewers send back. A sheet needs only ids and labels, in any order."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from unicodedata import normalize

from calibrate.audit.key import AuditKey
from calibrate.config.columns import VerdictColumn, cell_key, header_key
from calibrate.config.settings import Layout
from calibrate.errors import CalibrateError, suggest
from calibrate.files.contents import file_sha256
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


class Purpose(StrEnum):
    """What a sheet is for. The pages write it into the column `sheet_purpose`."""

    REVIEW = "review"
    SETTLE = "settle"
    RELABEL = "relabel"  # as settling, but by someone who saw the judges' verdicts


@dataclass(frozen=True)
class Review:
    """One person's labels in one file, by id. An item that they left empty is not among them."""

    name: str
    person: str  # the same for the reviews in which one name was given
    sheet: Path
    saved_at: datetime
    purpose: Purpose | None
    labels: dict[str, Outcome]


def latest_of_each(reviews: Sequence[Review], *, item_by_item: bool = False, warn: bool = False) -> list[Review]:
    """Keeps each person's latest review. With `item_by_item`, it has their earlier labels of other items too."""
    latest: dict[str, Review] = {}
    for review in sorted(reviews, key=lambda review: review.saved_at):
        if (earlier := latest.get(review.person)) and warn:
            log.warning("%s is passed over, since %s saved %s later", earlier.sheet, review.name, review.sheet)
        kept = earlier.labels if earlier and item_by_item else {}
        latest[review.person] = replace(review, labels=kept | review.labels)
    return [latest[person] for person in dict.fromkeys(review.person for review in reviews)]


def without_copies(paths: Sequence[Path]) -> list[Path]:
    """Leaves out each file that is the same as an earlier one, byte for byte, as when one was saved twice."""
    first_with: dict[str, Path] = {}
    for path in paths:
        if (first := first_with.setdefault(file_sha256(path), path)) is not path:
            log.warning(
                "%s is the same as %s byte for byte, so the two count as one reviewer. If they are two people's, give "
                "each a column `reviewer` with the name",
                *(path, first),
            )
    return list(first_with.values())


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


def check_texts(sheet: ReturnedSheet, drawn: Mapping[str, Mapping[str, str]]) -> None:
    """Refuses a sheet in which a text stands beside another item's id. `drawn` has each column's texts, by id.

    A spreadsheet may also turn a text into a number, an error or question marks. That moves no label to another item.
    """

    def plain(text: str) -> str:  # without what a spreadsheet usually changes
        return "".join(text.lstrip("'").split()).casefold()

    changed = set()
    for column in (column for column in drawn if header_key(column) in sheet.columns):
        owners = {plain(text): row_id for row_id, text in drawn[column].items() if any(map(str.isalpha, text))}
        for row_id, row in sheet.rows.items():
            if (text := plain(sheet.text(row_id, header_key(column)))) in ("", plain(drawn[column][row_id])):
                continue
            if text in owners:
                raise row.error(
                    column,
                    f"holds the text that was drawn as {owners[text]}, beside the id {row_id}. The rows no longer "
                    "match their ids, as when one column is sorted alone, so the labels cannot be trusted. Undo that, "
                    "or label a fresh copy of the sheet",
                )
            if column != "conversation":  # whose layout differs between releases
                changed.add(row_id)
    if changed:
        log.warning(
            "%s: the texts of %d row(s), such as %s, are not as they were drawn; a spreadsheet may have changed them. "
            "The key's texts are used, so check that the reviewer could read those items",
            *(sheet.path, len(changed), min(changed)),
        )


def reviews_in(sheets: Sequence[ReturnedSheet], label_columns: Sequence[VerdictColumn], settling: str) -> list[Review]:
    """Takes a review from each named column of each sheet, or from `label` in a sheet that has none of them.

    A sheet whose name starts with `settling` is a settling sheet.
    """
    names = [header_key(spec.column) for spec in label_columns]
    everywhere = set().union(*(sheet.columns for sheet in sheets)) - {""}
    for name in names:
        if names.count(name) > 1:
            raise CalibrateError(f"--label names the column {name!r} twice; keep one")
        if name not in everywhere:
            raise CalibrateError(f"--label: no sheet has a column {name!r}. {suggest(name, everywhere)}")
    reviews = []
    for sheet in sheets:
        specs, purpose = _label_columns_of(sheet, label_columns), _purpose(sheet, settling)
        for spec in specs:
            name, labels = _reviewer_name(sheet, spec, sheets, label_columns), _labels_in(sheet, spec)
            review = Review(name, f"{sheet.path}\n{spec.column}", sheet.path, _saved_at(sheet), purpose, labels)
            reviews += (len(specs) == 1 and _by_given_name(sheet, review)) or [review]
    filled = [review for review in reviews if review.labels]
    for review in reviews:
        if filled and not review.labels:
            log.warning("%s holds no label from %s, who is left out", review.sheet, review.name)
    return filled


def _by_given_name(sheet: ReturnedSheet, review: Review) -> list[Review]:
    """Divides a sheet's labels among the names in its column `reviewer`. A lone name need stand in only one row."""
    names = {row_id: " ".join(sheet.text(row_id, "reviewer").lstrip("'").split()) for row_id in sheet.rows}
    person_of = {name: normalize("NFKC", name).lower() for name in names.values() if name}
    people = {person: replace(review, name=name, person=person, labels={}) for name, person in person_of.items()}
    for row_id, label in review.labels.items() if people else ():
        if not names[row_id] and len(people) > 1:
            raise sheet.rows[row_id].error("reviewer", "is empty, and other rows name several people; write the name")
        people[person_of.get(names[row_id]) or next(iter(people))].labels[row_id] = label
    return list(people.values())


def _first_filled(sheet: ReturnedSheet, column: str) -> tuple[Row, str] | None:
    return next(((row, text) for i, row in sheet.rows.items() if (text := sheet.text(i, column).strip())), None)


def _purpose(sheet: ReturnedSheet, settling: str) -> Purpose | None:
    if (cell := _first_filled(sheet, "sheet_purpose")) and cell[1].lower() not in list(Purpose):
        raise cell[0].error("sheet_purpose", f"{shown(cell[1])} is none of {', '.join(Purpose)}; correct the cell")
    stated = Purpose(cell[1].lower()) if cell else None
    return Purpose.SETTLE if sheet.path.name.startswith(settling) and stated is not Purpose.RELABEL else stated


def _saved_at(sheet: ReturnedSheet) -> datetime:
    """Takes the time that the sheet states, or else the time at which its file was last changed."""
    if not (cell := _first_filled(sheet, "saved_at")):
        return datetime.fromtimestamp(sheet.path.stat().st_mtime, UTC)
    try:
        stated = datetime.fromisoformat(cell[1])
    except ValueError:
        raise cell[0].error("saved_at", f"{shown(cell[1])} is not a time such as 2026-03-01T09:30:00Z") from None
    return stated if stated.tzinfo else stated.replace(tzinfo=UTC)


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
