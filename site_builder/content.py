"""Finds what a site is built from, and refuses a record that fails its check."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from calibrate.errors import CalibrateError
from calibrate.record import store
from calibrate.record.ledger import ledger_path
from calibrate.record.loading import read_tagged
from calibrate.record.schema import Record
from calibrate.record.verify import verify
from calibrate.resources import packaged

_ERRATUM = re.compile(r"v(\d+\.\d+\.\d+)-(\d{4}-\d\d-\d\d)(-.+)?")
DRAFT = "draft"


@dataclass(frozen=True)
class Erratum:
    day: date
    markdown: str


@dataclass(frozen=True)
class Edition:
    """A record's file, with what goes with it. A release brings its own prose."""

    title: str
    path: Path
    errata: list[Erratum]
    draft_prose: dict[str, str] | None = None

    def load(self) -> Record:
        found = verify(self.path)
        if found.problems or not found.record:
            lines = [f"{self.path} fails its check, so nothing was built; `calibrate verify` lists it all:"]
            raise CalibrateError("\n  ".join([*lines, *found.problems[:10]]))
        if not ledger_path(self.path).is_file():
            raise CalibrateError(f"{ledger_path(self.path)} is missing; a record is published with its ledger")
        if found.record.title != self.title:
            raise CalibrateError(f"{self.path} is release {found.record.version} and no draft; put it with the others")
        return found.record


@dataclass(frozen=True)
class Content:
    releases: list[Edition]  # oldest first
    draft: Edition | None


def find_content(folder: Path, draft: Path | None, *, or_packaged: bool) -> Content:
    """With `or_packaged`, a folder without records gives way to the releases that come with the package."""
    source = packaged("content") if or_packaged and not any(folder.glob("calibration/*.json")) else folder
    paths = store.releases_in(source / "calibration")  # `verify` holds these files to their names
    for path in sorted(set(source.glob("calibration/*.json")) - set(paths.values())):
        version = store.parse_version(str(read_tagged(path, "record").get("version"))) or DRAFT
        if paths.setdefault(version, path) != path:
            raise CalibrateError(f"{paths[version]} and {path} are both the record {version}; keep one")
    stray, usual = paths.pop(DRAFT, None), store.draft_path(folder)
    draft = draft or stray or (usual if usual.is_file() else None)
    if not draft and not paths:
        raise CalibrateError(f"{source / 'calibration'} holds no record; run `calibrate run --version X.Y.Z` first")
    errata = _errata(source, paths)
    return Content(
        [
            Edition(f"v{version}", paths[version], errata.get(version, []))
            for version in sorted(paths, key=store.version_key)
        ],
        Edition(DRAFT, draft, [], store.current_prose(folder).sections) if draft else None,
    )


def _errata(folder: Path, versions: Collection[str]) -> dict[str, list[Erratum]]:
    errata: dict[str, list[Erratum]] = {}
    for path in sorted(folder.glob("errata/*.md")):
        try:
            match = _ERRATUM.fullmatch(path.stem)
            if not match or match[1] not in versions:
                raise ValueError
            erratum = Erratum(date.fromisoformat(match[2]), store.read_markdown(path))
        except ValueError:
            raise CalibrateError(
                f"{path}: name an erratum for its release and date, as in v1.0.0-2027-01-31.md"
            ) from None
        errata.setdefault(match[1], []).append(erratum)
    return errata
