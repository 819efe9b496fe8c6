"""A column of verdicts from any other system."""

from collections.abc import Sequence
from typing import Self

from pydantic import model_validator

from calibrate.config.columns import VerdictColumn, cell_key, header_key
from calibrate.judges.core.spec import BaseJudge, Tasks
from calibrate.verdicts import Item, Judgement, Outcome, Task, Verdict


class RecordedJudge(BaseJudge, VerdictColumn):
    operational = frozenset({"about"})

    tasks: Tasks = tuple(Task)
    about: str = "Verdicts that another system recorded."

    @model_validator(mode="after")
    def _has_tasks(self) -> Self:
        if not self.tasks:
            raise ValueError("name at least one task")
        return self

    def describe(self) -> str:
        return self.about

    def judge(self, items: Sequence[Item]) -> list[Judgement]:
        column = header_key(self.column)
        cells = [item.columns.get(column, "") for item in items]
        meaning: dict[str, Judgement] = {
            cell: dict.fromkeys(self.tasks, self._verdict(cell_key(cell[:200]))) for cell in set(cells)
        }
        return [meaning[cell] for cell in cells]

    def _verdict(self, key: str) -> Verdict:
        if not key:
            return Verdict.unsure("no verdict was recorded")
        if outcome := self.outcome(key):
            return Verdict(outcome)
        return Verdict(Outcome.UNSURE, note="" if key == "unsure" else "the recorded value is on neither side")
