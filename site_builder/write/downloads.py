"""Writes the files that stand beside the pages: each release's downloads, and the style sheet and script."""

import shutil
from pathlib import Path

from calibrate.files import file_sha256
from calibrate.record.ledger import ledger_path
from calibrate.record.schema import Record, schema_file
from calibrate.record.signature import signature_path
from calibrate.reports.table import record_csv
from calibrate.resources import packaged
from site_builder.load.content import Edition


def write_downloads(edition: Edition, record: Record, folder: Path) -> None:
    """The record and its ledger keep their bytes, and get the names under which `calibrate verify` finds them."""
    record_copy, table = folder / f"{record.title}.json", folder / f"{record.title}.csv"
    copies = {
        record_copy: edition.path,
        ledger_path(record_copy): ledger_path(edition.path),
        folder / "record.schema.json": schema_file(record.format_version),
    }
    for copy, original in copies.items():
        shutil.copyfile(original, copy)
    if edition.signature:  # not among the sums, which stay the same if a release is signed later
        shutil.copyfile(edition.signature.path, signature_path(record_copy))
    table.write_bytes(record_csv(record).encode("utf-8", "replace"))
    sums = "".join(f"{file_sha256(path)}  {path.name}\n" for path in (*copies, table))
    (folder / "SHA256SUMS").write_bytes(sums.encode())


def write_assets(folder: Path) -> None:
    (folder / "assets").mkdir()
    for name in ("site.css", "calculator.js"):
        shutil.copyfile(packaged("templates", name), folder / "assets" / name)
