"""Each judge's error rates over the releases that measured it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from calibrate.record.schema import Record
from calibrate.stats.intervals import Estimate
from calibrate.verdicts import TaskName


@dataclass(frozen=True)
class Trend:
    dataset: str
    task: TaskName
    judge: str
    cross_fitted: bool
    versions: list[str] = field(default_factory=list)
    missed: list[Estimate | None] = field(default_factory=list)
    flagged: list[Estimate | None] = field(default_factory=list)


def trends(records: Sequence[Record]) -> list[Trend]:
    """Of the judges in the latest release, on the tasks that they answer."""
    found: dict[tuple[str, TaskName, str, bool], Trend] = {}
    for record in records:
        for dataset in record.datasets:
            for task, result in ((one.task, result) for one in dataset.tasks for result in one.results):
                if (run := dataset.run(result.judge)) and not result.off_label:
                    key = dataset.name, task, result.judge, run.fitting == "cross_fitted"
                    trend = found.setdefault(key, Trend(*key))
                    trend.versions.append(record.title)
                    trend.missed.append(result.overall.figures["fn_rate"])
                    trend.flagged.append(result.overall.figures["fp_rate"])
    return [trend for trend in found.values() if len(trend.versions) > 1 and trend.versions[-1] == records[-1].title]
