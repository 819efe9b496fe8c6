"""Says which items are not independent of each other, and which side of a holdout each group falls on."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

SPLIT, DEV, TEST = "split", "dev", "test"  # the slice attribute that `table.holdout` adds, and its two values

_INVISIBLE = re.compile("[\xad\u200b-\u200f\u202a-\u202e\u2060-\u2064\ufe00-\ufe0f\ufeff]")
_TYPOGRAPHIC = {"‘": "'", "’": "'", "“": '"', "”": '"', "‐": "-", "–": "-", "—": "-"}
_TYPOGRAPHIC |= dict.fromkeys("\x85\u1680\u2028\u2029", " ")  # the white space beyond ASCII that NFKC leaves as it is
_BETWEEN_TEXTS = b"\xff"  # which is in no UTF-8
_LOWER_WITH_SPACES = bytes(ord(" ") if byte < 128 and chr(byte).isspace() else byte for byte in range(256)).lower()
_KEEPS_A_SPACE_BEFORE = bytes(byte not in b" .,;:!?" for byte in range(256))


def all_normalised(prompts: Sequence[str]) -> list[str]:
    """Returns each prompt in a form that its trivial variants share. They are worked on as one text, for speed.

    Letter case, spacing, Unicode form, invisible characters, curly quotes and the closing punctuation make no
    difference to it. Words, digits and the punctuation between them do.
    """
    encoded = [(text if text.isascii() else _folded(text)).strip().encode("utf-8", "surrogatepass") for text in prompts]
    joined = _BETWEEN_TEXTS.join([*encoded, b""]).translate(_LOWER_WITH_SPACES)
    characters = np.frombuffer(joined, np.uint8)
    kept = characters != ord(" ")
    kept[:-1] |= np.frombuffer(joined.translate(_KEEPS_A_SPACE_BEFORE), bool)[1:]
    texts = [part.decode("utf-8", "surrogatepass") for part in characters[kept].tobytes().split(_BETWEEN_TEXTS)[:-1]]
    return [text.rstrip(".!?。") or text for text in texts]


def _folded(text: str) -> str:
    if (text := _with_plain_marks(text)).isascii():  # as English text nearly always is by now
        return text
    return _with_plain_marks(unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).casefold())


def _with_plain_marks(text: str) -> str:
    for mark, plain in _TYPOGRAPHIC.items():
        text = text.replace(mark, plain)
    return text


def split_of(group: str, holdout: float) -> str:
    """Puts a group, given as its hash, into `dev` or `test`. No seed, order or other row has a say in it."""
    return TEST if int(group[-8:], 16) < holdout * 2**32 else DEV
