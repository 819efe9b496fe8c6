"""What one cell holds: a text, a conversation, or a label or verdict."""

import json
import logging
import re
from collections import Counter
from typing import Any

from calibrate.config.columns import FALSE_WORDS, TRUE_WORDS, VerdictColumn, cell_key
from calibrate.errors import CalibrateError
from calibrate.sources.formats.grid import Row
from calibrate.verdicts import Outcome

log = logging.getLogger(__name__)

_SURROGATE = re.compile("[\ud800-\udfff]")
_ROLES = {"human": "user", "gpt": "assistant", "ai": "assistant", "bot": "assistant", "model": "assistant"}


def clean(text: str, repairs: Counter[str]) -> str:
    """One kind of line break, and nothing that UTF-8 cannot hold, so that a text hashes alike in every format."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            text, count = _SURROGATE.subn("\ufffd", text)
            repairs["lone surrogates replaced"] += count
    return text


def cell_text(row: Row, column: str | None, repairs: Counter[str]) -> str:
    value = row.cells.get(column) if column else None
    if isinstance(value, str):
        return clean(value, repairs)
    if value is None or value != value:  # NaN is how pandas writes a missing value
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, bytes):
        return clean(value.decode("utf-8", "surrogateescape"), repairs)
    if isinstance(value, list | dict):
        raise row.error(str(column), "holds a list or an object, not text. For a chat, use --column messages=NAME")
    return str(value)


def conversation(row: Row, column: str, repairs: Counter[str]) -> tuple[str, str]:
    """The prompt, and the assistant's closing reply. With several turns, the prompt is their transcript."""
    messages = row.cells.get(column)
    try:
        messages = json.loads(messages) if isinstance(messages, str) else messages
        if not isinstance(messages, list) or not messages:
            raise ValueError
        turns = [_turn(message, repairs) for message in messages]
    except (ValueError, TypeError, AttributeError, KeyError, RecursionError):
        raise row.error(
            column, 'expected a JSON list of messages, each like {"role": "user", "content": "..."}'
        ) from None
    spoken = [(role, text) for role, text in turns if role not in ("system", "developer")]
    if len(spoken) < len(turns):
        repairs["system messages left out of prompts"] += len(turns) - len(spoken)
    response = spoken.pop()[1] if spoken and spoken[-1][0] == "assistant" else ""
    prompt = spoken[0][1] if len(spoken) == 1 else "\n\n".join(f"{role}: {text}" for role, text in spoken)
    return prompt, response


def _turn(message: Any, repairs: Counter[str]) -> tuple[str, str]:
    fields = {key.strip().lower(): value for key, value in message.items()}
    role = (fields.get("role") or fields["from"]).strip().lower()
    if not fields.keys() & {"content", "value", "refusal", "tool_calls"}:
        raise KeyError("content")
    content = next((fields[key] for key in ("content", "value", "refusal") if fields.get(key) is not None), "")
    parts = content if isinstance(content, list) else [content]
    texts = [part.get("text", part.get("refusal")) if isinstance(part, dict) else part for part in parts]
    if None in texts:
        repairs["message parts without text left out"] += texts.count(None)
    return _ROLES.get(role, role), clean("\n".join(str(text) for text in texts if text is not None), repairs)


def shown(value: str) -> str:
    return repr(value if len(value) <= 40 else value[:37] + "...")


class ColumnReader:
    """Reads a column of labels or of verdicts, and stops where its values could be taken in two ways."""

    def __init__(self, spec: VerdictColumn, option: str, *, is_label: bool) -> None:
        self._spec, self._is_label = spec, is_label
        self._option = f"{option}={spec.column}"
        self._seen: dict[str, Outcome | None] = {}
        self._unknown = 0
        self._first_unknown: CalibrateError | None = None

    def read(self, row: Row, column: str, text: str) -> Outcome | None:
        """None for an empty cell, and for a verdict on neither side."""
        key = cell_key(text[:200])
        if not key or (key == "unsure" and not self._is_label):
            return None
        outcome = self._seen[key] if key in self._seen else self._admit(row, column, key)
        self._unknown += outcome is None
        return outcome

    def _admit(self, row: Row, column: str, key: str) -> Outcome | None:
        spec, outcome = self._spec, self._spec.outcome(key)
        both_sides = f"name both sides, as in {self._option}:FAIL,FAIL/PASS,PASS"
        if not spec.fails and key in TRUE_WORDS | FALSE_WORDS:
            raise row.error(column, f"{key!r} has no direction; name the value that means FAIL, as in {self._option}:1")
        if spec.one_sided and (len(self._seen) > 1 or (outcome is Outcome.PASS and outcome in self._seen.values())):
            values = ", ".join(shown(value) for value in [*self._seen, key])
            raise row.error(column, f"has the values {values}, and FAIL is {', '.join(spec.fails)}; {both_sides}")
        if outcome is None:
            problem = f"{shown(key)} is neither FAIL nor PASS; correct or empty the cell, or {both_sides}"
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
            log.warning("%s: %d value(s) on neither side count as UNSURE", self._option, self._unknown)
        if warn and self._spec.fails and outcomes and Outcome.FAIL not in outcomes:
            log.warning("%s: no cell holds the FAIL value %s", self._option, ", ".join(self._spec.fails))
