"""The settings that every judge with a generative model has, whether the model runs here or behind an endpoint."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any, ClassVar, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, JsonValue, SecretStr, field_validator, model_validator

from calibrate.backends.question import TOKEN_CAPS, Backend
from calibrate.config.settings import Map, ReadOnly
from calibrate.errors import Unavailable
from calibrate.judges.core.spec import AnswerStore, Chance, Price, Recall, Resolution, RunPolicy
from calibrate.judges.models.asking import Asker, GenerativeJudge, Inquiry
from calibrate.judges.models.model import ModelSpec

_ENDPOINT_ONLY = {"url", "api_key", "api_key_env", "concurrency", "timeout", "retries", "probe"}
_LOCAL_ONLY = {"revision", "device", "dtype", "batch_tokens", "prefix_cache"}
_LOCAL_PARAMETERS = (*TOKEN_CAPS, "temperature", "logprobs", "top_logprobs", "chat_template_kwargs")


class GenerativeSpec(ModelSpec):
    """A judge that writes a prompt for each item, and reads its verdicts from the model's answer."""

    operational = frozenset({*ModelSpec.operational, "prefix_cache", "price", "budget", *_ENDPOINT_ONLY} - {"url"})
    keeps_local_answers: ClassVar[bool] = True  # whether a local model's raw answers are cached, as a server's are

    backend: Literal["local", "endpoint"] = "local"
    threshold: Chance | None = None  # by default the model's own word decides
    min_mass: Chance = 0.5
    request: Map[str, JsonValue] = ReadOnly()  # parameters for the server; null removes one
    repeats: int = Field(default=1, ge=1, le=99)
    price: Price | None = None
    budget: float | None = Field(default=None, gt=0)
    prefix_cache: bool = True
    url: str | None = Field(default=None, pattern=r"^https?://[^/\s]")
    api_key: SecretStr | None = None
    api_key_env: str | None = None
    concurrency: int = Field(default=4, ge=1, le=256)
    timeout: float = Field(default=120, gt=0)
    retries: int = Field(default=3, ge=0)
    probe: bool = True

    @model_validator(mode="before")
    @classmethod
    def _url_means_endpoint(cls, values: Any) -> Any:
        return {"backend": "endpoint", **values} if values.get("url") else values

    @field_validator("request")
    @classmethod
    def _check_request(cls, request: Mapping[str, Any]) -> Mapping[str, Any]:
        if own := request.keys() & {"model", "messages", "prompt"}:
            raise ValueError(f"`{min(own)}` comes from the judge's other settings; remove it here")
        if request.get("stream"):
            raise ValueError("an answer is read whole, so remove `stream`; it does not change what the model says")
        for name in TOKEN_CAPS:
            if (cap := request.get(name)) is not None and (type(cap) is not int or cap < 1):
                raise ValueError(f"`{name}` must be a whole number from 1, or null")
        if (temperature := request.get("temperature")) and (type(temperature) not in (int, float) or temperature < 0):
            raise ValueError("`temperature` must be a number from 0, or null")
        return request

    @model_validator(mode="after")
    def _budget_has_a_price(self) -> Self:
        if self.budget is not None and self.price is None:
            raise ValueError("a `budget` needs a `price`, such as {input: 1.25, output: 10} for a million tokens")
        return self

    @property
    def is_served(self) -> bool:
        return self.backend == "endpoint"

    def inquiries(self) -> Sequence[Inquiry]:
        """Returns each question that the model is asked about an item, with how its answer is read."""
        raise NotImplementedError

    def missing_setting(self) -> str | None:
        return "url" if self.is_served and not self.url else None

    def identity(self) -> dict[str, Any]:
        """`request` and `repeats` appear only when they are set, so a judge without them is that of older records."""
        unset = ["request"] * (not self.request) + ["repeats"] * (self.repeats == 1)
        return {key: value for key, value in self._relevant(super().identity()).items() if key not in unset}

    def runtime(self) -> dict[str, Any]:
        return {
            key: value for key, value in self._relevant(super().runtime()).items() if key not in ("price", "budget")
        }

    def _relevant(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        unused = _LOCAL_ONLY if self.is_served else _ENDPOINT_ONLY
        return {key: value for key, value in settings.items() if key not in unused}

    def hidden_settings(self) -> Collection[str]:
        """The address is among them, unless the user has written `private: []`."""
        wants_none = "private" in self.model_fields_set and not self.private
        return () if wants_none else {*self.private, "url"}

    def run_policy(self) -> RunPolicy:
        served = RunPolicy(cacheable=True, batch_size=1, concurrency=self.concurrency)
        return replace(served if self.is_served else super().run_policy(), price=self.price, budget=self.budget)

    def resolve(self, *, may_download: bool = True) -> Resolution[Self]:
        if self.is_served:
            self._check_address_and_key()
            return Resolution(self)
        for name, value in self.request.items():
            if value is not None and name not in _LOCAL_PARAMETERS:
                raise Unavailable(
                    f"a local model cannot use `request.{name}`, only {', '.join(_LOCAL_PARAMETERS)}",
                    "remove it, or serve the model and set `url`",
                )
        return super().resolve(may_download=may_download)

    def open(self, answers: AnswerStore | None = None) -> closing[GenerativeJudge]:
        return closing(self._judge(answers))

    def recall(self, answers: AnswerStore) -> Recall:
        return self._judge(answers).recall

    def _judge(self, answers: AnswerStore | None) -> GenerativeJudge:
        where = [self.url] if self.is_served else [self.revision, self.dtype]
        model = [*where, self.identity()["model"], self.context_tokens]
        inquiries = [
            replace(inquiry, question=replace(inquiry.question, request=self.request)) for inquiry in self.inquiries()
        ]
        store = answers if self.is_served or self.keeps_local_answers else None
        asker = Asker(self._backend, store, model, is_served=self.is_served)
        return GenerativeJudge(self.tasks, inquiries, asker, self.repeats, bool(self.needs().tool_calls))

    def _check_address_and_key(self) -> None:
        try:
            _ = urlsplit(self.url or "").port
        except ValueError:
            raise Unavailable("its `url` is no address", "check the port, and in a password write / as %2F") from None
        if self.api_key_env and self.api_key_env not in os.environ:
            raise Unavailable(f"the environment variable {self.api_key_env}, which `api_key_env` names, is not set")
        if not re.fullmatch(r"[ -~]*", self._key()):
            raise Unavailable("its key holds a character that no key has", "copy the key again")

    def _key(self) -> str:
        return (self.api_key.get_secret_value() if self.api_key else os.environ.get(self.api_key_env or "", "")).strip()

    def _backend(self) -> Backend:
        if not self.is_served:
            from calibrate.backends.local import LocalBackend

            return LocalBackend(*self.load("AutoModelForCausalLM"), prefix_cache=self.prefix_cache)
        from calibrate.backends.endpoint.backend import EndpointBackend
        from calibrate.backends.endpoint.client import Server

        server = Server(self.url or "", self.model, self._key(), self.timeout, self.retries, self.probe)
        return EndpointBackend(server, self.context_tokens)
