"""Finds the messages in a cell: a list, its JSON, its text as pandas writes it, or a provider's whole answer."""

import ast
import json
import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from calibrate.sources.chats.messages import SHAPE_FAULTS, NotAConversation, turns_of
from calibrate.sources.chats.parts import Turn, list_of

# What numpy writes otherwise than Python does. A text in quotes is matched first, so that nothing in it is changed.
_NUMPY = re.compile(
    r"""('(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+")|(\}\s+(?=\{))|\b(nan)\b|\b(?:array|np\.\w+)(?=\()|,\s*dtype=\w+"""
)
_LIST_OF_OBJECTS = re.compile(r"\s*\[\s*\{")


class NotAReply(NotAConversation):
    """What was given as the closing reply cannot be read. The message says why."""


def _parsed(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        if not _LIST_OF_OBJECTS.match(text):
            raise NotAConversation from None
    try:
        return ast.literal_eval(_NUMPY.sub(lambda m: m[1] or ("}," if m[2] else "None" if m[3] else ""), text.strip()))
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        raise NotAConversation from None


def as_list(cell: Any) -> list[Any]:
    """Returns the messages that a cell holds, alone or as the `messages` of a request."""
    messages = _parsed(cell) if isinstance(cell, str) else cell
    messages = messages.get("messages") if isinstance(messages, Mapping) else messages
    if not (messages := list_of(messages)):
        raise NotAConversation
    return messages


def is_meant_as_chat(cell: Any) -> bool:
    """Says whether a cell holds a list of objects, readable or not."""
    if isinstance(cell, str):
        return bool(_LIST_OF_OBJECTS.match(cell))
    return not isinstance(cell, Mapping) and any(isinstance(message, Mapping) for message in list_of(cell))


def traced_output(text: str) -> list[Any] | None:
    """Returns the output messages of an OpenTelemetry trace, which keeps them as JSON text. Other text gives None."""
    if _LIST_OF_OBJECTS.match(text):
        with suppress(NotAConversation, AttributeError):
            messages = as_list(text)
            if all(message.get("role") and isinstance(message.get("parts"), list) for message in messages):
                return messages
    return None


def reply_turns(answer: Any, repairs: Counter[str]) -> list[Turn]:
    """Reads a provider's answer, or its line of a batch. A request that failed has no turns."""
    try:
        return [turn for message in _reply_messages(answer, repairs) for turn in turns_of(message, repairs)]
    except NotAReply:
        raise
    except SHAPE_FAULTS:
        raise NotAReply(
            "holds a list or an object that is not text, and no model's answer. For a chat, use --column messages=NAME"
        ) from None


def _reply_messages(answer: Any, repairs: Counter[str]) -> list[Any]:
    if not isinstance(answer, Mapping):
        return list_of(answer)
    if answer.get("status_code") not in (None, 200) or answer.get("type") in ("errored", "expired", "canceled"):
        repairs["failed requests read as null outputs"] += 1
        return []
    answer = answer.get("body") or answer.get("message") or answer
    if answer.get("error") and not (answer.get("choices") or answer.get("output")):
        return _reply_messages({"type": "errored"}, repairs)
    if answer.get("choices") is None:
        return list_of(answer["output"]) if answer.get("output") is not None else [answer]
    if len(choices := list_of(answer["choices"])) > 1:
        raise NotAReply(f"holds {len(choices)} choices; give each reply a row of its own")
    return [{"role": "assistant", **(choice.get("message") or {"content": choice["text"]})} for choice in choices]
