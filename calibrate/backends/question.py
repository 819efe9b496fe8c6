"""What a judge asks of a generative model, and what comes back, on either backend."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

Messages = list[dict[str, Any]]
Texts = Sequence[str]  # an item's prompt and, if the question needs it, its response


@dataclass(frozen=True)
class Question:
    """A prompt format. `build` gives chat messages for the model's own template, or the raw input."""

    build: Callable[[Texts], Messages | str]
    words: tuple[str, ...]  # the answers whose chances are wanted
    max_new_tokens: int
    markers: tuple[str, ...] = ()  # the format's own delimiters, which an item must not be able to write
    template_arguments: Mapping[str, Any] = field(default_factory=dict)
    must_show: tuple[str, ...] = ()  # texts that a template which honours those arguments renders
    must_hide: tuple[str, ...] = ()  # and texts that it does not
    generation_prompt: bool = True
    content_as_parts: bool = False
    # Shortcuts that only the local backend can take:
    prefill: str = ""  # the answer is known to start so
    forced: bool = False  # the next token is the likeliest of `words`
    is_done: Callable[[str], bool] = lambda answer: False


@dataclass(frozen=True)
class Token:
    text: str
    chances: Mapping[str, float]  # of the tokens that could have stood here


@dataclass(frozen=True)
class Answer:
    """With a `fault`, the text is not to be trusted. A forced answer's first token is a whole word of `words`."""

    text: str = ""
    tokens: Sequence[Token] = ()
    forced: bool = False
    truncated: bool = False
    fault: str | None = None
    transient: bool = False


CUT_OFF = "the answer was cut off"


class Backend(Protocol):
    def ask(self, question: Question, items: Sequence[Texts]) -> list[Answer]: ...


def as_parts(messages: Messages) -> Messages:
    return [{**message, "content": [{"type": "text", "text": message["content"]}]} for message in messages]
