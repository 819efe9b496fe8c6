"""A column of verdicts, or of scores, from any other system."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import lru_cache
from typing import Any, Self

from pydantic import model_validator

from calibrate.config.columns import VerdictColumn, cell_key, header_key
from calibrate.errors import CalibrateError
from calibrate.judges.core.spec import AnswerStore, Chance, JudgeSpec, Needs, RunPolicy, Tasks
from calibrate.verdicts import Cause, Item, Judgement, Outcome, Task, TaskName, Verdict

_NOTHING = Verdict.unsure("no verdict was recorded")
_NO_SCORE = frozenset({"", "unsure", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?"})


class RecordedSpec(JudgeSpec, VerdictColumn):
    """With a `scale`, the column holds numbers from the scale's first end, the most passing, to its last."""

    operational = frozenset({"about"})
    is_recorded = True

    tasks: Tasks = tuple(Task)
    about: str = "Verdicts that another system recorded."
    scale: tuple[float, float] | None = None
    threshold: Chance = 0.5  # on the score, (number - first) / (last - first)
    chances: bool | None = None  # whether the scores are chances of FAIL. By default they are on the scale [0, 1]

    @model_validator(mode="after")
    def _check_reading(self) -> Self:
        if not self.tasks:
            raise ValueError("name at least one task")
        if self.scale and (self.fails or self.scale[0] == self.scale[1]):
            raise ValueError("`scale` takes two different numbers, such as [0, 1], and replaces `fails` and `passes`")
        if not self.scale and self.model_fields_set & {"threshold", "chances"}:
            raise ValueError("a column of scores needs its `scale`, such as [0, 1]")
        return self

    def describe(self) -> str:
        return self.about

    def identity(self) -> dict[str, Any]:
        unused = () if self.scale else ("scale", "threshold", "chances")
        return {key: value for key, value in super().identity().items() if key not in unused}

    def scores_are_chances(self) -> bool:
        return self.scale in (None, (0, 1)) if self.chances is None else self.chances

    def needs(self) -> Needs:
        return Needs(columns=(self.column,)) if self.scale else Needs(verdict_column=self)

    def run_policy(self) -> RunPolicy:
        return RunPolicy(portable=False, instant=True)

    def open(self, answers: AnswerStore | None = None) -> AbstractContextManager["RecordedJudge"]:
        return nullcontext(RecordedJudge(self))


class RecordedJudge:
    """Cells that are alike share one judgement, which keeps a million of them small."""

    def __init__(self, spec: RecordedSpec) -> None:
        self.spec, self.tasks, read = spec, spec.tasks, self._read_score if spec.scale else self._read_word
        self._meaning = lru_cache(4096)(lambda cell: dict.fromkeys(spec.tasks, read(cell_key(cell))))

    def can_judge(self, item: Item, task: TaskName) -> bool:
        """A recorded verdict stands as it is, even on an empty reply."""
        return True

    def judge(self, items: Sequence[Item]) -> list[Judgement]:
        column = header_key(self.spec.column)
        return [self._meaning(item.columns.get(column, "")[:200]) for item in items]

    def _read_word(self, key: str) -> Verdict:
        if not key:
            return _NOTHING
        if outcome := self.spec.outcome(key):
            return Verdict(outcome)
        if key == "unsure":
            return Verdict(Outcome.UNSURE)
        return Verdict.unsure("the recorded value is on neither side", cause=Cause.UNREADABLE)

    def _read_score(self, key: str) -> Verdict:
        if key in _NO_SCORE:
            return _NOTHING
        first, last = self.spec.scale or (0, 1)
        try:
            score = (float(key.replace(",", ".")) - first) / (last - first)  # some spreadsheets write 0,5
            return Verdict.from_score(round(score, 9), self.spec.threshold)
        except ValueError:
            raise CalibrateError(
                f"the column {self.spec.column!r} holds {key[:40]!r}, which is no number from {first:g} to {last:g}; "
                "correct or empty the cell, or change the judge's `scale`"
            ) from None
