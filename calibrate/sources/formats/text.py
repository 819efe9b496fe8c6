"""Opens a user's file as bytes or as lines of text, whatever its compression and encoding."""

import codecs
import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, repeat
from pathlib import Path
from typing import IO, cast

from calibrate.errors import CalibrateError

MAX_CELL = 64 << 20  # characters in a line or a cell
MAX_WHOLE = 1 << 30  # bytes in a file that cannot be streamed: JSON and xlsx
MAX_RATIO = 500  # applies past MAX_CELL unpacked bytes
_CHUNK = 1 << 20
_SAMPLE = 1 << 15  # bytes from which the encoding is told
_CR = re.compile(rb"\r\n?")
_AMID_ASCII = re.compile(rb"(?<=[\0-\x7f]{30})[\0-\x7f]+(?=[\0-\x7f]{30})")
LEGACY_ENCODINGS = ("cp1250", "cp1251", "cp1252", "cp1256", "gb18030", "cp932", "cp949")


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
        except UnicodeDecodeError:
            raise self._mixed_encodings(self.codec) from None
        except OSError as error:
            raise CalibrateError(f"cannot read {self.path}: {error.strerror or error}") from None

    def head(self) -> bytes:
        return next(self.chunks(4096), b"")

    def chunks(self, size: int = _CHUNK) -> Iterator[bytes]:
        allowed = max(MAX_CELL, MAX_RATIO * self.path.stat().st_size)
        with self.open() as file:
            while chunk := file.read(size):
                if (allowed := allowed - len(chunk)) < 0:
                    raise CalibrateError(f"{self.path} unpacks to over {MAX_RATIO} times its size; unpack it first")
                yield chunk

    def whole(self) -> bytes:
        data = bytearray()
        for chunk in self.chunks():
            data += chunk
            if max(len(data), self.path.stat().st_size) > MAX_WHOLE:
                raise CalibrateError(f"{self.path} is over the limit of 1 GiB for its format; use JSON Lines or CSV")
        return bytes(data)

    @cached_property
    def codec(self) -> str:
        """The file's encoding: the Unicode form that its first bytes show, else the setting, else the one detected."""
        if (marked := json.detect_encoding(self.head())) != "utf-8":
            return marked
        if self.encoding or not (sample := self._beyond_ascii()):
            return self.encoding or "utf-8"
        import chardet

        codec = chardet.detect(sample, include_encodings=("utf-8", *LEGACY_ENCODINGS), compat_names=False)["encoding"]
        if codec in LEGACY_ENCODINGS:
            texts = codecs.iterdecode(self.chunks(), "utf-8", "replace")
            if sum(len(text) - len(text.encode("ascii", "ignore")) - 2 * text.count("\ufffd") for text in texts) >= 0:
                raise self._mixed_encodings("utf-8")  # half or more of what is not ASCII is UTF-8, so a byte strayed
        return codec or "utf-8"

    def _beyond_ascii(self) -> bytes:
        """Returns the first bytes that are not ASCII, with their neighbours. Long English text would drown them."""
        sample = b""
        for chunk in self.chunks(_SAMPLE):
            if len(sample) >= _SAMPLE:
                break
            sample += b"" if chunk.isascii() else _AMID_ASCII.sub(b" ", chunk)
        return sample

    def _mixed_encodings(self, codec: str) -> CalibrateError:
        with self.open() as file, io.TextIOWrapper(file, codec, errors="replace") as lines:
            number = next((number for number, line in enumerate(lines, 1) if "\ufffd" in line), 1)
        return CalibrateError(
            f"{self.path}, line {number}: a byte is not {codec}, though most of the file is. Mend that line, or name "
            f"the encoding, as in --set table.encoding={codec}, and bytes that do not fit it are replaced and counted"
        )

    @cached_property
    def bad_bytes(self) -> int:
        """Counts the places that do not fit the encoding, leaving out the replacement marks that the file holds."""

        def marks(errors: str) -> int:
            return sum(text.count("\ufffd") for text in codecs.iterdecode(self.chunks(), self.codec, errors))

        return (found := marks("replace")) and found - marks("ignore")

    def text(self) -> str:
        """Returns the whole file as one text."""
        with self.open():  # for its message on a byte that does not fit
            return self.whole().decode(self.codec, "replace" if self.encoding else "strict")

    def lines(self) -> Iterator[str]:
        """Gives the lines, which end at LF, CRLF or CR, and at nothing else: U+2028 and its kin are text."""

        def decoded(errors: str) -> Iterator[list[str]]:
            with self.open():  # for its message on a byte that does not fit
                for lines in self._portions(errors):
                    yield list(map(bytes.decode, lines, repeat("utf-8"), repeat(errors)))

        return chain.from_iterable(decoded("replace" if self.encoding else "strict"))

    def utf8_lines(self) -> Iterator[bytes]:
        """Gives the same lines in UTF-8, bad bytes and all, for a parser that would have no use for decoded text."""
        return chain.from_iterable(self._portions("replace"))

    def _portions(self, errors: str) -> Iterator[list[bytes]]:
        """Gives some lines at a time, with LF for each ending. Bytes are split twice as fast as text is."""
        chunks, rest = self.chunks(_CHUNK // 8), bytearray()
        if self.codec != "utf-8":
            chunks = (text.encode(errors="replace") for text in codecs.iterdecode(chunks, self.codec, errors))
        for chunk in chunks:
            end = max(chunk.rfind(b"\n"), chunk.rfind(b"\r", 0, -1)) + 1  # a closing CR may be half of a CRLF
            if end or len(rest) > 4 * MAX_CELL:  # that is too long, even at four bytes to a character
                yield self._split(b"".join((rest, memoryview(chunk)[:end])))
                rest.clear()
            rest += chunk[end:]
        yield self._split(bytes(rest))

    def _split(self, data: bytes) -> list[bytes]:
        lines = io.BytesIO(_CR.sub(b"\n", data) if b"\r" in data else data).readlines()
        if len(data) > MAX_CELL and any(len(line.decode(errors="replace")) > MAX_CELL for line in lines):
            raise CalibrateError(f"{self.path} has a line over the limit of {MAX_CELL:,} characters")
        return lines
