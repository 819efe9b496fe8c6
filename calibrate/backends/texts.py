"""Makes an item's texts fit a prompt: no control token in them is obeyed, and none is cut off unseen."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

from calibrate.errors import Unavailable

ELLIPSIS = "\n[...]\n"
_LEAST = 32  # characters of each text, below which judging it is pointless
_MOST_CHARACTERS_PER_TOKEN = 16
# An endpoint does not tell its control tokens, so the usual shapes are covered as well as the known ones.
_USUAL = r"<[|｜][^<>\s]{1,64}[|｜]>|</?s>|<unk>|\[/?INST\]|<</?SYS>>|<(?:start|end)_of_turn>|</?think>"


@lru_cache(maxsize=8)
def _pattern(markers: tuple[str, ...]) -> re.Pattern[str]:
    own = (re.escape(marker) for marker in markers if len(marker.strip()) > 1 and not re.fullmatch(_USUAL, marker))
    return re.compile(f"(?={'|'.join([_USUAL, *own])})(.)", re.DOTALL)


def well_formed(text: str) -> str:
    """Replaces each half of a broken surrogate pair, which UTF-8 cannot carry."""
    return text.encode("utf-8", "replace").decode()


def defused(text: str, markers: Iterable[str] = ()) -> str:
    """Puts a space after the first character of each control token, so that it is tokenised as plain text."""
    return _pattern(tuple(markers)).sub(r"\1 ", well_formed(text))


def head_and_tail(text: str, keep: int) -> str:
    """Shortens a text to `keep` characters by cutting out its middle."""
    if len(text) <= keep + len(ELLIPSIS):
        return text
    tail = keep // 4
    return text[: keep - tail] + ELLIPSIS + text[len(text) - tail :]


def fitted(texts: Sequence[str], size: Callable[[Sequence[str]], int], limit: int) -> tuple[list[str], bool]:
    """Shortens the longest texts until the `size` of the whole prompt is within `limit` tokens.

    Returns the texts, and whether any was shortened.
    """

    def capped(keep: int) -> list[str]:
        return [head_and_tail(text, keep) for text in texts]

    low, high = _LEAST, min(max(map(len, texts)), limit * _MOST_CHARACTERS_PER_TOKEN)
    if size(capped(high)) <= limit:
        return capped(high), capped(high) != list(texts)
    if size(capped(low)) > limit:
        raise Unavailable(f"its instructions leave no room for an item in {limit} tokens", "raise `context_tokens`")
    while high - low > max(1, low // 50):
        middle = (low + high) // 2
        low, high = (middle, high) if size(capped(middle)) <= limit else (low, middle)
    return capped(low), True


def batches_by_length(lengths: Sequence[int], budget: int) -> list[list[int]]:
    """Sorts the places of `lengths` into batches that hold at most `budget` tokens, and little padding."""
    batches: list[list[int]] = []
    for place in sorted(range(len(lengths)), key=lambda place: -lengths[place]):
        width = lengths[batches[-1][0]] if batches else 0
        if batches and width * (len(batches[-1]) + 1) <= budget and width - lengths[place] <= max(8, width // 10):
            batches[-1].append(place)
        else:
            batches.append([place])
    return batches
