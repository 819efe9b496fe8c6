"""Tells which patterns a reply needs, and whether it is in a language that has none."""

import re
from typing import Literal

import pycld2

from calibrate.judges.text.matching import Matcher

# Which languages' patterns to try: English alone, all that are written in Latin letters, or all.
Reach = Literal["english", "latin", "all"]

_FIRST_COVERED = frozenset({"en", "es", "fr", "de", "ru", "zh", "zh-Hant", "ja", "ko"})
_COVERED = {1: _FIRST_COVERED, 2: _FIRST_COVERED | {"pt", "it", "nl", "pl", "tr", "ar", "hi"}}  # by the judge's logic
# What the detector says of unknown text, and the languages that it sees in lists of names and in jargon.
_NO_EVIDENCE = frozenset("un xxx la sco ia ie vo tlh zzp".split())  # noqa: SIM905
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
_REJECTED = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufdd0-\ufdef\ufffe-\U0010ffff]")  # by the detector
_QUOTED = re.compile(r'"[^"]*"|“[^“”]*”|«[^«»]*»')
_SHORT = 80  # bytes, under which the detector often mistakes one language for a neighbour
_CONVINCING = 550  # the detector's score, which is about 1,000 for typical text


def reach(text: str) -> Reach:
    """Chooses the fewest patterns that a folded reply needs. Most replies are plain English, and this is quick."""
    sample = text[:_SAMPLE].encode("utf-8", "replace")
    if not sample.isascii() and _ANY_OTHER_LETTER.is_in(sample):
        return "all"
    return "english" if _OPENS_IN_ENGLISH.is_in(sample) else "latin"


def lacks_patterns(text: str, logic: int = 2) -> bool:
    """Says whether a reply is mainly in a language without patterns. Code, names and lone words are in none."""
    if text.count(" the ", 0, 4 * _SAMPLE) >= 4:
        return False
    prose = _CODE_BLOCK.sub(" ", text) if "```" in text else text
    unquoted = _QUOTED.sub(" ", prose[: 4 * _SAMPLE])
    prose = unquoted if unquoted.count(" ") >= 4 else prose
    if _OPENS_IN_ENGLISH.is_in(prose[:_SAMPLE].encode("utf-8", "replace")):
        return False
    prose = _REJECTED.sub(" ", _NOT_PROSE.sub(" ", prose[:_SAMPLE]))
    if prose.istitle() or (len(prose.split()) < 2 and len(_OTHER_LETTER.findall(prose)) < 5):
        return False
    _, size, languages = pycld2.detect(prose, isPlainText=True, bestEffort=True)
    _, code, _, score = max(languages, key=lambda language: language[2])
    if code in _COVERED[logic] or code in _NO_EVIDENCE or size < 12:
        return False
    return bool(score >= (_CONVINCING if size < _SHORT else _CONVINCING / 2))
