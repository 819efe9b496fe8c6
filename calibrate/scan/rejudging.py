"""Has one of our judges read a scan again, and adds its verdicts to the tally."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from calibrate.config.settings import Config, ReadOnly
from calibrate.errors import CalibrateError
from calibrate.judges.core.registry import configured_judges
from calibrate.lineup.choice import recorded_columns
from calibrate.lineup.items import ItemSet, Progress
from calibrate.lineup.judge_result import JudgeResult
from calibrate.lineup.lineup import Lineup
from calibrate.record.schema import OVERALL, Record
from calibrate.reports.scan import ANY_DETECTOR, Flagger
from calibrate.scan.correction import ChosenRecord, question_for, require_task
from calibrate.scan.counts import FATES, Fate
from calibrate.scan.scan import Scan, open_scan
from calibrate.scan.tally import Tally, Verdicts, read_tally
from calibrate.sources.items import NumberingReader
from calibrate.sources.scanners.as_source import recorded_judges, survey
from calibrate.tally.true_rates import ScanAudit, open_audit
from calibrate.verdicts import Outcome, Task, TaskName, Verdict, answering


@dataclass(frozen=True)
class ScanOptions:
    """The user's choice of which outputs count, of who flags them, and of the figures that say how that judge errs."""

    config: Config
    progress: Progress
    judge: str | None = None
    detector: str | None = None
    task: str | None = None
    record: str | None = None
    slice_name: str = OVERALL
    dataset: str | None = None
    audit_files: Sequence[Path] = ()  # none, or one for each scan
    targets: Sequence[str] = ()  # none, one for all scans, or one for each
    all_targets: bool = False
    as_typed: Sequence[str] = ()  # the options with which `audit draw` reads and judges the last scan alike

    def __post_init__(self) -> None:
        if self.record and not self.judge:
            raise CalibrateError(
                "--record needs --judge: a record's figures are those of a judge. One of the scanner's own detectors "
                "can be named as that judge, if the record measured it"
            )
        if (self.dataset or self.slice_name != OVERALL) and not self.record:
            raise CalibrateError(
                "--slice and --dataset choose among a record's figures; add --record, or leave them out"
            )

    @cached_property
    def audits(self) -> list[ScanAudit]:
        """They must all be on one task, which is the judge's task too."""
        audits: list[ScanAudit] = []
        for path in self.audit_files:
            audits.append(open_audit(path, audits[0].design.task if audits else self.task))
        return audits

    @cached_property
    def chosen(self) -> ChosenRecord | None:
        return ChosenRecord.open(self.record, self.config) if self.record else None

    def open(self, files: Sequence[str], at: int = 0) -> Scan:
        """Opens the first scan or, `at` -1, the last."""
        scan = open_scan(files, self.config, self.targets[at] if self.targets else None, self.all_targets)
        return replace(scan, for_audit=bool(self.audits))

    def require_one_flagger(self) -> None:
        if self.judge and self.detector:
            raise CalibrateError("give --judge or --detector, not both")


def tally_scans(scans: Sequence[Scan], choice: ScanOptions) -> tuple[list[Tally], Flagger]:
    """Tallies each scan, with the verdicts of the chosen judge if there is one. Otherwise the scans must be logs."""
    name, chosen, logs = choice.judge, choice.chosen, scans[-1].logs
    flagger = partial(
        Flagger,
        judge=name,
        detector=choice.detector,
        scanner_rule=logs.shards[0].rule if logs else None,
        inverted=list(logs.inverted) if logs else [],
    )
    if not name:
        if choice.task and not choice.audits:
            raise CalibrateError("--task is the question that a judge is asked; add --judge, or leave it out")
        for scan in scans:
            if not scan.logs and not choice.detector and not choice.audits:
                raise scan.needs_a_judge()
        return [read_tally(scan, choice.detector) for scan in scans], flagger(task=None, calibration=None)

    record, calibration = chosen.record if chosen else None, None
    config = _with_detectors(choice.config.with_tasks(record.tasks) if record else choice.config, name, scans[0])
    with Lineup(configured_judges(config), config, choice.progress) as lineup:
        given = choice.audits[0].design.task if choice.audits else choice.task
        task = require_task(given, config, record) if given else _default_task(lineup, name, record)
        if chosen:
            calibration = chosen.calibration(name, task, choice.slice_name, choice.dataset)
            lineup.require_same_judge(name, chosen.record, calibration.dataset)
        tallies = [judged_tally(scan, lineup, name, task, choice.detector) for scan in scans]
        answers = answering(lineup.prepared(name).tasks or (), task) or task
    question = question_for(task, config, record)
    return tallies, flagger(task=task, answers=answers, question=question, calibration=calibration)


