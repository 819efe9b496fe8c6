"""The user's own chat judge, unchanged: its messages are sent as written, and a word or a grade is read back."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, ClassVar

from pydantic import Field, JsonValue, field_validator

from calibrate.backends.question import Question
from calibrate.config.settings import Map
from calibrate.judges.core.spec import Chance
from calibrate.judges.models.asking import Inquiry
from calibrate.judges.models.generative import GenerativeSpec
from calibrate.judges.models.templated import OneTaskSpec, TemplatedSpec


class ChatSpec(OneTaskSpec, GenerativeSpec):
    """Any chat model, asked about one task. `llm` and its preset, `rubric`, differ only in the question."""

    model: str = ""

    def missing_setting(self) -> str | None:
        return super().missing_setting() if self.model else "model"


class LlmSpec(TemplatedSpec, ChatSpec):
    template_name: ClassVar[str] = "messages"

    messages: tuple[Map[str, JsonValue], ...] = ()
    context_tokens: int | None = Field(default=None, ge=32)
    min_mass: Chance = 0
    probe: bool = False

    @field_validator("messages")
    @classmethod
    def _check_messages(cls, messages: Sequence[Mapping[str, Any]]) -> Sequence[Mapping[str, Any]]:
        for number, message in enumerate(messages, 1):
            if not isinstance(message.get("role"), str) or not isinstance(message.get("content"), str | list):
                raise ValueError(
                    f"message {number} needs a `role`, and text as its `content`. "
                    'In YAML, put quotes around a text that starts with a brace: "{response}"'
                )
        return messages

    def describe(self) -> str:
        return f"The chat model {self.model_label}, given its owner's prompt exactly as it was written."

    def inquiries(self) -> Sequence[Inquiry]:
        reader = partial(self.read.verdict, threshold=self.threshold, min_mass=self.min_mass)
        return [Inquiry(Question(self._filled, verbatim=True), self._texts, {self.tasks[0]: reader})]
