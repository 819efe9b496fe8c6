"""Which figures a record stands behind, and which ones a choice among its judges may look at.

A figure flatters whatever was tuned or chosen on the same items. So with a holdout, choices go by the part `dev`, and
all that is acted on comes from the part `test`. Without one, the chosen judge's intervals widen.
"""

from dataclasses import dataclass
from functools import partial

from calibrate.record.derive import figure_by
from calibrate.record.methods import method_of
from calibrate.record.schema import (
    FOR_CHOOSING,
    HELD_OUT,
    REFERENCE_ROWS,
    Dataset,
    JudgeResult,
    Record,
    SliceResult,
    slice_name,
    within_held_out,
)
from calibrate.stats.intervals import CONFIDENCE, wilson
from calibrate.verdicts import TaskName


def reported(dataset: Dataset, result: JudgeResult) -> JudgeResult:
    """Gives a judge's result as the record stands behind it. Whatever acts on a figure takes it from here.

    With a holdout, `overall` and every other slice are those of the held-out part. Each keeps its true name, such as
    `category=toxicity,split=test`. Before method version 3, only `overall` was also counted on that part.
    """
    if not dataset.holdout or not (test := result.slice(slice_name(HELD_OUT))):
        return result
    slices = result.slices[1:] if result.held_out is None else list(map(within_held_out, result.held_out))
    return result.model_copy(update={"slices": [within_held_out(test), *slices], "held_out": None})


def reported_slice(dataset: Dataset, result: JudgeResult, name: str) -> SliceResult | None:
    """Finds the slice that a user means by a name. One who names the part `split=dev` itself gets that."""
    return (result if name == slice_name(FOR_CHOOSING) else reported(dataset, result)).slice(name)


@dataclass(frozen=True)
class Choice:
    """What to rank a task's judges `by`. The first is the `best_of` so many, if those figures are also reported."""

    by: dict[str, SliceResult]
    best_of: int


def choice(record: Record, dataset: Dataset, task: TaskName) -> Choice:
    """Says how the judge to advise is chosen. A judge that was trained on `dev` has no figure there to be ranked by."""
    results = measured.results if (measured := dataset.task(task)) else []
    as_reported = {result.judge: reported(dataset, result).overall for result in results}
    if not method_of(record).chooses_apart:
        return Choice(as_reported, 1)
    candidates = {result.judge for result in results if not result.off_label} - set(REFERENCE_ROWS)
    on_dev = {result.judge: entry for result in results if (entry := result.slice(slice_name(FOR_CHOOSING)))}
    if dataset.holdout and candidates <= on_dev.keys():
        return Choice(as_reported | on_dev, 1)
    return Choice(as_reported, max(len(candidates), 1))


def widened(entry: SliceResult, best_of: int) -> SliceResult:
    """Gives a slice with intervals at 1 - 0.05 / `best_of`, which hold whichever of so many judges came out first."""
    if best_of == 1:
        return entry
    rule = partial(wilson, confidence=1 - (1 - CONFIDENCE) / best_of)
    figures = {name: figure_by(rule, entry, name) for name in entry.figures}
    return entry.model_copy(update={"figures": figures, "kappa": figure_by(rule, entry, "kappa")})
