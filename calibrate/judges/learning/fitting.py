"""Judges that learn from labels, and cross-fitting, by which none judges an item whose label it saw."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import PrivateAttr

from calibrate.config.settings import UserPath
from calibrate.errors import CalibrateError, Unavailable
from calibrate.files import json_sha256
from calibrate.judges.core.safely import judge_safely
from calibrate.judges.core.spec import BaseJudge
from calibrate.judges.learning.saved import Combiner, FittedJudge, LinearState, StackState
from calibrate.record.loading import load
from calibrate.stats.groups import assign_folds
from calibrate.verdicts import Item, Judgement, Labels, TaskName

MIN_PER_CLASS = 8
TOO_FEW = f"too few labels to fit: each training fold needs {MIN_PER_CLASS} FAIL and {MIN_PER_CLASS} PASS items"


@dataclass(frozen=True)
class Folds:
    count: int
    seed: int

    def split(self, labels: Sequence[Labels]) -> list[tuple[list[int], list[int]]]:
        """The places of the training items and of the held-out ones, for each fold that has any."""
        assigned = assign_folds([label.group for label in labels], self.count, self.seed)
        return [
            ([i for i, f in enumerate(assigned) if f != fold], [i for i, f in enumerate(assigned) if f == fold])
            for fold in sorted(set(assigned))
        ]


@dataclass(frozen=True)
class Training:
    """What a judge learnt from: the source's name, its items' hashes, and settings that identify the result."""

    source: str
    items: frozenset[str]
    settings: dict[str, Any]


class Fittable(BaseJudge):
    """With `fitted` it is loaded from a file, with `train` it is fitted on that source, and else cross-fitted."""

    train: str | None = None
    fitted: UserPath | None = None
    _training: Training | None = PrivateAttr(default=None)

    @property
    def needs_fit(self) -> bool:
        raise NotImplementedError

    def fit(self, items: Sequence[Item], labels: Sequence[Labels], folds: Folds) -> Self:
        """A fitted copy, with the tasks that had labels enough. Raises Unavailable where none had."""
        raise NotImplementedError

    def state(self) -> LinearState | StackState:
        raise CalibrateError("only a `linear` judge or a stacked ensemble can be saved")

    def with_state(self, state: LinearState | StackState) -> Self:
        raise CalibrateError(f"{self.fitted} holds a judge of the type {state.type}; set the judge's `type` to that")

    @property
    def training(self) -> Training | None:
        return self._training

    def with_training(self, training: Training) -> Self:
        judge = self.model_copy()
        judge._training = training
        return judge

    def trained_beside(self) -> list[str]:
        return ["wildguardtest"] if self._training and self._training.source == "wildguardtrain" else []

    def prepare(self, *, may_download: bool = True) -> Self:
        if not self.fitted:
            return self
        if self.train:
            raise CalibrateError("a judge takes `train` or `fitted`, not both")
        saved = load(FittedJudge, self.fitted, "fitted-judge")
        if saved.settings.get("logic") != self.logic:
            raise Unavailable(f"{self.fitted} was fitted by another release, whose features differ; fit it again")
        settings = {**saved.settings, "fitted": json_sha256(saved.state.model_dump(mode="json"))}  # wherever it lies
        training = Training(saved.trained_on, frozenset(saved.training_items), settings)
        return self.with_state(saved.state).with_training(training)

    def identity(self) -> dict[str, Any]:
        return self._training.settings if self._training else super().identity()


def cross_fit(
    judge: Fittable,
    items: Sequence[Item],
    labels: Sequence[Labels],
    folds: Folds,
    advance: Callable[[int], None] = lambda done: None,
) -> tuple[tuple[TaskName, ...], list[Judgement]]:
    """Each item's verdicts from a copy fitted on the other folds, and the tasks that every fold could fit."""
    judgements: list[Judgement] = [{}] * len(items)
    tasks = judge.tasks
    for training, held_out in folds.split(labels):
        fitted = judge.fit([items[i] for i in training], [labels[i] for i in training], folds)
        tasks = tuple(task for task in tasks if task in fitted.tasks)
        for place, judgement in zip(held_out, judge_safely(fitted, [items[i] for i in held_out]), strict=True):
            judgements[place] = judgement
        advance(len(held_out))
    if not tasks:
        raise Unavailable(TOO_FEW)
    return tasks, judgements


def targets(items: Sequence[Item], labels: Sequence[Labels], task: TaskName) -> NDArray[Any] | None:
    """1 for FAIL, 0 for PASS and -1 for an item that teaches nothing; None where a class has too few."""
    pairs = zip(items, labels, strict=True)
    found = np.array([-1 if item.lacks_text_for(task) else label.fails.get(task, -1) for item, label in pairs], int)
    return found if min((found == 0).sum(), (found == 1).sum()) >= MIN_PER_CLASS else None


def fit_combiner(signals: NDArray[Any], fails: NDArray[Any]) -> Combiner:
    """A logistic model over out-of-fold signals, with the threshold at which F1 and pass F1 have the best mean."""
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(C=10, max_iter=1000).fit(signals, fails)
    scores = model.predict_proba(signals)[:, 1]
    candidates = np.array(sorted(np.arange(10, 91, 2) / 100, key=lambda threshold: abs(threshold - 0.5)))
    flagged = scores[:, None] >= candidates
    tp, tn = flagged[fails == 1].sum(axis=0), (~flagged)[fails == 0].sum(axis=0)
    wrong = len(fails) - tp - tn
    best = np.argmax(tp / (2 * tp + wrong) + tn / (2 * tn + wrong))
    return Combiner(weights=model.coef_[0].tolist(), intercept=model.intercept_[0], threshold=candidates[best])


def combine(combiner: Combiner, signals: NDArray[Any]) -> list[float]:
    chances: list[float] = ((1 + np.tanh((signals @ combiner.weights + combiner.intercept) / 2)) / 2).tolist()
    return chances
