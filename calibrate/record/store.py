"""Where records live, and how they are sealed and written."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from calibrate.errors import CalibrateError
from calibrate.files.contents import json_sha256, to_json
from calibrate.files.writing import (
    atomic,
    check_destination,
    json_kind,
    json_lines_kind,
    locked,
    naming_write_faults,
    undo_killed_write,
    unfinished_writes,
)
from calibrate.record.heading import heading_of
from calibrate.record.ledger import VerdictTable, ledger_path, write_ledger
from calibrate.record.loading import record_sha256
from calibrate.record.prose import Erratum, errata_of, prose_sections
from calibrate.record.schema import VERSION_PATTERN, Prose, Record
from calibrate.resources import packaged

log = logging.getLogger(__name__)

_RECORDS_LOCK = ".records"
_RECORD = json_kind("a record", tag="record")
_LEDGER = json_lines_kind("a ledger", ["format", "format_version"])


def parse_version(text: str) -> str | None:
    """Turns "v1.2.0" or "1.2.0" into "1.2.0", and anything else into None."""
    version = text.removeprefix("v")
    return version if re.fullmatch(VERSION_PATTERN, version) else None


def version_key(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version.split("."))


def release_path(content: Path, version: str) -> Path:
    return content / "calibration" / f"v{version}.json"


def draft_path(content: Path) -> Path:
    return content.parent / "drafts" / "draft.json"


def version_in_name(path: Path) -> str | None:
    """Gives the version of a file that is named like a release."""
    return parse_version(path.name.removesuffix(".json")) if path.name.startswith("v") else None


def release_files(folder: Path) -> list[tuple[str, Path]]:
    """Lists each JSON file that is named like a release or holds one, with its version, oldest first."""
    files = []
    for path in folder.glob("*.[jJ][sS][oO][nN]"):
        if version := version_in_name(path) or ((heading := heading_of(path)) and heading.version):
            files.append((version, path))
    return sorted(files, key=lambda file: (version_key(file[0]), version_in_name(file[1]) is None, file[1]))


def releases_in(folder: Path) -> dict[str, Path]:
    """Maps each version in a folder to its file, oldest first. Of two files, the one with the usual name is taken."""
    releases: dict[str, Path] = {}
    for version, path in release_files(folder):
        releases.setdefault(version, path)
    return releases


def all_releases(content: Path) -> dict[str, Path]:
    """Lists the packaged releases and then the content folder's, each oldest first."""
    own = releases_in(content / "calibration")
    return {v: path for v, path in releases_in(packaged("content", "calibration")).items() if v not in own} | own


def record_exists(path: Path) -> bool:
    """Says whether there is such a file, after bringing back a record that a killed run had moved aside."""
    with suppress(OSError):
        if not path.exists() and path in unfinished_writes(path.parent):
            with locked(path.parent / _RECORDS_LOCK):
                undo_killed_write(path, ledger_path(path))
    return path.is_file()


def find_record(name: str, content: Path) -> Path:
    """Finds a record by its path, by `draft`, or by a version, in the content folder and else in the package."""
    if record_exists(Path(name)):
        return Path(name)
    if name == "draft" and record_exists(draft_path(content)):
        return draft_path(content)
    releases = all_releases(content)
    if (version := parse_version(name)) and version in releases:
        if is_packaged(path := releases[version], content):
            log.warning("%s has no release %s, so the one packaged with judge-calibration is used", content, version)
        return path
    where = draft_path(content) if name == "draft" else content / "calibration"
    raise CalibrateError(
        f"no record {name!r}: it is no file, and was looked for at {where}. Give a file's path or a version "
        f"({', '.join(releases) or 'none yet'}). If your config sets paths.content, add --config, and run the command "
        "from the same folder as before"
    )


def is_packaged(path: Path, content: Path) -> bool:
    """Says whether a record came with the tool, and so is not on the site that `content` builds."""
    return path.resolve().parent == packaged("content", "calibration").resolve() != (content / "calibration").resolve()


