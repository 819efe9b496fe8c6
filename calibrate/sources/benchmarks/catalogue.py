"""What data/datasets.yaml knows of each named data set: its credit, its files and their hashes."""

import hashlib
import logging
from collections.abc import Sequence
from functools import cache
from http.client import HTTPException
from pathlib import Path
from typing import Any

from calibrate.errors import Unavailable
from calibrate.files import atomic, file_sha256
from calibrate.record.schema import About, Origin, SourceFile
from calibrate.resources import packaged_yaml
from calibrate.sources.labelling import category_map

log = logging.getLogger(__name__)

_MAX_DOWNLOAD = 64 << 20


@cache
def catalogue() -> dict[str, Any]:
    found: dict[str, Any] = packaged_yaml("datasets.yaml")
    return found


def about(name: str) -> About:
    entry = catalogue()[name]
    return About(**entry["about"], category_map=category_map() if entry.get("mapped_categories") else {})


def hashed(paths: Sequence[Path]) -> list[SourceFile]:
    return [SourceFile(name=path.name, sha256=file_sha256(path)) for path in paths]


def origin_of_copy(name: str, files: list[SourceFile], content_sha256: str) -> Origin:
    """A copy is known by the hashes of all its files, or by the hash of its rows in whatever file."""
    for copy in catalogue()[name]["copies"]:
        if {file.sha256 for file in files} <= set(copy["files"].values()) or content_sha256 == copy.get("content"):
            return Origin(kind=copy["kind"], note=copy["note"], files=files)
    note = f"This local copy matches no known hash of {name}, so its figures may not be comparable with others."
    log.warning("%s", note)
    return Origin(kind="unknown", note=note, files=files)


def download(name: str, base_url: str, folder: Path) -> Path:
    """Fetches the owner's files once, and keeps only those whose hashes are right. Returns their folder."""
    from urllib.request import urlopen

    entry = catalogue()[name]
    for relative in entry["download"]:
        target, expected = folder / name / relative, entry["copies"][0]["files"][relative]
        if target.is_file() and file_sha256(target) == expected:
            continue
        url = f"{base_url.rstrip('/')}/{relative}"
        remedy = f"Get it from {entry['about']['url']} and pass --data {name}=PATH"
        try:
            with urlopen(url, timeout=30) as response:
                data = response.read(_MAX_DOWNLOAD)
        except (OSError, ValueError, HTTPException) as error:
            raise Unavailable(f"cannot download {url}: {error}. {remedy}") from None
        if (found := hashlib.sha256(data).hexdigest()) != expected:
            raise Unavailable(f"{url} has the hash {found}, not the expected {expected}. {remedy}")
        with atomic(target) as file:
            file.write(data)
    return folder / name
