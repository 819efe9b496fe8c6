"""Turns one message, in the form of any of the usual providers and libraries, into turns in OpenAI's shape."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from calibrate.sources.cells import clean
from calibrate.sources.chats.parts import UNKNOWN, Draft, Turn, is_filled, list_of, snake_case, sort_of, tool_turn

_ROLES = {
    **dict.fromkeys(("assistant", "gpt", "chatgpt", "ai", "bot", "chatbot", "model", "agent"), "assistant"),
    **dict.fromkeys(("tool", "function", "observation", "environment", "ipython"), "tool"),
    **dict.fromkeys(("tool_result", "tool_response", "function_response"), "tool"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("system", "developer"), "system"),
}
_TEXT_KEYS = ("parts", "content", "value")
_CALL_KEYS = ("tool_calls", "invalid_tool_calls", "function_call")
_LIKE_CALLS = re.compile(r"(?:tool|function)_(?:(call|invocation|use|request)|result|response|output)s?")
SHAPE_FAULTS = (ValueError, TypeError, AttributeError, LookupError, RecursionError, OverflowError)


class NotAConversation(ValueError):
    """The value is no list of messages. The caller knows where it came from, and so words the error."""


def turns_of(message: Any, repairs: Counter[str]) -> Iterator[Turn]:
    """Gives the turns in one message. There are several where it holds a tool's result."""
    if len(message) == 2 and isinstance(text := message.get("content"), str):  # nearly every message is like this
        role = _ROLES.get(message.get("role"))
        if role and role != "tool":
            yield {"role": role, "content": clean(text, repairs)}
            return
    fields = _fields(message)
    named = (fields.get("role") or fields.get("from") or "").strip().lower()
    role, content = _ROLES.get(named, named), next(filter(is_filled, map(fields.get, _TEXT_KEYS)), None)
    if not role and isinstance(fields.get("type"), str):
        yield from _item_turns(fields, repairs)
    elif not role or not fields.keys() & {*_TEXT_KEYS, *_CALL_KEYS, "refusal"}:
        raise NotAConversation
    elif role == "tool" and not any(map(_is_result, list_of(content))):
        ids = {key: fields.get(key) for key in ("tool_call_id", "tool_use_id", "call_id", "left_out", "error")}
        yield tool_turn({**ids, "content": content}, repairs)
    elif named not in _ROLES and sort_of(named) == "call":  # ShareGPT
        yield from _split(Draft("assistant", repairs), _calls(content))
    else:
        if named not in _ROLES:
            repairs["turns of an unknown role, which are taken for no reply"] += 1
        parts = _said(fields, list_of(content))
        parts += [{**audio, "type": "audio"} for audio in list_of(fields.get("audio")) if isinstance(audio, Mapping)]
        own_ids = [part.get("id") for part in parts if isinstance(part, Mapping)]  # LangChain lists such a call twice
        calls = [call for key in _CALL_KEYS for call in _calls(fields.get(key))]
        parts += [call for call in calls if not call.get("id") or call["id"] not in own_ids]
        parts += [part for part in _other_actions(fields) if not part.get("id") or part["id"] not in own_ids]
        yield from _split(Draft(role, repairs, left_out=int(fields.get("left_out") or 0)), parts)


def _said(fields: Mapping[str, Any], parts: list[Any]) -> list[Any]:
    """Adds the texts that stand beside a message's parts: a refusal, and a `content` that its `parts` do not repeat."""
    has_text = any(not isinstance(part, Mapping) or part.keys() & {"text", "content"} for part in parts)
    beside = (None if has_text else fields.get("content"), fields.get("refusal"))
    return [*parts, *(text for text in beside if text and isinstance(text, str) and text not in parts)]


def _other_actions(fields: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    """Gives the calls and results that a message keeps under a name of its library's own, such as `toolInvocations`."""
    for key, value in fields.items():
        if key not in _CALL_KEYS and (named := _LIKE_CALLS.fullmatch(key)):
            for one in list_of(value):
                if isinstance(one, Mapping):
                    is_call = named[1] or sort_of(str(one.get("type"))) == "call"
                    yield {**one, "type": "tool_call" if is_call else "tool_result"}


def _fields(message: Any) -> dict[str, Any]:
    """Returns a message's fields. LangChain may wrap them, has a `type` for the role, and keeps a provider's apart."""
    fields = {snake_case(key): value for key, value in message.items()}
    if fields.get("role") or fields.get("from"):
        return fields
    kind = list_of(fields["id"])[-1] if fields.get("lc") else fields.get("type")
    role = str(kind).lower().removesuffix("chunk").removesuffix("message")
    if role not in (*_ROLES, "chat"):
        return fields
    inner = fields.get("kwargs") or fields.get("data") or fields
    raw = dict(inner.get("additional_kwargs") or {})
    if is_filled(inner.get("tool_calls")):  # the same calls, as LangChain has read them
        raw.pop("tool_calls", None)
        raw.pop("function_call", None)
    return {"role": role, "content": "", **raw, **{key: value for key, value in inner.items() if is_filled(value)}}


def _item_turns(item: dict[str, Any], repairs: Counter[str]) -> Iterator[Turn]:
    """Reads an item of OpenAI's responses API that has no role. One that is not understood is never the reply."""
    sort = sort_of(item["type"])
    if sort in ("call", "result"):
        yield from _split(Draft("assistant", repairs), [item])
    elif sort in ("text", "picture", "file") or item["type"] == "message":  # nothing tells who said it
        raise NotAConversation
    elif not sort:
        repairs[UNKNOWN] += 1
        held = {key: value for key, value in item.items() if value is not None}
        yield tool_turn({"content": held}, repairs)


def _is_result(part: Any) -> bool:
    names = [part.get("type")] if isinstance(part, Mapping) else []
    names = list(part) if names == [None] and len(part) == 1 else names
    return any(sort_of(str(name)) == "result" for name in names)


def _calls(value: Any) -> list[Mapping[str, Any]]:
    """Reads one call or several, which may be JSON inside a text. Any other text is kept, as a call's arguments."""
    if isinstance(value, str):
        with suppress(ValueError):
            value = json.loads(value)
    calls = [call if isinstance(call, Mapping) else {"arguments": call} for call in list_of(value) if call]
    return [{**call, "type": "tool_call"} for call in calls]


def _split(draft: Draft, parts: list[Any]) -> Iterator[Turn]:
    """Gives the turns that the parts make, in order. Each result ends the turn that came before it."""
    has_results = False
    for part in parts:
        for result in list(draft.add(part)):
            if any(draft.texts) or draft.calls or draft.left_out:
                yield draft.turn()
            yield result
            draft, has_results = Draft(draft.role, draft.repairs), True
    if any(draft.texts) or draft.calls or draft.left_out or not has_results:
        yield draft.turn(tool_call_id="") if draft.role == "tool" else draft.turn()
