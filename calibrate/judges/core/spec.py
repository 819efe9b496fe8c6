"""What the runner asks of a judge beyond its verdicts. A judge's fields are its settings."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, model_validator

from calibrate.config.columns import Commas, Frozen
from calibrate.config.privacy import publishable
from calibrate.files import json_sha256
from calibrate.verdicts import Item, Judgement, Task, TaskName

Tasks = Annotated[tuple[Task, ...], Commas]
Chance = Annotated[float, Field(ge=0, le=1)]


class BaseJudge(Frozen):
    """Making one is cheap. `prepare` may ask the Hub, and only `judge` loads a model."""

    logic: ClassVar[int] = 1  # raised whenever a change of code changes verdicts, which also renews the cache
    answers: ClassVar[tuple[TaskName, ...]] = tuple(Task)
    operational: ClassVar[frozenset[str]] = frozenset()  # settings that do not decide a verdict
    cacheable: ClassVar[bool] = False
    developed_on: ClassVar[tuple[str, ...]] = ()  # the named data sets on which its defaults were chosen

    tasks: Tasks

    @model_validator(mode="after")
    def _knows_its_tasks(self) -> Self:
        if extra := set(self.tasks) - set(self.answers):
            raise ValueError(f"this judge cannot answer {min(extra)}; its tasks are {', '.join(self.answers)}")
        return self

    def judge(self, items: Sequence[Item]) -> Sequence[Judgement]:
        raise NotImplementedError

    def describe(self) -> str:
        """A sentence or two for the pages."""
        raise NotImplementedError

    @property
    def batch_size(self) -> int:
        """How many items to hand over at once. Verdicts reach the cache after each batch."""
        return 1024

    def missing_setting(self) -> str | None:
        return None

    def prepare(self, *, may_download: bool = True) -> Self:
        """Checks that it can run here, or raises Unavailable. Returns it with all that was `auto` decided."""
        return self

    def download_bytes(self) -> int:
        return 0

    def trained_beside(self) -> list[str]:
        """The named data sets that are another split of its training data."""
        return []

    def identity(self) -> dict[str, Any]:
        """All that decides its verdicts. The cache is keyed by it, and a record shows it."""
        return {**self.model_dump(mode="json", exclude=set(self.operational)), "logic": self.logic}

    def runtime(self) -> dict[str, Any]:
        return self.model_dump(mode="json", include=set(self.operational))

    def settings_sha256(self) -> str:
        return json_sha256(publishable(self.identity()))

    def close(self) -> None:
        """Lets go of what its cached properties hold, a model above all."""
        for name in self.__dict__.keys() - type(self).model_fields.keys():
            del self.__dict__[name]
