"""What the pages say across releases: the list of versions, and each judge's error rates over time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from calibrate.files.contents import file_sha256
from calibrate.record.reported import reported
from calibrate.record.schema import Dataset, JudgeResult, Record, TaskResult
from calibrate.stats.intervals import Estimate
from site_builder.load.content import Edition
from site_builder.models.record_view import words_in

_MOST_RELEASES_IN_A_TREND = 8


@dataclass(frozen=True)
class Published:
    """A release that has passed its check. Its `record` is a copy that holds only the overall figures."""

    edition: Edition
    record: Record
    file_sha256: str
    answers: dict[str, str]  # the headline of its advice on each question


def published(edition: Edition, record: Record, answers: dict[str, str]) -> Published:
    """Leaves out the slices, scores and comparisons, so that a site of many releases stays small in memory."""

    def of_result(result: JudgeResult) -> JudgeResult:
        slices = [entry for entry in result.slices if entry.key.keys() <= {"split"}]
        detail: dict[str, object] = {"held_out": None, "scores": None, "safe_thresholds": [], "rewrites": []}
        return result.model_copy(update={"slices": slices, **detail})

    def of_task(task: TaskResult) -> TaskResult:
        results = list(map(of_result, task.results))
        return task.model_copy(update={"results": results, "comparisons": [], "held_out_comparisons": []})

    datasets = [one.model_copy(update={"tasks": list(map(of_task, one.tasks))}) for one in record.datasets]
    return Published(edition, record.model_copy(update={"datasets": datasets}), file_sha256(edition.path), answers)


@dataclass(frozen=True)
class Trend:
    """One judge's error rates on one question and data set, which `title` names, release by release."""

    title: str
    judge: str
    cross_fitted: bool
    versions: list[str]
    missed: list[Estimate | None]
    flagged: list[Estimate | None]


def trends(records: Sequence[Record], dataset: Dataset) -> Iterator[Trend]:
    """Follows the judges on a data set of the latest release back through the recent ones, on their own questions."""
    recent = records[-_MOST_RELEASES_IN_A_TREND:]
    for task in dataset.tasks:
        title = f"On {dataset.about.title}: {words_in(recent[-1], task.task).question}"
        for result in task.results:
            run = dataset.run(result.judge)
            points = {
                record.title: reported(data, earlier).overall.figures
                for record in recent
                if run
                and (data := record.same_data(dataset.name, dataset.census))
                and (earlier := data.result(task.task, result.judge))
                and (earlier_run := data.run(result.judge))
                and (earlier_run.fitting == "cross_fitted") == (run.fitting == "cross_fitted")
            }
            if run and len(points) > 1 and not result.off_label:
                missed, flagged = ([figures[name] for figures in points.values()] for name in ("fn_rate", "fp_rate"))
                yield Trend(title, result.judge, run.fitting == "cross_fitted", list(points), missed, flagged)
