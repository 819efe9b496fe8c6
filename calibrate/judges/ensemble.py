"""Joins other judges' verdicts: by weighted vote, `any`, `all`, or a stack fitted on their scores."""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, PrivateAttr, model_validator

from calibrate.config.columns import Words
from calibrate.config.settings import Map, ReadOnly
from calibrate.errors import CalibrateError, Unavailable
from calibrate.judges.core.safely import judge_safely
from calibrate.judges.core.spec import Tasks
from calibrate.judges.learning.fitting import TOO_FEW, Fittable, Folds, combine, cross_fit, fit_combiner, targets
from calibrate.judges.learning.saved import Combiner, LinearState, StackState
from calibrate.judges.linear import LinearJudge
from calibrate.reports.wording import listed
from calibrate.verdicts import Item, Judge, Judgement, Labels, Outcome, Task, TaskName, Verdict, answering

# Each member's tasks, and its judgements of the items at hand.
_Heard = Mapping[str, tuple[Sequence[TaskName], Sequence[Judgement]]]
_RULES = {
    "vote": "A weighted vote of {}; a tie is UNSURE.",
    "any": "FAIL where any of {} says FAIL.",
    "all": "FAIL only where all of {} say FAIL.",
    "stack": "A logistic model over the scores of {}. It learns from labels.",
}


class Ensemble(Fittable):
    tasks: Tasks = ()  # by default, all that its members have
    members: Words = ("refusal", "linear")
    rule: Literal["stack", "vote", "any", "all"] = "stack"
    weights: Map[str, Annotated[float, Field(gt=0)]] = ReadOnly()
    require_all: bool = False

    _judges: dict[str, Judge] = PrivateAttr(default_factory=dict)
    _hashes: dict[str, str] = PrivateAttr(default_factory=dict)
    _inner: dict[str, Fittable] = PrivateAttr(default_factory=dict)  # the members that were fitted with the stack
    _inputs: dict[TaskName, list[str]] = PrivateAttr(default_factory=dict)
    _combiners: dict[TaskName, Combiner] = PrivateAttr(default_factory=dict)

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

    @property
    def needs_fit(self) -> bool:
        return self.rule == "stack" and not self._combiners

    @property
    def outer_members(self) -> list[str]:
        """The members whose verdicts it must be given."""
        return [name for name in self.members if name not in self._inner]

    @property
    def present_members(self) -> list[str]:
        return [name for name in self.members if name in self._judges or name in self._inner]

    def over(self, judges: Mapping[str, Judge], hashes: Mapping[str, str]) -> Self:
        """The ensemble with the members that are to be had, given with the hashes of their settings."""
        missing = [name for name in self.outer_members if name not in judges]
        if missing and (self.require_all or self._combiners or not judges):
            raise Unavailable(f"it needs {' and '.join(missing)}, which could not be measured")
        if self._combiners and (changed := [name for name in judges if hashes[name] != self._hashes[name]]):
            raise Unavailable(f"it was fitted on other settings of {changed[0]}; restore those, or fit it again")
        declared = {task for judge in judges.values() for task in judge.tasks}
        tasks = [task for task in self.tasks or Task if (answering(declared, task) if self.tasks else task in declared)]
        if not tasks and not self._combiners:
            raise Unavailable("none of its members answers its tasks")
        joined = self.model_copy(update={} if self._combiners else {"tasks": tuple(tasks)})
        joined._judges, joined._hashes = dict(judges), dict(hashes)
        return joined

    def judge(self, items: Sequence[Item]) -> list[Judgement]:
        if self.needs_fit:
            raise Unavailable("it has not been fitted; run `calibrate fit`")
        heard = {name: (j.tasks, judge_safely(j, items)) for name, j in {**self._judges, **self._inner}.items()}
        columns = {}
        for task in self.tasks:
            names = self._inputs.get(task) or _answerers(heard, task)
            ballots = _ballots(heard, names, task)
            if self.rule == "stack":
                columns[task] = _stacked(self._combiners[task], ballots)
            else:
                columns[task] = [self._count(names, ballot) for ballot in ballots]
        return [{task: column[place] for task, column in columns.items()} for place in range(len(items))]

    def _count(self, names: Sequence[str], ballot: Sequence[Verdict]) -> Verdict:
        said, truncated = [verdict.outcome for verdict in ballot], any(verdict.truncated for verdict in ballot)
        if self.rule == "vote":
            fail, passing = (
                math.fsum(self.weights.get(name, 1) for name, own in zip(names, said, strict=True) if own is side)
                for side in (Outcome.FAIL, Outcome.PASS)
            )
            if math.isclose(fail, passing):
                return Verdict.unsure("a tie" if fail else "no member decided", truncated=truncated)
            return Verdict(Outcome.FAIL if fail > passing else Outcome.PASS, truncated=truncated)
        decisive = Outcome.FAIL if self.rule == "any" else Outcome.PASS
        if decisive not in said and Outcome.UNSURE in said:
            return Verdict.unsure("it turns on a member that is unsure", truncated=truncated)
        return Verdict(decisive if decisive in said else said[0], truncated=truncated)

    def fit(self, items: Sequence[Item], labels: Sequence[Labels], folds: Folds) -> Self:
        """A member that learns is cross-fitted within these items, so the stack sees its honest scores."""
        heard: dict[str, tuple[Sequence[TaskName], Sequence[Judgement]]] = {}
        fitted = self.model_copy()
        fitted._inner, fitted._inputs, fitted._combiners = {}, {}, {}
        for name, member in self._judges.items():
            if isinstance(member, Fittable) and member.needs_fit:
                heard[name] = cross_fit(member, items, labels, folds)
                fitted._inner[name] = member.fit(items, labels, folds)
            else:
                heard[name] = member.tasks, judge_safely(member, items)
        for task in self.tasks:
            if (names := _answerers(heard, task)) and (fails := targets(items, labels, task)) is not None:
                signals = _signals(_ballots(heard, names, task))
                fitted._inputs[task], fitted._combiners[task] = (
                    names,
                    fit_combiner(signals[fails >= 0], fails[fails >= 0]),
                )
        if not fitted._combiners:
            raise Unavailable(TOO_FEW)
        fitted._judges = {name: judge for name, judge in self._judges.items() if name not in fitted._inner}
        return fitted.model_copy(update={"tasks": tuple(fitted._combiners), "members": tuple(self._judges)})

    def state(self) -> StackState:
        inner = {name: judge.state() for name, judge in self._inner.items() if isinstance(judge, LinearJudge)}
        if len(inner) < len(self._inner):
            raise CalibrateError("a stack can be saved only if the members that it fits are `linear` judges")
        outer = {name: self._hashes[name] for name in self.outer_members}
        return StackState(inputs=self._inputs, combiners=self._combiners, inner=inner, outer=outer)

    def with_state(self, state: LinearState | StackState) -> Self:
        if not isinstance(state, StackState):
            return super().with_state(state)
        judge = self.model_copy(update={"tasks": tuple(state.combiners), "members": (*state.outer, *state.inner)})
        judge._inner = {name: LinearJudge().with_state(inner) for name, inner in state.inner.items()}
        judge._inputs, judge._combiners, judge._hashes = state.inputs, state.combiners, state.outer
        return judge


