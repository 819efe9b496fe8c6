"""Loads what a site is built from, and refuses a record that fails its check."""

import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from calibrate.errors import CalibrateError
from calibrate.record import store
from calibrate.record.ledger import ledger_path
from calibrate.record.schema import Record
from calibrate.record.verify import verify
from calibrate.resources import packaged

log = logging.getLogger(__name__)

_ERRATUM = re.compile(r"v(\d+\.\d+\.\d+)-(\d{4}-\d\d-\d\d)(-.+)?")


@dataclass(frozen=True)
class Erratum:
    day: date
    markdown: str


@dataclass(frozen=True)
class Edition:
    """A record, with its file and the prose and errata that go with it."""

    record: Record
    path: Path
    prose: Mapping[str, str]
    errata: list[Erratum]


@dataclass(frozen=True)
class Content:
    releases: list[Edition]  # oldest first
    draft: Edition | None


def load_content(folder: Path, draft: Path | None, *, or_packaged: bool) -> Content:
    """With `or_packaged`, a folder without records gives way to the releases that come with the package."""
    source = packaged("content") if or_packaged and not any(folder.glob("calibration/*.json")) else folder
    # Oldest first, so that each link of the chain has been read by the time that it is needed.
    paths = [*store.releases_in(source / "calibration").values(), *sorted(source.glob("calibration/*.json"))]
    records = {path: _verified(path) for path in dict.fromkeys(paths)}
    versions: dict[str, Path] = {}
    for path, record in records.items():
        if record.version and versions.setdefault(record.version, path) != path:
            raise CalibrateError(f"{versions[record.version]} and {path} are both release {record.version}; keep one")
    errata = _errata(source, versions)
    releases = []
    for version in sorted(versions, key=store.version_key):
        record = records[versions[version]]
        if record.previous and record.previous.version not in versions:
            log.warning(
                "v%s follows v%s, which is not here, so its chain is not checked", version, record.previous.version
            )
        releases.append(
            Edition(record, versions[version], record.prose.sections if record.prose else {}, errata.get(version, []))
        )

    drafts = [path for path, record in records.items() if not record.version]
    if len(drafts) > 1:
        raise CalibrateError(f"{drafts[0]} and {drafts[1]} are both drafts; keep drafts outside {source}")
    usual = store.draft_path(folder)
    path_of_draft = draft or (drafts[0] if drafts else usual if usual.is_file() else None)
    if not path_of_draft:
        if not releases:
            raise CalibrateError(f"{source / 'calibration'} holds no record; run `calibrate run --version X.Y.Z` first")
        return Content(releases, None)
    record = records.get(path_of_draft) or _verified(path_of_draft)
    if record.version:
        raise CalibrateError(
            f"{path_of_draft} is release {record.version}, not a draft; put it in {folder / 'calibration'}"
        )
    return Content(releases, Edition(record, path_of_draft, store.current_prose(folder).sections, []))


def _verified(path: Path) -> Record:
    found = verify(path)
    if found.problems or not found.record:
        listed = "\n  ".join(found.problems[:10])
        raise CalibrateError(
            f"{path} fails its check, so nothing was built; `calibrate verify` lists it all:\n  {listed}"
        )
    if not ledger_path(path).is_file():
        raise CalibrateError(f"{ledger_path(path)} is missing; a record is published with its ledger")
    return found.record


def _errata(folder: Path, versions: Mapping[str, Path]) -> dict[str, list[Erratum]]:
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
