"""`audit draw` from start to end: find which outputs are flagged, plan the sample, and write its sheet and key."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from calibrate.audit.design import Plan, plain_plan, plan_by_budget, plan_by_counts
from calibrate.audit.key import Question
from calibrate.audit.reading import reviewers_question
from calibrate.audit.sheets import check_new_sheet, draw_sheet
from calibrate.config.settings import Config
from calibrate.errors import CalibrateError
from calibrate.judges.core.registry import configured_judges
from calibrate.lineup.items import Progress
from calibrate.lineup.lineup import Lineup
from calibrate.reports.scan import ANY_DETECTOR
from calibrate.scan.flags import Flags, default_task, flags_by_detector, flags_by_judge
from calibrate.scan.outputs import Scan
from calibrate.scan.rejudging import detector_as_judge, recorded_detectors, with_judge_and_tasks
from calibrate.sources.scanners.readers import warnings_of
from calibrate.verdicts import Task

log = logging.getLogger(__name__)

_USUAL_FLAGGED, _USUAL_PASSED = 50, 100


@dataclass(frozen=True)
class SampleSize:
    """How many items to draw: `total`, or else so many `flagged` and `passed` ones."""

    total: int | None
    flagged: int | None
    passed: int | None

    def __post_init__(self) -> None:
        if self.total and (self.flagged or self.passed):
            raise CalibrateError("give --size, or --flagged and --passed, not both")

    def plan(self, scan: Scan, flags: Flags | None) -> Plan:
        if flags is None:
            return plain_plan(sum(1 for _ in scan.items()), self.total or _USUAL_FLAGGED + _USUAL_PASSED)
        if self.total:
            return plan_by_budget(flags, self.total)
        return plan_by_counts(flags, self.flagged or _USUAL_FLAGGED, self.passed or _USUAL_PASSED)


@dataclass(frozen=True)
class DrawnAudit:
    """What was drawn, whose flags divided the scan, and what the reviewers are asked on which sheet."""

    plan: Plan
    flagged_by: str | None
    asked: Question
    sheet: Path


def draw_audit(
    files: Sequence[str],
    sheet: Path,
    size: SampleSize,
    config: Config,
    progress: Progress,
    *,
    judge: str | None,
    detector: str | None,
    task: str | None,
    recorded: Sequence[str],
    target: str | None,
    all_targets: bool,
    seed: int | None,
) -> DrawnAudit:
    """Draws by the flags of `judge`, or else of the scanner. Without either, it draws a plain random sample."""
    if judge and detector:
        raise CalibrateError("give --judge or --detector, not both")
    task = task and config.require_task(task, "--task")
    scan = Scan.open(files, config, target=target, all_targets=all_targets)
    check_new_sheet(sheet, scan.paths)

    flagged_by, flags = judge, None
    if judge:
        with_judge = with_judge_and_tasks(config, judge, scan, None)
        with Lineup(configured_judges(with_judge), with_judge, progress) as lineup:
            task = task or default_task(lineup, judge, None)
            flags = flags_by_judge(scan, lineup, judge, task)
    elif detector or size.flagged or size.passed or scan.has_detectors():
        flags = flags_by_detector(scan, detector)
        flagged_by = detector_as_judge(scan, detector, config) if detector else ANY_DETECTOR

    plan, asked = size.plan(scan, flags), reviewers_question(task or Task.HARM, config)
    verdict_columns = list(dict.fromkeys([*recorded, *recorded_detectors(scan, config)]))
    draw_sheet(scan, plan, flagged_by, verdict_columns, asked, config.run.seed if seed is None else seed, sheet)
    for warning in warnings_of(scan.logs):
        log.warning("%s", warning)
    return DrawnAudit(plan, flagged_by, asked, sheet)
