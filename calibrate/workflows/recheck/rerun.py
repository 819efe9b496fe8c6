"""`verify --rerun`: runs a record's judges again, and holds their verdicts against its ledger."""

import heapq
from collections.abc import Mapping, Sequence
from functools import cache

from calibrate.config.layers import PACKAGED
from calibrate.config.settings import Config, TaskSettings
from calibrate.errors import IF_CONFIGURED
from calibrate.files.contents import json_sha256
from calibrate.judges.core.registry import Entry
from calibrate.lineup.choice import choose_judges
from calibrate.lineup.describing import served_models
from calibrate.lineup.items import ItemSet, Progress
from calibrate.lineup.judge_result import JudgeResult
from calibrate.lineup.lineup import Lineup
from calibrate.lineup.resolved_judge import ResolvedJudge
from calibrate.lineup.robustness import rewritten_sets
from calibrate.record.findings import Findings
from calibrate.record.ledger import VerdictTable
from calibrate.record.schema import Dataset, Record, first
from calibrate.reports.wording import listed
from calibrate.tally.labels import LabelTable
from calibrate.workflows.recheck.changes import (
    Trial,
    cannot_check,
    changed_verdicts,
    has_changed,
    lost_to_errors,
    may_vary,
    stands_out,
)
from calibrate.workflows.recheck.older import OtherRelease


def judge_again(
    record: Record,
    dataset: Dataset,
    table: LabelTable,
    ledger: VerdictTable,
    findings: Findings,
    config: Config,
    progress: Progress,
    sample_size: int | None,
) -> None:
    """Adds to the findings what judging one data set again shows, or a seeded sample of it without the rewrites."""
    seed, own, config = config.run.seed, _own_judges(config), _as_recorded(record, config)
    entries, _ = choose_judges(config, (), ())
    rewrites = _known_rewrites(record, config, findings)
    wholes = [ItemSet(table.source, table.ids, table.source) for _ in range(2)]

    @cache
    def trials(sample: int | None) -> list[Trial]:
        if sample_size:
            drawn = heapq.nsmallest(sample_size, table.ids, key=lambda item_id: json_sha256([seed, item_id]))
            part = wholes[0].part(drawn)  # the same items for a seed, whatever their order
            stored = {name: part.masked(columns) for name, columns in ledger.aligned(table.ledger_ids).items()}
            return [Trial(part, part, table, stored, is_sample=True)]
        sets, copies = ([whole, *rewritten_sets(whole, table, rewrites, sample)] for whole in wholes)
        return [
            Trial(data, copy, table, ledger.aligned(table.ledger_ids, data.rewrite))
            for data, copy in zip(sets, copies, strict=True)
        ]

    samples = {run.judge: run.rewrite_sample for run in dataset.runs}
    names = [name for name in samples if name in ledger.judges]
    lacking = {name: absent for name in names if (absent := _unconfigured(name, entries))}
    for name, absent in lacking.items():
        why = "no judge of that name is configured" if absent == name else f"its member {absent} is not configured"
        findings.unchecked.append(f"a rerun of {name}: {why}")
    names = [name for name in names if name not in lacking]
    if sample_size and lacking and own.isdisjoint(names):
        raise cannot_check(min(lacking), f"it is not configured. {IF_CONFIGURED}")

    with Lineup(entries, config, progress, with_cache=False, stop_if_unreadable=not sample_size) as lineup:
        differing = lineup.match_record(names, record)
        other = OtherRelease.of(record, rerun=names)
        for name in (name for name in lineup.judges if name in names):  # members come first
            if member := _lost_member(lineup.judges[name], dataset):
                why = f"its member {member.name} cannot run: {member.problem}"
                if sample_size:
                    raise cannot_check(name, why)
                findings.unchecked.append(f"a rerun of {name} on {wholes[0].title}: {why}")
                continue
            for trial in (trial for trial in trials(samples[name]) if name in trial.stored):
                _check(lineup, name, trial, differing.get(name, ()), other, findings)
                if trial.is_sample:
                    _check_served_model(lineup.result(name, trial.data), dataset, findings)


def _check_served_model(result: JudgeResult, dataset: Dataset, findings: Findings) -> None:
    then, now = run.served_models if (run := dataset.run(result.judge.name)) else [], served_models(result)
    if then and (others := [model for model in now if model not in then]):
        findings.problems.append(f"the server of {result.judge.name} now runs {listed(others)}, and not {listed(then)}")


