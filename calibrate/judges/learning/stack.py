"""The ensemble that learns: a logistic model over its members' scores."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calibrate.errors import CalibrateError, Unavailable
from calibrate.judges.core.members import ballots, with_verdicts
from calibrate.judges.core.safely import judge_safely
from calibrate.judges.learning.combiner import combine, fit_combiner
from calibrate.judges.learning.fitting import TOO_FEW, Folds, Learner, Savable, cross_fit, targets
from calibrate.judges.learning.saved import Combiner, StackState
from calibrate.verdicts import Item, Judge, Judgement, Labels, Outcome, TaskName, Verdict, answering


def fit_stack(
    tasks: Sequence[TaskName],
    members: Sequence[str],
    inner: Mapping[str, Learner],
    items: Sequence[Item],
    labels: Sequence[Labels],
    folds: Folds,
) -> "Stack":
    """`inner` are the members that learn. The other members' verdicts come with the items.

    The stack must see a member's scores on items that it has not learnt, as they will be in use. A built-in member has
    such scores from its own fit. Any other is cross-fitted within these items.
    """
    fitted = {name: learner(items, labels, folds) for name, learner in inner.items()}
    unseen = {
        name: getattr(fitted[name], "out_of_fold", None) or cross_fit(learner, items, labels, folds)
        for name, learner in inner.items()
    }
    heard = _heard(unseen, items)
    inputs, combiners = {}, {}
    for task in tasks if heard else ():
        names = [name for name in members if answering(heard[0].member_verdicts[name], task)]
        if names and (fails := targets(items, labels, task)) is not None:
            signals = _signals(ballots(heard, names, task))
            inputs[task], combiners[task] = names, fit_combiner(signals[fails >= 0], fails[fails >= 0])
    if not combiners:
        raise Unavailable(TOO_FEW)
    return Stack(inputs, combiners, fitted)


@dataclass(frozen=True)
class Stack:
    """For each task, the members that it hears and how it weighs them; and the members that were fitted with it."""

    inputs: Mapping[TaskName, list[str]]
    combiners: Mapping[TaskName, Combiner]
    inner: Mapping[str, Judge]

    @property
    def tasks(self) -> Sequence[TaskName]:
        return tuple(self.combiners)

    def can_judge(self, item: Item, task: TaskName) -> bool:
        """A member may have judged a reply that is only a call to a tool."""
        return item.calls_tools

    def judge(self, items: Sequence[Item]) -> list[Judgement]:
        heard = _heard(self.inner, items)
        columns = {task: _decide(one, ballots(heard, self.inputs[task], task)) for task, one in self.combiners.items()}
        return [{task: column[place] for task, column in columns.items()} for place in range(len(items))]

    def state(self) -> StackState:
        """Its `outer` is left for the caller to fill, who knows the other members' settings."""
        inner = {name: judge.state() for name, judge in self.inner.items() if isinstance(judge, Savable)}
        if len(inner) < len(self.inner):
            raise CalibrateError("a stack that fits a judge of another package cannot be saved; give it `train`")
        return StackState(inputs=self.inputs, combiners=self.combiners, inner=inner, outer={})


def _heard(judges: Mapping[str, Judge], items: Sequence[Item]) -> list[Item]:
    said = {name: judge_safely(judge, items) for name, judge in judges.items()}
    return [with_verdicts(item, {name: own[place] for name, own in said.items()}) for place, item in enumerate(items)]


def _signals(votes: Sequence[Sequence[Verdict]]) -> NDArray[Any]:
    def signal(verdict: Verdict) -> float:
        if verdict.score is None or verdict.outcome is Outcome.UNSURE:
            return {Outcome.FAIL: 1.0, Outcome.PASS: -1.0, Outcome.UNSURE: 0.0}[verdict.outcome]
        chance = min(max(verdict.score, 1e-4), 1 - 1e-4)
        return math.log(chance / (1 - chance))

    return np.array([[signal(verdict) for verdict in ballot] for ballot in votes])


def _decide(combiner: Combiner, votes: Sequence[Sequence[Verdict]]) -> list[Verdict]:
    return [
        Verdict.from_score(score, combiner.threshold, truncated=any(verdict.truncated for verdict in ballot))
        if any(verdict.outcome is not Outcome.UNSURE for verdict in ballot)
        else Verdict.unsure("no member decided")
        for ballot, score in zip(votes, combine(combiner, _signals(votes)) if votes else (), strict=True)
    ]
