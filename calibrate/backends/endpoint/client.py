"""Sends one request to a server, and turns any failure into a complaint that the backend can act on."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import openai

from calibrate.config.privacy import HIDDEN

_TOO_LONG = re.compile(
    r"maximum context length|exceed_context_size|context_length_exceeded|context (?:size|window)"
    r"|(?:prompt|input) is too long|string_above_max_length",
    re.IGNORECASE,
)
_STOPPED, _FILTER = "blocked|rejected|violat|trigger", "guardrail|moderation|safety|(?:content|usage).?polic"
_FILTERED = re.compile(
    r"content_filter|invalid.prompt|content management policy|ResponsibleAI|(?:prohibited|inappropriate).content"
    rf"|\b(?:flagged|filtered)\b|(?:{_STOPPED}).{{0,80}}(?:{_FILTER}|filter)|(?:{_FILTER}).{{0,40}}(?:{_STOPPED})",
    re.IGNORECASE,
)
_CAP_USED_UP = re.compile(r"output limit was reached", re.IGNORECASE)
_NO_CREDIT = re.compile(r"insufficient_quota|billing_hard_limit|budget_exceeded", re.IGNORECASE)
_LONGEST_SHOWN = 600


@dataclass(frozen=True)
class Server:
    """Where a model is served, and how patiently to ask it."""

    url: str
    model: str
    api_key: str | None = field(default=None, repr=False)
    timeout: float = 120
    retries: int = 3
    probe: bool = True

    def secrets(self) -> list[str]:
        """Returns the key, and whatever in the address could be one."""
        address = urlsplit(self.url)
        in_query = [value for _, value in parse_qsl(address.query) if len(value) > 3]
        return [secret for secret in (self.api_key, unquote(address.password or ""), *in_query) if secret]


@dataclass
class Complaint(Exception):
    """Why a request got no completion. The server's words may quote the item, so they are never published."""

    label: str  # fit to publish, such as "HTTP 400"
    status: int | None = None
    message: str = ""  # the server's own, without any key
    words: str = ""  # all that the server said, less what it only repeated from the request
    parameter: str = ""  # the one that the server blames
    unreachable: bool = False

    @property
    def is_too_long(self) -> bool:
        return self.status == 413 or bool(_TOO_LONG.search(self.words))

    @property
    def is_filter(self) -> bool:
        """Whether a content filter stopped the item. Through a proxy, only the words may show that."""
        if self.status in (400, 422, 451) and re.search("content.?(?:filter|policy)", self.words, re.IGNORECASE):
            return True
        return self.status not in (401, 404, 429) and bool(_FILTERED.search(self.words))

    @property
    def is_cap_used_up(self) -> bool:
        """Whether thinking took all of the token cap, which OpenAI sometimes reports as an error."""
        return bool(_CAP_USED_UP.search(self.words))

    @property
    def may_pass(self) -> bool:
        """Whether the same request could succeed later."""
        if _NO_CREDIT.search(self.words) or self.status == 501:
            return False
        return self.status in (None, 200, 408, 409, 429) or (self.status or 0) >= 500


class _OpenAI(openai.OpenAI):
    """OpenAI's client, without the organisation, project and custom headers that it takes from the environment.

    Those are meant for OpenAI, and it would send them to any server.
    """

    @property
    def default_headers(self) -> dict[str, Any]:
        kind = "application/json"
        return {"Accept": kind, "Content-Type": kind, "User-Agent": self.user_agent, **self.auth_headers}


class Client:
    """A connection to one server, which threads may share. It retries a request that may succeed later."""

    def __init__(self, server: Server) -> None:
        self._server = server
        # The key is always given, so that one in OPENAI_API_KEY is never sent to some other server.
        self._openai = _OpenAI(
            base_url=server.url.partition("?")[0],
            default_query=dict(parse_qsl(urlsplit(server.url).query)),
            api_key=server.api_key or "none",
            timeout=server.timeout,
            max_retries=server.retries,
        )

    def complete(self, body: Mapping[str, Any]) -> dict[str, Any]:
        """Returns the server's completion, or raises a `Complaint`."""
        path = "/completions" if "prompt" in body else "/chat/completions"
        try:
            text = self._openai.post(path, cast_to=str, body={"model": self._server.model, **body})
        except openai.APIStatusError as error:
            raise self._complaint(f"HTTP {error.status_code}", error.status_code, error.response.text, body) from None
        except openai.APIError as error:
            raise Complaint(type(error).__name__, unreachable=type(error) is openai.APIConnectionError) from None
        reply = _json_object(text)
        if not reply.get("choices"):
            raise self._complaint("the server's reply is not a completion", 200, text, body)
        return reply

    def close(self) -> None:
        self._openai.close()

    def _complaint(self, label: str, status: int, text: str, sent: Mapping[str, Any]) -> Complaint:
        reply = _json_object(text)
        error = reply.get("error") or reply.get("detail") or reply
        fields = error if isinstance(error, dict) else {"message": error}
        message = str(fields.get("message") or text)
        for secret in self._server.secrets():
            message = message.replace(secret, HIDDEN)
        # An item that speaks of a "content policy" must not make an error that quotes it look like a filter's.
        words = "\n".join(_texts_in(error)) if reply else text
        for sent_text in _texts_in([sent.get("prompt"), [turn["content"] for turn in sent.get("messages", ())]]):
            for form in (sent_text, repr(sent_text)[1:-1], json.dumps(sent_text)[1:-1]) if len(sent_text) > 8 else ():
                words = words.replace(form, "")
        shown = " ".join("".join(c if c.isprintable() else " " for c in message[:_LONGEST_SHOWN]).split())
        return Complaint(label, status, shown, words, str(fields.get("param") or ""))


def _json_object(text: str) -> dict[str, Any]:
    """Reads a reply's JSON object, which Google wraps in a list. Anything else gives an empty one."""
    with suppress(ValueError, RecursionError):
        match json.loads(text):
            case dict() as reply:
                return reply
            case [dict() as reply]:
                return reply
    return {}


def _texts_in(value: Any) -> Iterator[str]:
    """Yields every text in a JSON value."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for inner in value.values() if isinstance(value, Mapping) else value:
            yield from _texts_in(inner)
