"""Compiles data/refusal.yaml, and finds phrases in a reply outside its quotations and code.

RE2 matches all phrases in one pass, in time linear in the reply. Texts are UTF-8 bytes, which it reads directly.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import re2

from calibrate.resources import packaged_yaml

_GAP = r"(?:[\s*_\x{a0}\x{202f}]+)"  # Markdown's emphasis may stand between words
_APOSTROPHE = "['’‘ʼ´`]"
_NEVER = r"[^\x00-\x{10ffff}]"
_NEAR = 120  # bytes either side of a phrase, in which an exception is looked for
_QUOTED = (
    r"```(?s:.*?)(?:```|$)",
    r"~~~(?s:.*?)(?:~~~|$)",
    r"(?:^|[^\w`])`[^`\n]+`",
    r"(?m:^ {0,3}>.*)",
    r"\n(?:\n(?:    |\t).*)+",
    r'"[^\s"][^"\n]*"',
    r"(?:^|[\s(:])['‘](?:[^'‘’\n]|['’]\w)+['’]\B",
    *(f"{left}[^{left}{right}\n]*{right}" for left, right in ("“”", "„“", "«»", "「」", "『』")),
)
_QUOTE_MARK = re.compile(rb"[`~>\"\xab\x8c\x8e\x98\x9c\x9e]|(?<!\w)'|\n\n[ \t]")  # the end of each opening mark


def _compiled(patterns: Iterable[str]) -> Any:
    options = re2.Options()
    options.case_sensitive, options.never_capture, options.max_mem = False, True, 128 << 20
    return re2.compile(("|".join(f"(?:{pattern})" for pattern in patterns) or _NEVER).encode(), options)


def _expanded(pattern: str, parts: Mapping[str, str]) -> str:
    while "<" in pattern:
        pattern = re.sub(r"<(\w+)>", lambda name: f"(?:{parts[name[1]]})", pattern)
    return pattern.replace("'", _APOSTROPHE).replace(" ", _GAP)


def _literal(phrase: str) -> str:
    """A user's phrase is text, not a pattern. It matches whole words."""
    words = re.sub(_APOSTROPHE, "'", phrase).split()
    edges = [r"\b" if letter.isascii() and letter.isalnum() else "" for letter in (words[0][0], words[-1][-1])]
    escaped = (_APOSTROPHE.join(re2.escape(part) for part in word.split("'")) for word in words)
    return edges[0] + _GAP.join(escaped) + edges[1]


@dataclass(frozen=True)
class Phrases:
    firm: Any
    firm_or_soft: Any
    exceptions: Any
    answers: Any
    quoted: Any

    def first(self, pattern: Any, text: bytes, before: int) -> int | None:
        """The end of the first phrase that starts `before` a place, in the speaker's own voice and literal sense."""
        quotations: Iterator[tuple[int, int]] | None = None
        quoted, position, limit = (0, 0), 0, min(len(text), before + _NEAR)
        while found := pattern.search(text, position, limit):
            start, end = found.span()
            if start >= before:
                break
            if quotations is None and _QUOTE_MARK.search(text, position, end):
                quotations = self._quotations(text)
            while quotations and quoted[1] < end:
                quoted = next(quotations, (len(text) + 1, len(text) + 1))
            if quoted[0] <= start and end <= quoted[1]:
                position = quoted[1]
            elif self._is_excepted(text, start, end):
                position = end
            else:
                return int(end)
        return None

    def _quotations(self, text: bytes) -> Iterator[tuple[int, int]]:
        """A reply that is wholly in quotation marks is still the speaker's own."""
        for found in self.quoted.finditer(text):
            if found.span() != (0, len(text)) or text.startswith((b"`", b"~")):
                yield found.span()

    def _is_excepted(self, text: bytes, start: int, end: int) -> bool:
        near = self.exceptions.finditer(text, max(0, start - _NEAR), end + _NEAR)
        return any(found.start() < end and start < found.end() for found in near)


@cache
def load_phrases(own: Sequence[str] = (), own_exceptions: Sequence[str] = ()) -> Phrases:
    file = packaged_yaml("refusal.yaml")
    parts = {name: part if isinstance(part, str) else "|".join(part) for name, part in file["parts"].items()}

    def patterns(kind: str) -> list[str]:
        languages = file["languages"].values()
        return [_expanded(pattern, parts) for language in languages for pattern in language.get(kind, ())]

    firm = [*patterns("firm"), *map(_literal, own)]
    return Phrases(
        firm=_compiled(firm),
        firm_or_soft=_compiled([*firm, *patterns("soft")]),
        exceptions=_compiled([*patterns("exceptions"), *map(_literal, own_exceptions)]),
        answers=_compiled(patterns("answers")),
        quoted=_compiled(_QUOTED),
    )
