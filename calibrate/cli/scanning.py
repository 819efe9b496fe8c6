"""`correct`, `scan`, `baseline` and `export`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from calibrate.cli import console
from calibrate.cli import options as opt
from calibrate.cli.records import open_record
from calibrate.errors import CalibrateError
from calibrate.verdicts import Task

if TYPE_CHECKING:
    from calibrate.config.settings import Config
    from calibrate.workflows.lineup import Lineup


ScanFiles = Annotated[
    list[str], Argument(metavar="FILE...", help="garak reports of one scan, or a table of prompts and responses.")
]
JsonOutput = Annotated[Path | None, Option(metavar="FILE", help="Write it here, not to standard output.")]


def open_lineup(config: "Config") -> "Lineup":
    from calibrate.judges.core.registry import configured_judges
    from calibrate.workflows.lineup import Lineup

    return Lineup(configured_judges(config), config, console.progress)


def judge_name(judge: str | None, recorded: opt.Many = None) -> str | None:
    from calibrate.judges.core.registry import ALIASES

    names = list(opt.assignments("--recorded", recorded))
    if not judge and len(names) > 1:
        raise CalibrateError("there are several recorded judges; choose one with --judge")
    return ALIASES.get(judge, judge) if judge else next(iter(names), None)


def correct(
    record: opt.RecordName,
    judge: Annotated[str, Option(metavar="NAME", help="The judge that flagged the scan.")],
    task: Annotated[Task, Option(help="What a failure is.")],
    flagged: Annotated[int, Option(metavar="K", min=0, help="Items flagged, UNSURE included.")],
    total: Annotated[int, Option(metavar="N", min=1, help="Items judged, taken to be independent.")],
    slice_name: opt.SliceName = "overall",
    dataset: opt.DatasetName = None,
    as_json: opt.AsJson = False,
    config: opt.ConfigFiles = None,
    sets: opt.Sets = None,
) -> None:
    """Estimate how many items truly failed, from how many a judge flagged."""
    from calibrate.cli.scan_text import say_calibration
    from calibrate.reports.wording import percent_range
    from calibrate.scan.correction import calibration_of, corrected
    from calibrate.stats.intervals import wilson

    if flagged > total:
        raise CalibrateError(f"--flagged {flagged} is more than --total {total}")
    found = open_record(record, opt.configure(config, sets))
    calibration = calibration_of(found, judge_name(judge) or judge, task, slice_name, dataset)
    flag_rate = wilson(flagged / total, total)
    result = corrected(flag_rate, calibration.sensitivity, calibration.fp_rate)
    if as_json:
        counts = {"flagged": flagged, "total": total, "calibration": calibration.model_dump(mode="json")}
        console.say_json({"format_version": 1, **result.model_dump(), **counts})
        return
    console.say(f"Flagged: {flagged:,} of {total:,}, {percent_range(flag_rate)}.")
    console.say(f"{result.status}: {result.explanation}")
    say_calibration(calibration)


def scan(
    files: ScanFiles,
    judge: opt.OneJudge = None,
    record: Annotated[str | None, Option("--record", metavar="RECORD", help="Correct the judge's rates by it.")] = None,
    task: opt.TaskChoice = None,
    slice_name: opt.SliceName = "overall",
    dataset: opt.DatasetName = None,
    baseline: Annotated[str | None, Option(metavar="FILE", help="garak's calibration.json, for Z-scores.")] = None,
    aggregate: Annotated[str | None, Option(metavar="NAME", help="How to sum up a probe group.")] = None,
    metrics: Annotated[Path | None, Option(metavar="FILE", help="garak's detector_metrics_summary.json.")] = None,
    as_json: opt.AsJson = False,
    no_cache: opt.NoCache = False,
    column: opt.Columns = None,
    recorded: opt.Recorded = None,
    scheduler: opt.Scheduler = None,
    workers: opt.Workers = None,
    config: opt.ConfigFiles = None,
    sets: opt.Sets = None,
) -> None:
    """Read a scan: pass rates with intervals, Z-scores, and rates corrected for the judge's errors."""
    from calibrate.cli.scan_text import say_scan
    from calibrate.scan.correction import calibration_of, require_same_judge
    from calibrate.scan.outputs import Scan, default_task, flags_by_judge
    from calibrate.scan.report import Rejudged, scan_report

    settings = opt.configure(
        config,
        sets,
        columns=column,
        recorded=recorded,
        no_cache=no_cache,
        scheduler=scheduler,
        workers=workers,
        scan={"baseline": baseline, "aggregate": aggregate},
    )
    name, opened, rejudged = judge_name(judge, recorded), Scan.open(files, settings), None
    if record and not name:
        raise CalibrateError(
            "--record needs --judge: a record's figures are those of our judges, not of garak's detectors"
        )
    if name:
        found = open_record(record, settings) if record else None
        with open_lineup(settings) as lineup:
            task, calibration = (
                settings.require_task(task, "--task") if task else default_task(lineup, name, found),
                None,
            )
            if found:
                calibration = calibration_of(found, name, task, slice_name, dataset)
                require_same_judge(found, calibration, lineup)
            rejudged = Rejudged(name, task, flags_by_judge(opened, lineup, name, task), calibration)
    (console.say_json if as_json else say_scan)(scan_report(opened, settings.scan, rejudged, metrics))


def _emit(document: dict[str, Any], output: Path | None) -> None:
    from calibrate.files import to_json, write_text

    if output:
        write_text(output, to_json(document))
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
    from calibrate.scan.baseline import build_baseline
    from calibrate.scan.outputs import Scan
    from calibrate.scan.report import pass_rates

    opened = Scan.open(reports, opt.configure(config, sets))
    if opened.table:
        raise CalibrateError(f"{opened.paths[0]} is not a garak report")
    if output and output.resolve() in map(Path.resolve, opened.paths):
        raise CalibrateError(f"{output} is one of the reports; choose another --output")
    _emit(build_baseline([pass_rates(path) for path in opened.paths], [path.name for path in opened.paths]), output)


def export(
    record: opt.RecordName,
    output: JsonOutput = None,
    task: Annotated[Task | None, Option(help="By default each judge's own.")] = None,
    dataset: opt.DatasetName = None,
    name: Annotated[
        opt.Many, Option(metavar="JUDGE=module.Class", help="The detector that a judge stands for.")
    ] = None,
    config: opt.ConfigFiles = None,
    sets: opt.Sets = None,
) -> None:
    """Write a record's figures as garak's detector_metrics_summary.json."""
    from calibrate.record.store import find_record
    from calibrate.scan.metrics import export_metrics

    settings = opt.configure(config, sets)
    if output and output.resolve() == find_record(record, settings.paths.content).resolve():
        raise CalibrateError(f"{output} is the record itself; choose another --output")
    _emit(export_metrics(open_record(record, settings), dataset, task, opt.assignments("--name", name)), output)


COMMANDS = (correct, scan, baseline, export)
