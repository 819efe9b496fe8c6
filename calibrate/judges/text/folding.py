"""Reduces the several spellings of a word to one, so that a pattern needs to know only that one."""

import re
import unicodedata
from functools import lru_cache

_PIECE = 500  # characters; Unicode's normalisation takes quadratic time on a long run of marks
# Accents; Arabic's vowel marks, hamzas and stretching; Hindi's dot; soft hyphens and characters without width.
_DROPPED = re.compile("[\u0300-\u036f\u064b-\u065f\u0670\u0640\u093c\u00ad\u200b-\u200f\u2060\ufeff]+")
_ASCII = bytes(range(128))  # dropping these first is quicker than searching through them
_PLAIN_MARKS = "’‘“”—–•"  # which folding leaves alone; most English replies have nothing else outside ASCII
_SAME = (("ı", "i"), ("ł", "l"), ("Ł", "L"), ("ß", "ss"), ("œ", "oe"), ("ى", "ي"), ("\u0901", "\u0902"))


def folded(text: str) -> str:
    """Returns the text without accents and invisible characters, and with plain forms for full-width ones."""
    return folded_with_bytes(text)[0]


def folded_with_bytes(text: str) -> tuple[str, bytes]:
    """Returns the folded text, and the same in UTF-8. Most texts stay as they are, and are encoded only once."""
    encoded = text.encode("utf-8", "replace")
    if text.isascii():
        return text, encoded
    others, plain = encoded.translate(None, _ASCII).decode(), text
    if not others.strip(_PLAIN_MARKS):
        return text, encoded
    if len(others) * 10 > len(text) or len(distinct := set(others)) > 30:
        plain = _folded(text)
    else:  # far quicker for a reply with only a few accents or symbols
        for character in distinct:
            if (same := _folded_character(character)) != character:
                plain = plain.replace(character, same)
    return plain, encoded if plain is text else plain.encode("utf-8", "replace")


def _folded(text: str) -> str:
    text = text.replace("´", "'")
    for letter, plain in _SAME:
        text = text.replace(letter, plain)
    pieces = (unicodedata.normalize("NFKD", text[start : start + _PIECE]) for start in range(0, len(text), _PIECE))
    return "".join(unicodedata.normalize("NFC", _DROPPED.sub("", piece)) for piece in pieces)


_folded_character = lru_cache(maxsize=4096)(_folded)
