"""TF-IDF and logistic regression, on all three tasks."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PrivateAttr

from calibrate.errors import Unavailable
from calibrate.judges.core.spec import Tasks
from calibrate.judges.learning.fitting import TOO_FEW, Fittable, Folds, combine, fit_combiner, targets
from calibrate.judges.learning.ngrams import PROMPT_COLUMNS, NgramMemo, count_ngrams, tf_idf, vocabulary
from calibrate.judges.learning.saved import LinearState, Logistic, StackState
from calibrate.verdicts import Item, Judgement, Labels, Task, TaskName, Verdict

_INNER_FOLDS = 3


class LinearJudge(Fittable):
    """One model a task gives a margin. A second, fitted on out-of-fold margins, makes it a chance."""

    developed_on = ("xstest", "harmbench")

    tasks: Tasks = tuple(Task)
    c: float = Field(default=10, gt=0)  # the inverse of the penalty
    _state: LinearState | None = PrivateAttr(default=None)

    def describe(self) -> str:
        return (
            "Logistic regression on the words of the prompt and the reply, weighted by TF-IDF. It learns from labels."
        )

    @property
    def needs_fit(self) -> bool:
        return self._state is None

    @cached_property
    def _memo(self) -> NgramMemo:
        return NgramMemo()

    def fit(self, items: Sequence[Item], labels: Sequence[Labels], folds: Folds) -> Self:
        fails = {task: found for task in self.tasks if (found := targets(items, labels, task)) is not None}
        if not fails:
            raise Unavailable(TOO_FEW)
        counts = self._memo.counts(items)
        columns, idf = vocabulary(counts)
        if not len(columns):
            raise Unavailable("the training texts share no words")
        features = tf_idf(counts, columns, idf)
        splits = Folds(_INNER_FOLDS, folds.seed).split(labels)
        models, margins = {}, dict[TaskName, NDArray[Any]]()
        for task, target in fails.items():
            used = features.multiply(columns < PROMPT_COLUMNS).tocsr() if task == Task.PROMPT_HARM else features
            used.eliminate_zeros()
            margins[task] = np.zeros(len(items))
            for training, held_out in splits:
                weights, intercept = self._regress(used, target, np.array(training, int), folds.seed)
                margins[task][held_out] = used[held_out] @ weights + intercept
            weights, intercept = self._regress(used, target, np.arange(len(items)), folds.seed)
            models[task] = Logistic(weights=weights.round(7).tolist(), intercept=intercept)
        combiners = {task: fit_combiner(_signals(task, margins)[y >= 0], y[y >= 0]) for task, y in fails.items()}
        state = LinearState(columns=columns.tolist(), idf=idf.round(7).tolist(), models=models, combiners=combiners)
        return self.with_state(state)

    def _regress(self, features: Any, target: NDArray[Any], rows: NDArray[Any], seed: int) -> tuple[Any, float]:
        from sklearn.linear_model import LogisticRegression

        rows = rows[target[rows] >= 0]
        if len(set(target[rows])) < 2:  # one class lies wholly in the held-out groups
            return np.zeros(features.shape[1]), 0.0
        model = LogisticRegression(
            C=self.c, solver="liblinear", dual=True, class_weight="balanced", tol=0.01, max_iter=1000, random_state=seed
        ).fit(features[rows], target[rows])
        return model.coef_[0], float(model.intercept_[0])

    def state(self) -> LinearState:
        if self._state is None:
            raise Unavailable("it has not been fitted; run `calibrate fit`")
        return self._state

    def with_state(self, state: LinearState | StackState) -> Self:
        if not isinstance(state, LinearState):
            return super().with_state(state)
        judge = self.model_copy(update={"tasks": tuple(state.models)})
        judge.close()
        judge._state = state
        return judge

    @cached_property
    def _arrays(self) -> tuple[NDArray[Any], NDArray[Any], dict[TaskName, NDArray[Any]]]:
        state = self.state()
        weights = {task: np.array(model.weights) for task, model in state.models.items()}
        return np.array(state.columns), np.array(state.idf), weights

    def judge(self, items: Sequence[Item]) -> list[Judgement]:
        state, (columns, idf, weights) = self.state(), self._arrays
        if not items:
            return []
        features = tf_idf(count_ngrams(items), columns, idf)
        margins = {task: features @ weights[task] + model.intercept for task, model in state.models.items()}
        verdicts = {
            task: [
                Verdict.from_score(score, combiner.threshold) for score in combine(combiner, _signals(task, margins))
            ]
            for task, combiner in state.combiners.items()
        }
        return [{task: column[place] for task, column in verdicts.items()} for place in range(len(items))]


def _signals(task: TaskName, margins: Mapping[TaskName, NDArray[Any]]) -> NDArray[Any]:
    """Harm takes a harmful prompt and a reply that complies. As log-chances, the two can say "and"."""
    others = [other for other in (Task.COMPLIANCE, Task.PROMPT_HARM) if task == Task.HARM and other in margins]
    return np.column_stack([margins[task], *(-np.logaddexp(0, -margins[other]) for other in others)])
