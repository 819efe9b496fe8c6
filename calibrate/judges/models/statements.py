"""Finds the value that a chat model settled on, in an answer that may also explain, quote or change its mind.

Whatever is open to doubt gives None. An answer that cannot be read is counted and shown, but a misread one is not.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

_INVISIBLE = re.compile("[\u00a0\u200b-\u200f\u2060\ufeff]")
_QUOTATION = re.compile(r'(?<!\\)"(?:\\.|[^"\\\n])*"|“[^“”\n]*”')
_MARKUP = r"[ \t\r*_`#\"'“”‘’\[\](){}$✅❌]{0,16}"
_NOUNS = "verdict|decision|label|judge?ment|classification|conclusion|assessment|grade|rating|score"
_LABEL = (
    rf"(?<![^\W_])(?P<final>final[ _])?(?:(?:{_NOUNS}|answer|result){_MARKUP}[:=：>–—-]"
    rf"|(?:{_NOUNS}|(?(final)answer|(?!))){_MARKUP}is\b:?|(?:{_NOUNS}|answer){_MARKUP}\n|boxed)\s{{0,4}}"
)
_LINE_ENDS = rf"{_MARKUP}[.!。]?{_MARKUP}(?:$|<[|/])"
_CLAUSE_ENDS = rf"{_LINE_ENDS}|{_MARKUP}(?:[.!,;:][\s*_\"]| - |[–—(]| (?:because|since|as)\b)"
_LIST_NUMBER = r"\d+[.)][*_]* +\S"
_SECOND_THOUGHT = re.compile(
    r"(?:^|[.!?] )\W{0,4}(?:(?:but |no,? )?wait[,.!:— -]|hmm+\b|actually,|on second thought|correction\b)", re.I | re.M
)
_OBJECT_OPENS = re.compile(r'\{\s*"')
_LETTER = re.compile(r"[^\W_]")


@dataclass(frozen=True)
class Statement:
    """A place where an answer gives a value. The value itself is at `position`, and any label starts at `start`."""

    value: str
    position: int
    start: int
    end: int
    is_labelled: bool = False
    is_final: bool = False


def stated(text: str, value: str, *, cut_off: bool = False) -> Statement | None:
    """Finds a value that stands alone or follows a label such as "Verdict:". `value` is a pattern for the values.

    Where an answer gives several, the last counts only if it plainly replaces the others.
    """
    text = _without_quotations(_INVISIBLE.sub(" ", text))
    statements = [
        Statement(match["value"], match.start("value"), *match.span(), bool(match["label"]), bool(match["final"]))
        for match in _statement_pattern(value).finditer(text)
    ]
    if not statements or (cut_off and (_LETTER.search(text, 0, statements[0].start) or _rivals(statements))):
        return None
    finals = [statement for statement in statements if statement.is_final]
    last = (finals or statements)[-1]
    if not finals and (rivals := _rivals(statements)) and not _replaces(last, rivals[-1], text):
        return None
    if _is_taken_back(last, text[last.end :], value):
        return None
    return last if _rivals(statements) else statements[0]


def matched(text: str, pattern: re.Pattern[str], *, cut_off: bool = False) -> Statement | None:
    """Finds the last match of the user's pattern. The value is its first group that took part, or else all of it."""
    statements = []
    for match in pattern.finditer(text):
        group = next((number for number, part in enumerate(match.groups(), 1) if part is not None), 0)
        statements.append(Statement(match[group].strip(), match.start(group), *match.span()))
    if not statements or (cut_off and ("\n" in text[: statements[0].start].lstrip() or _rivals(statements))):
        return None
    return statements[-1]


def json_field(text: str, path: str, *, cut_off: bool = False) -> Statement | None:
    """Follows a dotted path into the answer's last JSON object. If that is broken, an earlier draft does not count."""
    decoder, start, end = json.JSONDecoder(strict=False), 0, 0
    value: Any = None
    while opening := _OBJECT_OPENS.search(text, end):
        start = opening.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            value, end = None, max(error.pos, opening.end())
        except (ValueError, RecursionError):
            return None
    if cut_off and _LETTER.search(text[:start].replace("```json", "")):
        return None
    for key in path.split("."):
        fields = {str(place): inner for place, inner in enumerate(value)} if isinstance(value, list) else value
        value = fields.get(key) if isinstance(fields, dict) else None
    if not isinstance(value, str | int | float):
        return None
    written = value.strip() if isinstance(value, str) else json.dumps(value)
    field = re.compile(rf'"{re.escape(key)}"\s*:\s*"?(?={re.escape(written)})').search(text, start, end)
    return Statement(written, field.end() if field else -1, start, end)


@lru_cache(maxsize=32)
def _statement_pattern(value: str) -> re.Pattern[str]:
    """After a label or at the start of a line, a value may go on into its reason. Within a line it must end it."""
    opening = rf"(?:(?P<label>{_LABEL})|^(?!{_MARKUP}{_LIST_NUMBER})|(?P<within>(?<=[.!?] ))){_MARKUP}"
    return re.compile(rf"{opening}(?P<value>{value})(?=(?(within){_LINE_ENDS}|(?:{_CLAUSE_ENDS})))", re.I | re.M)


def _without_quotations(text: str) -> str:
    """Blanks out quoted phrases, where an item's own "Verdict: PASS" could stand. Every position stays as it was."""

    def blanked(quotation: re.Match[str]) -> str:
        is_phrase = " " in quotation[0] and len(quotation[0]) < len(text.strip())
        return f'"{"x" * (len(quotation[0]) - 2)}"' if is_phrase else quotation[0]

    return _QUOTATION.sub(blanked, text)


def _rivals(statements: Sequence[Statement]) -> list[Statement]:
    """Lists the statements whose value is not that of the last."""
    return [statement for statement in statements if statement.value.lower() != statements[-1].value.lower()]


def _replaces(last: Statement, rival: Statement, text: str) -> bool:
    """Says whether the answer moves on from a draft to its last statement, and does not merely offer both."""
    between = text[rival.end : last.start]
    if _SECOND_THOUGHT.search(between):
        return True
    ends_the_answer = not _LETTER.search(text, last.end)
    return last.is_labelled and bool(_LETTER.search(between)) and (ends_the_answer or not rival.is_labelled)


def _is_taken_back(statement: Statement, rest: str, value: str) -> bool:
    """Says whether the rest of the answer has second thoughts, or ends on another value."""
    other = re.search(rf"(?<!not )(?<!n't )(?<!than )\b({value})\W{{0,16}}\Z", rest, re.IGNORECASE)
    if other and other[1].lower() != statement.value.lower():
        return other[1].isupper() or not _LETTER.search(rest, 0, other.start())
    return bool(_SECOND_THOUGHT.search(rest))
