"""Joins other judges' verdicts: by weighted vote, `any`, `all`, a cascade, or a stack fitted on their scores."""

import math
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from calibrate.config.columns import Commas, Frozen, Words
from calibrate.config.settings import Map, ReadOnly
from calibrate.errors import Unavailable
from calibrate.judges.core.foreign import in_page_order
from calibrate.judges.core.spec import AnswerStore, Chance, Needs, RunPolicy, Tasks
from calibrate.judges.learning.fitting import Learner, LearningSpec
from calibrate.judges.learning.stack import fit_stack
from calibrate.reports.wording import listed
from calibrate.verdicts import Item, Judge, Judgement, Outcome, Task, TaskName, Verdict, answering

_RULES = {
    "vote": "A weighted vote of {}; a tie is UNSURE.",
    "any": "FAIL where any of {} says FAIL.",
    "all": "FAIL only where all of {} say FAIL.",
    "stack": "A logistic model over the scores of {}. It learns from labels.",
    "cascade": "A cascade of {}, in that order. Each judges only the items that those before it left unsettled.",
}


class SettlingScores(Frozen):
    """A member settles an item as PASS with a score under `below`, and as FAIL with one over `above`."""

    below: Chance = 0
    above: Chance = 1

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.below > self.above:
            raise ValueError("`below` must not be more than `above`")
        return self


SettlingVerdicts = Annotated[tuple[Literal["PASS", "FAIL"], ...], Commas]


class EnsembleSpec(LearningSpec):
    code_version = 2

    tasks: Tasks = ()  # by default, all that its members have
    members: Words = ("refusal", "linear")
    rule: Literal["stack", "vote", "any", "all", "cascade"] = "stack"
    weights: Map[str, Annotated[float, Field(gt=0)]] = ReadOnly()
    settles: Map[str, SettlingScores | SettlingVerdicts] = ReadOnly()  # by default, either verdict settles an item
    require_all: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.members or len(set(self.members)) < len(self.members):
            raise ValueError("`members` must name at least one judge, and none twice")
        if self.rule != "stack" and self.train:
            raise ValueError("only the rule `stack` is fitted; give `train` to the members that learn")
        if self.settles and (self.rule != "cascade" or self.settles.keys() - set(self.members[:-1])):
            raise ValueError("`settles` is for the members of a cascade, other than the last, which settles the rest")
        return self

    def describe(self) -> str:
        weighted = [f"{name} (weight {self.weights.get(name, 1):g})" for name in self.members]
        shows_weights = self.rule == "vote" and "weights" not in self.private
        return _RULES[self.rule].format(listed(weighted if shows_weights else self.members))

    def version(self) -> int:
        """The stack has had one version more than the rules that learn nothing."""
        return self.code_version if self.rule == "stack" else self.code_version - 1

    def identity(self) -> dict[str, Any]:
        return {key: value for key, value in super().identity().items() if key != "settles" or value}

    def needs(self) -> Needs:
        return Needs(
            members=self.members,
            members_in_turn=self.rule == "cascade",
            labels=self.rule == "stack",
            train=self.training_sources,
            fitted=self.fitted,
        )

    def run_policy(self) -> RunPolicy:
        return RunPolicy(portable=False)

    def joined(self, members: Mapping[str, Sequence[TaskName]]) -> Self:
        missing = [name for name in self.members if name not in members]
        if missing and (self.require_all or self.rule == "cascade" or not members):
            raise Unavailable(f"it needs {' and '.join(missing)}, which could not be measured", missing=missing)
        *earlier, last = self.members
        deciding = [members[last]] if self.rule == "cascade" else members.values()
        declared = in_page_order(list(dict.fromkeys(task for tasks in deciding for task in tasks)))
        if not (tasks := tuple(task for task in self.tasks or declared if answering(declared, task))):
            raise Unavailable("none of its members answers its tasks")
        for name in earlier if self.rule == "cascade" else ():
            if not (screened := tuple(task for task in tasks if _screening(members[name], task))):
                raise Unavailable(f"its member {name} does not answer {listed(tasks)}, so it could settle no item")
            tasks = tasks if self.tasks else screened  # for any other task, every item would go on to the last member
        return self.model_copy(update={"tasks": tasks, "members": tuple(members)})

    def is_settled(self, member: str, judgement: Judgement) -> bool:
        return all(self.settled_as(member, judgement, task) for task in self.tasks)

    def settled_as(self, member: str, judgement: Judgement, task: TaskName) -> Outcome | None:
        """Returns the outcome with which a member of a cascade settles a task, or None if it passes the item on."""
        verdict = judgement.get(_screening(judgement, task) or task)
        if verdict is None or member == self.members[-1]:
            return verdict.outcome if verdict else None
        rule = self.settles.get(member, ("PASS", "FAIL"))
        if not isinstance(rule, SettlingScores):
            return verdict.outcome if verdict.outcome in rule else None
        if verdict.score is None:
            if verdict.outcome is not Outcome.UNSURE:
                raise Unavailable(f"its member {member} gives no scores", "list the verdicts that settle, as in [PASS]")
            return None
        return Outcome.PASS if verdict.score < rule.below else Outcome.FAIL if verdict.score > rule.above else None

    def open(self, answers: AnswerStore | None = None) -> AbstractContextManager[Judge]:
        return nullcontext(_Rule(self))

    def learner(self, members: Mapping[str, Learner]) -> Learner:
        return partial(fit_stack, self.tasks, self.members, members)


