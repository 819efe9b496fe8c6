"""TF-IDF and logistic regression, on any task that has labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from calibrate.errors import Unavailable
from calibrate.judges.core.unread import marking_unread
from calibrate.judges.learning.fitting import Folds, Learner
from calibrate.judges.learning.heads import Heads, HeadsSpec, OutOfFold, fit_heads, learnable
from calibrate.judges.learning.ngrams import PROMPT_COLUMNS, TEXT_COLUMNS, NgramMemo, tf_idf, vocabulary
from calibrate.judges.learning.saved import LinearState
from calibrate.verdicts import Item, Judgement, Labels, TaskName


class LinearSpec(HeadsSpec):
    code_version = 3

    c: float = Field(default=10, gt=0)  # the inverse of the penalty

    def describe(self) -> str:
        return (
            "Logistic regression on the words of the prompt, the reply and any tool calls, weighted by TF-IDF. "
            "It learns from labels."
        )

    def learner(self, members: Mapping[str, Learner]) -> Learner:
        return partial(self._fit, NgramMemo(self.reply_reader()))

    def _fit(self, memo: NgramMemo, items: Sequence[Item], labels: Sequence[Labels], folds: Folds) -> "LinearJudge":
        from sklearn.linear_model import LogisticRegression

        fails, counts = learnable(self.tasks, items, labels), memo.counts(items)
        columns, idf = vocabulary(counts)
        if not len(columns):
            raise Unavailable("the training texts share no words")
        features = tf_idf(counts, columns, idf, np.float32)
        del counts  # the solver is about to copy the features, which is the peak of memory
        solver = {"solver": "liblinear", "dual": True, "tol": 0.01, "max_iter": 1000, "random_state": folds.seed}
        model = partial(LogisticRegression, C=self.c, **solver)
        fitted = fit_heads(features, int((columns < PROMPT_COLUMNS).sum()), fails, items, labels, folds.seed, model)
        return LinearJudge(memo, columns, idf.round(7), fitted.heads, fitted)


@dataclass(frozen=True)
class LinearJudge:
    memo: NgramMemo
    ngrams: NDArray[Any]
    idf: NDArray[Any]
    heads: Heads
    out_of_fold: OutOfFold | None = None

    @property
    def tasks(self) -> Sequence[TaskName]:
        return tuple(self.heads.combiners)

    def state(self) -> LinearState:
        return LinearState(
            logic=LinearSpec.code_version,
            columns=self.ngrams.tolist(),
            idf=self.idf.tolist(),
            models=self.heads.models(),
            combiners=self.heads.combiners,
        )

    def judge(self, items: Sequence[Item]) -> list[Judgement]:
        if not items:
            return []
        judgements = self.heads.judge(tf_idf(self.memo.recall(items), self.ngrams, self.idf, np.float64))
        return marking_unread(items, judgements, self._tasks_with_actions)

    @cached_property
    def _tasks_with_actions(self) -> list[TaskName]:
        return self.heads.tasks_that_weigh(int((self.ngrams < TEXT_COLUMNS).sum()))
