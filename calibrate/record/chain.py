"""The chain of releases, in which each holds the hash of the one before."""

from pathlib import Path
from typing import Any

from calibrate.errors import CalibrateError
from calibrate.record import store
from calibrate.record.findings import Findings, differences
from calibrate.record.loading import read_tagged, record_sha256
from calibrate.record.schema import Record


def check_chain(record: Record, path: Path, found: Findings) -> None:
    """Follows the links back through the releases that lie beside the record."""
    link, version, field_name = record.previous and record.previous.model_dump(), record.version, "previous"
    releases = store.releases_in(path.parent)
    while link:
        earlier = str(link.get("version"))
        if earlier not in releases:
            found.unchecked.append(f"the chain from v{earlier} back: that release is not beside the record")
            return
        if version and store.version_key(earlier) >= store.version_key(version):
            found.problems.append(f"{field_name}.version: {earlier} does not come before {version}")
            return
        try:
            actual, next_link = sealed(releases[earlier])
        except CalibrateError as error:
            found.problems.append(f"{field_name}: {error}")
            return
        found.problems += differences(link.get("sha256"), actual, f"{field_name}.sha256")
        link, version, field_name = next_link, earlier, f"v{earlier}: previous"
    if record.previous:
        found.checked.append(f"the chain of releases back to v{version}")


# By file and time of change: checking a chain of fifty releases would else parse each up to fifty times.
_seals: dict[tuple[int, ...], tuple[str, Any]] = {}


def sealed(path: Path, raw: dict[str, Any] | None = None) -> tuple[str, Any]:
    """A release's true hash, and its own link."""
    stat = path.stat()
    key = stat.st_dev, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
    if raw or key not in _seals:
        raw = raw or read_tagged(path, "record")
        _seals[key] = record_sha256(raw), raw["previous"] if isinstance(raw.get("previous"), dict) else None
    return _seals[key]
