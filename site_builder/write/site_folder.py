"""Replaces a site's folder in one step, and never removes a file that it did not make."""

import json
import logging
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from calibrate.errors import CalibrateError
from calibrate.files import SITE_MANIFEST, naming_write_faults, to_json
from calibrate.record.heading import heading_of

log = logging.getLogger(__name__)

_NEW, _OLD, _LOCK = _WORK_FOLDER_HOLDS = ("new", "old", "lock")


def check_published(out: Path, releases: Iterable[Path], *, fell_back: bool) -> None:
    """Refuses a build that would put another record at the address of a release that `out` has published.

    A release that the build lacks is withdrawn with a warning, but never in favour of the packaged ones.
    """
    coming = {heading.version: heading.sha256 for heading in map(heading_of, releases) if heading}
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
    _clear_abandoned(out)
    ours = _made_before(out)
    out.parent.mkdir(parents=True, exist_ok=True)
    with (
        naming_write_faults(out),
        tempfile.TemporaryDirectory(prefix=f".{out.name}-", dir=out.parent) as work,
        FileLock(Path(work, _LOCK)),  # tells other builds that this folder is in use
    ):
        new, old = Path(work, _NEW), Path(work, _OLD)
        new.mkdir()
        yield new
        made = _files(new)
        (new / SITE_MANIFEST).write_text(to_json({"format_version": 1, "files": sorted(made)}), encoding="utf-8")
        _keep_added_files(out, new, ours, made)
        try:
            if out.exists():
                out.rename(old)
            new.rename(out)
        finally:
            if old.exists() and not out.exists():
                old.rename(out)


def _keep_added_files(out: Path, new: Path, ours: set[str], made: set[str]) -> None:
    """Copies what the user has added to the site, such as a CNAME or a .git, into the new one."""
    for theirs in _files(out) - ours if out.exists() else ():
        if theirs in made:
            raise CalibrateError(f"{out / theirs} was not made here, and a page needs its name; move it")
        (new / theirs).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(out / theirs, new / theirs, follow_symlinks=False)
    for folder in [path for path in out.rglob("*") if path.is_dir() and not any(path.iterdir())]:
        (new / folder.relative_to(out)).mkdir(parents=True, exist_ok=True)


def _clear_abandoned(out: Path) -> None:
    """Removes the work folders of builds that were killed. A site that one had just moved aside is put back."""
    work_name = re.compile(rf"\.{re.escape(out.name)}-[a-z0-9_]{{8}}")
    for work in [path for path in out.parent.glob(".*") if work_name.fullmatch(path.name) and not path.is_symlink()]:
        with suppress(Timeout, OSError):
            if all(part.name in _WORK_FOLDER_HOLDS for part in work.iterdir()):
                with FileLock(work / _LOCK, timeout=0):
                    if (work / _OLD).exists() and not out.exists():
                        (work / _OLD).rename(out)
                shutil.rmtree(work)
