"""The written parts of the pages: the prose that a release freezes, and the errata that correct it later."""

import logging
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from calibrate.errors import CalibrateError
from calibrate.resources import packaged

log = logging.getLogger(__name__)

_MARKDOWN = (".md", ".markdown")
_ERRATUM_NAME = re.compile(r"v(\d+\.\d+\.\d+)-(\d{4}-\d\d-\d\d)(-.+)?\.(md|markdown|txt)", re.IGNORECASE)


@dataclass(frozen=True)
class Erratum:
    """A correction to a release."""

    day: date
    markdown: str


def prose_sections(content: Path) -> dict[str, str]:
    """Reads the pages' Markdown: the content folder's own files, and the packaged ones where it has none."""
    paths = {path.stem: path for path in packaged("content").glob("prose/*.md")}
    own: dict[str, Path] = {}
    for path in _visible_files(content / "prose"):
        suffix = path.suffix.lower()
        is_section = suffix in _MARKDOWN or (suffix == ".txt" and path.stem in paths)
        if is_section and own.setdefault(path.stem, path) != path:
            raise CalibrateError(f"{own[path.stem]} and {path} are both the section {path.stem!r}; keep one")
    return {name: _read_markdown(path) for name, path in sorted((paths | own).items())}


def _read_markdown(path: Path) -> str:
    with suppress(UnicodeError):
        if "\0" not in (text := path.read_text(encoding="utf-8-sig")):
            return text
    raise CalibrateError(f"{path} is not UTF-8 text; save it as UTF-8")


def errata_of(content: Path, version: str) -> list[Erratum]:
    """Reads one release's errata from a content folder, oldest first."""
    named = ((path, _version_and_day(path)) for path in _visible_files(content / "errata"))
    return [Erratum(name[1], _read_markdown(path)) for path, name in named if name and name[0] == version]


def check_errata(content: Path, versions: Collection[str]) -> None:
    """Makes sure that no file among the errata is left off the pages in silence."""
    for path in _visible_files(content / "errata"):
        if (name := _version_and_day(path)) and name[0] in versions:
            continue
        if path.suffix.lower() in _MARKDOWN or re.match(r"v?\d+\.\d", path.name, re.IGNORECASE):
            raise CalibrateError(
                f"{path}: name an erratum for a release that is here and its date, and save it as Markdown or plain "
                "text, as in v1.0.0-2027-01-31.md"
            )
        log.warning("%s is left out, since it is not named like an erratum, such as v1.0.0-2027-01-31.md", path)


def _version_and_day(path: Path) -> tuple[str, date] | None:
    with suppress(ValueError):
        if match := _ERRATUM_NAME.fullmatch(path.name):
            return match[1], date.fromisoformat(match[2])
    return None


def _visible_files(folder: Path) -> list[Path]:
    """Lists a folder without its hidden files, and without the backups that editors leave."""
    paths = (path for path in folder.glob("*") if path.name[0] not in ".~#" and not path.name.endswith("~"))
    return sorted(filter(Path.is_file, paths), key=lambda path: path.name.lower())
