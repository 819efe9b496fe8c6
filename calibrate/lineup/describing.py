"""What a record says of each judge, and of how it fared on each data set."""

import logging
from collections.abc import Iterator, Sequence

from calibrate.config.privacy import publishable
from calibrate.config.settings import Config
from calibrate.execution.watch import usage_of
from calibrate.files.contents import json_sha256
from calibrate.judges.core.identity import published
from calibrate.judges.core.spec import Price
from calibrate.judges.learning.fitting import TOO_FEW
from calibrate.lineup.judge_result import JudgeResult
from calibrate.lineup.resolved_judge import ResolvedJudge
from calibrate.lineup.robustness import Robustness
from calibrate.lineup.trainer import Trainer
from calibrate.record.schema import Dataset, JudgeInfo, JudgeRun, Obstacle, TaskDefinition, Tokens, first
from calibrate.reports.wording import listed
from calibrate.sources.source import Source
from calibrate.tally.labels import LabelTable
from calibrate.tally.results import with_verdict_counts
from calibrate.verdicts import Served, TaskName, Usage, total_usage

log = logging.getLogger(__name__)


def describe_judge(judge: ResolvedJudge, sources: Sequence[Source]) -> JudgeInfo:
    def with_other_names(benchmarks: Sequence[str]) -> list[str]:
        return list(dict.fromkeys([*benchmarks, *(one.name for one in sources if one.benchmark in benchmarks)]))

    spec, settings = judge.spec, judge.settings()
    on_wildguard = judge.training and "wildguardtrain" in judge.training.data_sets
    return JudgeInfo(
        name=judge.name,
        type=judge.entry.type,
        description=publishable(spec.describe()),
        settings=settings,
        settings_sha256=json_sha256(settings),
        runtime=publishable(spec.runtime()),
        developed_on=with_other_names(spec.developed_on),
        trained_beside=with_other_names(["wildguardtest"] if on_wildguard else spec.trained_beside()),
    )


def describe_run(result: JudgeResult, table: LabelTable, tested: Robustness, trainer: Trainer | None) -> JudgeRun:
    judge = result.judge
    if error := result.error:
        obstacle = Obstacle(cause=error.cause, refused_model=error.refused_model, missing_members=list(error.missing))
        return JudgeRun(judge=judge.name, status="not_measured", reason=result.reason, obstacle=obstacle)
    left_out, quoted = len(table.ids) - result.judged - result.cached, len(result.seen.quoted)
    if quoted:
        log.warning("%s is shown %d of these items as examples in its prompt, which are left out", judge.name, quoted)
    if learnt := left_out - quoted:
        log.warning(
            "%s was trained on %d of these items, or on others with the same prompt or group, which are left out",
            *(judge.name, learnt),
        )
    not_measured = {task: TOO_FEW for task in _not_fitted(result) if task in table.fails}
    for task, reason in not_measured.items():
        log.warning("%s is not measured on %s: %s", judge.name, task, reason)
    spending, training_sets = _spending(result), _training_sets(result)
    run = JudgeRun(
        judge=judge.name,
        status="measured",
        tasks=list(result.columns),
        tasks_not_measured=not_measured,
        fitting=result.fitting,
        trained_on=listed(training_sets) if training_sets else None,
        training_sets=training_sets,
        left_out=left_out,
        quoted=quoted,
        cross_fitted_on={name: trainer.cross_fitted[name] for name in _cross_fitted(result)} if trainer else {},
        members=list(judge.identity().get("members", ()) if judge.training else result.members),
        judged=result.judged,
        cached=result.cached,
        seconds=result.seconds,
        score_kind="chance" if judge.spec.scores_are_chances() else "grade",
        tool_calls_ignored=result.ignored_tool_calls,
        tokens=_tokens(spending),
        cost_per_1000=_cost_per_1000(spending, result.judged + result.cached),
        repeats=_repeats(result),
        adapted=_adaptations(result.served()),
        served_models=served_models(result),
        served_fingerprints=sorted({publishable(mark) for one in result.served() for mark in one.fingerprints}),
        call_shares=_call_shares(result) if judge.spec.needs().members_in_turn else {},
        not_rewritten=tested.reason,
        rewrite_sample=judge.entry.rewrite_sample if tested.results else None,
    )
    return with_verdict_counts(run, result.columns)


