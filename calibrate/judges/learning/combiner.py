"""The last step of a judge that learns, which turns a few signals into the chance of FAIL."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from calibrate.judges.learning.saved import Combiner


def fit_combiner(signals: NDArray[Any], fails: NDArray[Any]) -> Combiner:
    """Fits a logistic model to out-of-fold signals, and picks the threshold with the best mean F1 of both classes."""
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
