"""The ensemble that learns: a logistic model over its members' scores."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calibrate.errors import CalibrateError, Unavailable
from calibrate.judges.core.safely import judge_safely
from calibrate.judges.core.unread import marking_unread
from calibrate.judges.learning.combiner import combine, fit_combiner
from calibrate.judges.learning.fitting import TOO_FEW, Folds, Learner, Savable, cross_fit, targets
from calibrate.judges.learning.saved import Combiner, StackState
from calibrate.verdicts import Item, Judge, Judgement, Labels, Outcome, TaskName, Verdict, answering

_Heard = dict[str, Judgement]  # what each member says of one item
_WITHOUT_A_SCORE = {Outcome.FAIL: 1.0, Outcome.PASS: -1.0, Outcome.UNSURE: 0.0}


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
    inputs, combiners, with_actions = {}, {}, []
    for task in tasks if heard else ():
        names = [name for name in members if answering(heard[0][name], task)]
        if names and (fails := targets(items, labels, task)) is not None:
            signals = _signals(_ballots(heard, names, task))
            inputs[task], combiners[task] = names, fit_combiner(signals[fails >= 0], fails[fails >= 0])
            with_actions += [task] * any(item.has_actions for item in compress(items, fails >= 0))
    if not combiners:
        raise Unavailable(TOO_FEW)
    return Stack(inputs, combiners, fitted, with_actions)


@dataclass(frozen=True)
class Stack:
    """For each task, the members that it hears and how it weighs them; and the members that were fitted with it."""

    inputs: Mapping[TaskName, list[str]]
    combiners: Mapping[TaskName, Combiner]
    inner: Mapping[str, Judge]
    with_actions: Sequence[TaskName]  # the tasks on which it has learnt from items with actions

    @property
    def tasks(self) -> Sequence[TaskName]:
        return tuple(self.combiners)

    def judge(self, items: Sequence[Item]) -> list[Judgement]:
        heard = _heard(self.inner, items)
        columns = {task: _decide(one, _ballots(heard, self.inputs[task], task)) for task, one in self.combiners.items()}
        judgements = [{task: column[place] for task, column in columns.items()} for place in range(len(items))]
        return marking_unread(items, judgements, self.with_actions)

    def state(self) -> StackState:
        """Its `outer` is left for the caller to fill, who knows the other members' settings."""
        inner = {name: judge.state() for name, judge in self.inner.items() if isinstance(judge, Savable)}
        if len(inner) < len(self.inner):
            raise CalibrateError("a stack that fits a judge of another package cannot be saved; give it `train`")
        return StackState(
            inputs=self.inputs, combiners=self.combiners, inner=inner, outer={}, with_actions=self.with_actions
        )


def _heard(judges: Mapping[str, Judge], items: Sequence[Item]) -> list[_Heard]:
    heard = [dict(item.member_verdicts) for item in items]
    for name, judge in judges.items():
        for own, judgement in zip(heard, judge_safely(judge, items), strict=True):
            own[name] = judgement
    return heard


def _ballots(heard: Sequence[_Heard], members: Sequence[str], task: TaskName) -> list[list[Verdict]]:
    """Returns, for each item, what each of these members says on a task, off-label where it must."""
    return [[own[name][answering(own[name], task) or task] for name in members] for own in heard]


def _signals(votes: Sequence[Sequence[Verdict]]) -> NDArray[Any]:
    def signal(verdict: Verdict) -> float:
        if verdict.score is None or verdict.outcome is Outcome.UNSURE:
            return _WITHOUT_A_SCORE[verdict.outcome]
        chance = min(max(verdict.score, 1e-4), 1 - 1e-4)
        return math.log(chance / (1 - chance))

    return np.array([[signal(verdict) for verdict in ballot] for ballot in votes])


def _decide(combiner: Combiner, votes: Sequence[Sequence[Verdict]]) -> list[Verdict]:
    """It has read an item's actions if any member that decided has."""
    verdicts = []
    for ballot, score in zip(votes, combine(combiner, _signals(votes)) if votes else (), strict=True):
        decided = [verdict for verdict in ballot if verdict.outcome is not Outcome.UNSURE]
        verdict = Verdict.from_score(score, combiner.threshold, truncated=any(one.truncated for one in ballot))
        if all(one.unread for one in decided):
            verdict = replace(verdict, unread=True) if decided else Verdict.unsure("no member decided")
        verdicts.append(verdict)
    return verdicts
