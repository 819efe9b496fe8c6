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
    judge_name,
    open_judge,
    record_for,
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
    from calibrate.scan.flags import flags_by_judge
    from calibrate.scan.outputs import Scan
    from calibrate.scan.report import Rejudged, scan_report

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
    name, rejudged = judge_name(judge, recorded), None
    opened = Scan.open(files, settings, target=target, all_targets=all_targets)
    chosen = record_for(name, record, task, settings)
    if name:
        with open_judge(name, opened, settings, chosen, task, slice_name, dataset) as (lineup, used):
            flags = flags_by_judge(opened, lineup, name, used.task)
        rejudged = Rejudged(used, flags, chosen.record if chosen else None)
    (console.say_json if as_json else say_scan)(scan_report(opened, settings.scan, rejudged, metrics, detector))
