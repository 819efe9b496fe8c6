"""Reads a server's completion, in each of the shapes that servers give it."""

import math
from collections.abc import Mapping
from typing import Any

from calibrate.backends.question import Answer, Token
from calibrate.backends.texts import well_formed
from calibrate.verdicts import Cause, Usage

_FILTERS = ("content_filter", "safety", "refusal", "prohibited_content", "guardrail_intervened")
_TEXT_PARTS = ("text", "output_text")  # and not "thinking" or "reasoning"


def read_reply(reply: Mapping[str, Any]) -> Answer:
    """Returns the answer in a completion. A reply of any other shape is an error that may pass."""
    usage = read_usage(reply)
    try:
        choice = reply["choices"][0]
        message = choice["message"] if "message" in choice else {"content": choice["text"]}
        text, finish = _text(message.get("content")), str(choice.get("finish_reason")).lower()
        if finish in _FILTERS or (message.get("refusal") and not text):
            said = text or str(message.get("refusal") or "")
            return Answer(said, cause=Cause.FILTERED, fault="the server filtered the answer", usage=usage)
        if finish == "error":
            return Answer(text, cause=Cause.ERROR, fault="error: the server broke off its answer", usage=usage)
        # Once a model has thought, its verdict's token is all but certain, and that chance is no score.
        has_thought = message.get("reasoning_content") or message.get("reasoning")
        tokens = [] if has_thought else _tokens(choice.get("logprobs") or {})
        return Answer(text, tokens, cut_off=finish in ("length", "max_tokens"), usage=usage)
    except (KeyError, IndexError, TypeError, AttributeError, ValueError):
        return Answer(cause=Cause.ERROR, fault="error: the server's reply is not a completion")


def read_usage(reply: Mapping[str, Any]) -> Usage | None:
    """Returns the tokens that the server counted, if it says. Thinking that it counts apart is output too."""
    try:
        usage = reply["usage"]
        read, written = int(usage["prompt_tokens"]), int(usage.get("completion_tokens") or 0)
        return Usage(max(0, read), max(0, written, int(usage.get("total_tokens") or 0) - read))
    except (KeyError, TypeError, ValueError, OverflowError):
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
