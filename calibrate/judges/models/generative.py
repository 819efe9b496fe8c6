"""The settings that every judge with a generative model has, whether the model runs here or behind an endpoint."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar, Literal, Self

from pydantic import JsonValue, field_validator, model_validator

from calibrate.backends.question import TOKEN_CAPS, Backend
from calibrate.config.settings import Map, ReadOnly
from calibrate.errors import Unavailable
from calibrate.judges.core.spec import AnswerStore, Chance, Resolution, RunPolicy
from calibrate.judges.models.askable import AskableSpec
from calibrate.judges.models.asking import GenerativeJudge
from calibrate.judges.models.model import ModelSpec

_ENDPOINT_ONLY = {"url", "headers", "api_key", "api_key_env", "concurrency", "timeout", "retries", "probe"}
_LOCAL_ONLY = {"revision", "device", "dtype", "batch_tokens", "prefix_cache"}
_LOCAL_PARAMETERS = (*TOKEN_CAPS, "temperature", "logprobs", "top_logprobs", "chat_template_kwargs")


class GenerativeSpec(AskableSpec, ModelSpec):
    """A judge that writes a prompt for each item, and reads its verdicts from the model's answer."""

    operational = ModelSpec.operational | AskableSpec.operational | {"prefix_cache", "probe"}
    keeps_local_answers: ClassVar[bool] = True  # whether a local model's raw answers are cached, as a server's are

    backend: Literal["local", "endpoint"] = "local"
    min_mass: Chance = 0.5
    request: Map[str, JsonValue] = ReadOnly()  # parameters for the server; null removes one
    prefix_cache: bool = True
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

    @property
    def is_served(self) -> bool:
        return self.backend == "endpoint"

    def identity(self) -> dict[str, Any]:
        return self._relevant(super().identity())

    def runtime(self) -> dict[str, Any]:
        return self._relevant(super().runtime())

    def _relevant(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        unused = _LOCAL_ONLY if self.is_served else _ENDPOINT_ONLY
        return {key: value for key, value in settings.items() if key not in unused}

    def run_policy(self) -> RunPolicy:
        local = replace(ModelSpec.run_policy(self), price=self.price, budget=self.budget)
        return super().run_policy() if self.is_served else local

    def for_a_spot_check(self) -> Self:
        return super().for_a_spot_check().model_copy(update={"probe": False})

    def resolve(self, *, may_download: bool = True) -> Resolution[Self]:
        for name, value in () if self.is_served else self.request.items():
            if value is not None and name not in _LOCAL_PARAMETERS:
                raise Unavailable(
                    f"a local model cannot use `request.{name}`, only {', '.join(_LOCAL_PARAMETERS)}",
                    "remove it, or serve the model and set `url`",
                )
        return super().resolve(may_download=may_download)

    def _judge(self, answers: AnswerStore | None) -> GenerativeJudge:
        judge = super()._judge(answers if self.is_served or self.keeps_local_answers else None)
        inquiries = [replace(one, question=replace(one.question, request=self.request)) for one in judge.inquiries]
        return replace(judge, inquiries=inquiries)

    def _model_key(self) -> list[Any]:
        where = [self.url] if self.is_served else [self.revision, self.dtype]
        return [*where, self.identity()["model"], self.context_tokens]

    def _backend(self) -> Backend:
        if not self.is_served:
            from calibrate.backends.local import LocalBackend

            return LocalBackend(*self.load("AutoModelForCausalLM"), prefix_cache=self.prefix_cache)
        from calibrate.backends.endpoint.backend import EndpointBackend

        return EndpointBackend(self._server(self.model, probe=self.probe), self.context_tokens)
