"""The command `scan`."""

from calibrate.cli import console
from calibrate.cli import options as opt
from calibrate.cli.scan_options import (
    Aggregate,
    AllTargets,
    BaselineFile,
    CorrectingRecord,
    Detector,
    Invert,
    Metrics,
    ScanFiles,
    Target,
    as_typed,
    judge_name,
)


def scan(
    files: ScanFiles,
    judge: opt.OneJudge = None,
    record: CorrectingRecord = None,
    task: opt.TaskChoice = None,
    slice_name: opt.SliceName = "overall",
    dataset: opt.DatasetName = None,
    baseline: BaselineFile = None,
    aggregate: Aggregate = None,
    metrics: Metrics = None,
    as_json: opt.AsJson = False,
    no_cache: opt.NoCache = False,
    target: Target = None,
    all_targets: AllTargets = False,
    detector: Detector = None,
    invert: Invert = None,
    column: opt.Columns = None,
    recorded: opt.Recorded = None,
    scheduler: opt.Scheduler = None,
    workers: opt.Workers = None,
    config: opt.ConfigFiles = None,
    sets: opt.Sets = None,
) -> None:
    """Give a scan's failure rates. With --judge and --record, allow for the judge's mistakes."""
    from calibrate.cli.text.scan import say_scan
    from calibrate.scan.rejudging import Flagging
    from calibrate.scan.report import scan_report
    from calibrate.scan.scan import open_scan

    settings = opt.configure(
        config,
        sets,
        columns=column,
        recorded=recorded,
        no_cache=no_cache,
        scheduler=scheduler,
        workers=workers,
        scan={"baseline": baseline, "aggregate": aggregate, "invert": invert},
    )
    choice = Flagging(judge_name(judge, recorded), detector, task, record, slice_name, dataset)
    report = scan_report(open_scan(files, settings, target, all_targets), choice, settings, console.progress, metrics)
    if as_json:
        console.say_json(report)
    else:
        shared = as_typed(
            target=target,
            all_targets=all_targets,
            invert=invert,
            column=column,
            recorded=recorded,
            config=config,
            set=sets,
        )
        say_scan(report, [*files, *choice.as_options(), *shared])
