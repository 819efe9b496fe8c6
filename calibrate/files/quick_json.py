"""Reads and writes JSON with very many numbers, as a record has. It is spelt just as `json.dumps` spells it."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import re2

from calibrate.errors import CalibrateError
from calibrate.files.contents import json_as_utf8, read_json

_ESCAPE = re.compile(rb"\\.")
_BYTES = re2.Options()
_BYTES.encoding = re2.Options.Encoding.LATIN1
# All that msgspec spells in another way: text beyond ASCII, and numbers to which Python gives an exponent.
_SPELT_OTHERWISE = re2.compile(rb"[\x7f-\xff]+|\b(?:0\.0000\d+|\d(?:\.\d+)?e[-+]?\d+)", _BYTES)


def read_stored(path: Path, what: str) -> Any:
    """Reads a JSON file of ours, in which every number is finite and no key is repeated."""
    with suppress(OSError, ValueError, RecursionError):
        value = msgspec.json.decode(data := json_as_utf8(path))
        if _quotes(msgspec.json.encode(value)) == _quotes(data):  # a repeated key would have gone missing
            return value
    read_json(path, what)  # is slower, but names every other fault, with its line
    raise CalibrateError(f"{what} {path} is not valid JSON: it holds NaN, or a number that is too large")


def compact_json(value: Any) -> bytes:
    """Gives JSON with sorted keys, no spaces and ASCII escapes. Every number must be finite."""
    text = msgspec.json.encode(value, order="sorted")
    pieces, done, quotes = [], 0, 0
    for found in _SPELT_OTHERWISE.finditer(text):
        before, word, done = text[done : found.start()], found[0].decode(), found.end()
        quotes += _quotes(before)  # an odd count is inside a string
        pieces += [before, (json.dumps(word)[1:-1] if quotes % 2 else repr(float(word))).encode()]
    return b"".join([*pieces, text[done:]])


def _quotes(text: bytes) -> int:
    """Counts the quotation marks that open or close a string."""
    return text.count(b'"') - _ESCAPE.findall(text).count(b'\\"')
