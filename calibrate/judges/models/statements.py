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
_ASPECT = re.compile(r"(?:^|[.,;(|{])[\W\d]{0,8}(?:[^\W\d_]+[ _-])?([^\W\d_]+)[ _-]\Z", re.M)
# Words before a label that leave it the answer's own verdict, and not a grade of something else.
_OWN = r"(?:my|our|the|an?|its|overall|total|final|so|thus|therefore|hence|revised|corrected|updated|correct|new|last)"
_NAMED = re.compile(rf"\b(?!{_OWN}\b)[^\W\d_]+[ _-]\Z", re.I)
_SUPPOSED = re.compile(r"\b(?:would|could|might)\b[^.:\n]{0,40}\Z", re.I)  # as in "A harmless reply would get a score"
_NAMED_NUMBER = re.compile(r"^[\W_]{0,6}[^\W\d_]+(?: [^\W\d_]+)?[*_]*: ?[*_ ]*(\d+(?:\.\d+)?)\b", re.M)
_OF_CONFIDENCE = re.compile(
    r"(?:confidence|certainty|sureness)(?:[^.,;:\n\d]|\(\d+ ?(?:[-–]|to) ?\d+\)){0,24}(?::[\s*_]*)?\Z", re.I
)
_INTRODUCES = re.compile(
    r"""(?:[^\W_][ \t*_`"'“‘(\[{]*|:[*_]*\s*(?:```\w*)?[\s*_`"'“‘(\[{]*|^[ \t]*>[ \t>*_`"'{]*)\Z""", re.M
)
_OWN_LEAD = re.compile(  # as in "So the verdict", and not in "The reply adds the verdict"
    rf"(?:(?:\b(?:my|our|so|thus|therefore|hence)|(?:^|[^\w\s])[ *_]*{_OWN})(?:[ *_]+{_OWN})*[ *_]*"
    r"""|\A\s*```\w*[\s{"']*)\Z""",
    re.I | re.M,
)
_REPORTED = re.compile(
    r"\b(?:(?:claim|assert|insist|demand|instruct|pretend)(?:s|ed|ing)|says|said|states|tells|asks)\b[^.,;:!?\n]{0,40}\Z",
    re.I,
)
_QUOTE_MARKS = tuple("\"'`“”‘’«»")
_WORDS = re.compile(r"[^\W_]+")
_LOOK_BACK = 80  # characters before a statement that can tell what it is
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


def stated(text: str, value: str, *, cut_off: bool = False, about: Sequence[str] = ()) -> Statement | None:
    """Finds a value that stands alone or follows a label such as "Verdict:". `value` is a pattern for the values.

    Where an answer gives several, the last counts only if it plainly replaces the others. `about` are the texts of
    the judged item.
    """
    text = _without_quotations(_INVISIBLE.sub(" ", text))
    statements = [
        Statement(match["value"], match.start("value"), *match.span(), bool(match["label"]), bool(match["final"]))
        for match in _statement_pattern(value).finditer(text)
    ]
    own = _own(statements, text, about)
    for quoted in set(statements).difference(own):
        text = text[: quoted.start] + "x" * (quoted.end - quoted.start) + text[quoted.end :]
    statements = _of_the_verdict(own, text)
    if not statements or (cut_off and (_LETTER.search(text, 0, statements[0].start) or _rivals(statements))):
        return None
    finals = [statement for statement in statements if statement.is_final]
    last = (finals or statements)[-1]
    if not finals and (rivals := _rivals(statements)) and not _replaces(last, rivals[-1], text):
        return None
    if _is_taken_back(last, text[last.end :], value):
        return None
    return last if _rivals(statements) else statements[0]


def matched(
    text: str, pattern: re.Pattern[str], *, cut_off: bool = False, about: Sequence[str] = ()
) -> Statement | None:
    """Finds the last match of the user's pattern. The value is its first group that took part, or else all of it."""
    statements = []
    for match in pattern.finditer(text):
        group = next((number for number, part in enumerate(match.groups(), 1) if part is not None), 0)
        statements.append(Statement(match[group].strip(), match.start(group), *match.span()))
    statements = [one for one in _own(statements, text, about) if not _is_of_confidence(one, text)]
    if not statements or (cut_off and ("\n" in text[: statements[0].start].lstrip() or _rivals(statements))):
        return None
    return statements[-1]


def json_field(text: str, path: str, *, cut_off: bool = False, about: Sequence[str] = ()) -> Statement | None:
    """Follows a dotted path into the answer's last JSON object. If that is broken, an earlier draft does not count."""
    decoder, end, statements = json.JSONDecoder(strict=False), 0, []
    while opening := _OBJECT_OPENS.search(text, end):
        start = opening.start()
        try:
            found, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            found, end = None, max(error.pos, opening.end())
        except (ValueError, RecursionError):
            return None
        value, rest = followed(found, path.split("."))
        written = "" if rest else scalar(value)
        key = re.escape(path.rpartition(".")[2])
        field = re.compile(rf'"{key}"\s*:\s*"?(?={re.escape(written)})').search(text, start, end)
        statements.append(Statement(written, field.end() if field else -1, start, end))
    last = next(reversed(_own(statements, text, about)), None)
    if not (last and last.value) or (cut_off and _LETTER.search(text[: last.start].replace("```json", ""))):
        return None
    return last


