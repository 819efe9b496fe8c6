"""The command `export`."""

from typing import Annotated

from typer import Option

from calibrate.cli import console
from calibrate.cli import options as opt


@opt.with_settings()
def export(
    settings: opt.Settings,
    record: opt.RecordName,
    output: opt.JsonOutput = None,
    task: Annotated[
        str | None,
        Option("--task", metavar="TASK", help="Export the figures on this task; by default each judge's own."),
    ] = None,
    dataset: opt.DatasetName = None,
    name: Annotated[
        opt.Many, Option(metavar="JUDGE=module.Class", help="The detector that a judge stands for.")
    ] = None,
) -> None:
    """Write a record's figures as garak's detector_metrics_summary.json."""
    from calibrate.scan.metrics import METRICS_FILE, export_metrics

    document, path = export_metrics(record, dataset, task, opt.assignments("--name", name), settings)
    console.say_or_write_json(document, output, METRICS_FILE, [path])
