"""An earlier record with its ledger, for pairing verdicts with."""

from dataclasses import dataclass
from pathlib import Path

from calibrate.errors import CalibrateError
from calibrate.files import file_sha256
from calibrate.record.ledger import Columns, VerdictTable, ledger_path, read_ledger
from calibrate.record.loading import load_record
from calibrate.record.schema import Record
from calibrate.workflows.labels import LabelTable


@dataclass(frozen=True)
class Release:
    """An earlier record with its verdicts."""

    record: Record
    sheets: dict[str, VerdictTable]

    @classmethod
    def load(cls, path: Path) -> "Release":
        record, sheets = load_record(path), read_ledger(ledger_path(path))
        if file_sha256(ledger_path(path)) != record.ledger_sha256:
            raise CalibrateError(f"{ledger_path(path)} is not the ledger that {path} was written with; restore it")
        return cls(record, sheets)

    def verdicts_on(self, name: str, table: LabelTable) -> dict[str, Columns]:
        """Its verdicts on the same items. A user's own ids show that items are the same only if all the rows are."""
        before = self.record.dataset(name)
        if before and (table.ids_are_hashes or before.census.content_sha256 == table.census.content_sha256):
            return self.sheets[name].aligned(table.ids)
        return {}
