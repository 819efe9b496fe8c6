"""Finds what a site is built from, and refuses a record that fails its check."""

import logging
from dataclasses import dataclass
from pathlib import Path

from calibrate.config.layers import PACKAGED
from calibrate.config.settings import Config
from calibrate.errors import CalibrateError
from calibrate.record import store
from calibrate.record.chain import chain_faults
from calibrate.record.ledger import ledger_path
from calibrate.record.loading import read_tagged
from calibrate.record.prose import Erratum, check_errata, errata_of, prose_sections
from calibrate.record.schema import Record
from calibrate.record.signature import Signature, read_signature
from calibrate.record.verify import verify
from calibrate.resources import packaged

log = logging.getLogger(__name__)

DRAFT = "draft"


@dataclass(frozen=True)
class Edition:
    """A record's file, with what is published with it. A release brings its own prose."""

    title: str
    path: Path
    errata: list[Erratum]
    draft_prose: dict[str, str] | None = None
    signature: Signature | None = None

    def load(self) -> Record:
        """Reads the record, if it passes its check. `find_content` has checked the chain."""
        findings = verify(self.path)
        if findings.problems or not findings.record:
            lines = [f"{self.path} fails its check, so nothing was built; `calibrate verify` lists it all:"]
            raise CalibrateError("\n  ".join([*lines, *findings.problems[:10]]))
        if not ledger_path(self.path).is_file():
            raise CalibrateError(f"{ledger_path(self.path)} is missing; a record is published with its ledger")
        if (version := findings.record.version) and findings.record.title != self.title:
            raise CalibrateError(f"{self.path} is release {version} and no draft; put it with the others")
        return findings.record


@dataclass(frozen=True)
class Content:
    """All that a site is built from. `fell_back` says that the releases are the packaged ones, for want of others."""

    releases: list[Edition]  # oldest first
    draft: Edition | None
    fell_back: bool = False


def content_for(config: Config, folder: Path | None, draft: Path | None) -> Content:
    """Finds what `site-builder build` is to publish. `folder` and `draft` are what its options name."""
    if folder and not folder.is_dir():
        raise CalibrateError(f"--content: there is no folder {folder}")
    own_keys = (key for key, layer in config.origins.items() if layer != PACKAGED)
    is_own_site = folder or any(key[0] == "site" or key == ("paths", "content") for key in own_keys)
    folder = folder or config.paths.content
    content = find_content(folder, draft, or_packaged=not is_own_site)
    if config.site.owner and folder.resolve() == packaged("content").resolve():
        log.warning(
            "%s comes with the tool, and all its releases will stand under the name %s; to publish only your own, "
            "set paths.content to another folder",
            *(folder, config.site.owner),
        )
    return content


def find_content(folder: Path, draft: Path | None, *, or_packaged: bool) -> Content:
    """Finds a content folder's records. With `or_packaged`, a folder that has none gives way to the packaged one."""
    fell_back = or_packaged and not any(folder.glob("calibration/*.json"))
    source = packaged("content") if fell_back else folder
    paths = _records_in(source / "calibration")
    stray, usual = paths.pop(DRAFT, None), store.draft_path(folder)
    draft = draft or stray or (usual if store.record_exists(usual) else None)
    if not draft and not paths:
        raise CalibrateError(
            f"{source / 'calibration'} holds no record, and there is no draft at {usual}. Run `calibrate run` first, "
            "name a draft with --draft FILE, or build from the folder that has your releases"
        )
    if fell_back:
        log.warning("%s has no release, so the site shows those packaged with judge-calibration", folder)
    _check_chain(source / "calibration")
    check_errata(source, paths)
    releases = [
        Edition(f"v{version}", path, errata_of(source, version), signature=read_signature(path))
        for version, path in paths.items()
    ]
    edition = Edition(DRAFT, draft, [], prose_sections(folder), read_signature(draft)) if draft else None
    return Content(releases, edition, fell_back)


def _records_in(folder: Path) -> dict[str, Path]:
    """Maps each version to its file, oldest first, and then "draft" to a draft that lies among the releases."""
    paths = store.releases_in(folder)
    for path in sorted(set(folder.glob("*.json")) - set(paths.values())):
        version = store.parse_version(str(read_tagged(path, "record").get("version")))
        if version and version not in paths:
            raise CalibrateError(f"{path} is damaged; `calibrate verify` names the fields")
        if paths.setdefault(title := version or DRAFT, path) != path:
            raise CalibrateError(f"{paths[title]} and {path} are both the record {title}; keep one")
    return paths


def _check_chain(folder: Path) -> None:
    faults = chain_faults(folder)
    if problems := [fault.text for fault in faults if not fault.tolerated]:
        raise CalibrateError("\n  ".join([f"the releases in {folder} do not form one chain:", *problems[:10]]))
    for fault in faults:
        log.warning("%s", fault.text)
