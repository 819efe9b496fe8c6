"""Reads a server's reply, in each of the shapes that servers give it."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from calibrate.backends.question import Answer, Token
from calibrate.backends.texts import well_formed
from calibrate.verdicts import Cause, Usage

NO_COMPLETION = "the server's reply is not a completion"
_WHOLE = ("", "stop", "eos", "eos_token", "end_turn", "stop_sequence")
_CUT_OFF = ("length", "max_tokens", "max_output_tokens", "model_context_window_exceeded")
_FILTERED = (  # each may go on, as in "content_filter: SPII"
    *("content_filter", "safety", "refusal", "prohibited_content", "guardrail_intervened"),
    *("recitation", "blocklist", "spii", "image_safety", "sensitive"),
)
_FINISH_KEYS = ("finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason")
_TEXT_PARTS = ("text", "output_text")  # and not "thinking" or "reasoning"
_LONGEST_NAME = 200


def read_reply(reply: Mapping[str, Any]) -> Answer:
    """Returns the answer in a completion. A reply of any other shape is an error that may pass."""
    try:
        choice = reply["choices"][0]
        message = choice.get("message") or {"content": choice.get("text")}
        text, finish = _text(message.get("content")), choice.get("finish_reason")
        if message.get("refusal") and not text:
            text, finish = _text(message["refusal"]), "refusal"
        # Once a model has thought, its verdict's token is all but certain, and that chance is no score.
        has_thought = message.get("reasoning_content") or message.get("reasoning")
        tokens = [] if has_thought else _tokens(choice.get("logprobs") or {})
        return _finished(Answer(text, tokens), "error" if choice.get("error") else finish, reply)
    except (KeyError, IndexError, TypeError, AttributeError, ValueError):
        return Answer(cause=Cause.ERROR, fault=NO_COMPLETION)


def read_whole_reply(text: str, reply: Mapping[str, Any]) -> Answer:
    """Returns all of any API's reply as the answer. The APIs of chat models also say whether it is finished."""
    match reply:
        case {"choices": [dict() as part, *_]} | {"candidates": [dict() as part, *_]}:
            ending: Mapping[str, Any] = part
        case _:
            ending = reply
    finish = next((ending[key] for key in _FINISH_KEYS if key in ending), None)
    match reply:
        case {"promptFeedback": {"blockReason": str()}}:
            finish = "safety"
        case {"incomplete_details": {"reason": str() as reason}}:  # OpenAI's responses API
            finish = reason
        case {"object": "response", "status": str() as status} if status != "completed":
            finish = status
    return _finished(Answer(well_formed(text)), finish, reply)


def _finished(answer: Answer, finish: Any, reply: Mapping[str, Any]) -> Answer:
    """Adds who gave an answer, and how it ended. One that ended for an unknown reason may be only half there."""
    model, fingerprint = (
        well_formed(name[:_LONGEST_NAME]) if isinstance(name, str) else ""
        for name in (reply.get("model") or reply.get("modelVersion"), reply.get("system_fingerprint"))
    )
    answer = replace(answer, usage=read_usage(reply), model=model, fingerprint=fingerprint)
    reason = str(finish or "").lower()
    if reason in (*_WHOLE, *_CUT_OFF):
        return replace(answer, cut_off=reason in _CUT_OFF)
    if reason.startswith(_FILTERED):
        return replace(answer, tokens=(), cause=Cause.FILTERED, fault="the server filtered the answer")
    said = f"Its finish reason was {reason[:_LONGEST_NAME]!r}."
    return replace(answer, text=said, cause=Cause.ERROR, fault="the server broke off its answer")


def read_usage(reply: Mapping[str, Any]) -> Usage | None:
    """Returns the tokens that the server counted, if it says. Thinking that it counts apart is output too."""
    try:
        usage = reply["usage"]
        read = int(usage.get("prompt_tokens", usage.get("input_tokens")))
        written = int(usage.get("completion_tokens") or usage.get("output_tokens") or 0)
        return Usage(max(0, read), max(0, written, int(usage.get("total_tokens") or 0) - read))
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError):
        return None


def is_from_ollama(reply: Mapping[str, Any]) -> bool:
    return reply.get("system_fingerprint") == "fp_ollama"


def _text(content: Any) -> str:
    """Returns a message's text, which may be null or a list of typed parts."""
    if isinstance(content, list):
        parts = [{"text": part} if isinstance(part, str) else part for part in content]
        content = "".join(part["text"] for part in parts if part.get("type", "text") in _TEXT_PARTS)
    return well_formed(content or "")


def _tokens(logprobs: Mapping[str, Any]) -> list[Token]:
    """Reads log-probabilities in the chat shape, or as the parallel lists of vLLM's completions."""
    if logprobs.get("content"):
        steps = [
            (step["token"], [(other["token"], other["logprob"]) for other in step.get("top_logprobs") or ()])
            for step in logprobs["content"]
        ]
    else:
        pairs = zip(logprobs.get("tokens") or (), logprobs.get("top_logprobs") or (), strict=False)
        steps = [(text, list((top or {}).items())) for text, top in pairs]
    tokens = []
    for text, others in steps:
        chances: dict[str, float] = {}
        for other, logprob in others:
            chances[other] = chances.get(other, 0.0) + (0.0 if logprob is None else math.exp(min(logprob, 0)))
        tokens.append(Token(text, chances))
    return tokens
