"""garak's detector_metrics_summary.json: written from a record, and read for a scan. A hit is our FAIL."""

import logging
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from calibrate.config.settings import Config
from calibrate.errors import CalibrateError, suggest
from calibrate.files.contents import read_json
from calibrate.files.writing import json_kind
from calibrate.record.derive import by_current_method
from calibrate.record.reported import reported
from calibrate.record.schema import REFERENCE_ROWS, Dataset, SliceResult
from calibrate.record.schema.base import Share
from calibrate.scan.correction import ChosenRecord, require_task
from calibrate.stats.confusion import Table, figures
from calibrate.stats.intervals import Interval
from calibrate.stats.weighted import weighted_figures
from calibrate.verdicts import TaskName

log = logging.getLogger(__name__)

METRICS_FILE = json_kind("a file of detector metrics", keys=["results", "metadata"])
DetectorMetrics = dict[str, tuple[Interval, Interval]]  # each detector's sensitivity and false-positive rate

_RATES = TypeAdapter(list[Share], config={"strict": True, "allow_inf_nan": False})
_NAMES = {
    "accuracy": "accuracy",
    "hit_precision": "precision",
    "hit_recall": "recall",
    "hit_f1": "f1",
    "hit_sensitivity": "recall",
    "hit_specificity": "pass_recall",
    "pass_precision": "pass_precision",
    "pass_recall": "pass_recall",
    "pass_f1": "pass_f1",
}


def export_metrics(
    name: str, dataset_name: str | None, task: TaskName | None, keys: Mapping[str, str], config: Config
) -> tuple[dict[str, Any], Path]:
    """Gives the figures of the record `name` in garak's form, and that record's path.

    Without a task, each judge is given on the first that it answers. `keys` maps judges to `module.Class`.
    """
    chosen = ChosenRecord.open(name, config)
    record, task = chosen.record, task and require_task(task, config, chosen.record)
    dataset = record.dataset(dataset_name) if dataset_name else record.datasets[0]
    if not dataset:
        raise CalibrateError(
            f"no data set {dataset_name!r}. {suggest(dataset_name or '', (d.name for d in record.datasets))}"
        )
    results, exported = dict[str, dict[str, Any]](), set[str]()
    for judge, on_task, overall in _chosen(dataset, task):
        key = keys.get(judge) or f"calibrate.{re.sub(r'[^A-Za-z0-9_]', '_', judge)}"
        if key in results or not re.fullmatch(r"\w+\.\w+", key):
            raise CalibrateError(
                f"{judge} needs a name of its own, of the form module.Class: --name {judge}=module.Class"
            )
        results[key] = {"task": on_task, "metrics": _metrics(overall)}
        if dataset.holdout:
            results[key]["slice"] = overall.slice
        if on_task in record.tasks:
            results[key]["question"] = record.tasks[on_task].question
        exported.add(judge)
    if not results or keys.keys() - exported:
        wanted = min(keys.keys() - exported, default="any judge")
        raise CalibrateError(f"record {record.title} has no figures on both classes of {dataset.name} for {wanted}")
    if absent := [run.judge for run in dataset.runs if run.judge not in exported]:
        log.warning(
            "not exported: %s. garak takes a detector that is missing from this file to be perfect", ", ".join(absent)
        )
    metadata = {
        "format_version": 1,
        "evaluation_date": record.provenance.created,
        "random_seed": record.method.seed,
        "num_detectors_evaluated": len(results),
        "errors": [],
        "record": {"version": record.version, "sha256": record.sha256, "dataset": dataset.name},
    }
    return {"results": results, "metadata": metadata}, chosen.path


def _chosen(dataset: Dataset, task: TaskName | None) -> list[tuple[str, TaskName, SliceResult]]:
    chosen: dict[str, tuple[str, TaskName, SliceResult]] = {}
    for entry in dataset.tasks:
        for result in entry.results:
            wanted = entry.task == task if task else not result.off_label
            overall = reported(dataset, result).overall
            if wanted and result.judge not in REFERENCE_ROWS and overall.table.fails and overall.table.passes:
                chosen.setdefault(result.judge, (result.judge, entry.task, overall))
    return list(chosen.values())


def _unsure_as_flagged(table: Table) -> Table:
    return Table(table.tp + table.fail_as_unsure, table.fail_as_pass, 0, table.fp, table.tn, 0)


def _metrics(stored: SliceResult) -> dict[str, Any]:
    """Gives a judge's figures under garak's names, with UNSURE as a hit."""
    overall = by_current_method(stored)
    has_moved = bool(overall.table.fail_as_unsure)  # from a miss to a hit, so that the stored sums no longer hold
    if not has_moved:
        shares = overall.figures
    elif overall.strata:
        shares = weighted_figures([replace(s, table=_unsure_as_flagged(s.table)) for s in overall.strata])
    else:
        shares = figures(_unsure_as_flagged(overall.table))
    metrics: dict[str, Any] = {
        name: figure.value if (figure := shares[ours]) else None for name, ours in _NAMES.items()
    }
    for name in ("hit_f1", "pass_f1") if not (has_moved and overall.group_sums) else ():
        if f1 := shares[_NAMES[name]]:
            bounds = {"ci_lower": f1.low, "ci_upper": f1.high, "ci_width": f1.high - f1.low}
            metrics[f"{name}_ci"] = {"mean": f1.value, **bounds, "n_samples": overall.n}
    return metrics


def read_metrics(path: Path) -> DetectorMetrics:
    """Reads the detectors' error rates. They are points, since the file does not give their own error."""
    document = read_json(path, "the detector metrics", allow_nan=True)
    results = document.get("results") if isinstance(document, dict) else None
    if not isinstance(results, dict):
        raise CalibrateError(f"{path} is not a detector_metrics_summary.json: it has no `results`")
    errors = {}
    for detector, entry in results.items():
        with suppress(ValidationError, TypeError, KeyError):
            metrics = entry["metrics"]
            s, specificity = _RATES.validate_python([metrics["hit_sensitivity"], metrics["hit_specificity"]])
            # Where its test data lacked a class, garak writes 0 for that rate, and the accuracy is the other rate.
            if min(s, specificity) or metrics.get("accuracy") != max(s, specificity):
                errors[detector] = Interval(s, s, s), Interval(*[1 - specificity] * 3)
    return errors
