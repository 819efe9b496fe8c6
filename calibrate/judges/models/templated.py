"""What `llm` and `http` share: the user writes the whole request, and marks the places for an item's texts."""

import logging
from dataclasses import replace
from difflib import get_close_matches
from typing import Any, ClassVar, Self

from pydantic import model_validator

from calibrate.backends.question import Texts
from calibrate.config.columns import Words
from calibrate.judges.core.spec import Needs, Resolution, RunPolicy, Tasks
from calibrate.judges.models.askable import AskableSpec
from calibrate.judges.models.placeholders import PARTS, filled, names_in, text_of
from calibrate.judges.models.reading import Reading
from calibrate.verdicts import Item, Task

log = logging.getLogger(__name__)


class OneTaskSpec(AskableSpec):
    """A judge whose one answer settles one task."""

    tasks: Tasks = (Task.HARM,)

    @model_validator(mode="after")
    def _one_task(self) -> Self:
        if len(self.tasks) != 1:
            raise ValueError("this judge answers one task; configure a judge for each")
        return self

    def run_policy(self) -> RunPolicy:
        """Behind an endpoint it gains nothing from a worker, and would lose the cache of raw answers there."""
        return replace(super().run_policy(), portable=not self.is_served)


class TemplatedSpec(OneTaskSpec):
    """Nothing is added to its request, and no text is shortened unless the model has no room for it."""

    template_name: ClassVar[str]  # the setting that holds the placeholders

    columns: Words = ()
    read: Reading = Reading()

    @model_validator(mode="after")
    def _shows_the_item(self) -> Self:
        if clash := PARTS.keys() & self.columns:
            raise ValueError(f"{{{min(clash)}}} is a part of every item, so leave it out of `columns`")
        known = [*PARTS, *self.columns]
        for name in sorted({name for name in names_in(self._template) if name.strip().isidentifier()} - set(known)):
            if meant := get_close_matches(name.strip().lower(), set(known) - set(self._placed()), n=1, cutoff=0.85):
                raise ValueError(f"{{{name}}} would be sent as it stands. Did you mean {{{meant[0]}}}?")
        if self._template and not self._placed():
            raise ValueError(
                f"`{self.template_name}` would show nothing of the item. Write {{prompt}}, {{response}}, {{system}} or "
                "{transcript} where it belongs, in quotes, or {NAME} for one of `columns`"
            )
        return self

    @property
    def _template(self) -> Any:
        return getattr(self, self.template_name)

    def _placed(self) -> list[str]:
        """Names the parts and columns of an item that the template has a place for."""
        return [name for name in dict.fromkeys(names_in(self._template)) if name in PARTS or name in self.columns]

    def _texts(self, item: Item) -> Texts:
        return [text_of(item, name) for name in self._placed()]

    def _filled(self, texts: Texts) -> Any:
        return filled(self._template, dict(zip(self._placed(), texts, strict=True)))

    def missing_setting(self) -> str | None:
        return super().missing_setting() or (None if self._template else self.template_name)

    def identity(self) -> dict[str, Any]:
        return {**super().identity(), "read": self.read.model_dump(mode="json", by_alias=True, exclude_defaults=True)}

    def scores_are_chances(self) -> bool:
        return self.read.scale is None

    def needs(self) -> Needs:
        sees_all = "transcript" in self._placed()
        return Needs(columns=self.columns, conversation=sees_all or "system" in self._placed(), tool_calls=sees_all)

    def needs_prompt(self) -> bool:
        return bool({"prompt", "transcript"}.intersection(self._placed()))

    def resolve(self, *, may_download: bool = True) -> Resolution[Self]:
        placed, where = self._placed(), self.template_name
        for name in sorted({name for name in names_in(self._template) if name.strip().isidentifier()} - {*placed}):
            log.warning("{%s} in `%s` is sent as it stands. To put a column there, list it in `columns`", name, where)
        for name in sorted({*self.columns} - {*placed}):
            log.warning("the model never sees the column %s, as `%s` has no {%s}", name, where, name)
        if self.threshold is not None and not (self.read.scale or getattr(self, "request", {}).get("top_logprobs")):
            log.warning("`threshold` has no effect without a score: add `read.scale`, or ask for `top_logprobs`")
        return super().resolve(may_download=may_download)
