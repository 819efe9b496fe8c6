"""An earlier record with its ledger, for pairing verdicts with."""

from dataclasses import dataclass
from pathlib import Path

from calibrate.errors import CalibrateError
from calibrate.files import file_sha256
from calibrate.record.ledger import Columns, VerdictTable, ledger_path, read_ledger
from calibrate.record.loading import load_record
from calibrate.record.schema import Dataset, Record
from calibrate.tally.labels import LabelTable


@dataclass(frozen=True)
class Release:
    """An earlier record with its verdicts, by data set."""

    record: Record
    tables: dict[str, VerdictTable]

    @classmethod
    def load(cls, path: Path) -> "Release":
        record, tables = load_record(path), read_ledger(ledger_path(path))
        if file_sha256(ledger_path(path)) != record.ledger_sha256:
            raise CalibrateError(f"{ledger_path(path)} is not the ledger that {path} was written with; restore it")
        return cls(record, tables)

    def dataset_like(self, name: str, table: LabelTable) -> Dataset | None:
        """Finds the data set of that name or else, since a file may be renamed, one with the very same rows."""
        rows = table.census.content_sha256
        same_rows = (dataset for dataset in self.record.datasets if dataset.census.content_sha256 == rows)
        return self.record.dataset(name) or next(same_rows, None)

    def verdicts_on(self, name: str, table: LabelTable, *, follow_renames: bool = True) -> dict[str, Columns]:
        """Gives its verdicts on the same items, in their order here.

        A user's own ids show that items are the same only if all the rows are. A run that wrote format 1 did not follow
        a renamed file, so a check of its paired counts must not either.
        """
        before = self.dataset_like(name, table) if follow_renames else self.record.dataset(name)
        if before and (table.ids_are_hashes or before.census.content_sha256 == table.census.content_sha256):
            return self.tables[before.name].aligned(table.ids)
        return {}
