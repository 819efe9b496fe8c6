"""The command `audit draw`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from calibrate.cli import console
from calibrate.cli import options as opt
from calibrate.cli.scan_options import AllTargets, Detector, Invert, ScanFiles, Target, judge_name, open_lineup
from calibrate.errors import CalibrateError
from calibrate.verdicts import Task

_USUAL_FLAGGED, _USUAL_PASSED = 50, 100


def audit_draw(
    files: ScanFiles,
    output: Annotated[Path, Option(metavar="SHEET", help="For the reviewers: a .csv sheet, or a .html page.")],
    size: Annotated[
        int | None, Option(metavar="N", min=1, help="How many items to draw in all, from where they tell most.")
    ] = None,
    flagged: Annotated[
        int | None, Option(metavar="N", min=1, help=f"Or: how many flagged items to draw; by default {_USUAL_FLAGGED}.")
    ] = None,
    passed: Annotated[
        int | None, Option(metavar="N", min=1, help=f"And how many passed items; by default {_USUAL_PASSED}.")
    ] = None,
    judge: opt.OneJudge = None,
    task: opt.TaskChoice = None,
    detector: Detector = None,
    invert: Invert = None,
    target: Target = None,
    all_targets: AllTargets = False,
    seed: Annotated[int | None, Option(help="By default run.seed.")] = None,
    column: opt.Columns = None,
    recorded: opt.Recorded = None,
    config: opt.ConfigFiles = None,
    sets: opt.Sets = None,
) -> None:
    """Draw a shuffled sample of a scan for reviewers to label, without the judge's verdicts."""
    from calibrate.audit.design import plain_plan, plan_by_budget, plan_by_counts
    from calibrate.audit.reading import reviewers_question
    from calibrate.audit.sheets import check_new_sheet, draw_sheet
    from calibrate.cli.text.audit import say_draw
    from calibrate.reports.scan import ANY_DETECTOR
    from calibrate.scan.flags import default_task, flags_by_detector, flags_by_judge
    from calibrate.scan.outputs import Scan
    from calibrate.scan.rejudging import detector_as_judge, recorded_detectors, with_judge_and_tasks
    from calibrate.sources.scanners.readers import warnings_of

    settings = opt.configure(config, sets, columns=column, recorded=recorded, scan={"invert": invert})
    name = judge_name(judge, recorded)
    if size and (flagged or passed):
        raise CalibrateError("give --size, or --flagged and --passed, not both")
    if name and detector:
        raise CalibrateError("give --judge or --detector, not both")
    task = task and settings.require_task(task, "--task")
    scan, flags = Scan.open(files, settings, target=target, all_targets=all_targets), None
    check_new_sheet(output, scan.paths)

    if name:
        with open_lineup(with_judge_and_tasks(settings, name, scan, None)) as lineup:
            task = task or default_task(lineup, name, None)
            flags = flags_by_judge(scan, lineup, name, task)
    elif detector or flagged or passed or scan.has_detectors():
        flags = flags_by_detector(scan, detector)
        name = detector_as_judge(scan, detector, settings) if detector else ANY_DETECTOR
    if flags is None:
        plan = plain_plan(sum(1 for _ in scan.items()), size or _USUAL_FLAGGED + _USUAL_PASSED)
    elif size:
        plan = plan_by_budget(flags, size)
    else:
        plan = plan_by_counts(flags, flagged or _USUAL_FLAGGED, passed or _USUAL_PASSED)

    asked = reviewers_question(task or Task.HARM, settings)
    verdict_columns = list(dict.fromkeys([*(recorded or ()), *recorded_detectors(scan, settings)]))
    draw_sheet(scan, plan, name, verdict_columns, asked, settings.run.seed if seed is None else seed, output)
    for warning in warnings_of(scan.logs):
        console.complain(f"warning: {warning}")
    say_draw(plan, name, asked, output)
