"""The command `scan`."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option

from calibrate.cli import console
from calibrate.cli import options as opt


@opt.with_settings(*opt.CORRECTING, "target", *opt.FLAGGING, "baseline", "aggregate", *opt.JUDGING)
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
    metrics: Annotated[
        Path | None,
        Option(metavar="FILE", help="Give ranges for the detectors, by garak's detector_metrics_summary.json."),
    ] = None,
    as_json: opt.AsJson = False,
) -> None:
    """Give a scan's failure rates. With --audit it is the true rate, and with --record a range for that."""
    from calibrate.cli.text.scan import say_scan
    from calibrate.scan.report import scan_report

    choice = opt.scan_options(context, settings, [audit] if audit else [])
    report = scan_report(files, choice, metrics)
    if as_json:  # a report is passed on, so the command in it names no folder and no setting
        console.say_json(report)
    else:
        say_scan(report, [*files, *choice.as_typed, *opt.as_typed(context, "config", "set")])
