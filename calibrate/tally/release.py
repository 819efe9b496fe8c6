"""An earlier record with its ledger, for pairing verdicts with."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from calibrate.errors import CalibrateError
from calibrate.files.contents import file_sha256
from calibrate.record.ledger import Columns, VerdictTable, ledger_path, read_ledger
from calibrate.record.loading import load_record
from calibrate.record.schema import Dataset, Origin, Record
from calibrate.sources.older.readers import as_recorded
from calibrate.tally.labels import LabelTable, read_labels


@dataclass(frozen=True)
class Release:
    """An earlier record, and the ledger that was written with it."""

    record: Record
    ledger: Path

    @classmethod
    def load(cls, path: Path) -> "Release":
        record, ledger = load_record(path), ledger_path(path)
        if not ledger.is_file() or file_sha256(ledger) != record.ledger_sha256:
            read_ledger(ledger)  # which says so if it is missing, and names a damaged line
            raise CalibrateError(f"{ledger} is not the ledger that {path} was written with; restore it")
        return cls(record, ledger)

    @cached_property
    def tables(self) -> dict[str, VerdictTable]:
        """Its verdicts by data set. Reading them takes seconds, which a run on other data is spared."""
        return read_ledger(self.ledger)

    def verdicts_on(self, name: str, table: LabelTable, origin: Origin) -> dict[str, Columns]:
        """Gives its verdicts on the same items, in their order here. `origin` says which files those come from.

        An older format's ledger may have a user's own ids, which show that items are the same only if all the rows are.
        """
        before = self.record.same_data(name, table.census)
        if not before or not (then := self._read_as(before, table, origin)):
            return {}
        if (
            then.ids_are_hashes
            or not then.source.reader.is_older
            or before.census.content_sha256 == then.census.content_sha256
        ):
            return self.tables[before.name].aligned(then.ledger_ids)
        return {}

    def _read_as(self, before: Dataset, table: LabelTable, origin: Origin) -> LabelTable | None:
        """Gives the same rows with the ids that this release would give them, or None if those cannot be trusted."""
        now, then = table.source, as_recorded(table.source, self.record, before)
        shown = table.census.shown_columns
        if now.reader.is_older != then.reader.is_older and (table.has_chats or shown):
            # An older format's id stays the same when a system message, a tool call or a shown column changes.
            is_same = origin.has_files_of(before.origin) and dict(now.layout.columns) == before.layout.get("columns")
            return read_labels(then) if is_same else None
        return replace(table, source=then) if shown == before.census.shown_columns else read_labels(then)