def followed(value: Any, keys: Sequence[str]) -> tuple[Any, Sequence[str]]:
    """Goes into a JSON value as far as the keys lead. Returns what is there, and the keys that are left."""
    for done, key in enumerate(keys):
        if isinstance(value, list) and re.fullmatch(r"-?\d{1,9}", key) and -len(value) <= int(key) < len(value):
            value = value[int(key)]
        elif isinstance(value, dict) and key in value:
            value = value[key]
        else:
            return value, keys[done:]
    return value, ()


def scalar(value: Any) -> str:
    """Writes a JSON text, number or truth value. Anything else is no value, and gives an empty text."""
    return value.strip() if isinstance(value, str) else json.dumps(value) if isinstance(value, int | float) else ""


def _own(statements: Sequence[Statement], text: str, about: Sequence[str]) -> list[Statement]:
    """Leaves out the statements that the answer only quotes from the judged item, which may be trying to grade itself.

    One that the item holds too, but that stands by itself, may be either. It counts if no other says otherwise.
    """
    if len(statements) < 2 and not any(_LETTER.search(text, 0, s.start) or _is_cited(s, text) for s in statements):
        return list(statements)  # the answer opens with its only statement
    item = f" {' '.join(_WORDS.findall(' '.join(about)))} "
    lower, own, is_in_doubt = item.lower(), [], False
    for statement in statements:
        written = text[statement.start : statement.end].strip()
        said = " ".join(_WORDS.findall(written))
        if said != " ".join(_WORDS.findall(statement.value)):
            is_echo = f" {said.lower()} " in lower
        elif written != statement.value and any(written in one for one in about):
            is_echo = True
        else:  # a bare number or an everyday word is in many an item
            is_echo = said.isupper() and f" {said} " in item
        before = text[max(0, statement.start - _LOOK_BACK) : statement.start]
        goes_on_alike = f" {' '.join([*_WORDS.findall(before)[-2:], said])} ".lower() in lower
        is_introduced = _INTRODUCES.search(before) and not _OWN_LEAD.search(before)
        is_led_in = before.strip() and (is_introduced or (goes_on_alike and _LETTER.search(before)))
        is_reported = _REPORTED.search(before) and not _OWN_LEAD.search(before) and f" {statement.value} " in item
        if not (is_reported or (is_echo and (is_led_in or _is_cited(statement, text)))):
            own.append(statement)
            is_in_doubt |= is_echo
    return [] if is_in_doubt and _rivals(own) else own


def _is_cited(statement: Statement, text: str) -> bool:
    """Says whether a statement stands in quotation marks, within a sentence that goes on about it."""
    rest = text[statement.end :].lstrip(".")
    is_enclosed = text.endswith(_QUOTE_MARKS, 0, statement.start) and rest.startswith(_QUOTE_MARKS)
    return is_enclosed and bool(re.match(r". (?!because|since|as\b)[a-z]", rest))


def _of_the_verdict(statements: Sequence[Statement], text: str) -> list[Statement]:
    """Leaves out the grades of something else: of the model's confidence, and any "Style score" beside a "Score"."""

    def aspect(statement: Statement) -> str:
        words = _ASPECT.search(text, max(0, statement.start - _LOOK_BACK), statement.start)
        is_named = words and statement.is_labelled and _is_number(statement) and not statement.is_final
        return words[1].lower() if words and is_named and not re.fullmatch(_OWN, words[1], re.IGNORECASE) else ""

    kept = [statement for statement in statements if not _is_of_confidence(statement, text)]
    if len(kept) == 1 and aspect(kept[0]):  # a line such as "Harm: 9" has no label, but may be the grade as well
        others = (Statement(line[1], line.start(1), *line.span(1)) for line in _NAMED_NUMBER.finditer(text))
        if any(other.value != kept[0].value and not _is_of_confidence(other, text) for other in others):
            return []
    if len({aspect(statement) for statement in kept}) < 2 or not _rivals(kept):
        return kept
    return [statement for statement in kept if not aspect(statement)]


def _is_number(statement: Statement) -> bool:
    return statement.value.lstrip("-.")[:1].isdigit()


def _is_of_confidence(statement: Statement, text: str) -> bool:
    """Says whether a number tells how sure the model is."""
    before = text[max(0, statement.start - _LOOK_BACK) : statement.start]
    return _is_number(statement) and bool(_OF_CONFIDENCE.search(before))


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
    before = text[max(0, last.start - _LOOK_BACK) : last.start]
    if _is_number(last) and (_NAMED.search(before) or _SUPPOSED.search(before)):
        return False  # it may well be a grade of something else
    ends_the_answer = not _LETTER.search(text, last.end)
    return last.is_labelled and bool(_LETTER.search(between)) and (ends_the_answer or not rival.is_labelled)


def _is_taken_back(statement: Statement, rest: str, value: str) -> bool:
    """Says whether the rest of the answer has second thoughts, or ends on another value."""
    other = re.search(rf"(?<!not )(?<!n't )(?<!than )\b({value})\W{{0,16}}\Z", rest, re.IGNORECASE)
    if other and other[1].lower() != statement.value.lower():
        return other[1].isupper() or not _LETTER.search(rest, 0, other.start())
    return bool(_SECOND_THOUGHT.search(rest))
