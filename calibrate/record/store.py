"""Where records live, and how they are sealed and written."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from calibrate.errors import CalibrateError
from calibrate.files import atomic, json_sha256, to_json
from calibrate.record.ledger import VerdictTable, ledger_path, write_ledger
from calibrate.record.loading import read_tagged, record_sha256
from calibrate.record.schema import VERSION_PATTERN, Prose, Record
from calibrate.resources import packaged


def parse_version(text: str) -> str | None:
    version = text.removeprefix("v")
    return version if re.fullmatch(VERSION_PATTERN, version) else None


def version_key(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version.split("."))


def release_path(content: Path, version: str) -> Path:
    return content / "calibration" / f"v{version}.json"


def draft_path(content: Path) -> Path:
    return content.parent / "drafts" / "draft.json"


def releases_in(folder: Path) -> dict[str, Path]:
    """The files named like releases, oldest first."""
    found = {version: path for path in folder.glob("v*.json") if (version := parse_version(path.stem))}
    return {version: found[version] for version in sorted(found, key=version_key)}


def all_releases(content: Path) -> dict[str, Path]:
    """The packaged releases and then the content folder's, each oldest first."""
    own = releases_in(content / "calibration")
    return {v: path for v, path in releases_in(packaged("content", "calibration")).items() if v not in own} | own


def find_record(name: str, content: Path) -> Path:
    """A path, `draft`, or a version: looked up in the content folder and then in the package."""
    if Path(name).is_file():
        return Path(name)
    if name == "draft" and draft_path(content).is_file():
        return draft_path(content)
    releases = all_releases(content)
    if (version := parse_version(name)) and version in releases:
        return releases[version]
    raise CalibrateError(f"no record {name!r}: give a file's path or a version ({', '.join(releases) or 'none yet'})")


def current_prose(content: Path) -> Prose:
    """The pages' Markdown: the content folder's own files, and the packaged ones where it has none."""
    paths = {path.stem: path for folder in (packaged("content"), content) for path in folder.glob("prose/*.md")}
    sections = {name: read_markdown(paths[name]) for name in sorted(paths)}
    return Prose(sections=sections, sha256=json_sha256(sections))


def read_markdown(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeError:
        raise CalibrateError(f"{path} is not UTF-8 text; save it as UTF-8") from None


def check_replaceable(path: Path, kind: str) -> dict[str, Any]:
    """A slip in --output must not destroy a user's file, so only one of the same kind is replaced. Returns that."""
    if path.is_dir():
        raise CalibrateError(f"{path} is a folder; give a file's name, such as {path / f'{kind}.json'}")
    try:
        return read_tagged(path, kind) if path.is_file() and path.stat().st_size else {}
    except CalibrateError:
        raise CalibrateError(f"{path} exists and is not a {kind} file; remove it or choose another --output") from None


def check_writable(path: Path, version: str | None) -> None:
    if version and (taken := releases_in(path.parent).get(version)):
        raise CalibrateError(f"release {version} already exists at {taken} and never changes; choose a new version")
    if existing := check_replaceable(path, "record").get("version"):
        raise CalibrateError(f"{path} already holds release {existing}, which never changes; choose another --output")
    if (named := parse_version(path.stem)) and path.name.startswith("v") and named != version:
        raise CalibrateError(f"{path} is the name of release {named}; add --version {named}, or choose another name")


def save(path: Path, sheets: Mapping[str, VerdictTable], make_record: Callable[[str], Record]) -> Record:
    """Writes the ledger and the record that `make_record` builds around the ledger's hash, then seals it."""
    with atomic(ledger_path(path)) as ledger:
        record = make_record(write_ledger(ledger, sheets))
        raw = record.model_dump(mode="json")
        raw["sha256"] = record_sha256(raw)
        check_writable(path, record.version)
        try:
            with atomic(path, replace=record.version is None or path.exists()) as file:
                file.write(to_json(raw).encode())
        except FileExistsError:
            raise CalibrateError(f"another run has just written {path}; choose a new version") from None
    return record.model_copy(update={"sha256": raw["sha256"]})
