"""Makes small releases quickly, and the faults that a chain of them can have."""

import shutil
from pathlib import Path

from tests.support.helpers import counted_rows, write_jsonl

FOLDER = Path("content/calibration")


def release(cli, version, *options, code=0, misses=2):
    write_jsonl("d.jsonl", counted_rows(8, 1, misses, 9))
    named = ["--version", version] if version else []
    return cli("run", "--data", "d.jsonl", "--recorded", "vendor=said", *named, *options, code=code)


def release_unaware_of(cli, version, hidden):
    """Makes a release as another clone of the repository would, which lacks the release `hidden`."""
    moved = [shutil.move(path, ".") for path in list(FOLDER.glob(f"v{hidden}.*"))]
    release(cli, version)
    for path in moved:
        shutil.move(path, FOLDER)


def snapshot(folder="."):
    return {str(path): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}
