"""Replaces a site's folder in one step, and never removes a file that it did not make."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from calibrate.errors import CalibrateError
from calibrate.files import to_json

MANIFEST = ".site-builder.json"


def _files(folder: Path) -> set[str]:
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_symlink() or not path.is_dir()}


def _made_before(out: Path) -> set[str]:
    if not out.exists() or (out.is_dir() and not any(out.iterdir())):
        return set()
    try:
        return {MANIFEST, *json.loads((out / MANIFEST).read_bytes())["files"]}
    except (OSError, ValueError, KeyError, TypeError):
        raise CalibrateError(
            f"{out} holds something other than a site built here; name a new or empty folder with --out"
        ) from None


@contextmanager
def staged(out: Path) -> Iterator[Path]:
    """A new folder to build in, which takes the place of `out` if the build succeeds."""
    out = out.resolve()
    ours = _made_before(out)
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{out.name}-", dir=out.parent) as name:
        new, old = Path(name, "new"), Path(name, "old")
        new.mkdir()
        yield new
        made = _files(new)
        (new / MANIFEST).write_text(to_json({"format_version": 1, "files": sorted(made)}), encoding="utf-8")
        for theirs in _files(out) - ours if out.exists() else ():  # a CNAME, say, or a .git
            if theirs in made:
                raise CalibrateError(f"{out / theirs} was not made here, and a page needs its name; move it")
            (new / theirs).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(out / theirs, new / theirs, follow_symlinks=False)
        for folder in [path for path in out.rglob("*") if path.is_dir() and not any(path.iterdir())]:
            (new / folder.relative_to(out)).mkdir(parents=True, exist_ok=True)
        try:
            if out.exists():
                out.rename(old)
            new.rename(out)
        finally:
            if old.exists() and not out.exists():
                old.rename(out)
