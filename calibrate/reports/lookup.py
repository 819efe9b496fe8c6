"""Finds one judge's figures in a record, or says exactly why they are not there."""

from dataclasses import dataclass

from calibrate.errors import CalibrateError, suggest
from calibrate.record.derive import by_current_method
from calibrate.record.reported import reported_slice
from calibrate.record.schema import REWRITE, Dataset, JudgeResult, Record, SliceResult


@dataclass(frozen=True)
class Figures:
    """One slice's figures, with the result and the data set that they belong to."""

    dataset: Dataset
    result: JudgeResult
    slice: SliceResult


def why_absent(dataset: Dataset, task: str, judge: str, slice_name: str) -> str:
    """Says why a data set has no figures for this task, judge and slice."""
    run, result = dataset.run(judge), dataset.result(task, judge)
    if result and run and run.not_rewritten and slice_name.startswith(f"{REWRITE}="):
        return f"{judge} was not tested on rewrites: {run.not_rewritten}"
    if result and result.slice(slice_name):
        return f"no item of the slice {slice_name!r} is in the held-out part"
    if result:
        return f"there is no slice {slice_name!r}. {suggest(slice_name, (entry.slice for entry in result.all_slices))}"
    if not run:
        return f"there is no judge {judge!r}. {suggest(judge, (entry.judge for entry in dataset.runs))}"
    if reason := run.reason or next((why for name, why in run.tasks_not_measured.items() if name == task), None):
        return f"{judge} is not measured: {reason}"
    return f"{judge} does not answer {task}" if dataset.task(task) else f"there are no labels for {task}"


def look_up(record: Record, judge: str, task: str, slice_name: str, dataset_name: str | None) -> Figures:
    """Finds a slice's figures, with intervals by today's method. Without a data set's name, the first that has them."""
    datasets = [dataset for dataset in record.datasets if dataset_name in (None, dataset.name)]
    if not datasets:
        known = (dataset.name for dataset in record.datasets)
        raise CalibrateError(f"the record has no data set {dataset_name!r}. {suggest(dataset_name or '', known)}")
    for dataset in datasets:
        if (result := dataset.result(task, judge)) and (entry := reported_slice(dataset, result, slice_name)):
            return Figures(dataset, result, by_current_method(entry))
    nearest = next((dataset for dataset in datasets if dataset.run(judge)), datasets[0])
    raise CalibrateError(f"in record {record.title}, on {nearest.name}, {why_absent(nearest, task, judge, slice_name)}")
