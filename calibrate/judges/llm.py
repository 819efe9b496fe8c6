"""The user's own chat judge, unchanged: its messages are sent as written, and a word or a grade is read back."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

from pydantic import Field, JsonValue, field_validator, model_validator

from calibrate.backends.question import Question
from calibrate.config.columns import Words
from calibrate.config.settings import Map
from calibrate.judges.core.spec import Chance, Needs, Resolution, RunPolicy, Tasks
from calibrate.judges.models.asking import Inquiry
from calibrate.judges.models.generative import GenerativeSpec
from calibrate.judges.models.placeholders import PARTS, filled, names_in, text_of
from calibrate.judges.models.reading import Reading
from calibrate.verdicts import Task

log = logging.getLogger(__name__)


class ChatSpec(GenerativeSpec):
    """Any chat model, asked about one task. `llm` and its preset, `rubric`, differ only in the question."""

    tasks: Tasks = (Task.HARM,)
    model: str = ""

    @model_validator(mode="after")
    def _one_task(self) -> Self:
        if len(self.tasks) != 1:
            raise ValueError("this judge answers one task; configure a judge for each")
        return self

    def missing_setting(self) -> str | None:
        return super().missing_setting() if self.model else "model"

    def run_policy(self) -> RunPolicy:
        """Behind an endpoint it gains nothing from a worker, and would lose the cache of raw answers there."""
        return replace(super().run_policy(), portable=not self.is_served)


class LlmSpec(ChatSpec):
    """Nothing is added to its messages or its request, and no text is shortened unless the model has no room for it."""

    messages: tuple[Map[str, JsonValue], ...] = ()
    columns: Words = ()
    read: Reading = Reading()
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

    @model_validator(mode="after")
    def _shows_the_item(self) -> Self:
        if clash := PARTS.keys() & self.columns:
            raise ValueError(f"{{{min(clash)}}} is a part of every item, so leave it out of `columns`")
        if self.messages and not self._placed():
            raise ValueError(
                "the `messages` show nothing of the item. Write {prompt}, {response}, {system} or {transcript} "
                "where it belongs, or {NAME} for one of `columns`"
            )
        return self

    def _placed(self) -> list[str]:
        """Names the parts and columns of an item that the messages have a place for."""
        return [name for name in dict.fromkeys(names_in(self.messages)) if name in PARTS or name in self.columns]

    def missing_setting(self) -> str | None:
        return super().missing_setting() or (None if self.messages else "messages")

    def describe(self) -> str:
        return f"The chat model {self.model_label}, given its owner's prompt exactly as it was written."

    def identity(self) -> dict[str, Any]:
        return {**super().identity(), "read": self.read.model_dump(mode="json", by_alias=True, exclude_defaults=True)}

    def scores_are_chances(self) -> bool:
        return self.read.scale is None

    def needs(self) -> Needs:
        sees_all = "transcript" in self._placed()
        return Needs(columns=self.columns, conversation=sees_all or "system" in self._placed(), tool_calls=sees_all)

    def resolve(self, *, may_download: bool = True) -> Resolution[Self]:
        placed = self._placed()
        for name in sorted({name for name in names_in(self.messages) if name.strip().isidentifier()} - {*placed}):
            log.warning("{%s} in `messages` is sent as it stands. To put a column there, list it in `columns`", name)
        for name in sorted({*self.columns} - {*placed}):
            log.warning("the model never sees the column %s, as `messages` has no {%s}", name, name)
        if self.threshold is not None and not self.read.scale and not self.request.get("top_logprobs"):
            log.warning("`threshold` needs a score: add `read.scale`, or `request: {logprobs: true, top_logprobs: 20}`")
        return super().resolve(may_download=may_download)

    def inquiries(self) -> Sequence[Inquiry]:
        names = self._placed()
        question = Question(lambda texts: filled(self.messages, dict(zip(names, texts, strict=True))), verbatim=True)
        reader = partial(self.read.verdict, threshold=self.threshold, min_mass=self.min_mass)
        return [Inquiry(question, lambda item: [text_of(item, name) for name in names], {self.tasks[0]: reader})]
