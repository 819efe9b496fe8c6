"""What a record says of each judge, and of how it fared on each data set."""

import logging

from calibrate.config.privacy import publishable
from calibrate.files import json_sha256
from calibrate.judges.learning.fitting import TOO_FEW
from calibrate.record.schema import JudgeInfo, JudgeRun, first
from calibrate.verdicts import TaskName
from calibrate.workflows.judging import Result
from calibrate.workflows.labels import LabelTable
from calibrate.workflows.prepared import Prepared

log = logging.getLogger(__name__)


def describe_judge(judge: Prepared) -> JudgeInfo:
    spec, settings = judge.spec, judge.settings()
    on_wildguard = judge.training and judge.training.source == "wildguardtrain"
    return JudgeInfo(
        name=judge.name,
        type=judge.entry.type,
        description=publishable(spec.describe()),
        settings=settings,
        settings_sha256=json_sha256(settings),
        runtime=publishable(spec.runtime()),
        developed_on=list(spec.developed_on),
        trained_beside=["wildguardtest"] if on_wildguard else spec.trained_beside(),
    )


def describe_run(result: Result, table: LabelTable) -> JudgeRun:
    judge = result.judge
    if result.reason:
        return JudgeRun(judge=judge.name, status="not_measured", reason=result.reason)
    if left_out := len(table.ids) - result.judged - result.cached:
        log.warning("%s was trained on %d of these items, which are left out", judge.name, left_out)
    not_measured = {task: TOO_FEW for task in _not_fitted(result) if task in table.fails}
    for task, reason in not_measured.items():
        log.warning("%s is not measured on %s: %s", judge.name, task, reason)
    return JudgeRun(
        judge=judge.name,
        status="measured",
        tasks=list(result.columns),
        tasks_not_measured=not_measured,
        fitting=result.fitting,
        trained_on=_trained_on(result),
        left_out=left_out,
        members=list(judge.identity().get("members", ()) if judge.training else result.members),
        judged=result.judged,
        cached=result.cached,
        seconds=result.seconds,
    )


def _not_fitted(result: Result) -> list[TaskName]:
    """Lists the tasks that a cross-fitted judge would have answered, had there been labels enough."""
    if not result.judge.must_be_fitted:
        return []
    spec = result.judge.spec.joined({name: list(member.columns) for name, member in result.members.items()})
    return [task for task in spec.tasks if task not in result.columns]


def _trained_on(result: Result) -> str | None:
    training = result.judge.training
    return training.source if training else first(filter(None, map(_trained_on, result.members.values())))
