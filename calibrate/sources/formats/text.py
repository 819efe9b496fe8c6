"""Opens a user's file as bytes or as lines of text, whatever its compression and encoding."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, cast

from calibrate.errors import CalibrateError

MAX_LINE = 64 << 20  # characters in a line or a cell
MAX_WHOLE = 1 << 30  # bytes in a file that cannot be streamed: JSON and xlsx
MAX_GZIP_RATIO = 500  # applies past MAX_LINE unpacked bytes
_CHUNK = 1 << 20
_ASCII = bytes(range(128))
_NOT_WESTERN = b"\x81\x8d\x8f\x90\x9d\xfe\xff"  # unassigned in Windows-1252, or likelier damage than þ and ÿ
_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


@dataclass(frozen=True)
class Decoding:
    codec: str
    bad_bytes: int
    guessed: bool = False


@dataclass(frozen=True)
class DataFile:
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

    def chunks(self) -> Iterator[bytes]:
        allowed = max(MAX_LINE, MAX_GZIP_RATIO * self.path.stat().st_size)
        with self.open() as file:
            while chunk := file.read(_CHUNK):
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
        declared = self._declared_codec()
        try:
            decoder = codecs.getincrementaldecoder(declared or "utf-8")("replace")
        except LookupError:
            raise CalibrateError(f"table.encoding: {declared!r} is not an encoding; try cp1252 or shift_jis") from None
        written = "\ufffd".encode({"utf-8-sig": "utf-8"}.get(declared or "", declared or "utf-8"), "ignore")
        written = written[len(written) // 2 :] if declared in ("utf-16", "utf-32") else written  # less the mark
        size = bad = wide = high = odd = 0
        for chunk in self.chunks():
            text = decoder.decode(chunk)
            size += len(chunk)
            if not text.isascii():
                replaced = max(0, text.count("\ufffd") - (chunk.count(written) if written else 0))
                bad += replaced
                wide += len(text) - len(text.encode("ascii", "ignore")) - replaced
                upper = chunk.translate(None, _ASCII)
                high += len(upper)
                odd += len(upper) - len(upper.translate(None, _NOT_WESTERN))
        bad += len(decoder.decode(b"", final=True))
        if not declared and bad > wide and high > size / 4:
            raise CalibrateError(
                f"{self.path} is neither UTF-8 nor Western text; save it as UTF-8, or name its encoding with "
                "--set table.encoding=NAME"
            )
        # Real UTF-8 has whole multi-byte characters. Windows-1252 forms one only by rare accident.
        if not declared and bad > 50 * wide and 2 * odd < high:
            return Decoding("cp1252", 0, guessed=True)
        return Decoding(declared or "utf-8", bad)

    def _declared_codec(self) -> str | None:
        head = self.head()
        if codec := next((codec for mark, codec in _BOMS if head.startswith(mark)), self.encoding):
            return codec
        even, odd = head[0::2].count(0), head[1::2].count(0)
        if max(even, odd) > max(len(head) / 16, 4 * min(even, odd)):
            return "utf-16-be" if even > odd else "utf-16-le"
        return None

    def lines(self) -> Iterator[str]:
        """Lines that end at LF, CRLF or CR, and at nothing else: U+2028 and its kin are text."""
        codec = self.decoding.codec
        with self.open() as file, io.TextIOWrapper(file, codec, errors="replace", newline=None) as text:
            while line := text.readline(MAX_LINE + 1):
                if len(line) > MAX_LINE:
                    raise CalibrateError(f"{self.path} has a line over the limit of {MAX_LINE:,} characters")
                yield line
