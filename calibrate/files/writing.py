"""The one guarded, atomic write.

A file that the user names is written in two steps. `check_output` runs before the long work, so that a slip costs no
time. `write_output` checks again, and then makes the file appear whole or not at all.
"""

import errno
import json
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from calibrate.errors import CalibrateError

SITE_MANIFEST = ".site-builder.json"  # lists the files of a built site, and so marks its folder
_STAGE_SUFFIX = ".writing"
_LARGEST_OWN_FILE = 2**28  # bytes; no more than this is read to find out what an existing file is
_RELEASE_FILE = re.compile(r"v(\d+\.\d+\.\d+)(\.json|\.ledger\.jsonl|\.json\.sig)?", re.IGNORECASE)
_WRITE_FAULTS = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS}
# Suffixes that promise a format. A name with another suffix, or with none, promises nothing and may hold any.
_FORMAT_SUFFIX = re.compile(
    r"\.(jsonl?|ndjson|[ct]sv|x?html?|pdf|(doc|xls|ppt)x?|od[pst]|rtf|parquet|arrow|ya?ml|toml|xml|md|tex|py|ipynb"
    r"|png|jpe?g|gif|svg|webp|zip|gz|tar)"
)


@dataclass(frozen=True)
class FileKind:
    """A kind of file that this tool writes.

    `name` is for messages, as in "a drift report". `recognises` says whether an existing file is of this kind, and so
    may be replaced; without it no file ever is. A `private` file quotes items, so only its owner may read it.
    """

    name: str
    suffixes: tuple[str, ...]
    recognises: Callable[[Path], bool] | None = None
    private: bool = False


def json_kind(name: str, *, tag: str | None = None, keys: Iterable[str] = (), private: bool = False) -> FileKind:
    """Describes a JSON object that has `keys`, and whose `format` is "judge-calibration/" and the `tag`."""

    def recognises(path: Path) -> bool:
        document = _json_object(_start_of(path))
        tagged = document.get("format") == (tag and f"judge-calibration/{tag}")
        return bool(document) and tagged and document.keys() >= set(keys)

    return FileKind(name, (".json",), recognises, private)


def json_lines_kind(name: str, keys: Iterable[str], *, private: bool = False) -> FileKind:
    """Describes JSON Lines whose first line has `keys`."""
    return FileKind(name, (".jsonl",), lambda path: _json_object(_first_line(path)).keys() >= set(keys), private)


def csv_kind(name: str, header: Sequence[str], *, private: bool = False) -> FileKind:
    """Describes a CSV file whose first columns are `header`."""

    def recognises(path: Path) -> bool:
        return _first_line(path).decode("utf-8-sig", "replace").strip().split(",")[: len(header)] == list(header)

    return FileKind(name, (".csv",), recognises, private)


def html_kind(name: str, marker: str, *, private: bool = False) -> FileKind:
    """Describes a page by a piece of markup that only such a page has."""
    return FileKind(name, (".html", ".htm"), lambda path: marker.encode() in _start_of(path), private)


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(min(path.stat().st_size, _LARGEST_OWN_FILE))


