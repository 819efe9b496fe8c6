"""The settings of every judge that can ask a server: where that is, how to ask it, and what that may cost."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, field_validator, model_validator

from calibrate.backends.question import Backend
from calibrate.config.privacy import HIDDEN, SECRET_NAMES
from calibrate.config.settings import Map, ReadOnly
from calibrate.errors import Unavailable
from calibrate.judges.core.spec import AnswerStore, Chance, JudgeSpec, Price, Recall, Resolution, RunPolicy
from calibrate.judges.models.asking import GenerativeJudge, Inquiry
from calibrate.judges.models.placeholders import names_in

if TYPE_CHECKING:
    from calibrate.backends.endpoint.client import Server

_PLAIN = r"[ -~]*"  # all that a header can carry
_HEADER_NAME = r"[\w!#$%&'*+.^`|~-]+"


class AskableSpec(JudgeSpec):
    """A judge that makes a request of each item, and reads its verdicts from the answer."""

    operational = frozenset({"api_key", "api_key_env", "concurrency", "timeout", "retries", "price", "budget"})

    threshold: Chance | None = None  # by default the model's own word decides
    repeats: int = Field(default=1, ge=1, le=99)
    price: Price | None = None
    budget: float | None = Field(default=None, gt=0)
    url: str | None = Field(default=None, pattern=r"^https?://[^/\s]")
    headers: Map[str, str] = ReadOnly()
    api_key: SecretStr | None = None
    api_key_env: str | None = None
    concurrency: int = Field(default=4, ge=1, le=256)
    timeout: float = Field(default=120, gt=0)
    retries: int = Field(default=3, ge=0)

    @field_validator("headers", mode="before")
    @classmethod
    def _check_headers(cls, headers: Any) -> Any:
        """YAML reads a version such as 2023-06-01 as a date, and others as numbers."""
        if not isinstance(headers, Mapping):
            return headers
        for name, value in headers.items():
            if value is None or isinstance(value, Mapping | list):
                raise ValueError(f'the header {name} needs a text. In YAML, put quotes around "{{api_key}}"')
            if not (re.fullmatch(_HEADER_NAME, str(name), re.ASCII) and re.fullmatch(_PLAIN, str(value))):
                raise ValueError(f"the header {name!r} holds a character that no header can; keep to plain ASCII")
        return {name: str(value).lower() if type(value) is bool else str(value) for name, value in headers.items()}

    @model_validator(mode="after")
    def _check_server_settings(self) -> Self:
        if self.budget is not None and self.price is None:
            raise ValueError("a `budget` needs a `price`, such as {input: 1.25, output: 10} for a million tokens")
        names = {name for name in names_in([self.url, self.headers]) if re.fullmatch(r"[\w -]+", name)}
        if others := names - {"api_key"}:
            raise ValueError(
                f"{{{min(others)}}} cannot stand in `url` or `headers`, which never hold anything of an item. "
                "Only {api_key} is filled in there"
            )
        if names and not (self.api_key or self.api_key_env):
            raise ValueError("{api_key} needs `api_key_env`, the name of the variable that holds the key")
        return self

    @property
    def is_served(self) -> bool:
        return True

    def inquiries(self) -> Sequence[Inquiry]:
        """Returns each question that is asked about an item, with how its answer is read."""
        raise NotImplementedError

    def missing_setting(self) -> str | None:
        return "url" if self.is_served and not self.url else None

    def identity(self) -> dict[str, Any]:
        """Settings that older records lack appear only when they are set. A new key does not make it another judge."""
        settings = {**super().identity(), "headers": self._headers_less_keys()}
        unset = {"request": {}, "repeats": 1, "headers": {}}.items()
        return {key: value for key, value in settings.items() if (key, value) not in unset}

    def runtime(self) -> dict[str, Any]:
        return {key: value for key, value in super().runtime().items() if key not in ("price", "budget")}

    def hidden_settings(self) -> Collection[str]:
        """`private: []` is the older way to write `public: [url]`."""
        shows_address = "private" in self.model_fields_set and not self.private
        return [name for name in super().hidden_settings() if not (name == "url" and shows_address)]

    def run_policy(self) -> RunPolicy:
        return RunPolicy(
            cacheable=True,
            served=True,
            batch_size=1,
            concurrency=self.concurrency,
            price=self.price,
            budget=self.budget,
        )

    def for_a_spot_check(self) -> Self:
        return self.model_copy(update={"repeats": 1})

    def resolve(self, *, may_download: bool = True) -> Resolution[Self]:
        if not self.is_served:
            return super().resolve(may_download=may_download)
        try:
            _ = urlsplit(self.url or "").port
        except ValueError:
            raise Unavailable("its `url` is no address", "check the port, and in a password write / as %2F") from None
        if self.api_key_env and self.api_key_env not in os.environ:
            raise Unavailable(f"the environment variable {self.api_key_env}, which `api_key_env` names, is not set")
        if not re.fullmatch(_PLAIN, self._key()):
            raise Unavailable("its key holds a character that no key has", "copy the key again")
        return Resolution(self)

    def open(self, answers: AnswerStore | None = None) -> closing[GenerativeJudge]:
        return closing(self._judge(answers))

    def recall(self, answers: AnswerStore) -> Recall:
        return self._judge(answers).recall

    def _judge(self, answers: AnswerStore | None) -> GenerativeJudge:
        model = [*self._model_key(), *([self._headers_less_keys()] if self.headers else [])]
        return GenerativeJudge(
            self.tasks, self.inquiries(), self.repeats, self._backend, answers, model, self.is_served
        )

    def _headers_less_keys(self) -> dict[str, str]:
        """Any other header may change a verdict."""
        keys = [name for name in self.headers if name.lower().replace("-", "_").endswith(tuple(SECRET_NAMES))]
        return {**self.headers, **dict.fromkeys(keys, HIDDEN)}

    def _model_key(self) -> list[Any]:
        """Returns what the cache of answers knows the model by."""
        raise NotImplementedError

    def _backend(self) -> Backend:
        raise NotImplementedError

    def _server(self, model: str | None, *, probe: bool) -> "Server":
        from calibrate.backends.endpoint.client import Server

        return Server(self.url or "", model, self._key(), self.headers, self.timeout, self.retries, probe)

    def _key(self) -> str:
        return (self.api_key.get_secret_value() if self.api_key else os.environ.get(self.api_key_env or "", "")).strip()
