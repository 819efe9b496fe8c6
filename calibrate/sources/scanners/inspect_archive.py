"""Unpacks Inspect's .eval archive, a sample at a time."""

import copy
import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any

from calibrate.errors import CalibrateError
from calibrate.sources.formats.text import DataFile

MAX_MEMBER = 1 << 28  # unpacked bytes in one sample of an archive
HEADERS = ("header.json", "_journal/start.json")  # a run that did not finish has only the second
_ZSTANDARD = 93  # its number among the ZIP format's methods


def read_archive(file: DataFile) -> Iterator[Any]:
    """Gives the log's header, and then its samples. Where a member's name repeats, the last is the one."""
    try:
        with file.open() as raw, zipfile.ZipFile(raw) as archive:
            members = {member.filename: member for member in archive.infolist()}
            if not (header := next((name for name in HEADERS if name in members), None)):
                raise CalibrateError(f"{file.path} is a ZIP archive without the header.json of an Inspect log")
            samples = [
                match for name in members if (match := re.fullmatch(r"samples/(.*)_epoch_(\d+)\.json", name, re.S))
            ]
            samples.sort(key=lambda match: sample_order(match[2], match[1]))
            for member in (members[name] for name in (header, *(match[0] for match in samples))):
                if member.file_size > MAX_MEMBER:
                    raise CalibrateError(f"{file.path}: {member.filename} unpacks to over the limit of 256 MiB")
                is_zstd = member.compress_type == _ZSTANDARD
                yield json.loads(_unpack_zstd(archive, member) if is_zstd else archive.read(member))
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise CalibrateError(
            f"{file.path} is an Inspect log that is cut off or damaged ({error}); copy it again"
        ) from None


def sample_order(epoch: Any, sample_id: Any) -> tuple[int, str]:
    """Samples are written as they finish, so they are sorted to give each output the same id in every log."""
    return int(epoch), str(sample_id).rjust(20, "0")


def _unpack_zstd(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """Python's zipfile reads zstd only from 3.14, so the member's packed bytes are read as if they were stored."""
    import pyarrow as pa

    stored = copy.copy(member)
    stored.compress_type, stored.file_size = zipfile.ZIP_STORED, member.compress_size
    del stored.CRC  # it is the checksum of the unpacked bytes
    try:
        data: bytes = pa.CompressedInputStream(pa.BufferReader(archive.read(stored)), "zstd").read(member.file_size)
    except OSError:
        raise zipfile.BadZipFile(f"{member.filename} cannot be unpacked") from None
    if zlib.crc32(data) != member.CRC:
        raise zipfile.BadZipFile(f"{member.filename} has a wrong checksum")
    return data