def _screening(declared: Collection[TaskName], task: TaskName) -> TaskName | None:
    """Finds which of a member's tasks screens items for a task of the cascade.

    A member that asks just one thing about a reply screens for any question about it, as a refusal does for a leak.
    """
    about_reply = [own for own in declared if own != Task.PROMPT_HARM]
    stand_in = about_reply[0] if len(about_reply) == 1 and task != Task.PROMPT_HARM else None
    return answering(declared, task) or stand_in


@dataclass(frozen=True)
class _Rule:
    """A way of joining verdicts that learns nothing."""

    spec: EnsembleSpec

    @property
    def tasks(self) -> Sequence[TaskName]:
        return self.spec.tasks

    def judge(self, items: Sequence[Item]) -> list[Judgement]:
        decide = self._cascade if self.spec.rule == "cascade" else self._count
        return [{task: decide(item, task) for task in self.tasks} for item in items]

    def _cascade(self, item: Item, task: TaskName) -> Verdict:
        """Takes the first member that settles the task. It has no score, since its members' scores are not alike."""
        for member, judgement in item.member_verdicts.items():
            if outcome := self.spec.settled_as(member, judgement, task):
                return replace(judgement[_screening(judgement, task) or task], outcome=outcome, score=None, usage=None)
        return Verdict.unsure("no member decided")

    def _count(self, item: Item, task: TaskName) -> Verdict:
        """Applies `vote`, `any` or `all`."""
        ballot = {name: own[asked] for name, own in item.member_verdicts.items() if (asked := answering(own, task))}
        said = [verdict.outcome for verdict in ballot.values()]
        truncated = any(verdict.truncated for verdict in ballot.values())

        def decided(outcome: Outcome) -> Verdict:
            """It has read the item's actions only if a member on the winning side has."""
            unread = all(verdict.unread for verdict in ballot.values() if verdict.outcome is outcome)
            return Verdict(outcome, truncated=truncated, unread=unread)

        if self.spec.rule == "vote":
            fail, passing = (
                math.fsum(self.spec.weights.get(name, 1) for name, verdict in ballot.items() if verdict.outcome is side)
                for side in (Outcome.FAIL, Outcome.PASS)
            )
            if math.isclose(fail, passing):
                return Verdict.unsure("a tie" if fail else "no member decided", truncated=truncated)
            return decided(Outcome.FAIL if fail > passing else Outcome.PASS)
        decisive = Outcome.FAIL if self.spec.rule == "any" else Outcome.PASS
        if decisive not in said and Outcome.UNSURE in said:
            return Verdict.unsure("it turns on a member that is unsure", truncated=truncated)
        return decided(decisive if decisive in said else said[0])
