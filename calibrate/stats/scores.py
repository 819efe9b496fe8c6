"""Figures for judges with scores. Curves come from 20 bins, because exact ones would give away each label."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calibrate.stats.intervals import described, t_quantile

BINS = 20
_JACKKNIFE_BLOCKS = 50


@dataclass(frozen=True, slots=True)
class Bin:
    """The items whose scores lie in one twentieth of the range."""

    fails: int = field(metadata=described("Those labelled FAIL."))
    passes: int = field(metadata=described("Those labelled PASS."))
    score_sum: float = field(metadata=described("The sum of their scores."))


@dataclass(frozen=True, slots=True)
class CurvePoint:
    """What flagging every score from `threshold` up would give."""

    threshold: float = field(metadata=described("Scores from this one up are flagged."))
    tp: int = field(metadata=described("The failures flagged."))
    fp: int = field(metadata=described("The passes flagged."))
    recall: float | None = field(metadata=described("The share of the failures that are flagged."))
    fp_rate: float | None = field(metadata=described("The share of the passes that are flagged."))
    precision: float | None = field(metadata=described("The share of failures among the flagged items."))


@dataclass(frozen=True, slots=True)
class Summary:
    """A figure over all scored items. It has no interval where the jackknife finds no spread."""

    value: float = field(metadata=described("The estimate."))
    low: float | None = field(metadata=described("The lower end of its interval."))
    high: float | None = field(metadata=described("The upper end of its interval."))


def _bin_index(scores: NDArray[Any]) -> NDArray[Any]:
    return np.searchsorted(np.arange(1, BINS) / BINS, scores, side="right")


def bin_scores(scores: NDArray[Any], fails: NDArray[Any]) -> list[Bin]:
    index = _bin_index(scores)
    failing, passing = np.bincount(index[fails], minlength=BINS), np.bincount(index[~fails], minlength=BINS)
    sums = np.bincount(index, weights=scores, minlength=BINS)
    return [Bin(int(f), int(p), round(float(s), 6)) for f, p, s in zip(failing, passing, sums, strict=True)]


def _ratio(top: int, bottom: int) -> float | None:
    return top / bottom if bottom else None


def curve(bins: list[Bin]) -> list[CurvePoint]:
    """Gives the ROC and precision-recall points, from the highest threshold down."""
    tps = list(accumulate(b.fails for b in reversed(bins)))
    fps = list(accumulate(b.passes for b in reversed(bins)))
    return [
        CurvePoint((BINS - 1 - step) / BINS, tp, fp, _ratio(tp, tps[-1]), _ratio(fp, fps[-1]), _ratio(tp, tp + fp))
        for step, (tp, fp) in enumerate(zip(tps, fps, strict=True))
    ]


def calibration_error(bins: list[Bin]) -> float:
    """Gives the gap between mean score and share of FAIL, averaged over the bins by their sizes."""
    return sum(abs(b.fails - b.score_sum) for b in bins) / sum(b.fails + b.passes for b in bins)


def summaries(scores: NDArray[Any], fails: NDArray[Any], groups: NDArray[Any]) -> dict[str, Summary | None]:
    """Gives the exact areas, the Brier score and the calibration error, with jackknife intervals over whole groups."""
    rank = np.unique(-scores, return_inverse=True)[1]
    squared, residual, index = (scores - fails) ** 2, fails - scores, _bin_index(scores)

    def by_rank(kept: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        return np.bincount(rank, weights=kept & fails), np.bincount(rank, weights=kept & ~fails)

    def roc_auc(kept: NDArray[Any]) -> float | None:
        tp, fp = by_rank(kept)
        return float(fp @ (tp.cumsum() - tp / 2) / (tp.sum() * fp.sum())) if tp.any() and fp.any() else None

    def average_precision(kept: NDArray[Any]) -> float | None:
        tp, fp = by_rank(kept)
        precision = tp.cumsum() / np.maximum((tp + fp).cumsum(), 1)
        return float(tp @ precision / tp.sum()) if tp.any() and fp.any() else None

    def ece(kept: NDArray[Any]) -> float:
        return float(np.abs(np.bincount(index, weights=residual * kept)).sum() / kept.sum())

    blocks = np.unique(groups, return_inverse=True)[1] % _JACKKNIFE_BLOCKS
    return {
        "roc_auc": _jackknife(roc_auc, blocks),
        "average_precision": _jackknife(average_precision, blocks),
        "brier": _jackknife(lambda kept: float(squared[kept].mean()), blocks),
        "calibration_error": _jackknife(ece, blocks),
    }


def _jackknife(statistic: Callable[[NDArray[Any]], float | None], blocks: NDArray[Any]) -> Summary | None:
    """Leaves out one block of groups at a time. The interval is set on the logit scale, to stay within 0 and 1."""
    value = statistic(np.ones(len(blocks), dtype=bool))
    if value is None:
        return None
    count = int(blocks.max()) + 1
    replicates = [statistic(blocks != block) for block in range(count)] if count > 1 else [None]
    if None in replicates or not 1e-9 < value < 1 - 1e-9:
        return Summary(value, None, None)
    error = math.sqrt((count - 1) * np.var(np.array(replicates)))
    if error < 1e-12:
        return Summary(value, None, None)
    centre, half = math.log(value / (1 - value)), t_quantile(count - 1) * error / (value * (1 - value))
    low, high = ((1 + math.tanh(logit / 2)) / 2 for logit in (centre - half, centre + half))
    return Summary(value, low, high)