def _first_line(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.readline(_LARGEST_OWN_FILE)


def _json_object(data: bytes) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(document := json.loads(data), dict):
            return document
    return {}


def _release_held_by(path: Path) -> str | None:
    """Finds the version of the release that a file is the record or the ledger of, whatever its name."""
    record = path.with_name(re.sub(r"\.ledger\.jsonl$", ".json", path.name))
    document = _json_object(_start_of(record)) if record.is_file() else {}
    is_release = document.get("format") == "judge-calibration/record" and document.get("version")
    return str(document["version"]) if is_release else None


def check_output(path: Path, kind: FileKind, inputs: Iterable[str | Path | None] = ()) -> None:
    """Refuses an output that would harm a release, an input or a file of another kind, or that cannot be written.

    `inputs` are what the command reads. Those that are not files, such as a benchmark's name, are passed over.
    """
    target = Path(os.path.realpath(path))
    if (named := _RELEASE_FILE.fullmatch(target.name)) and target.parent.name == "calibration":
        raise CalibrateError(f"{path} is kept for release {named[1]}, which never changes; choose another name")
    check_destination(path, kind, inputs)


def check_destination(path: Path, kind: FileKind, inputs: Iterable[str | Path | None] = ()) -> None:
    """Makes the checks of `check_output`, but allows the name of a release that does not exist yet."""
    target = Path(os.path.realpath(path))
    if target.is_dir():
        raise CalibrateError(f"{path} is a folder; give a file's name, such as {path / f'output{kind.suffixes[0]}'}")
    if version := _release_held_by(target):
        raise CalibrateError(f"{path} belongs to release {version}, which never changes; choose another name")
    for source in filter(None, inputs):
        with suppress(OSError):
            if target.samefile(source):
                raise CalibrateError(f"{path} is an input of this command; choose another name for the output")
    if _FORMAT_SUFFIX.fullmatch(suffix := path.suffix.lower()) and suffix not in kind.suffixes:
        remedy = (
            ", and print that page to PDF from a browser" if (suffix, kind.suffixes[0]) == (".pdf", ".html") else ""
        )
        raise CalibrateError(f"{path}: {kind.name} is not a {suffix} file; end its name in {kind.suffixes[0]}{remedy}")
    if target.exists():
        if not kind.recognises:
            raise CalibrateError(f"{path} exists, and may hold someone's work; remove it or choose another name")
        if not target.is_file() or (target.stat().st_size and not kind.recognises(target)):
            raise CalibrateError(f"{path} exists and is not {kind.name}; remove it or choose another name")
    folder = next(parent for parent in target.parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise CalibrateError(f"cannot write {path}: {folder} is not a folder that you may write to; choose another")


def write_output(path: Path, kind: FileKind, text: str, inputs: Iterable[str | Path | None] = ()) -> None:
    """Writes text as UTF-8 to an output that passes `check_output`."""
    check_output(path, kind, inputs)
    with atomic(target := Path(os.path.realpath(path))) as new:
        if target.exists() and not kind.recognises:
            raise CalibrateError(f"another command has just written {path}; choose another name")
        new.touch(0o600 if kind.private else 0o666)
        new.write_bytes(text.encode("utf-8", "replace"))


@contextmanager
def naming_write_faults(path: Path | str) -> Iterator[None]:
    """Turns a full disk's error, which names no file, into a message about `path`."""
    try:
        yield
    except OSError as error:
        if error.errno not in _WRITE_FAULTS:
            raise
        raise CalibrateError(f"cannot write {path}: {error.strerror}; make room or choose another place") from None


@contextmanager
def atomic(path: Path, *companions: Path) -> Iterator[Path]:
    """Gives a path at which to make a file or a folder. It takes the place of `path` if the block succeeds.

    `companions` are files beside `path` that change with it, as a ledger does with its record. Write each beside the
    given path, under its own name. `path` moves last, so it never stands with the wrong companions.

    Writers of one path take turns. A write that fails is undone, and one that is killed is undone by the next. There
    is no guard here, so a name from the user goes to `write_output`.
    """
    stage = _stage_of(path)
    with naming_write_faults(path), locked(stage):
        _clear_stage(path, companions)
        try:
            (stage / "new").mkdir(parents=True)
            yield (new := stage / "new" / path.name)
            for written in filter(Path.is_file, new.parent.iterdir()):
                with written.open("rb+") as file:
                    os.fsync(file.fileno())
            if companions or new.is_dir():  # no one rename can replace these, so the old ones move aside first
                (stage / "old").mkdir()
                for source, target in _moves(path, companions):
                    if os.path.lexists(source):
                        source.replace(target)
            new.replace(path)
        finally:
            _clear_stage(path, companions)


def unfinished_writes(folder: Path) -> list[Path]:
    """Lists the paths in a folder whose `atomic` write has begun and not ended. It is running, or was killed."""
    return [folder / stage.name[1:].removesuffix(_STAGE_SUFFIX) for stage in folder.glob(f".*{_STAGE_SUFFIX}")]


def undo_killed_write(path: Path, *companions: Path) -> None:
    """Puts back what a killed `atomic` write had moved aside. A write that is still running is left alone."""
    with suppress(TimeoutError), locked(_stage_of(path), wait=False):
        _clear_stage(path, companions)


@contextmanager
def locked(path: Path, *, wait: bool = True) -> Iterator[None]:
    """Keeps other processes out of the block, by a lock file beside `path`. Without `wait` it raises TimeoutError."""
    from filelock import FileLock

    with FileLock(lock_file := path.with_name(f"{path.name}.lock"), timeout=-1 if wait else 0):
        try:
            yield
        finally:
            with suppress(OSError):
                lock_file.unlink()  # while it is held, which makes a process that waits for it start again


def _stage_of(path: Path) -> Path:
    """Names the hidden folder in which `path` is written. A long name is cut, to leave room for the suffixes."""
    return path.with_name(f".{os.fsencode(path.name)[:230].decode(errors='ignore')}{_STAGE_SUFFIX}")


def _moves(path: Path, companions: Sequence[Path]) -> list[tuple[Path, Path]]:
    """Lists the renames that come before the last one, in order: the old files go aside, and new companions come in."""
    stage = _stage_of(path)
    aside = [(old, stage / "old" / old.name) for old in (path, *companions)]
    return aside + [(stage / "new" / companion.name, companion) for companion in companions]


def _clear_stage(path: Path, companions: Sequence[Path]) -> None:
    """Removes the hidden folder. If the write stopped among its renames, those are first taken back."""
    stage = _stage_of(path)
    if (stage / "old").exists() and (stage / "new" / path.name).exists() and not path.exists():
        for source, target in reversed(_moves(path, companions)):
            if os.path.lexists(target) and not os.path.lexists(source):
                target.replace(source)
    shutil.rmtree(stage / "old", ignore_errors=True)  # first, so that a half-removed folder is not taken for renames
    shutil.rmtree(stage, ignore_errors=True)
