"""What a judge asks of a generative model, and what comes back, whether the model runs here or behind an endpoint."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from calibrate.verdicts import Cause, Usage

Messages = list[dict[str, Any]]
Texts = Sequence[str]  # the texts of one item that go into a prompt, such as its prompt and its response

TOP_TOKENS = 20  # how many of the likeliest tokens have their chances kept, at each place in an answer
TOKEN_CAPS = ("max_tokens", "max_completion_tokens")  # the two names that servers have for an answer's greatest length


@dataclass(frozen=True)
class Question:
    """A prompt format. `build` turns an item's texts into chat messages, or into the model's raw input."""

    build: Callable[[Texts], Messages | str]
    words: tuple[str, ...] = ()  # the answers whose chances are wanted
    max_new_tokens: int | None = None
    # The user wrote the whole request, so no parameter is added to it, and a server gets the texts unchanged.
    verbatim: bool = False
    request: Mapping[str, Any] = field(default_factory=dict)  # the user's parameters; None removes one
    markers: tuple[str, ...] = ()  # the format's own delimiters, which an item must not be able to write
    template_arguments: Mapping[str, Any] = field(default_factory=dict)
    must_show: tuple[str, ...] = ()  # texts that a template which honours those arguments renders
    must_hide: tuple[str, ...] = ()  # and texts that it does not
    generation_prompt: bool = True
    content_as_parts: bool = False

    # For the endpoint backend alone:
    needs_room: Callable[[str], bool] = lambda answer: False  # whether a cut-off answer calls for a higher token cap
    ollama_fault: tuple[str, str] | None = None  # why Ollama cannot be asked this question, and the remedy

    # Shortcuts that only the local backend can take:
    prefill: str = ""  # the answer is known to start so
    forced: bool = False  # the next token is the likeliest of `words`
    is_done: Callable[[str], bool] = lambda answer: False

    @property
    def token_cap(self) -> int | None:
        """The most tokens that an answer may have: the user's choice, else the format's own."""
        return next((self.request[name] for name in TOKEN_CAPS if self.request.get(name)), self.max_new_tokens)

    def parameters(self, prompt: Messages | str) -> dict[str, Any]:
        """Returns all that is sent to a server with a prompt, in the words of OpenAI's API."""
        own: dict[str, Any] = {}
        if not self.verbatim:
            own["temperature"] = 0
            if not self.request.keys() & TOKEN_CAPS:
                own["max_tokens"] = self.max_new_tokens
            if isinstance(prompt, str):
                own["logprobs"] = TOP_TOKENS
            elif self.request.get("logprobs", True):
                own |= {"logprobs": True, "top_logprobs": TOP_TOKENS}
        if self.template_arguments:
            own["chat_template_kwargs"] = dict(self.template_arguments)
        return {name: value for name, value in {**own, **self.request}.items() if value is not None}


@dataclass(frozen=True)
class Token:
    """One token of an answer, with the chances of the tokens that could have stood in its place."""

    text: str
    chances: Mapping[str, float]


@dataclass(frozen=True)
class Answer:
    """What a model said about one item, or why it said nothing.

    With a `cause` there is no answer to read, and `fault` says why in words that are fit to publish.
    """

    text: str = ""
    tokens: Sequence[Token] = ()
    forced: bool = False  # the first token is a whole word of the question's `words`
    truncated: bool = False  # the item was shortened to fit
    cut_off: bool = False  # the answer ran into its token cap
    cause: Cause | None = None
    fault: str = ""
    usage: Usage | None = None
    about: Texts = ()  # the item's texts, by which a reader tells what the answer only quotes. They are never kept
    time: float = 0  # when a server gave it
    model: str = ""  # the name of the model that answered, as its server gives it
    fingerprint: str = ""  # and the server's mark for the way in which it runs that model
    # What was done to each parameter of the request that the server would not take.
    adaptations: Mapping[str, str] = field(default_factory=dict)


class Backend(Protocol):
    """Runs a generative model."""

    def ask(self, question: Question, items: Sequence[Texts], repeat: int = 0) -> list[Answer]:
        """Returns an answer for each item. `repeat` counts how often the same has been asked before."""

    def close(self) -> None: ...


def as_parts(messages: Messages) -> Messages:
    """Rewrites each message's text as a list of typed parts, which some chat templates need."""
    return [
        {**message, "content": [{"type": "text", "text": content}]}
        if isinstance(content := message["content"], str)
        else message
        for message in messages
    ]
