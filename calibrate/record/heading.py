"""Reads the few fields that place a record in its chain, without reading or checking its figures."""

from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Literal

import msgspec
from pydantic import AliasPath, BaseModel, ConfigDict, Field

from calibrate.files.contents import json_as_utf8
from calibrate.record.schema import VERSION_PATTERN

_LARGEST_RECORD = 2**28  # bytes; a larger JSON file is someone's data, and is not read


class Heading(BaseModel):
    """What a record says of itself and of the release before it. All formats of the record share these fields."""

    model_config = ConfigDict(frozen=True)

    format: Literal["judge-calibration/record"]
    format_version: int
    version: str | None = Field(pattern=VERSION_PATTERN)
    sha256: str
    previous_version: str | None = Field(
        None, pattern=VERSION_PATTERN, validation_alias=AliasPath("previous", "version")
    )
    previous_sha256: str | None = Field(None, validation_alias=AliasPath("previous", "sha256"))
    created: str = Field("", validation_alias=AliasPath("provenance", "created"))

    @property
    def made_at(self) -> datetime | None:
        """The time in `created`, or None if that is no time."""
        try:
            time = datetime.fromisoformat(self.created)
        except ValueError:
            return None
        return time if time.tzinfo else time.replace(tzinfo=UTC)


def heading_of(path: Path) -> Heading | None:
    """Reads a record's heading. Any other file, and one that cannot be read, has none."""
    try:
        stat = path.stat()
        state = (stat.st_dev, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
        return _read(path, state) if path.is_file() and stat.st_size < _LARGEST_RECORD else None
    except OSError:
        return None


@lru_cache(maxsize=1024)
def _read(path: Path, _state: tuple[int, ...]) -> Heading | None:
    """`_state` only keys the cache, so that a file which has changed is read again."""
    try:
        fields = msgspec.json.decode(json_as_utf8(path), type=dict[str, msgspec.Raw])
        return Heading.model_validate_json(msgspec.json.encode({**fields, "datasets": None}))  # the bulk stays unread
    except (ValueError, RecursionError):
        return None
