"""Reduces the several spellings of a word to one, so that a pattern needs to know only that one."""

import re
import unicodedata

_PIECE = 500  # characters; Unicode's normalisation takes quadratic time on a long run of marks
# Accents; Arabic's vowel marks, hamzas and stretching; Hindi's dot; soft hyphens and characters without width.
_DROPPED = re.compile("[\u0300-\u036f\u064b-\u065f\u0670\u0640\u093c\u00ad\u200b-\u200f\u2060\ufeff]+")
_FOLDABLE = re.compile("[^\x00-\x7f\u2012-\u2022\U0001f300-\U0001faff]")  # all but ASCII, dashes, quotes and emoji
_ASCII = bytes(range(128))  # dropping these first is quicker than searching through them
_SAME = (("ı", "i"), ("ł", "l"), ("Ł", "L"), ("ß", "ss"), ("œ", "oe"), ("ى", "ي"), ("\u0901", "\u0902"))


def folded(text: str) -> str:
    """Returns the text without accents and invisible characters, and with plain forms for full-width ones."""
    if text.isascii() or not _FOLDABLE.search(text.encode("utf-8", "replace").translate(None, _ASCII).decode()):
        return text
    text = text.replace("´", "'")
    for letter, plain in _SAME:
        text = text.replace(letter, plain)
    pieces = (unicodedata.normalize("NFKD", text[start : start + _PIECE]) for start in range(0, len(text), _PIECE))
    return "".join(unicodedata.normalize("NFC", _DROPPED.sub("", piece)) for piece in pieces)