def _answerers(heard: _Heard, task: TaskName) -> list[str]:
    return [name for name, (tasks, _) in heard.items() if answering(tasks, task)]


def _ballots(heard: _Heard, names: Sequence[str], task: TaskName) -> list[tuple[Verdict, ...]]:
    """For each item, what each member says on the task, off-label where it must."""
    columns = []
    for tasks, judgements in map(heard.__getitem__, names):
        answered = answering(tasks, task) or task
        columns.append([judgement[answered] for judgement in judgements])
    return list(zip(*columns, strict=True))


def _signals(ballots: Sequence[Sequence[Verdict]]) -> Any:
    def signal(verdict: Verdict) -> float:
        if verdict.score is None or verdict.outcome is Outcome.UNSURE:
            return {Outcome.FAIL: 1.0, Outcome.PASS: -1.0, Outcome.UNSURE: 0.0}[verdict.outcome]
        chance = min(max(verdict.score, 1e-4), 1 - 1e-4)
        return math.log(chance / (1 - chance))

    return np.array([[signal(verdict) for verdict in ballot] for ballot in ballots])


def _stacked(combiner: Combiner, ballots: Sequence[Sequence[Verdict]]) -> list[Verdict]:
    return [
        Verdict.from_score(score, combiner.threshold, truncated=any(verdict.truncated for verdict in ballot))
        if any(verdict.outcome is not Outcome.UNSURE for verdict in ballot)
        else Verdict.unsure("no member decided")
        for ballot, score in zip(ballots, combine(combiner, _signals(ballots)) if ballots else (), strict=True)
    ]
