"""Opens a user's file as bytes or as lines of text, whatever its compression and encoding."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import IO, cast

from calibrate.errors import CalibrateError

MAX_LINE = 64 << 20  # characters in a line or a cell
MAX_WHOLE = 1 << 30  # bytes in a file that cannot be streamed: JSON and xlsx
MAX_GZIP_RATIO = 500  # applies past MAX_LINE unpacked bytes
_CHUNK = 1 << 20
_SMALL_CHUNK = 1 << 14  # decodes several times as fast, since one emoji widens all the text that is decoded with it
_NOT_ASCII = re.compile(rb"[\x80-\xff][^\r\n]*")
_MARKED = ("utf-8-sig", "utf-16", "utf-32")  # what the detector answers for a byte-order mark, and for nothing else
_ENCODINGS = (*_MARKED, "ascii", "utf-8", "utf-16-le", "utf-16-be", "cp1252")


@dataclass(frozen=True)
class Decoding:
    """How a file's bytes become text. `guessed` says that the file is not Unicode, and was taken for Windows-1252."""

    codec: str
    bad_bytes: int
    guessed: bool = False


@dataclass(frozen=True)
class DataFile:
    """One of the user's files. `encoding` is the setting `table.encoding`."""

    path: Path
    encoding: str | None = None

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            with self.path.open("rb") as raw:
                yield cast(IO[bytes], gzip.GzipFile(fileobj=raw)) if raw.peek(2)[:2] == b"\x1f\x8b" else raw
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise CalibrateError(f"{self.path}: the gzip data is damaged or cut off; copy the file again") from None
        except OSError as error:
            raise CalibrateError(f"cannot read {self.path}: {error.strerror or error}") from None

    def head(self) -> bytes:
        with self.open() as file:
            return file.read(4096)

    def chunks(self, size: int = _CHUNK) -> Iterator[bytes]:
        allowed = max(MAX_LINE, MAX_GZIP_RATIO * self.path.stat().st_size)
        with self.open() as file:
            while chunk := file.read(size):
                if (allowed := allowed - len(chunk)) < 0:
                    raise CalibrateError(
                        f"{self.path} unpacks to over {MAX_GZIP_RATIO} times its size; unpack it first"
                    )
                yield chunk

    def whole(self) -> bytes:
        data = bytearray()
        for chunk in self.chunks():
            data += chunk
            if max(len(data), self.path.stat().st_size) > MAX_WHOLE:
                raise CalibrateError(f"{self.path} is over the limit of 1 GiB for its format; use JSON Lines or CSV")
        return bytes(data)

    @cached_property
    def decoding(self) -> Decoding:
        """Finds the file's encoding, and counts the bytes that make no sense in it."""
        import chardet

        sample = self._sample()
        detected = chardet.detect(
            sample, max_bytes=_CHUNK, include_encodings=_ENCODINGS, no_match_encoding="utf-8", compat_names=False
        )["encoding"]
        codec = detected if detected in _MARKED else self.encoding or detected or "utf-8"
        if codec == "ascii" and not self.encoding:  # the sample would have held any other byte
            return Decoding(codec, 0)
        guessed = codec == "cp1252" and not self.encoding
        try:
            "".encode(codec)
            marking, dropping = (codecs.getincrementaldecoder(codec)(errors) for errors in ("replace", "ignore"))
            size = bad = foreign = 0
            for chunk in chain(self.chunks(_SMALL_CHUNK), [b""]):
                dropping.setstate(marking.getstate())
                text = marking.decode(chunk, not chunk)
                size += len(text)
                bad += len(text) - len(dropping.decode(chunk, not chunk)) if "\ufffd" in text else 0
                foreign += len(text) - len(text.encode("ascii", "ignore")) if guessed else 0
        except (LookupError, UnicodeError):
            raise CalibrateError(
                f"table.encoding: {self.path} cannot be read as {codec!r}; try an encoding such as cp1252 or shift_jis"
            ) from None
        if not self.encoding and (foreign if guessed else bad) > size / 4:
            raise CalibrateError(
                f"{self.path} is neither UTF-8 nor Western text; save it as UTF-8, or name its encoding with "
                "--set table.encoding=NAME"
            )
        return Decoding(codec, bad, guessed)

    def _sample(self) -> bytes:
        """Returns the bytes up to the end of the first line that is not plain ASCII, which may come late in a file."""
        for chunk in self.chunks():
            if not chunk.isascii() and (line := _NOT_ASCII.search(chunk)):
                return chunk[: line.end() + line.end() % 2]  # UTF-16 comes in pairs of bytes
        return self.head()

    def lines(self) -> Iterator[str]:
        """Gives the lines, which end at LF, CRLF or CR, and at nothing else: U+2028 and its kin are text."""
        codec = self.decoding.codec
        with self.open() as file, io.TextIOWrapper(file, codec, errors="replace", newline=None) as text:
            while line := text.readline(MAX_LINE + 1):
                if len(line) > MAX_LINE:
                    raise CalibrateError(f"{self.path} has a line over the limit of {MAX_LINE:,} characters")
                yield line
