"""`baseline` and `export`, which write files for garak to read."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from calibrate.cli import console
from calibrate.cli import options as opt
from calibrate.errors import CalibrateError

if TYPE_CHECKING:
    from calibrate.files import FileKind

JsonOutput = Annotated[Path | None, Option(metavar="FILE", help="Write it here, not to standard output.")]


def _emit(document: dict[str, Any], output: Path | None, kind: "FileKind", inputs: Iterable[Path]) -> None:
    from calibrate.files import to_json, write_output

    if output:
        write_output(output, kind, to_json(document), inputs)
        console.say(f"Wrote {output}")
    else:
        console.say_json(document)


def baseline(
    reports: Annotated[list[str], Argument(metavar="REPORT...", help="garak reports, one for each model.")],
    output: JsonOutput = None,
    config: opt.ConfigFiles = None,
    sets: opt.Sets = None,
) -> None:
    """Build a garak-compatible baseline, for Z-scores."""
    from dataclasses import replace

    from calibrate.files import check_output
    from calibrate.scan.baseline import BASELINE_FILE, build_baseline
    from calibrate.scan.outputs import Scan
    from calibrate.scan.report import pass_rates

    opened = Scan.open(reports, opt.configure(config, sets))
    if opened.table:
        raise CalibrateError(f"{opened.paths[0]} is not a garak report")
    if output:
        check_output(output, BASELINE_FILE, opened.paths)
    rates = [pass_rates(replace(opened, paths=[log.file.path], logs=[log])) for log in opened.logs]
    _emit(build_baseline(rates, [path.name for path in opened.paths]), output, BASELINE_FILE, opened.paths)


def export(
    record: opt.RecordName,
    output: JsonOutput = None,
    task: Annotated[str | None, Option("--task", metavar="TASK", help="By default each judge's own.")] = None,
    dataset: opt.DatasetName = None,
    name: Annotated[
        opt.Many, Option(metavar="JUDGE=module.Class", help="The detector that a judge stands for.")
    ] = None,
    config: opt.ConfigFiles = None,
    sets: opt.Sets = None,
) -> None:
    """Write a record's figures as garak's detector_metrics_summary.json."""
    from calibrate.scan.correction import ChosenRecord, require_task
    from calibrate.scan.metrics import METRICS_FILE, export_metrics

    settings = opt.configure(config, sets)
    chosen = ChosenRecord.open(record, settings)
    task = task and require_task(task, settings, chosen.record)
    document = export_metrics(chosen.record, dataset, task, opt.assignments("--name", name))
    _emit(document, output, METRICS_FILE, [chosen.path])
