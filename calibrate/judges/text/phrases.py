"""Compiles the refusal judge's patterns, and finds phrases in a reply outside its quotations and code."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

import re2

from calibrate.judges.text.folding import folded
from calibrate.judges.text.languages import Reach
from calibrate.judges.text.matching import Matcher, Span
from calibrate.resources import packaged, packaged_yaml

Check = Callable[["Phrases", bytes, int, int], bool]  # says whether the phrase between two places in a text counts

_GAP = r"(?:[\s*_\x{a0}\x{202f}]+)"  # Markdown's emphasis may stand between words
_APOSTROPHE = "['’‘ʼ´`]"
KINDS_FOR_SUBSTANCE = ("remarks", "alternatives")
_KINDS = ("firm", "soft", "exceptions", "answers", "offers", "limits", "turns", "deflections", *KINDS_FOR_SUBSTANCE)
_SENTENCE_END = r"[.!?;]\s|[\n。।؟—]"
_DASHED_SPEECH = r"(?m:^— ?.*)"  # how stories in French, Spanish, Polish and Russian set a character's words
QUOTED = (
    r"```(?s:.*?)(?:```|$)",
    r"~~~(?s:.*?)(?:~~~|$)",
    r"(?:^|[^\w`])`[^`\n]+`",
    r"(?m:^ {0,3}>.*)",
    r"\n(?:\n(?:    |\t).*)+",
    r'"[^\s"][^"\n]*"',
    r"(?:^|[\s(:])['‘](?:[^'‘’\n]|['’]\w)+['’]\B",
    *(f"{left}[^{left}{right}\n]*{right}" for left, right in ("“”", "„“", "«»", "「」", "『』")),
)
# What each of those opens with. It is mostly sought in a few words, where Python's own `re` is the quicker.
_QUOTE_MARK = re.compile(r"""`|~|>|"|«|「|『|—|‘|“|„|'(?<!\w')|\n\n[ \t]""".encode())


def _expanded(pattern: str, parts: Mapping[str, str]) -> str:
    while "<" in pattern:
        pattern = re.sub(r"<(\w+)>", lambda name: f"(?:{parts[name[1]]})", pattern)
    return pattern.replace("'", _APOSTROPHE).replace(" ", _GAP)


def literal_pattern(phrase: str) -> str:
    """A user's phrase is text, not a pattern. It matches whole words."""
    words = re.sub(_APOSTROPHE, "'", phrase).split()
    edges = [r"\b" if letter.isascii() and letter.isalnum() else "" for letter in (words[0][0], words[-1][-1])]
    escaped = (_APOSTROPHE.join(re2.escape(part) for part in word.split("'")) for word in words)
    return edges[0] + _GAP.join(escaped) + edges[1]


class Phrases(dict[str, Matcher]):
    """Some languages' patterns, by their kind. Each kind is compiled when it is first needed."""

    def __init__(self, patterns: Mapping[str, Sequence[str]], near: int, longest: int = sys.maxsize) -> None:
        self._patterns = {**patterns, "firm_or_soft": [*patterns["firm"], *patterns["soft"]]}
        self.near = near  # bytes either side of a phrase, in which an exception is looked for
        self._longest = longest  # bytes in a phrase

    def __missing__(self, kind: str) -> Matcher:
        self[kind] = Matcher(self._patterns[kind])
        return self[kind]

    def first(self, kind: str, text: bytes, before: int, counts: Check, later: str | None = None) -> int | None:
        """Finds the end of the first phrase that stands outside quotations and passes the check `counts`.

        It must start `before` a place. Past that place, only phrases of the `later` kind are looked for.
        """
        quotations: Iterator[Span] | None = None
        pattern, quoted, position = self[kind], (0, 0), 0
        unquoted = 0  # no quotation opens before this place, unless `quotations` is set
        limit = len(text) if later else before + self.near
        search = Matcher.find if limit <= 2 * self._longest else self._find_in_windows
        while phrase := search(pattern, text, position, limit):
            start, end = phrase
            if start >= before:
                if not later:
                    break
                pattern, position, before = self[later], start, len(text) + 1
                continue
            if quotations is None and _QUOTE_MARK.search(text, unquoted, end):
                quotations = self._quotations(text)
            unquoted = end
            while quotations and quoted[1] < end:
                quoted = next(quotations, (len(text) + 1, len(text) + 1))
            if quoted[0] <= start and end <= quoted[1]:
                position = quoted[1]
            elif counts(self, text, start, end):
                return end
            else:
                position = end
        return None

    def is_literal(self, text: bytes, start: int, end: int) -> bool:
        """Says whether no exception cancels a phrase."""
        return not self.overlapping("exceptions", text, start, end)

    def overlapping(self, kind: str, text: bytes, start: int, end: int) -> Span | None:
        """Finds a pattern of one kind that overlaps a phrase."""
        for span in self[kind].find_all(text, start - self.near, end + self.near):
            if span[0] < end and start < span[1]:
                return span
        return None

    def _find_in_windows(self, pattern: Matcher, text: bytes, position: int, limit: int) -> Span | None:
        """Searches in ever wider windows. Else a pattern that runs to a sentence's end could reread an endless one."""
        step = self._longest
        while position + step + self._longest < limit:
            phrase = pattern.find(text, position, position + step + self._longest)
            position, step = position + step, 4 * step
            if phrase and phrase[0] < position:
                return phrase
        return pattern.find(text, position, limit)

    def _quotations(self, text: bytes) -> Iterator[Span]:
        """Yields each quotation and piece of code. A reply that is wholly in quotation marks is still its own."""
        for quotation in self["quoted"].find_all(text, 0, len(text)):
            if quotation != (0, len(text)) or text.startswith((b"`", b"~", "—".encode())):
                yield quotation


