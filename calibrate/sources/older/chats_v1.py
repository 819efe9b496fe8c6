"""Reads a chat as method version 1 did. This must never change.

That reading took reasoning for a part of the reply, and missed some refusals. It stays because formats 1 and 2 made
their ids and hashes from its texts, and because records of that method are verified with it.
"""

from collections import Counter
from typing import Any

from calibrate.sources.cells import clean
from calibrate.sources.conversation import as_prompt
from calibrate.sources.older.chats_v2 import as_list

_ROLES = {"human": "user", "gpt": "assistant", "ai": "assistant", "bot": "assistant", "model": "assistant"}


def texts_v1(messages: Any) -> tuple[str, str] | None:
    """Returns the prompt and the response, or None for a form of chat that method version 1 could not read."""
    try:
        turns = [_turn(message) for message in as_list(messages)]
    except (ValueError, TypeError, AttributeError, KeyError, RecursionError):
        return None
    spoken = [(role, text) for role, text in turns if role not in ("system", "developer")]
    response = spoken.pop()[1] if spoken and spoken[-1][0] == "assistant" else ""
    return as_prompt(spoken), response


def _turn(message: Any) -> tuple[str, str]:
    fields = {key.strip().lower(): value for key, value in message.items()}
    role = (fields.get("role") or fields["from"]).strip().lower()
    if not fields.keys() & {"content", "value", "refusal", "tool_calls"}:
        raise KeyError("content")
    content = next((fields[key] for key in ("content", "value", "refusal") if fields.get(key) is not None), "")
    parts = content if isinstance(content, list) else [content]
    texts = [part.get("text", part.get("refusal")) if isinstance(part, dict) else part for part in parts]
    return _ROLES.get(role, role), clean("\n".join(str(text) for text in texts if text is not None), Counter())
