"""Judges that learn from labels, and cross-fitting, by which none judges an item whose label it saw."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np
from numpy.typing import NDArray
from pydantic import model_validator

from calibrate.config.settings import UserPath
from calibrate.errors import Unavailable
from calibrate.judges.core.safely import judge_safely
from calibrate.judges.core.spec import JudgeSpec, Needs
from calibrate.judges.learning.saved import State
from calibrate.stats.groups import assign_folds
from calibrate.verdicts import Item, Judge, Judgement, Labels, TaskName

MIN_PER_CLASS = 8
TOO_FEW = f"too few labels to fit: each training fold needs {MIN_PER_CLASS} FAIL and {MIN_PER_CLASS} PASS items"


@dataclass(frozen=True)
class Folds:
    """How items are dealt into parts for cross-fitting. A group is never split."""

    count: int
    seed: int

    def split(self, labels: Sequence[Labels]) -> list[tuple[list[int], list[int]]]:
        """Returns the places of the training items and of the held-out ones, for each fold that has any."""
        assigned = assign_folds([label.group for label in labels], self.count, self.seed)
        return [
            ([i for i, f in enumerate(assigned) if f != fold], [i for i, f in enumerate(assigned) if f == fold])
            for fold in sorted(set(assigned))
        ]


# The stage between a spec that learns and its judge. It returns a judge of the tasks that had labels enough, and raises
# Unavailable where none had.
Learner = Callable[[Sequence[Item], Sequence[Labels], Folds], Judge]


@runtime_checkable
class Savable(Judge, Protocol):
    """A fitted judge that is nothing but numbers, so that `calibrate fit` can save it."""

    def state(self) -> State: ...


class FittableSpec(JudgeSpec):
    """The settings of a judge that may need labels."""

    def learner(self, members: Mapping[str, Learner]) -> Learner:
        """Makes what fits it. `members` are the learners of those members that must be fitted along with it."""
        raise NotImplementedError


class LearningSpec(FittableSpec):
    """With `fitted` it is loaded from a file, with `train` it is fitted on that data, and else it is cross-fitted."""

    train: str | tuple[str, ...] | None = None  # one source, or several to learn from together
    fitted: UserPath | None = None

    @model_validator(mode="after")
    def _check_training(self) -> Self:
        if self.train and self.fitted:
            raise ValueError("a judge takes `train` or `fitted`, not both")
        return self

    @property
    def training_sources(self) -> tuple[str, ...]:
        return (self.train,) if self.train and isinstance(self.train, str) else tuple(self.train or ())

    def needs(self) -> Needs:
        return Needs(labels=True, train=self.training_sources, fitted=self.fitted)


@dataclass(frozen=True)
class CrossFitted:
    """Gives each item, which it knows by its id, to the copy that was fitted without that item's fold."""

    tasks: Sequence[TaskName]
    copies: Sequence[Judge]
    fold_of: Mapping[str, int]

    def judge(self, items: Sequence[Item]) -> list[Judgement]:
        judgements: dict[int, Judgement] = {}
        for fold, copy in enumerate(self.copies):
            places = [place for place, item in enumerate(items) if self.fold_of[item.id] == fold]
            judgements.update(zip(places, judge_safely(copy, [items[place] for place in places]), strict=True))
        return [{task: judgements[place][task] for task in self.tasks} for place in range(len(items))]


def cross_fit(
    learner: Learner,
    items: Sequence[Item],
    labels: Sequence[Labels],
    folds: Folds,
    advance: Callable[[int], None] = lambda done: None,
    held_back: Collection[str] = (),
) -> CrossFitted:
    """Fits a copy for each fold on the other folds. The result answers the tasks that every copy could fit.

    `held_back` are the ids of further items, from which nothing is learnt. A copy fitted on all folds gets those.
    """
    copies: list[Judge] = []
    fold_of: dict[str, int] = {}
    for fold, (training, held_out) in enumerate(folds.split(labels)):
        copies.append(learner([items[i] for i in training], [labels[i] for i in training], folds))
        fold_of.update((items[i].id, fold) for i in held_out)
        advance(len(held_out))
    if held_back and items:
        fold_of.update(dict.fromkeys(held_back, len(copies)))
        copies.append(learner(items, labels, folds))
    tasks = [task for task in copies[0].tasks if all(task in copy.tasks for copy in copies)] if copies else []
    if not tasks:
        raise Unavailable(TOO_FEW)
    return CrossFitted(tasks, copies, fold_of)


def targets(items: Sequence[Item], labels: Sequence[Labels], task: TaskName) -> NDArray[Any] | None:
    """Returns 1 for FAIL, 0 for PASS and -1 for an item that teaches nothing; or None where a class has too few."""
    pairs = zip(items, labels, strict=True)
    coded = np.array([-1 if item.lacks_text_for(task) else label.fails.get(task, -1) for item, label in pairs], int)
    return coded if min((coded == 0).sum(), (coded == 1).sum()) >= MIN_PER_CLASS else None
