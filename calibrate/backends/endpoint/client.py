"""Sends one request to a server, within a time limit, and again if the server is busy."""

import base64
import json
import random
import re
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlsplit

import anyio
import httpx2
from anyio.from_thread import start_blocking_portal

from calibrate.backends.endpoint.complaints import Complaint, json_object
from calibrate.config.privacy import HIDDEN, secrets_in
from calibrate.files.contents import texts_in

KEY = "{api_key}"
_SHORTEST_KEY = 6  # a shorter one is a stand-in, such as "none", and to hide it would garble answers
_LIKE_A_KEY = re.compile(r"(?=.*\d)(?=.*[A-Za-z]).{8}")
_LARGEST_REPLY = 32_000_000  # bytes
_FIRST_WAIT, _LONGEST_WAIT, _LONGEST_ASKED_WAIT = 0.5, 8, 120  # seconds


@dataclass(frozen=True)
class Server:
    """Where a model is served, and how patiently to ask it. Without a `model` it is any JSON API, and not OpenAI's."""

    url: str
    model: str | None
    api_key: str = field(default="", repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    timeout: float = 120
    retries: int = 3
    probe: bool = True
    other_secrets: Sequence[str] = field(default=(), repr=False)  # such as a token in the body

    def address(self, path: str) -> str:
        place, mark, query = self.url.replace(KEY, quote(self.api_key, safe="")).partition("?")
        return (place.rstrip("/") + path if path else place) + mark + query

    def all_headers(self) -> httpx2.Headers:
        """The key goes where the user has put it, and otherwise where OpenAI's API wants it."""
        headers = httpx2.Headers({"Accept": "application/json", "User-Agent": "judge-calibration"})
        if self.api_key and not any(KEY in text for text in (self.url, *self.headers.values())):
            headers["Authorization"] = f"Bearer {self.api_key}"
        headers.update({name: value.replace(KEY, self.api_key).strip() for name, value in self.headers.items()})
        return headers

    @cached_property
    def _secrets(self) -> list[str]:
        """Lists the key and whatever else could be one, in each form in which a server may repeat it."""
        address, headers = urlsplit(self.address("")), dict(self.all_headers())
        others = [*headers.values(), *(value for _, value in parse_qsl(address.query))]
        secrets = [self.api_key, *self.other_secrets, *secrets_in([self.address(""), headers])]
        secrets += [word for value in others for word in value.split() if _LIKE_A_KEY.match(word)]
        if address.password:
            pair = unquote(f"{address.username}:{address.password}")
            secrets += [unquote(address.password), base64.b64encode(pair.encode()).decode()]
        forms = {form for one in secrets for form in (one, json.dumps(one)[1:-1], quote(one, safe=""))}
        return sorted((form for form in forms if len(form) >= _SHORTEST_KEY), key=len, reverse=True)

    def without_secrets(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, HIDDEN)
        return text


class Client:
    """A connection to one server, which threads may share.

    A socket's own time limit starts anew with every byte. So the requests run on an event loop, which can end one
    at any point. No redirect is followed, since it could take the key and the item to another host.
    """

    def __init__(self, server: Server) -> None:
        self._server, self._closing = server, ExitStack()
        self._loop = self._closing.enter_context(start_blocking_portal())
        unlimited = httpx2.Limits(max_connections=None, max_keepalive_connections=None)
        self._http = httpx2.AsyncClient(headers=server.all_headers(), timeout=None, limits=unlimited)
        self._closing.callback(self._loop.call, self._http.aclose)

    def close(self) -> None:
        self._closing.close()

    def post(self, path: str, body: Mapping[str, Any], texts: Sequence[str]) -> str:
        """Returns the text of the server's reply, or raises a `Complaint`. `texts` are the item's, in the body."""
        tries_left, wait = self._server.retries, _FIRST_WAIT
        while True:
            try:
                response, text = self._loop.call(self._post_once, path, body)
                return self._reply(response, text, [*texts, *(one for one in texts_in(body) if " " in one)])
            except Complaint as complaint:
                if not (tries_left and complaint.may_pass) or complaint.status == 200:
                    raise
                asked = complaint.retry_after
            time.sleep(asked if 0 < asked <= _LONGEST_ASKED_WAIT else wait * random.uniform(0.75, 1))
            tries_left, wait = tries_left - 1, min(2 * wait, _LONGEST_WAIT)

    def _reply(self, response: httpx2.Response, text: str, sent: Sequence[str]) -> str:
        if response.is_success:
            if not (reply := json_object(text)).get("error") or reply.get("choices"):
                return text
            label, status = "the server's reply is an error", 200
        else:
            label, status = f"HTTP {response.status_code}", response.status_code
        said = f"It redirects to {response.headers.get('Location')}" if response.is_redirect else text
        complaint = Complaint.of(label, status, self._server.without_secrets(said), sent)
        with suppress(KeyError, ValueError):
            complaint.retry_after = float(response.headers["Retry-After"])
        raise complaint

    async def _post_once(self, path: str, body: Mapping[str, Any]) -> tuple[httpx2.Response, str]:
        content = bytearray()
        try:
            with anyio.fail_after(self._server.timeout):
                async with self._http.stream("POST", self._server.address(path), json=body) as response:
                    async for chunk in response.aiter_bytes():
                        content += chunk
                        if len(content) > _LARGEST_REPLY:
                            raise Complaint("the server's reply has no end")
        except TimeoutError:
            raise Complaint(f"no whole reply in {self._server.timeout:g} s") from None
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            unreachable = isinstance(error, httpx2.ConnectError | httpx2.ProxyError | httpx2.InvalidURL)
            raise Complaint(type(error).__name__, unreachable=unreachable) from None
        text = content.decode("utf-8-sig", "replace")
        with suppress(ValueError, RecursionError):  # written anew, so that no escape can disguise a key
            text = json.dumps(json.loads(text), ensure_ascii=False)
        return response, text
