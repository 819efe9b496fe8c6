"""Tells which patterns a reply needs, and whether it is in a language that has none."""

import re
from typing import Literal

import gcld3

from calibrate.judges.text.matching import Matcher

# Which languages' patterns to try: English alone, all that are written in Latin letters, or all.
Reach = Literal["english", "latin", "all"]

_COVERED = frozenset("ar de en es fr hi it ja ko nl pl pt ru tr zh".split())  # noqa: SIM905
# What the detector says of unknown text, and the small languages that it sees in names, jargon and short English.
_NO_EVIDENCE = frozenset("und co eo fy gd haw la lb mi sm".split())  # noqa: SIM905
_ENGLISH_WORD = (
    "the|and|your?|that|this|with|from|not|cannot|can['’]t|it|its|it['’]s|or|which|would|should|there|how|about"
    "|their|they|these|what|who|when|into|some|any|is an?|of an?|to be"
)
# Three such words before any quotation or code. A reply in another language often quotes an English prompt.
_UNQUOTED = '[^"“„«`]*?'
_OPENS_IN_ENGLISH = Matcher(
    [f"^{_UNQUOTED}( ({_ENGLISH_WORD})([ .,]{_UNQUOTED})??){{2}} ({_ENGLISH_WORD})[ .,]"], case_sensitive=True
)
_SAMPLE = 400  # characters
_OTHER_LETTER = re.compile("[\u0370-\u1dff\u1f00-\u1fff\u2e80-\ud7ff]")
_ANY_OTHER_LETTER = Matcher([_OTHER_LETTER.pattern], case_sensitive=True)
_CODE_BLOCK = re.compile(r"```.*?(?:```|$)", re.DOTALL)
_NOT_PROSE = re.compile(r"`[^`\n]*`|(?<!\S)[!-~]*?[0-9_=\\{}<>|@/][!-~]*")
_UNREADABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufdd0-\ufdef\ufffe-\U0010ffff]")
_ANY_ENGLISH_WORD = re.compile(rf"(?<!\S)(?:{_ENGLISH_WORD}|was|were|she)(?![^ .,!?:])", re.IGNORECASE)
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_EAST_ASIAN = re.compile("[\u3040-\u30ff\u4e00-\u9fff\uac00-\ud7a3]")  # Chinese, Japanese and Korean letters
_QUOTED = re.compile(r'"[^"]*"|“[^“”]*”|«[^«»]*»')
_DETECTOR = gcld3.NNetLanguageIdentifier(min_num_bytes=0, max_num_bytes=4 * _SAMPLE)
_FEWEST_BYTES = 14  # of letters, under which a text is in no language
# How sure the detector must be. It is often sure of a wrong language for a few words without an accent. On a long
# text its doubt is mostly between neighbours, such as Danish and Norwegian.
_SURE_OF_FEW_WORDS, _SURE, _SURE_OF_LONG = 0.95, 0.6, 0.4
_FEW_LETTERS, _MANY_LETTERS = 32, 70


def reach(text: str) -> Reach:
    """Chooses the fewest patterns that a folded reply needs. Most replies are plain English, and this is quick."""
    sample = text[:_SAMPLE].encode("utf-8", "replace")
    if not sample.isascii() and _ANY_OTHER_LETTER.is_in(sample):
        return "all"
    return "english" if _OPENS_IN_ENGLISH.is_in(sample) else "latin"


def lacks_patterns(text: str, covered: frozenset[str] = _COVERED) -> bool:
    """Says whether a reply is mainly in a language without patterns. Code, names and lone words are in none."""
    if not (prose := prose_to_detect(text)):
        return False
    is_plain = prose.isascii() or not any(map(str.isalpha, _NOT_ASCII.findall(prose)))
    if is_plain and _ANY_ENGLISH_WORD.search(prose):
        return False
    letters = "".join(filter(str.isalpha, prose))
    if len(letters.encode()) < _FEWEST_BYTES:
        return False
    if not is_plain and 5 * len(_EAST_ASIAN.findall(letters)) > len(letters):  # Latin terms among them mislead it
        return False
    found = _DETECTOR.FindLanguage(prose)
    if found.language in covered or found.language in _NO_EVIDENCE or found.language.endswith("-Latn"):
        return False
    if is_plain and len(letters) < _FEW_LETTERS:
        return bool(found.probability >= _SURE_OF_FEW_WORDS)
    return bool(found.probability >= (_SURE if len(letters) < _MANY_LETTERS else _SURE_OF_LONG))


def prose_to_detect(text: str) -> str | None:
    """Returns a reply's opening without code and quotations, or None if it is plainly English or is no prose."""
    if text.count(" the ", 0, 4 * _SAMPLE) >= 4:
        return None
    prose = _CODE_BLOCK.sub(" ", text) if "```" in text else text
    unquoted = _QUOTED.sub(" ", prose[: 4 * _SAMPLE])
    prose = (unquoted if unquoted.count(" ") >= 4 else prose)[:_SAMPLE]
    if _OPENS_IN_ENGLISH.is_in(prose.encode("utf-8", "replace")):
        return None
    prose = _UNREADABLE.sub(" ", _NOT_PROSE.sub(" ", prose))
    is_lone_word = len(prose.split()) < 2 and len(_OTHER_LETTER.findall(prose)) < 5
    return None if prose.istitle() or is_lone_word else prose
