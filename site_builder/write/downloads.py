"""Writes the files that stand beside the pages: each release's downloads, and the style sheet and script."""

import shutil
from pathlib import Path

from calibrate.files.contents import file_sha256
from calibrate.record.ledger import ledger_path
from calibrate.record.schema import Record, schema_file
from calibrate.record.signature import signature_path
from calibrate.reports.table import published_csv
from calibrate.resources import packaged
from site_builder.models.history import Published


def write_downloads(release: Published, record: Record, folder: Path) -> None:
    """The record and its ledger keep their bytes, and get the names under which `calibrate verify` finds them."""
    edition = release.edition
    copy, table, schema = folder / f"{record.title}.json", folder / f"{record.title}.csv", folder / "record.schema.json"
    shutil.copyfile(edition.path, copy)
    shutil.copyfile(ledger_path(edition.path), ledger_path(copy))
    shutil.copyfile(schema_file(record.format_version), schema)
    if edition.signature:  # not among the sums, which stay the same if a release is signed later
        shutil.copyfile(edition.signature.path, signature_path(copy))
    table.write_bytes(published_csv(record).encode("utf-8", "replace"))
    sums = {copy: release.file_sha256, ledger_path(copy): record.ledger_sha256}  # both are known from the check
    sums |= {path: file_sha256(path) for path in (schema, table)}
    (folder / "SHA256SUMS").write_bytes("".join(f"{sha256}  {path.name}\n" for path, sha256 in sums.items()).encode())


def write_assets(folder: Path) -> None:
    (folder / "assets").mkdir()
    for name in ("site.css", "calculator.js"):
        shutil.copyfile(packaged("templates", name), folder / "assets" / name)
