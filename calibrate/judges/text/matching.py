"""Searches a text for many patterns at once with RE2, in time linear in the text. Texts are UTF-8 bytes."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any, cast

import re2

Span = tuple[int, int]  # where a match starts and ends, in bytes

_NEVER = r"[^\x00-\x{10ffff}]"


class Matcher:
    """Finds any of some patterns. They are compiled when they are first needed."""

    def __init__(self, patterns: Iterable[str], *, case_sensitive: bool = False) -> None:
        self._options = options = re2.Options()
        options.case_sensitive, options.never_capture, options.max_mem = case_sensitive, True, 128 << 20
        self._any_of_them = ("|".join(f"(?:{pattern})" for pattern in patterns) or _NEVER).encode()

    @cached_property
    def is_in(self) -> Callable[[bytes], object]:
        """Says whether a text has a match. RE2's set does that at a fraction of the cost of saying where."""
        patterns = re2.Set.SearchSet(self._options)
        patterns.Add(self._any_of_them)
        patterns.Compile()
        return cast("Callable[[bytes], object]", patterns.Match)

    @cached_property
    def _expression(self) -> Any:
        return re2.compile(self._any_of_them, self._options)

    def find(self, text: bytes, start: int, end: int) -> Span | None:
        """Finds the first match between two places, which may lie beyond the text's ends."""
        if start <= 0 and end >= len(text):
            match = self._expression.search(text)  # a third quicker than with places
        else:
            match = self._expression.search(text, start, end) if start <= len(text) else None
        return match.span() if match else None

    def find_all(self, text: bytes, start: int, end: int) -> Iterator[Span]:
        return (match.span() for match in self._expression.finditer(text, start, end))
