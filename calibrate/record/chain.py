"""The chain of releases, in which each holds the hash of the one before."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from calibrate.errors import CalibrateError
from calibrate.record import store
from calibrate.record.findings import Findings, differences
from calibrate.record.heading import Heading, heading_of
from calibrate.record.loading import read_tagged, record_sha256
from calibrate.record.schema import Record
from calibrate.record.verify import check_ledger

log = logging.getLogger(__name__)


def check_chain(record: Record, path: Path, findings: Findings) -> None:
    """Checks a record's place among the releases that lie beside it, and the hashes of those that it leads back to."""
    for fault in chain_faults(path.parent, also=path) if record.version else ():
        if fault.fails(str(record.version)):
            findings.problems.append(fault.text)
        else:
            log.warning("among the releases beside this one, %s", fault.text)
    link, version, field_name = record.previous and record.previous.model_dump(), record.version, "previous"
    releases = store.releases_in(path.parent) if link else {}
    while isinstance(link, dict):
        earlier = str(link.get("version"))
        if earlier not in releases:
            findings.unchecked.append(f"the chain from v{earlier} back: that release is not beside the record")
            return
        try:
            stored = read_tagged(file := releases.pop(earlier), "record")
        except CalibrateError as error:
            findings.problems.append(f"{field_name}: {error}")
            return
        findings.problems += differences(link.get("sha256"), record_sha256(stored), f"{field_name}.sha256")
        check_ledger(stored.get("ledger_sha256"), file, findings, f"v{earlier}: ledger_sha256")
        link, version, field_name = stored.get("previous"), earlier, f"v{earlier}: previous"
    if record.previous:
        findings.checked.append(f"the chain of releases back to v{version}")


@dataclass(frozen=True)
class ChainFault:
    """A way in which a folder's releases fail to form one line.

    `versions` are the releases that it concerns. A `tolerated` fault is one that format 1 allowed. Since a release
    never changes, nobody can mend it, so it does not stop a build.
    """

    text: str
    versions: tuple[str, ...]
    tolerated: bool = False

    def fails(self, version: str) -> bool:
        """Says whether it makes that release fail its check: as one of its own, or as a fault in its history."""
        is_history = max(map(store.version_key, self.versions)) < store.version_key(version)
        return version in self.versions or (is_history and not self.tolerated)


def chain_faults(folder: Path, also: Path | None = None) -> list[ChainFault]:
    """Finds forks, gaps, replaced releases and dates out of order among a folder's releases.

    `also` is a further file to count among them, whatever its name.
    """
    faults: list[ChainFault] = []
    releases: dict[str, tuple[Path, Heading]] = {}
    for path in [*(path for _, path in store.release_files(folder)), *filter(None, [also])]:
        if (heading := heading_of(path)) and (version := heading.version):
            first_path, first = releases.setdefault(version, (path, heading))
            if first.sha256 != heading.sha256:
                text = f"{first_path.name} and {path.name} are different records, and both claim to be v{version}"
                faults.append(ChainFault(text, (version,)))
    in_order = {version: releases[version][1] for version in sorted(releases, key=store.version_key)}
    for before, version in zip([None, *in_order], in_order, strict=False):
        faults += _link_faults(version, in_order)
        if before:
            faults += _order_faults(before, version, in_order)
    return list(dict.fromkeys(faults))


def _link_faults(version: str, releases: dict[str, Heading]) -> Iterator[ChainFault]:
    """Compares a release with the one that it names as its predecessor."""
    release = releases[version]
    if not release.made_at:
        yield ChainFault(f"provenance.created: v{version} has {release.created!r}, which is no date", (version,))
    if (named := release.previous_version) and store.version_key(named) >= store.version_key(version):
        yield ChainFault(f"previous.version: {named} does not come before {version}", (version,))
    if not named or not (previous := releases.get(named)):
        return
    if release.previous_sha256 != previous.sha256:
        text = (
            f"previous.sha256: the v{named} that is here is not the one that v{version} follows; restore the original"
        )
        yield ChainFault(text, (named, version))
    if release.made_at and previous.made_at and release.made_at < previous.made_at:
        text = f"provenance.created: v{version} is dated {release.created}, before its predecessor v{named}"
        yield ChainFault(f"{text} of {previous.created}", (version,), release.format_version == 1)


def _order_faults(before: str, version: str, releases: dict[str, Heading]) -> Iterator[ChainFault]:
    """Checks that a release follows the one just below it in the folder."""
    named = releases[version].previous_version
    if named == before:
        return
    if named and store.version_key(before) < store.version_key(named) < store.version_key(version):
        text = f"the chain has a gap: v{version} follows v{named}, which is missing although v{before} is here"
        yield ChainFault(f"{text}; restore it", (version,), releases[version].format_version == 1)
        return
    text = f"the chain has a fork: v{version} follows {f'v{named}' if named else 'no release'}, and not v{before}"
    if named and named not in releases:  # as when a release was given another version and sealed again
        yield ChainFault(f"{text}, and v{named} is missing", (before, version))
        return
    is_format_1 = releases[version].format_version == releases[before].format_version == 1
    yield ChainFault(f"{text}, so no later hash protects v{before}", (before, version), is_format_1)
