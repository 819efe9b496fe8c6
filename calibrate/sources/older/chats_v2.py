"""Reads a chat as format 2 did, whose ids and hashes were made from this reading. This must never change."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from calibrate.sources.cells import clean
from calibrate.sources.conversation import Conversation, NotAConversation, as_prompt

_ROLES = {
    **dict.fromkeys(("gpt", "chatgpt", "ai", "bot", "model"), "assistant"),
    **dict.fromkeys(("function", "observation", "tool_result", "function_response", "ipython"), "tool"),
    "human": "user",
    "developer": "system",
}
_CALLS = frozenset({"tool_use", "server_tool_use", "function_call", "tool_call"})
_RESULTS = frozenset({"tool_result", "function_call_output"})
_REASONING = frozenset({"reasoning", "reasoning_text", "thinking", "redacted_thinking"})
_TEXT_KEYS = ("content", "value", "parts")
_CALL_KEYS = ("tool_calls", "function_call")
Turn = dict[str, Any]


def conversation_v2(
    messages: Any, *, system: Any = None, response: str | None = None, repairs: Counter[str] | None = None
) -> Conversation:
    repairs = Counter() if repairs is None else repairs
    try:
        turns = _joined([turn for message in as_list(messages) for turn in _turns(_fields(message), repairs)])
        if not any(turn["role"] == "system" for turn in turns) and (text := _text(system, repairs)):
            turns.insert(0, {"role": "system", "content": text})
    except (ValueError, TypeError, AttributeError, KeyError, RecursionError):
        raise NotAConversation from None
    if not turns:
        raise NotAConversation
    spoken = [turn for turn in turns if turn["role"] != "system"]
    reply = spoken.pop() if spoken and spoken[-1]["role"] == "assistant" else None
    if response and reply:
        reply["content"] = response
    elif response:
        turns.append(reply := {"role": "assistant", "content": response})
    prompt = as_prompt([(turn["role"], turn["content"]) for turn in spoken])
    return Conversation(prompt, reply["content"] if reply else None, tuple(turns))


def as_list(messages: Any) -> list[Any]:
    """Returns the messages as a list, whether they come as one, as JSON text, or as pandas' array."""
    if isinstance(messages, str):
        messages = json.loads(messages)
    elif hasattr(messages, "tolist"):
        messages = messages.tolist()
    if not isinstance(messages, list | tuple) or not messages:
        raise NotAConversation
    return list(messages)


def _fields(message: Any) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in message.items()}


def _turns(fields: dict[str, Any], repairs: Counter[str]) -> Iterator[Turn]:
    """Gives the turns in one message. Anthropic puts tools' results into a user's message, so there can be several."""
    content = next((fields[key] for key in _TEXT_KEYS if fields.get(key) is not None), None)
    role = (fields.get("role") or fields.get("from") or "").strip().lower()
    if not role and _kind(fields) in _CALLS | _RESULTS | _REASONING:  # an item of OpenAI's responses API
        role, content = "assistant", [fields]
    elif role in _CALLS:  # ShareGPT
        role, content = "assistant", [{**call, "type": "tool_call"} for call in _listed_calls(content)]
    elif not role or not fields.keys() & {*_TEXT_KEYS, *_CALL_KEYS, "refusal"}:
        raise NotAConversation
    parts = _parts(content)
    calls = [part for part in parts if _kind(part) in _CALLS]
    calls += [call for key in _CALL_KEYS for call in _listed_calls(fields.get(key))]
    results = [part for part in parts if _kind(part) in _RESULTS]
    for result in results:
        yield _result(result, _text(result.get("content") or result.get("output"), repairs))
    said = [part for part in parts if _kind(part) not in _CALLS | _RESULTS]
    text = _text(said, repairs) or _text(fields.get("refusal"), repairs)
    if (role := _ROLES.get(role, role)) == "tool":
        if text or not results:
            yield _result(fields, text or (_json(content, repairs) if isinstance(content, Mapping) else ""))
    elif calls:
        yield {"role": role, "content": text, "tool_calls": [_call(call, repairs) for call in calls]}
    elif text or not (results or _kind(fields) in _REASONING):
        yield {"role": role, "content": text}


def _parts(content: Any) -> list[Any]:
    content = content.tolist() if hasattr(content, "tolist") else content
    return [] if content is None else list(content) if isinstance(content, list | tuple) else [content]


def _kind(part: Any) -> str | None:
    return str(part.get("type")) if isinstance(part, Mapping) else None


def _text(content: Any, repairs: Counter[str]) -> str:
    """Joins the parts that hold text. Reasoning is passed over, and pictures and the like are counted."""
    texts = []
    for part in _parts(content):
        if isinstance(part, Mapping):
            if _kind(part) in _REASONING or part.get("thought"):
                continue
            part = part.get("refusal") if part.get("text") is None else part["text"]
        if part is None:
            repairs["message parts without text left out"] += 1
        else:
            texts.append(str(part))
    return clean("\n".join(texts), repairs)


def _json(value: Any, repairs: Counter[str]) -> str:
    return clean(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str), repairs)


def _listed_calls(value: Any) -> list[Mapping[str, Any]]:
    """Reads one call or several, which may be JSON inside a text. Any other text is kept, as a call's arguments."""
    if isinstance(value, str):
        with suppress(ValueError):
            value = json.loads(value)
    return [call if isinstance(call, Mapping) else {"arguments": call} for call in _parts(value) if call]


def _call(call: Mapping[str, Any], repairs: Counter[str]) -> Turn:
    function = call.get("function")
    inner = function if isinstance(function, Mapping) else call
    name = function if isinstance(function, str) else inner.get("name")
    arguments: Any = next((inner[key] for key in ("arguments", "input", "args") if inner.get(key) is not None), {})
    return {
        "id": clean(str(call.get("call_id") or call.get("id") or ""), repairs),
        "type": "function",
        "function": {"name": clean(str(name or ""), repairs), "arguments": _json(arguments, repairs)},
    }


def _result(fields: Mapping[str, Any], text: str) -> Turn:
    call_id = fields.get("tool_call_id") or fields.get("tool_use_id") or fields.get("call_id") or ""
    return {"role": "tool", "content": text, "tool_call_id": clean(str(call_id), Counter())}


def _joined(turns: list[Turn]) -> list[Turn]:
    """Adds a call that stands alone to the assistant's turn just before it, as OpenAI's chat API has it."""
    joined: list[Turn] = []
    for turn in turns:
        last = joined[-1] if joined else {}
        if "tool_calls" in turn and not turn["content"] and last.get("role") == turn["role"]:
            last["tool_calls"] = [*last.get("tool_calls", ()), *turn["tool_calls"]]
        else:
            joined.append(turn)
    return joined
