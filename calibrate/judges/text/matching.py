"""Searches a text for many patterns at once with RE2, in time linear in the text. Texts are UTF-8 bytes."""

from collections.abc import Iterable, Iterator

import re2

Span = tuple[int, int]  # where a match starts and ends, in bytes

_NEVER = r"[^\x00-\x{10ffff}]"
_ANYWHERE = re2._Anchor.UNANCHORED


class Matcher:
    """Finds any of some patterns. It calls RE2 itself, since the Python layer around that costs more than a search."""

    def __init__(self, patterns: Iterable[str], *, case_sensitive: bool = False) -> None:
        options = re2.Options()
        options.case_sensitive, options.never_capture, options.max_mem = case_sensitive, True, 128 << 20
        any_of_them = "|".join(f"(?:{pattern})" for pattern in patterns) or _NEVER
        self._match = re2.compile(any_of_them.encode(), options)._regexp.Match

    def is_in(self, text: bytes) -> bool:
        start: int = self._match(_ANYWHERE, text, 0, len(text))[0][0]
        return start >= 0

    def find(self, text: bytes, start: int, end: int) -> Span | None:
        """Finds the first match between two places, which may lie beyond the text's ends."""
        start, end = start if start > 0 else 0, end if end < len(text) else len(text)
        if start > end:
            return None
        span: Span = self._match(_ANYWHERE, text, start, end)[0]
        return span if span[0] >= 0 else None

    def find_all(self, text: bytes, start: int, end: int) -> Iterator[Span]:
        while span := self.find(text, start, end):
            yield span
            start = max(span[1], start + 1)
