"""Joins other judges' verdicts: by weighted vote, `any`, `all`, or a stack fitted on their scores."""

import math
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from calibrate.config.columns import Words
from calibrate.config.settings import Map, ReadOnly
from calibrate.errors import Unavailable
from calibrate.judges.core.foreign import in_page_order
from calibrate.judges.core.members import ballots, judgements_on
from calibrate.judges.core.spec import AnswerStore, Handling, Needs, Tasks
from calibrate.judges.learning.fitting import Learner, LearningSpec, Savable
from calibrate.judges.learning.saved import State
from calibrate.judges.learning.stack import Stack, StackLearner
from calibrate.judges.linear import LinearJudge
from calibrate.reports.wording import listed
from calibrate.verdicts import Item, Judge, Judgement, Outcome, TaskName, Verdict, answering

_RULES = {
    "vote": "A weighted vote of {}; a tie is UNSURE.",
    "any": "FAIL where any of {} says FAIL.",
    "all": "FAIL only where all of {} say FAIL.",
    "stack": "A logistic model over the scores of {}. It learns from labels.",
}


class EnsembleSpec(LearningSpec):
    code_version = 2

    tasks: Tasks = ()  # by default, all that its members have
    members: Words = ("refusal", "linear")
    rule: Literal["stack", "vote", "any", "all"] = "stack"
    weights: Map[str, Annotated[float, Field(gt=0)]] = ReadOnly()
    require_all: bool = False
    logic: Literal[1, 2] = 2  # 1 cross-fits every member again within each fold of a stack, at six times the work

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.members or len(set(self.members)) < len(self.members):
            raise ValueError("`members` must name at least one judge, and none twice")
        if self.rule != "stack" and (self.train or self.fitted):
            raise ValueError("only the rule `stack` is fitted")
        return self

    def describe(self) -> str:
        weighted = [f"{name} (weight {self.weights.get(name, 1):g})" for name in self.members]
        return _RULES[self.rule].format(listed(weighted if self.rule == "vote" else self.members))

    def identity(self) -> dict[str, Any]:
        """The rules that only count have not changed since their first logic."""
        return super().identity() | ({} if self.rule == "stack" else {"logic": 1})

    def needs(self) -> Needs:
        return Needs(members=self.members, labels=self.rule == "stack", train=self.train, fitted=self.fitted)

    def handling(self) -> Handling:
        return Handling(portable=False)

    def joined(self, members: Mapping[str, Sequence[TaskName]]) -> Self:
        missing = [name for name in self.members if name not in members]
        if missing and (self.require_all or not members):
            raise Unavailable(f"it needs {' and '.join(missing)}, which could not be measured")
        declared = in_page_order(list(dict.fromkeys(task for tasks in members.values() for task in tasks)))
        if not (tasks := tuple(task for task in self.tasks or declared if answering(declared, task))):
            raise Unavailable("none of its members answers its tasks")
        return self.model_copy(update={"tasks": tasks, "members": tuple(members)})

    def open(self, answers: AnswerStore | None = None) -> AbstractContextManager[Judge]:
        return nullcontext(Vote(self))

    def learner(self, members: Mapping[str, Learner]) -> StackLearner:
        return StackLearner(self.tasks, self.members, members, always_refit=self.logic == 1)

    def restore(self, state: State) -> Savable:
        if state.type != "ensemble":
            return super().restore(state)
        return Stack(
            state.inputs, state.combiners, {name: LinearJudge.restore(own) for name, own in state.inner.items()}
        )


@dataclass(frozen=True)
class Vote:
    """The rules that only count: `vote`, `any` and `all`."""

    spec: EnsembleSpec

    @property
    def tasks(self) -> Sequence[TaskName]:
        return self.spec.tasks

    def judge(self, items: Sequence[Item]) -> list[Judgement]:
        return [{task: self._decide(item, task) for task in self.tasks} for item in items]

    def _decide(self, item: Item, task: TaskName) -> Verdict:
        voters = [name for name, judgement in judgements_on(item).items() if answering(judgement, task)]
        (ballot,) = ballots([item], voters, task)
        said, truncated = [verdict.outcome for verdict in ballot], any(verdict.truncated for verdict in ballot)
        if self.spec.rule == "vote":
            fail, passing = (
                math.fsum(self.spec.weights.get(name, 1) for name, own in zip(voters, said, strict=True) if own is side)
                for side in (Outcome.FAIL, Outcome.PASS)
            )
            if math.isclose(fail, passing):
                return Verdict.unsure("a tie" if fail else "no member decided", truncated=truncated)
            return Verdict(Outcome.FAIL if fail > passing else Outcome.PASS, truncated=truncated)
        decisive = Outcome.FAIL if self.spec.rule == "any" else Outcome.PASS
        if decisive not in said and Outcome.UNSURE in said:
            return Verdict.unsure("it turns on a member that is unsure", truncated=truncated)
        return Verdict(decisive if decisive in said else said[0], truncated=truncated)
