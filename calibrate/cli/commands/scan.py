"""The command `scan`."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option

from calibrate.cli import console
from calibrate.cli import options as opt


@opt.with_settings("baseline", "aggregate", "invert", "column", *opt.JUDGING)
def scan(
    settings: opt.Settings,
    context: Context,
    files: opt.ScanFiles,
    judge: opt.OneJudge = None,
    audit: Annotated[
        Path | None,
        Option(
            metavar="LABELLED", help="Give the true rate, by the file that `audit read --output` wrote for this scan."
        ),
    ] = None,
    record: opt.CorrectingRecord = None,
    task: opt.TaskChoice = None,
    slice_name: opt.SliceName = "overall",
    dataset: opt.DatasetName = None,
    metrics: Annotated[
        Path | None,
        Option(metavar="FILE", help="Give ranges for the detectors, by garak's detector_metrics_summary.json."),
    ] = None,
    as_json: opt.AsJson = False,
    target: opt.Target = None,
    all_targets: opt.AllTargets = False,
    detector: opt.Detector = None,
    recorded: opt.Recorded = None,
) -> None:
    """Give a scan's failure rates. With --audit it is the true rate, and with --record a range for that."""
    from calibrate.cli.text.scan import say_scan
    from calibrate.scan.rejudging import Flagging
    from calibrate.scan.report import scan_report
    from calibrate.scan.scan import open_scan

    choice = Flagging.with_audits(
        [audit] if audit else [],
        task,
        judge=opt.judge_name(judge, recorded),
        detector=detector,
        record=record,
        slice_name=slice_name,
        dataset=dataset,
    )
    flagger = {"judge": choice.judge, "task": task} if choice.judge else {"detector": detector}
    options = opt.as_typed(context, **flagger)
    options += opt.as_typed(context, "target", "all_targets", "invert", "column", "recorded")
    opened = open_scan(files, settings, target, all_targets)
    report = scan_report(opened, choice, settings, console.progress, metrics, options)
    if as_json:  # a report is passed on, so the command in it names no folder and no setting
        console.say_json(report)
    else:
        say_scan(report, [*files, *options, *opt.as_typed(context, "config", "set")])
