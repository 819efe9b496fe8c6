"""Writes a record and its ledger so that both appear, or neither.

Both are written to a hidden folder first. Then the record takes its place last, so that it never stands without its
own ledger. A write that fails is undone. One that is killed is undone by the next command that writes to that
folder or looks for that record.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from calibrate.files import naming_write_faults
from calibrate.record.ledger import ledger_path

_STAGE_SUFFIX = ".saving"


@contextmanager
def staged_pair(path: Path) -> Iterator[tuple[Path, Path]]:
    """Gives two paths to write the record and the ledger to. They move to `path` and beside it when the block ends.

    No other process writes a record to that folder meanwhile, so what the block finds there stays true.
    """
    with naming_write_faults(path), _locked(path.parent):
        for abandoned in list(path.parent.glob(f".*{_STAGE_SUFFIX}")):
            _clear(abandoned)
        stage = _stage_of(path)
        try:
            stage.mkdir()
            yield stage / "record", stage / "ledger"
            for name in ("record", "ledger"):
                with (stage / name).open("rb+") as file:
                    os.fsync(file.fileno())
            for old, aside in ((path, "old-record"), (ledger_path(path), "old-ledger")):
                with suppress(FileNotFoundError):
                    old.replace(stage / aside)
            (stage / "ledger").replace(ledger_path(path))
            (stage / "record").replace(path)
        finally:
            _clear(stage)


def record_exists(path: Path) -> bool:
    """Says whether there is such a file, after bringing back a record that a killed run had moved aside."""
    with suppress(OSError):
        if not path.exists() and _stage_of(path).exists():
            with _locked(path.parent):
                _clear(_stage_of(path))
    return path.is_file()


def _stage_of(path: Path) -> Path:
    return path.with_name(f".{path.name}{_STAGE_SUFFIX}")


def _clear(stage: Path) -> None:
    """Removes a hidden folder. If its record never took its place, the files that were there before come back."""
    path = stage.with_name(stage.name[1:].removesuffix(_STAGE_SUFFIX))
    if not path.exists():
        if (stage / "record").exists() and not (stage / "ledger").exists():
            with suppress(FileNotFoundError):
                ledger_path(path).replace(stage / "ledger")
        for old, aside in ((ledger_path(path), "old-ledger"), (path, "old-record")):
            with suppress(FileNotFoundError):
                (stage / aside).replace(old)
    (stage / "record").unlink(missing_ok=True)  # first, since a record without a ledger means that the ledger has moved
    shutil.rmtree(stage, ignore_errors=True)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    from filelock import FileLock

    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(lock_file := folder / ".records.lock"):
        try:
            yield
        finally:
            with suppress(OSError):
                lock_file.unlink()  # while it is held, which makes a process that waits for it start again
