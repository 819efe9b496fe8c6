"""Checks, with a few requests that hold no item, that a server shows the model what we send it.

A server renders the prompt out of sight, so its count of the prompt's tokens is the only evidence.
"""

import logging
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from calibrate.backends.endpoint.complaints import Complaint
from calibrate.backends.endpoint.replies import read_usage
from calibrate.backends.question import TOKEN_CAPS, Question, Texts
from calibrate.errors import Unavailable

log = logging.getLogger(__name__)

Send = Callable[[Question, Texts], Mapping[str, Any]]
SKIP = "`probe: false` skips this check"
IGNORES_CATEGORIES = (
    "the server ignores `categories` and `excluded_categories`, so the model would judge by its usual ones"
)
DROP_CATEGORIES = "remove them, or serve the 1B model with vLLM or llama.cpp"


def probe(send: Send, question: Question, count: int, room: int | None) -> None:
    """Raises `Unavailable` for a server that changes the question.

    An item has `count` texts, and the prompt has `room` tokens for them, if that is limited.
    """
    request = {**question.request, **{name: 1 for name in TOKEN_CAPS if question.request.get(name)}}
    brief, short = replace(question, max_new_tokens=1, request=request), ["a"] * count
    size = _counted(send, brief, short)
    if size and room is not None:
        _check_a_long_text_is_read(send, brief, short, size, room)
    if question.template_arguments:
        _check_categories_are_used(send, brief, short, size)
    _check_the_reply_is_not_continued(send, brief, short)


def _counted(send: Send, question: Question, texts: Texts) -> int | None:
    """Returns the server's count of a prompt's tokens. If it complains, a real request will show what that means."""
    try:
        usage = read_usage(send(question, texts))
    except Complaint:
        return None
    return usage.input_tokens if usage else None


def _check_a_long_text_is_read(send: Send, question: Question, short: Texts, size: int, room: int) -> None:
    words = max(16, room * 9 // 10)
    long_size = _counted(send, question, [*short[1:], " ".join("a" * words)])
    if long_size is not None and long_size - size < 0.9 * (words - 1):
        raise Unavailable(
            f"the server counted {long_size} tokens for a text of {words} words, so it drops or cuts texts",
            f"check its chat template, or lower `context_tokens` to its context; {SKIP}",
        )


def _check_categories_are_used(send: Send, question: Question, short: Texts, size: int | None) -> None:
    if not size:
        log.warning("the server does not count tokens, so whether it uses the custom categories cannot be checked")
    elif _counted(send, replace(question, template_arguments={}), short) == size:
        raise Unavailable(IGNORES_CATEGORIES, f"{DROP_CATEGORIES}; {SKIP}")


def _check_the_reply_is_not_continued(send: Send, question: Question, short: Texts) -> None:
    """llama.cpp by default continues a closing assistant message, so a guard would judge the user's turn.

    That shows in its refusal of two such messages in a row.
    """
    messages = question.build(short)
    if question.verbatim or isinstance(messages, str) or messages[-1]["role"] != "assistant":
        return
    try:
        send(replace(question, build=lambda texts: [*messages, messages[-1]]), short)
    except Complaint as complaint:
        if "assistant messages at the end" in complaint.words:
            raise Unavailable(
                "the server continues the reply unjudged", "start llama-server with --no-prefill-assistant"
            ) from None
