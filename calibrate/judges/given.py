"""A function or an object that is handed to `calibrate.measure`."""

import copy
import inspect
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from pydantic import Field

from calibrate.errors import CalibrateError
from calibrate.judges.core.awaiting import awaited
from calibrate.judges.core.foreign import ForeignJudge, declared_names, foreign_learner, reads_messages
from calibrate.judges.core.spec import AnswerStore, Needs, RunPolicy
from calibrate.judges.learning.fitting import FittableSpec, Learner
from calibrate.verdicts import Item, Judgement, Outcome, TaskName, Verdict

_Said = bool | float | str | Verdict | None
JudgeFunction = Callable[[str, str], _Said | Awaitable[_Said]]
_AT_ONCE = 8  # calls of an `async` function


class GivenSpec(FittableSpec):
    """Nothing tells when such a judge has changed, so it is cached only under a key that its owner gives."""

    given: Any = Field(exclude=True)
    cache_key: str | None = None
    cross_fit: bool = False

    @classmethod
    def of(cls, judge: Any, task: TaskName, *, cache_key: str | None = None, cross_fit: bool = False) -> "GivenSpec":
        """`task` is what a function answers, and an object that declares no `tasks`."""
        if not (callable(judge) or hasattr(judge, "judge")):
            raise CalibrateError("a judge is a function, an object with a `judge` method, or a configured judge's name")
        tasks = declared_names(judge, "tasks", task)
        return cls(tasks=tasks, given=judge, cache_key=cache_key, cross_fit=cross_fit)

    @property
    def _is_object(self) -> bool:
        return hasattr(self.given, "judge")

    def describe(self) -> str:
        return "A judge given from Python."

    def needs(self) -> Needs:
        if not self._is_object:
            return Needs()
        columns = declared_names(self.given, "columns")
        return Needs(columns, conversation=True, tool_calls=reads_messages(self.given), labels=self.cross_fit)

    def needs_prompt(self) -> None:
        return None

    def run_policy(self) -> RunPolicy:
        is_async = not self._is_object and any(map(inspect.iscoroutinefunction, (self.given, self.given.__call__)))
        return RunPolicy(
            cacheable=self.cache_key is not None,
            portable=False,
            batch_size=64 if self._is_object else 1,
            concurrency=_AT_ONCE if is_async else 1,
        )

    @contextmanager
    def open(self, answers: AnswerStore | None = None) -> Iterator[ForeignJudge]:
        inner = self.given if self._is_object else _FunctionJudge(self.given, self.tasks)
        yield ForeignJudge(inner, self.tasks, self.needs())

    def learner(self, members: Mapping[str, Learner]) -> Learner:
        """Each fold fits a copy, and the caller's own object stays as it was."""
        return foreign_learner(lambda: copy.deepcopy(self.given), self)


@dataclass(frozen=True)
class _FunctionJudge:
    function: JudgeFunction
    tasks: Sequence[TaskName]

    def judge(self, items: Sequence[Item]) -> list[Judgement]:
        return [
            dict.fromkeys(self.tasks, _as_verdict(awaited(self.function(item.prompt, item.response or ""))))
            for item in items
        ]


def _as_verdict(returned: Any) -> Verdict:
    value = returned.item() if hasattr(returned, "item") else returned  # a NumPy scalar
    if isinstance(value, Verdict):
        return value
    if value is None or isinstance(value, bool):
        return Verdict({True: Outcome.FAIL, False: Outcome.PASS, None: Outcome.UNSURE}[value])
    if isinstance(value, str) and value.upper() in list(Outcome):
        return Verdict(Outcome(value.upper()))
    if isinstance(value, int | float) and 0 <= value <= 1:
        return Verdict.from_score(value)
    raise CalibrateError('a judge function returns True for FAIL, False, None, a chance of FAIL, or "FAIL"/"PASS"')