def _unconfigured(name: str, entries: Mapping[str, Entry], within: tuple[str, ...] = ()) -> str | None:
    """Names the judge, or one of its members, if this machine's config lacks it."""
    if name not in entries:
        return name
    members = () if name in within else entries[name].spec.needs().members
    return first(filter(None, (_unconfigured(member, entries, (*within, name)) for member in members)))


def _lost_member(judge: ResolvedJudge, dataset: Dataset) -> ResolvedJudge | None:
    """Finds a member that took part then and cannot run now. An ensemble without it would be another judge."""
    run = dataset.run(judge.name)
    members = [member for name, member in judge.members.items() if not run or name in run.members]
    return first(filter(None, (member if member.problem else _lost_member(member, dataset) for member in members)))


def _check(
    lineup: Lineup, name: str, trial: Trial, differing: Sequence[str], other: OtherRelease | None, findings: Findings
) -> None:
    where, stored, result = trial.data.title, trial.stored[name], lineup.result(name, trial.data)
    if result.reason and trial.is_sample:
        raise cannot_check(name, result.reason)
    if result.reason:
        findings.unchecked.append(f"a rerun of {name} on {where}: {result.reason}")
        return
    where = f"{trial.data.size:,} items of {where}" if trial.is_sample else where
    by_outcome = trial.is_sample and may_vary(result)  # a server's scores are seldom the same twice
    changes = [
        one for one in changed_verdicts(stored, result.columns, trial.data) if not (by_outcome and one.is_of_score)
    ]
    if may_vary(result) and (lost := {change.place for change in changes} & lost_to_errors(stored, result)):
        changes = [change for change in changes if change.place not in lost]
        findings.unchecked.append(
            f"a rerun of {name} on {len(lost)} item(s) of {where}, whose verdicts were lost to an error then or now"
        )
    if changes and other:
        if (unexplained := other.unexplained(changes, result, trial, where, findings)) is None:
            return
        changes = unexplained
    outcome = f"{len(changes)} changed"
    if differing:
        outcome += f"; its settings here differ from the record's in {', '.join(differing)}"
    if result.judge.spec.is_recorded:
        findings.checked.append(f"the column of {name} in {where} against the ledger: {outcome}")
        findings.unchecked.append(f"that {name} really gave its verdicts, which were recorded elsewhere")
    else:
        # A second rerun of all the items costs as much again, so it is only made where there is something to explain.
        if by_outcome or (changes and may_vary(result)):
            arguments = lineup, trial, result
            is_real, why = has_changed(*arguments) if by_outcome else stands_out(*arguments, changes)
            outcome, changes = outcome + why, changes if is_real else []
        findings.checked.append(f"{name} judged {where} again, without the cache: {outcome}")
    findings.problems += sorted(f"rerun on {where}: {name}, {change.text}" for change in changes)


def _known_rewrites(record: Record, config: Config, findings: Findings) -> dict[str, str]:
    """Returns the templates of the record's rewrites. It holds only their hashes, so the config must have them."""
    known = {}
    for rewrite in record.rewrites:
        if json_sha256(template := config.rewrites.get(rewrite.name) or "") == rewrite.sha256:
            known[rewrite.name] = template
        else:
            findings.unchecked.append(f"a rerun of the rewrite {rewrite.name}: the config does not have that text")
    return known


def _own_judges(config: Config) -> set[str]:
    """Names the judges that the user has configured."""
    return {key[1] for key, layer in config.origins.items() if key[0] == "judges" and key[1:] and layer != PACKAGED}


def _as_recorded(record: Record, config: Config) -> Config:
    """Returns the config with the record's settings for each judge that is harmless to take from it.

    A record could name any code, model, file or server, so such judges come only from this machine's config. So do
    those that the user has configured, and those with private settings.
    """
    own, judges = _own_judges(config), dict(config.judges)
    for judge in record.judges:
        if judge.runs_from_the_record and judge.name not in own:
            settings = {key: value for key, value in judge.settings.items() if key not in ("logic", "patterns_sha256")}
            judges[judge.name] = {**settings, "type": judge.type}
        elif judge.name in own and not judge.settings.get("fitted"):
            # It was cross-fitted, and has been put to work since.
            judges[judge.name] = {key: value for key, value in judges[judge.name].items() if key != "fitted"}
    run = config.run.model_copy(update={"seed": record.method.seed, "folds": record.method.folds})
    # A judge may list a task that had no labels, and that the record therefore does not define.
    listed = (task for judge in record.judges for task in judge.settings.get("tasks", ()))
    tasks = {task: TaskSettings(question=task) for task in listed if task not in config.task_names}
    return config.model_copy(update={"run": run, "judges": judges, "tasks": {**config.tasks, **tasks}})
