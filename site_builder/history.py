"""What the pages say across releases: the list of versions, and each judge's error rates over time."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from calibrate.files import file_sha256
from calibrate.record.schema import Dataset, Record, TaskResult
from calibrate.stats.intervals import Estimate
from calibrate.verdicts import TaskName
from site_builder.content import Edition


@dataclass(frozen=True)
class Published:
    """A release whose own pages are written. Its `record` is a copy that holds only the overall figures."""

    edition: Edition
    record: Record
    file_sha256: str


def published(edition: Edition, record: Record) -> Published:
    """Leaves out the slices, scores and comparisons, so that a site of many releases stays small in memory."""

    def overall_of_task(task: TaskResult) -> TaskResult:
        results = [result.model_copy(update={"slices": [result.overall], "scores": None}) for result in task.results]
        return task.model_copy(update={"results": results, "comparisons": []})

    def overall_of_dataset(dataset: Dataset) -> Dataset:
        return dataset.model_copy(update={"tasks": [overall_of_task(task) for task in dataset.tasks]})

    overall = record.model_copy(update={"datasets": [overall_of_dataset(dataset) for dataset in record.datasets]})
    return Published(edition, overall, file_sha256(edition.path))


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
