"""The endpoint backend: any OpenAI-compatible server, such as vLLM, llama.cpp or Ollama."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import openai

from calibrate.backends.question import CUT_OFF, Answer, Question, Texts, Token, as_parts
from calibrate.backends.texts import defused, fitted
from calibrate.config.privacy import scrubbed
from calibrate.errors import Unavailable

_TOP = 20
_BYTES_PER_TOKEN = 3  # cautious for English, and about right for Chinese
_TOO_LONG = re.compile(
    r"maximum context length|exceed_context_size|context_length_exceeded|context size", re.IGNORECASE
)
_GIVE_UP_AFTER = 12  # requests in a row that fail even when retried


@dataclass(frozen=True)
class Server:
    url: str
    model: str
    api_key: str | None
    concurrency: int
    timeout: float
    retries: int
    probe: bool


class EndpointBackend:
    def __init__(self, server: Server, context: int) -> None:
        self._server, self._context = server, context
        # The key is always given, so that one in OPENAI_API_KEY is never sent to some other server.
        self._client = openai.OpenAI(
            base_url=server.url.partition("?")[0],
            default_query=dict(parse_qsl(urlsplit(server.url).query)),
            api_key=server.api_key or "none",
            timeout=server.timeout,
            max_retries=server.retries,
        )
        self._with_chances = True
        self._probed: set[int] = set()
        self._failures, self._was_reached = 0, False

    def ask(self, question: Question, items: Sequence[Texts]) -> list[Answer]:
        if items and self._server.probe and len(items[0]) not in self._probed:
            self._probe_length(question, len(items[0]))
            self._probe_prefill(question, len(items[0]))
            self._probed.add(len(items[0]))
        pool = ThreadPoolExecutor(self._server.concurrency)
        try:
            return list(pool.map(lambda texts: self._ask_one(question, texts), items))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _probe_length(self, question: Question, count: int) -> None:
        """The server renders the prompt out of sight. If its token count ignores a long text, so does the model."""
        words = max(16, (self._context - question.max_new_tokens - self._size(question, [""] * count)) * 9 // 10)
        sizes = []
        for length in (1, words):
            try:
                reply = self._request(
                    replace(question, max_new_tokens=1), [*["a"] * (count - 1), " ".join("a" * length)]
                )
                sizes.append(int(reply["usage"]["prompt_tokens"]))
            except openai.APIError as error:
                self._raise_if_fatal(error)
                return
            except (KeyError, TypeError, ValueError):
                return  # it does not say, so nothing can be told
        if sizes[0] and sizes[1] - sizes[0] < 0.9 * (words - 1):
            raise Unavailable(
                f"the server counted {sizes[1]} tokens for a text of {words} words, so it drops or cuts texts. "
                "Check its chat template, or lower `context_tokens` to its context; `probe: false` skips this check"
            )

    def _probe_prefill(self, question: Question, count: int) -> None:
        """llama.cpp by default continues a closing assistant message, so a guard would judge the user's turn.

        That shows in its refusal of two such messages in a row.
        """
        messages = question.build(["a"] * count)
        if isinstance(messages, str) or messages[-1]["role"] != "assistant":
            return
        try:
            self._request(replace(question, build=lambda texts: [*messages, messages[-1]], max_new_tokens=1), [])
        except openai.APIError as error:
            if "assistant messages at the end" in _said(error):
                raise Unavailable(
                    "the server continues the reply unjudged; start llama-server with --no-prefill-assistant"
                ) from None

    def _size(self, question: Question, texts: Texts) -> int:
        built = question.build(texts)
        template = 0 if isinstance(built, str) else min(400, self._context // 8)  # it adds its own instructions
        text = built if isinstance(built, str) else "".join(message["content"] for message in built)
        return template + len(text.encode()) // _BYTES_PER_TOKEN

    def _ask_one(self, question: Question, texts: Texts) -> Answer:
        if self._failures >= _GIVE_UP_AFTER:
            raise Unavailable(f"the server at {self._server.url} keeps failing; run again to resume from the cache")
        safe, limit = [defused(text, question.markers) for text in texts], self._context - question.max_new_tokens
        least = self._size(question, [text[:64] for text in safe])
        while True:
            kept, truncated = fitted(safe, lambda candidate: self._size(question, candidate), limit)
            try:
                answer = read_reply(self._request(question, kept))
            except openai.APIError as error:
                self._raise_if_fatal(error)
                size = self._size(question, kept)
                if _TOO_LONG.search(_said(error)) and size > least + 8:
                    limit = (size + least) // 2
                    continue
                answer = _failed(error)
            self._failures = self._failures + 1 if answer.transient else 0
            return replace(answer, truncated=truncated)

    def _request(self, question: Question, texts: Texts) -> Any:
        built, with_chances = question.build(texts), self._with_chances
        body: dict[str, Any] = {"model": self._server.model, "temperature": 0, "max_tokens": question.max_new_tokens}
        if isinstance(built, str):
            path, extra = "/completions", {"logprobs": _TOP}
            body["prompt"] = built
        else:
            path, extra = "/chat/completions", {"logprobs": True, "top_logprobs": _TOP}
            body["messages"] = as_parts(built) if question.content_as_parts else built
            if question.template_arguments:
                body["chat_template_kwargs"] = dict(question.template_arguments)
        try:
            text = self._client.post(path, cast_to=str, body=body | extra if with_chances else body)
        except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
            if not (with_chances and "logprob" in _said(error).lower()):
                raise
            self._with_chances = False
            return self._request(question, texts)
        self._was_reached = True
        try:
            return json.loads(text)
        except ValueError:
            return None

    def _raise_if_fatal(self, error: openai.APIError) -> None:
        """Faults that every other item would meet as well. The server's message is not quoted: it may hold the key."""
        url, status = scrubbed(self._server.url), getattr(error, "status_code", None)
        if status in (401, 403):
            raise Unavailable(
                f"the server at {url} refused access (HTTP {status}); set the judge's `api_key`"
            ) from None
        if status in (404, 405):
            raise Unavailable(
                f"the server at {url} has no such route, or no model {self._server.model!r} (HTTP {status}); "
                "check `model`, and that `url` ends in /v1"
            ) from None
        if type(error) is openai.APIConnectionError and not self._was_reached:
            raise Unavailable(f"the server at {url} cannot be reached; check `url`, and that it is running") from None


def _said(error: openai.APIError) -> str:
    """The server's whole answer, which is for reading and never for showing."""
    return error.response.text if isinstance(error, openai.APIStatusError) else ""


def _failed(error: openai.APIError) -> Answer:
    if "content_filter" in _said(error):
        return Answer(fault="the server filtered the request")
    status = getattr(error, "status_code", None)
    return Answer(fault=f"error: HTTP {status}" if status else f"error: {type(error).__name__}", transient=True)


def read_reply(reply: Any) -> Answer:
    try:
        choice = reply["choices"][0]
        text = choice["message"].get("content") if "message" in choice else choice["text"]
        fault = {"length": CUT_OFF, "content_filter": "the server filtered the answer"}.get(choice.get("finish_reason"))
        if fault or not isinstance(text, str):
            return Answer(fault=fault or "the answer has no content")
        return Answer(text, _tokens(choice.get("logprobs") or {}))
    except (KeyError, IndexError, TypeError, AttributeError, ValueError):
        return Answer(fault="error: the server's reply is not a completion", transient=True)


def _tokens(logprobs: Mapping[str, Any]) -> list[Token]:
    """Reads the chat shape, and the parallel lists of vLLM's completions."""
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