def errata_for(path: Path, content: Path) -> list[Erratum]:
    """Finds a record's errata, beside it or in the user's or the packaged content, if that has this very release."""
    if (heading := heading_of(path)) and heading.version:
        for folder in (path.resolve().parent.parent, content, packaged("content")):
            held = releases_in(folder / "calibration").get(heading.version)
            if held and heading_of(held) == heading and (errata := errata_of(folder, heading.version)):
                return errata
    return []


def current_prose(content: Path) -> Prose:
    """Reads the prose that a release made now would freeze."""
    sections = prose_sections(content)
    return Prose(sections=sections, sha256=json_sha256(sections))


def check_writable(path: Path, version: str | None, inputs: Iterable[str | Path | None] = ()) -> None:
    """Refuses a record that would harm another file, or a release that would not be the last of its folder's chain."""
    if version:
        _check_is_next(path.parent, version)
    inputs = list(inputs)
    check_destination(path, _RECORD, inputs)
    check_destination(ledger_path(path), _LEDGER, inputs)
    if (named := version_in_name(path)) and named != version:
        raise CalibrateError(f"{path} is the name of release {named}; add --version {named}, or choose another name")
    if version and path.suffix.lower() != ".json" and (path.parent.name == "calibration" or releases_in(path.parent)):
        raise CalibrateError(f"{path} would not be found as a release, and so fork the chain; end its name in .json")
    namesake = path.with_name(path.name.removesuffix(".json") if path.suffix == ".json" else f"{path.name}.json")
    if heading_of(namesake):
        raise CalibrateError(f"{path} would take the ledger of the record {namesake}; choose another name")


def _check_is_next(folder: Path, version: str) -> None:
    releases = releases_in(folder)
    if version in releases:
        raise CalibrateError(
            f"release {version} already exists at {releases[version]} and never changes; choose a new version"
        )
    if not (latest := next(reversed(releases), None)):
        return
    if version_key(latest) > version_key(version):
        raise CalibrateError(
            f"release {version} would fork the chain, since {releases[latest]} is a later version and exists already; "
            f"choose a version above {latest}"
        )
    if (heading := heading_of(releases[latest])) and heading.made_at and heading.made_at > datetime.now(UTC):
        raise CalibrateError(
            f"release {version} would be dated before release {latest}, which is of {heading.created}; "
            "set this machine's clock right"
        )


def _check_follows_latest(record: Record, folder: Path) -> None:
    """Another run may have made a release while this one was judging."""
    latest = next(reversed(releases_in(folder)), None)
    if latest != (record.previous.version if record.previous else None):
        raise CalibrateError(
            f"the latest release in {folder} changed during this run, and is now {latest}, so {record.version} would "
            "fork the chain. Nothing was written; run the command again"
        )


@contextmanager
def staged_pair(path: Path) -> Iterator[tuple[Path, Path]]:
    """Gives two paths to write a record and its ledger to. Both take their places when the block ends, or neither.

    No other process writes a record to that folder meanwhile, so what the block finds there stays true.
    """
    with naming_write_faults(path), locked(path.parent / _RECORDS_LOCK):
        for other in unfinished_writes(path.parent):
            undo_killed_write(other, ledger_path(other))
        with atomic(path, ledger_path(path)) as new:
            yield new, ledger_path(new)


def save(
    path: Path, record: Record, tables: Mapping[str, VerdictTable], inputs: Iterable[str | Path | None] = ()
) -> Record:
    """Writes the ledger and the record, and returns that with the two hashes that seal it."""
    with staged_pair(path) as (record_file, ledger_file):
        with ledger_file.open("wb") as ledger:
            record = record.model_copy(update={"ledger_sha256": write_ledger(ledger, tables)})
        check_writable(path, record.version, inputs)
        if record.version:
            _check_follows_latest(record, path.parent)
        raw = record.model_dump(mode="json")
        raw["sha256"] = record_sha256(raw)
        record_file.write_bytes(to_json(raw, indent=0).encode())  # indents would nearly double its size
    return record.model_copy(update={"sha256": raw["sha256"]})
