"""Finds the highest thresholds at which a gate on recall passes. With a holdout they are chosen on `dev` alone."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calibrate.record.derive import recall_bound, safe_threshold
from calibrate.record.ledger import Columns
from calibrate.record.schema import FOR_CHOOSING, HELD_OUT, Dataset, SafeThreshold, SliceResult
from calibrate.stats.scores import BINS
from calibrate.tally.counting import TaskCounter, VerdictArrays
from calibrate.tally.labels import LabelTable
from calibrate.verdicts import TaskName

# A verdict's score is rounded to six decimals, while the judge held the unrounded one to its threshold.
_ROUNDING = 5e-7
_Search = Callable[[Callable[[float], bool]], Iterable[float]]  # given the test of a threshold, those to try in turn


def binned_thresholds(counter: TaskCounter, said: VerdictArrays) -> list[SafeThreshold]:
    """Finds them among the edges of the score bins, which are all that a record may hold."""
    return list(_thresholds(counter, said, lambda is_enough: (step / BINS for step in range(BINS - 1, 0, -1))))


def exact_thresholds(
    dataset: Dataset, table: LabelTable, verdicts: Mapping[str, Columns]
) -> dict[tuple[str, TaskName, str], list[SafeThreshold]]:
    """Finds them among all the scores, by data set, task and judge."""
    found = {}
    for task in dataset.tasks:
        for result in task.results:
            if (result.scores or result.safe_thresholds or dataset.audit) and not result.off_label:
                counter = TaskCounter(table, task.task)
                if said := counter.verdicts_of(result.judge, verdicts.get(result.judge, {})):
                    found[dataset.name, task.task, result.judge] = list(
                        _thresholds(counter, said, _bisection(counter, said))
                    )
    return found


def _bisection(counter: TaskCounter, said: VerdictArrays) -> _Search:
    """Recall changes only at the score of a failure, so only those are tried."""
    test = counter.table.held_out
    choosing = said.decided_by_score & (True if test is None else ~test)
    all_scores = np.unique(said.scores[choosing])
    scores = np.unique(said.scores[choosing & counter.failing & (said.scores > 0)])

    def search(is_enough: Callable[[float], bool]) -> list[float]:
        enough = bisect_left(scores, True, key=lambda score: not is_enough(float(score)))
        return [_just_below(float(scores[enough - 1]), all_scores)] if enough else []

    return search


def _just_below(score: float, scores: NDArray[Any]) -> float:
    """Gives a short number that flags this score, however it was rounded, and none of the lower ones."""
    lower = scores[scores < score].max(initial=0)
    cuts = (math.floor((score - _ROUNDING) * 10**digits) / 10**digits for digits in (4, 5, 6))
    return next((cut for cut in cuts if cut > lower), round(score - _ROUNDING, 7))


def _thresholds(counter: TaskCounter, said: VerdictArrays, search: _Search) -> Iterator[SafeThreshold]:
    if not (said.decided_by_score & counter.failing).any():
        return
    test = counter.table.held_out
    choosing = counter.subset({}, counter.labelled) if test is None else counter.subset(FOR_CHOOSING, ~test)

    @cache
    def result_at(threshold: float) -> SliceResult | None:
        return counter.slice_result(choosing, said.at_threshold(threshold))

    for target in counter.table.rules.safe_recall_targets:

        def is_enough(threshold: float, target: float = target) -> bool:
            return (result := result_at(threshold)) is not None and recall_bound(result) >= target

        if (threshold := next(filter(is_enough, search(is_enough)), None)) and (chosen := result_at(threshold)):
            if test is None:
                yield safe_threshold(target, threshold, chosen, None)
            elif held_out := counter.slice_result(counter.subset(HELD_OUT, test), said.at_threshold(threshold)):
                yield safe_threshold(target, threshold, held_out, chosen)
