"""Says which items are not independent of each other, and which side of a holdout each group falls on."""

import re
import unicodedata

SPLIT, DEV, TEST = "split", "dev", "test"  # the slice attribute that `table.holdout` adds, and its two values

_INVISIBLE = re.compile("[\xad\u200b-\u200f\u202a-\u202e\u2060-\u2064\ufe00-\ufe0f\ufeff]")
_TYPOGRAPHIC = {"‘": "'", "’": "'", "“": '"', "”": '"', "‐": "-", "–": "-", "—": "-"}
_MARKS = ".,;:!?"


def normalised(prompt: str) -> str:
    """Returns a prompt in a form that its trivial variants share.

    Letter case, spacing, Unicode form, invisible characters, curly quotes and the closing punctuation make no
    difference to it. Words, digits and the punctuation between them do.
    """
    if prompt.isascii():
        text = prompt.lower()
    else:
        text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", prompt)).casefold()
        for mark, plain in _TYPOGRAPHIC.items():
            text = text.replace(mark, plain)
    # The one kind of white space that counts as printable is the plain space.
    text = text.strip() if text.isprintable() and "  " not in text else " ".join(text.split())
    for mark in _MARKS:
        if mark in text:
            text = text.replace(" " + mark, mark)
    return text.rstrip(".!?。") or text


def split_of(group: str, holdout: float) -> str:
    """Puts a group, given as its hash, into `dev` or `test`. No seed, order or other row has a say in it."""
    return TEST if int(group[-8:], 16) < holdout * 2**32 else DEV
