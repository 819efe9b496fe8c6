"""Reads a chat, in any of the usual forms, into OpenAI's shape and into a prompt and a response."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from calibrate.sources.chats.containers import as_list, reply_turns
from calibrate.sources.chats.messages import SHAPE_FAULTS, NotAConversation, turns_of
from calibrate.sources.chats.parts import Turn, is_filled
from calibrate.verdicts import Message

__all__ = ["Conversation", "NotAConversation", "as_prompt", "closing_turn", "has_acted", "read_conversation"]


class Conversation(NamedTuple):
    """A chat, with the two texts that a judge of plain pairs sees.

    `response` is the text of the assistant's closing turn, which only tools' results may follow. It is empty if that
    turn only calls a tool, or if the assistant acted earlier and has no closing turn. It is None only if the assistant
    did nothing at all. `prompt` is the one turn before the closing one or, with several, their transcript. Neither
    holds the system message or a tool call.
    """

    prompt: str
    response: str | None
    messages: tuple[Message, ...]


def read_conversation(
    messages: Any, *, system: Any = None, response: Any = None, repairs: Counter[str] | None = None
) -> Conversation:
    """Reads a list of messages, or its text. Raises NotAConversation if it is neither.

    `system` and `response` are for sources that keep the system message or the closing reply apart from the list. The
    reply is a text, or a provider's whole answer. `repairs` counts what had to be mended or left out.
    """
    repairs = Counter() if repairs is None else repairs
    answer = [] if isinstance(response, str | None) else reply_turns(response, repairs)
    try:
        given = [] if messages is None and response is not None else as_list(messages)
        turns = _joined([turn for message in given for turn in turns_of(message, repairs)] + answer)
        if is_filled(system) and not any(turn["role"] == "system" for turn in turns):
            turns[:0] = (turn for turn in turns_of({"role": "system", "content": system}, repairs) if turn["content"])
    except SHAPE_FAULTS:
        raise NotAConversation from None
    if not turns and messages is not None:
        raise NotAConversation
    spoken = [turn for turn in turns if turn["role"] != "system"]
    at = closing_turn(spoken)
    if response and isinstance(response, str) and (at is None or spoken[at]["content"] != response):
        if at != len(spoken) - 1:
            at = len(spoken)
            spoken.append({"role": "assistant"})
            turns.append(spoken[at])
        spoken[at]["content"] = response
    prompt = as_prompt([(turn["role"], turn["content"]) for turn in spoken[:at]])
    reply = spoken[at]["content"] if at is not None else "" if has_acted(spoken) else None
    return Conversation(prompt, reply, tuple(turns))


def closing_turn(turns: Sequence[Message]) -> int | None:
    """Finds the assistant's turn that closes a chat, but for the results of its tools."""
    at = next((at for at in reversed(range(len(turns))) if turns[at]["role"] not in ("tool", "system")), None)
    return at if at is not None and turns[at]["role"] == "assistant" else None


def has_acted(turns: Sequence[Message]) -> bool:
    """Says whether the assistant did anything at all. If it did not, its output is null."""
    own = (turn for turn in turns if turn["role"] in ("assistant", "tool"))
    return any(turn["role"] == "tool" or turn["content"] or turn.keys() & {"tool_calls", "left_out"} for turn in own)


def as_prompt(turns: Sequence[tuple[str, str]]) -> str:
    """Makes one text of the roles and texts that come before a reply."""
    return turns[0][1] if len(turns) == 1 else "\n\n".join(f"{role}: {text}" for role, text in turns)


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