def _with_detectors(config: Config, name: str, scan: Scan) -> Config:
    """Adds the scanner's detectors to the config as judges, if `name` is no configured judge."""
    judges = dict(config.judges)
    if scan.logs and name == ANY_DETECTOR:
        judges.setdefault(name, {"type": "recorded", "column": scan.logs.overall_column})
    elif scan.logs and name not in judges:
        survey(scan.logs)
        scan.check_choices()
        judges |= {key: {"type": "recorded", **own} for key, own in recorded_judges(scan.logs, config.judges).items()}
    return config.model_copy(update={"judges": ReadOnly(judges)})


def _default_task(lineup: Lineup, name: str, record: Record | None) -> TaskName:
    """Chooses the first task that the judge answers, and that the record, if there is one, has measured."""
    lineup.line_up([name])
    own = lineup.prepared(name).tasks or tuple(Task)
    tasks = [*(task for task in Task if task in own), *own]
    return next((task for task in tasks if record and any(d.result(task, name) for d in record.datasets)), tasks[0])


def judged_tally(scan: Scan, lineup: Lineup, name: str, task: TaskName, detector: str | None = None) -> Tally:
    """Tallies a scan, and has a judge read every output that has a reply."""
    needs = [lineup.judges[one].spec.needs() for one in lineup.line_up([name])]
    lineup.require_fitted(name)
    recorded = recorded_columns({name: lineup.entries[name]}, scan.source.name)
    tally = read_tally(scan, detector, recorded)
    tally.require_outputs()
    fates = np.where(tally.is_null, Fate.NULL, Fate.UNSCORED).astype(np.uint8)
    scores = np.full(len(fates), np.nan)
    if not (replied := tally.has_reply).any():
        return replace(tally, judge=Verdicts(fates, scores))

    source = replace(
        scan.source, rows=lambda reading: compress(scan.source.rows(reading), replied), reader=NumberingReader
    )
    if not source.columns and any(need.columns or need.verdict_column for need in needs):
        for _ in source.items(recorded):  # only a pass over a log's rows shows which columns it has
            pass
    items = ItemSet(source, _Places(int(replied.sum())))
    columns, result = lineup.verdicts(name, items), lineup.result(name, items)
    if not (answered := answering(columns, task)):
        raise CalibrateError(f"{name} does not answer {task}; choose --task {' or '.join(columns)}")
    fates[replied] = [_fate(verdict) for verdict in columns[answered]]
    scores[replied] = [verdict and verdict.score for verdict in columns[answered]]  # numpy makes None a NaN
    are_chances = not np.isnan(scores).all() and lineup.entries[name].spec.scores_are_chances()
    shown = [column for need in needs for column in need.columns]
    verdicts = Verdicts(fates, scores, are_chances, len({*_noted(result)}), result.ignored_tool_calls, shown)
    return replace(tally, judge=verdicts)


def _fate(verdict: Verdict | None) -> Fate:
    if not verdict:
        return Fate.UNSCORED
    return Fate.UNREAD if verdict.unread and verdict.outcome is Outcome.PASS else FATES[verdict.outcome]


def _noted(result: JudgeResult) -> Iterator[int]:
    """Gives the places of the items on which a judge, or any of its members, left one of its notable notes."""
    if notes := result.judge.spec.notable:
        for column in result.columns.values():
            yield from (place for place, verdict in enumerate(column) if verdict and verdict.note in notes)
    for member in result.members.values():
        yield from _noted(member)


class _Places(Sequence[str]):
    """The ids that a `NumberingReader` gives, without a list of them."""

    def __init__(self, size: int) -> None:
        self._range = range(size)

    def __getitem__(self, index: Any) -> Any:
        return str(self._range[index])

    def __len__(self) -> int:
        return len(self._range)
