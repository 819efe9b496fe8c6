"""What a record says of the audit that labelled a data set."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calibrate.errors import CalibrateError
from calibrate.record.schema import Audit
from calibrate.reports.audit import relabelled_sentence
from calibrate.verdicts import TaskName

_MANY_REPEATS = 0.1  # the share of an audit's labelled items whose prompt may repeat before the record warns of it


def describe_audit(
    name: str, design: Audit, strata: NDArray[Any], fails: Mapping[TaskName, NDArray[Any]], groups: NDArray[Any]
) -> tuple[Audit, dict[TaskName, NDArray[Any]]]:
    """Describes the audit for the record, and keeps the tasks that have a label in each stratum, as weights need.

    `strata`, `groups` and each task's `fails` have a number for each item, which is negative where it has none.
    """
    task = design.task if design.task in fails else next(iter(fails))
    unlabelled = {
        task_name: [part.name for code, part in enumerate(design.strata) if (labels[strata == code] < 0).all()]
        for task_name, labels in fails.items()
    }
    if unlabelled[task]:
        raise CalibrateError(
            f"{name}: no item of the stratum {unlabelled[task][0]!r} has a label for {task}, so nothing is known of "
            "that part of the scan. Label or settle some of its items, and run `calibrate audit read` again"
        )
    labelled = fails[task] >= 0
    count, drawn = int(labelled.sum()), int((strata >= 0).sum())
    repeated, weighted = count - len(np.unique(groups[labelled])), design.weighted
    warnings = [relabelled_sentence(design.relabelled)] if design.relabelled else []
    if count < drawn:
        warnings.append(
            f"Of the {drawn:,} items drawn, {drawn - count:,} got no settled label, and the figures leave those out."
        )
    if weighted and repeated > _MANY_REPEATS * count:
        warnings.append(
            f"Of the {count:,} labelled items, {repeated:,} repeat another one's prompt. The intervals take the items "
            "as independent, so they may be too narrow for other prompts."
        )
    not_weighted = ["the curves, areas and reliability of judges' scores"] if weighted else []
    not_weighted += [
        f"the task {task_name}, which has no label in one stratum" for task_name, gaps in unlabelled.items() if gaps
    ]
    found = {"task": task, "repeated_prompts": repeated, "not_weighted": not_weighted, "warnings": warnings}
    audit = design.model_copy(update=found)
    return audit, {task_name: labels for task_name, labels in fails.items() if not unlabelled[task_name]}