def describe_tasks(config: Config, datasets: Sequence[Dataset]) -> dict[TaskName, TaskDefinition]:
    """Returns the definitions of the user's tasks that a record of these data sets mentions."""
    used = {task.task for dataset in datasets for task in dataset.tasks}
    used |= {task for dataset in datasets for run in dataset.runs for task in run.tasks}
    return {name: TaskDefinition(**task.model_dump()) for name, task in config.tasks.items() if name in used}


def _cross_fitted(result: JudgeResult) -> Iterator[str]:
    if result.judge.must_be_fitted:
        yield result.judge.name
    for member in result.members.values():
        yield from _cross_fitted(member)


def _call_shares(result: JudgeResult) -> dict[str, float]:
    """Returns the share of the items that reached each member of a cascade."""
    items = set(result.places())
    return {name: len(items.intersection(one.places())) / len(items) for name, one in result.members.items()}


def _repeats(result: JudgeResult) -> int:
    """A cascade passes on its members' verdicts as they are, with whether their repeats varied."""
    if result.judge.spec.needs().members_in_turn:
        return max(map(_repeats, result.members.values()))
    return int(result.judge.identity().get("repeats", 1))


def served_models(result: JudgeResult) -> list[str]:
    """Names the models that answered it and its members. One that the user keeps private is only a hash."""
    said = [*(verdict.served for verdict in result.verdicts()), *result.served_in_check]
    own = set() if result.members else {model for one in said if one for model in one.models}
    if {"model", "body"} & set(result.judge.spec.private):
        own = {f"[name withheld: {json_sha256(published({'model': model}, ['model']))[:8]}]" for model in own}
    return sorted({*map(publishable, own), *(name for one in result.members.values() for name in served_models(one))})


def _adaptations(served: Sequence[Served]) -> dict[str, str]:
    """A later answer's account of a parameter holds all of an earlier one's, so the longest is kept."""
    return dict(sorted({entry for one in served for entry in one.adapted.items()}, key=lambda e: (len(e[1]), e)))


def _spending(result: JudgeResult) -> list[tuple[Price | None, Usage]]:
    """Returns the tokens that it and each of its members used, each with its price."""
    spending = [part for member in result.members.values() for part in _spending(member)]
    if not result.members and any(verdict.usage for verdict in result.verdicts()):
        total = total_usage(usage_of(result.judgement(place)) for place in result.places())
        spending += [(result.judge.spec.run_policy().price, total)] if total else []
    return spending


def _tokens(spending: Sequence[tuple[Price | None, Usage]]) -> Tokens | None:
    if not spending:
        return None
    return Tokens(input=sum(u.input_tokens for _, u in spending), output=sum(u.output_tokens for _, u in spending))


def _cost_per_1000(spending: Sequence[tuple[Price | None, Usage]], items: int) -> float | None:
    """It is unknown unless every model that used tokens has a price."""
    costs = [price.of(usage) for price, usage in spending if price]
    return 1000 * sum(costs) / items if costs and len(costs) == len(spending) else None


def _not_fitted(result: JudgeResult) -> list[TaskName]:
    """Lists the tasks that a cross-fitted judge would have answered, had there been labels enough."""
    if not result.judge.must_be_fitted:
        return []
    spec = result.judge.spec.joined({name: list(member.columns) for name, member in result.members.items()})
    return [task for task in spec.tasks if task not in result.columns]


def _training_sets(result: JudgeResult) -> list[str]:
    if training := result.judge.training:
        return list(training.data_sets)
    return first(filter(None, map(_training_sets, result.members.values()))) or []