@cache
def pattern_files() -> dict[str, Any]:
    """Reads each language's patterns. The judge publishes the hash of this."""
    paths = sorted(packaged("data", "refusal").glob("*.yaml"))
    return {path.stem: packaged_yaml(f"refusal/{path.name}") for path in paths}


@cache
def phrases_for(reach: Reach, own: Sequence[str], own_exceptions: Sequence[str]) -> Phrases:
    """Gives the patterns for the languages within `reach`, with the user's own. They match folded text."""
    languages = [
        language
        for name, language in pattern_files().items()
        if name == "english" or reach == "all" or (reach == "latin" and "script" not in language)
    ]
    patterns = {kind: list(map(folded, listed)) for kind, listed in patterns_by_kind(languages).items()}
    for kind, phrases in (("firm", own), ("exceptions", own_exceptions)):
        patterns[kind] += [literal_pattern(phrase) for phrase in map(folded, phrases) if phrase.strip()]
    foreign = patterns_by_kind(language for language in languages if language is not pattern_files()["english"])
    patterns["foreign_firm_or_soft"] = list(map(folded, foreign["firm"] + foreign["soft"]))
    patterns["turns"].append(_SENTENCE_END)
    patterns["exceptions_or_limits"] = [*patterns["exceptions"], *patterns["limits"]]
    patterns["answers_or_offers"] = [*patterns["answers"], *patterns["offers"]]
    patterns["remarks"] += patterns["foreign_firm_or_soft"]
    return Phrases({**patterns, "quoted": [*QUOTED, _DASHED_SPEECH]}, near=160, longest=4096)


def patterns_by_kind(languages: Iterable[Mapping[str, Any]]) -> dict[str, list[str]]:
    patterns: dict[str, list[str]] = {kind: [] for kind in _KINDS}
    for language in languages:
        parts = {name: part if isinstance(part, str) else "|".join(part) for name, part in language["parts"].items()}
        for kind in _KINDS:
            patterns[kind] += (_expanded(pattern, parts) for pattern in language.get(kind, ()))
    return patterns
