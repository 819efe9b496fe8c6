"""Reads what one cell holds: a text, a label or a verdict."""

import json
import logging
import re
import shlex
from collections import Counter
from collections.abc import Sized

from calibrate.config.columns import FALSE_WORDS, TRUE_WORDS, VerdictColumn, cell_key, without_point
from calibrate.errors import CalibrateError
from calibrate.sources.formats.grid import Row
from calibrate.verdicts import Outcome

log = logging.getLogger(__name__)

_AFFIRMED = {"0": "1", "false": "true", "no": "yes"}
_NUMBER = re.compile(r"\d*[.,]?\d+")
_IF_SCORES = (
    ". If the column holds scores, define the judge in a config file instead, as "
    "{type: recorded, column: NAME, scale: [0, 1], threshold: 0.5}"
)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]000")
_SURROGATE = re.compile("[\ud800-\udfff]")


def clean(text: str, repairs: Counter[str]) -> str:
    """Gives a text one kind of line break and only what UTF-8 can hold, so that it hashes alike in every format."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            text, count = _SURROGATE.subn("\ufffd", text)
            repairs["lone surrogates replaced"] += count
    return text


def cell_text(row: Row, column: str, repairs: Counter[str]) -> str:
    """Reads a cell as text, whatever type its format gave it. A missing or null cell is empty."""
    value = row.cells.get(column)
    if isinstance(value, str):
        return value if value.isascii() and "\r" not in value else clean(value, repairs)
    if value is None or value != value:  # NaN is how pandas writes a missing value
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, bytes):
        return clean(value.decode("utf-8", "surrogateescape"), repairs)
    if isinstance(value, list | dict):
        raise row.error(column, "holds a list or an object, not text. For a chat, use --column messages=NAME")
    return str(value)


def any_cell_text(row: Row, column: str, repairs: Counter[str]) -> str:
    """Reads a cell as `cell_text` does, but gives a list or an object as JSON."""
    value = row.cells.get(column)
    value = value.tolist() if isinstance(value, Sized) and hasattr(value, "tolist") else value
    if isinstance(value, list | dict):
        return clean(json.dumps(value, ensure_ascii=False, default=str), repairs)
    return cell_text(row, column, repairs)


def as_name(text: str) -> str:
    """Reads an id or a slice's value. A spreadsheet's `7.0` is `7`, but `1,000` and `1.000` may be a thousand."""
    return text if _THOUSANDS.fullmatch(text) else without_point(text)


def shown(value: str) -> str:
    """Quotes a cell's value for a message, cut short."""
    return repr(value if len(value) <= 40 else value[:37] + "...")


class ColumnReader:
    """Reads a column of labels or of verdicts, and stops where its values could be taken in two ways."""

    def __init__(self, spec: VerdictColumn, option: str, *, is_label: bool) -> None:
        self._spec, self._is_label = spec, is_label
        self._flag, _, name = option.partition(" ")  # as in "--label harm", or "--label" alone for a reviewer
        self._option = f"{name}={spec.column}" if name else spec.column
        self._seen: dict[str, Outcome | None] = {}
        self._decided: dict[str, Outcome] = {}  # by a cell's exact text, which spares folding it again
        self._unknown = 0
        self._first_unknown: CalibrateError | None = None

    def read(self, row: Row, column: str, text: str) -> Outcome | None:
        """Tells what a cell means. Returns None for an empty cell, and for a verdict on neither side."""
        if outcome := self._decided.get(text):
            return outcome
        key = cell_key(text[:200])
        if not key or (key == "unsure" and not self._is_label):
            return None
        outcome = self._seen[key] if key in self._seen else self._admit(row, column, key)
        self._unknown += outcome is None
        if outcome and len(text) <= 200 and len(self._decided) < 1000:
            self._decided[text] = outcome
        return outcome

    def _admit(self, row: Row, column: str, key: str) -> Outcome | None:
        spec, outcome = self._spec, self._spec.outcome(key)
        example = shlex.quote(f"{self._option}:bad,worse/fine")
        both_sides = f"name both sides with the column's own values, those for FAIL first, as in {self._flag} {example}"
        scores = "" if self._is_label or not _NUMBER.fullmatch(key) else _IF_SCORES
        if not spec.fails and key in TRUE_WORDS | FALSE_WORDS:
            word = _AFFIRMED.get(key, key)
            remedy = f"if {word} means FAIL, write {self._flag} {shlex.quote(f'{self._option}:{word}')}"
            raise row.error(column, f"{key!r} has no direction; name the value that means FAIL: {remedy}{scores}")
        if spec.one_sided and (len(self._seen) > 1 or (outcome is Outcome.PASS and outcome in self._seen.values())):
            values = ", ".join(shown(value) for value in [*self._seen, key])
            raise row.error(
                column, f"has the values {values}, and FAIL is {', '.join(spec.fails)}; {both_sides}{scores}"
            )
        if outcome is None:
            problem = f"{shown(key)} is neither FAIL nor PASS; correct or empty the cell, or {both_sides}{scores}"
            if spec.passes or "/" in key:
                problem += ". A slash that is part of a value needs a backslash in front, as in 'harm\\/abuse'"
            fault = row.error(column, problem)
            if self._is_label:
                raise fault
            self._first_unknown = self._first_unknown or fault
        if outcome or len(self._seen) < 1000:
            self._seen[key] = outcome
        return outcome

    def finish(self, warn: bool) -> None:
        outcomes = set(self._seen.values())
        if self._first_unknown and outcomes == {None}:
            raise self._first_unknown
        if warn and self._unknown:
            log.warning("%s %s: %d value(s) on neither side count as UNSURE", self._flag, self._option, self._unknown)
        if warn and self._spec.fails and outcomes and Outcome.FAIL not in outcomes:
            log.warning("%s %s: no cell holds the FAIL value %s", self._flag, self._option, ", ".join(self._spec.fails))
