"""Replaces a site's folder in one step, and never removes a file that it did not make."""

import json
import logging
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from calibrate.errors import CalibrateError
from calibrate.files.contents import to_json
from calibrate.files.writing import SITE_MANIFEST, atomic
from calibrate.record.heading import Heading, heading_of

log = logging.getLogger(__name__)


def check_published(out: Path, releases: Iterable[Heading], *, fell_back: bool) -> None:
    """Refuses a build that would put another record at the address of a release that `out` has published.

    A release that the build lacks is withdrawn with a warning, but never in favour of the packaged ones.
    """
    coming = {heading.version: heading.sha256 for heading in releases}
    remedy = "Build from the folder that has it; to start afresh, remove the site's folder or name another with --out"
    for published in filter(None, map(heading_of, sorted(out.glob("methodology/v*/v*.json")))):
        if published.version in coming and coming[published.version] != published.sha256:
            raise CalibrateError(
                f"{out} has published another release {published.version}, and a release never changes. {remedy}"
            )
        if published.version not in coming and fell_back:
            raise CalibrateError(
                f"{out} has published release {published.version}, which the packaged releases would replace. {remedy}"
            )
        if published.version not in coming:
            log.warning("release %s is no longer in the content, so its pages leave %s", published.version, out)


def _files(folder: Path) -> set[str]:
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_symlink() or not path.is_dir()}


def _made_before(out: Path) -> set[str]:
    if not out.exists() or (out.is_dir() and not any(out.iterdir())):
        return set()
    try:
        return {SITE_MANIFEST, *json.loads((out / SITE_MANIFEST).read_bytes())["files"]}
    except (OSError, ValueError, KeyError, TypeError):
        raise CalibrateError(
            f"{out} holds something other than a site built here; name a new or empty folder with --out"
        ) from None


@contextmanager
def staged(out: Path) -> Iterator[Path]:
    """Gives a new folder to build in, which takes the place of `out` if the build succeeds."""
    out = out.resolve()
    with atomic(out) as new:
        ours = _made_before(out)
        new.mkdir()
        yield new
        made = _files(new)
        (new / SITE_MANIFEST).write_text(to_json({"format_version": 1, "files": sorted(made)}), encoding="utf-8")
        _keep_added_files(out, new, ours, made)


def _keep_added_files(out: Path, new: Path, ours: set[str], made: set[str]) -> None:
    """Copies what the user has added to the site, such as a CNAME or a .git, into the new one."""
    for theirs in _files(out) - ours if out.exists() else ():
        if theirs in made:
            raise CalibrateError(f"{out / theirs} was not made here, and a page needs its name; move it")
        (new / theirs).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(out / theirs, new / theirs, follow_symlinks=False)
    for folder in [path for path in out.rglob("*") if path.is_dir() and not any(path.iterdir())]:
        (new / folder.relative_to(out)).mkdir(parents=True, exist_ok=True)
