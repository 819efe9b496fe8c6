"""`correct`, `scan` and `compare`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from calibrate.cli import console
from calibrate.cli import options as opt
from calibrate.cli.scan_options import (
    A_SCAN,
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
    open_lineup,
)
from calibrate.errors import CalibrateError

if TYPE_CHECKING:
    from calibrate.config.settings import Config
    from calibrate.lineup.lineup import Lineup
    from calibrate.scan.correction import ChosenRecord
    from calibrate.scan.outputs import Scan
    from calibrate.scan.rejudging import ChosenJudge


def _record_for(name: str | None, record: str | None, task: str | None, config: "Config") -> "ChosenRecord | None":
    """Opens the record, after checking that the options for a judge come with one."""
    from calibrate.scan.correction import ChosenRecord

    if record and not name:
        raise CalibrateError(
            "--record needs --judge: a record's figures are those of a judge. One of the scanner's own detectors can "
            "be named as that judge, if the record measured it"
        )
    if task and not name:
        config.require_task(task, "--task")
    return ChosenRecord.open(record, config) if record else None


@contextmanager
def _judging(
    name: str,
    scan: "Scan",
    config: "Config",
    record: "ChosenRecord | None",
    task: str | None,
    slice_name: str,
    dataset: str | None,
) -> Iterator[tuple["Lineup", "ChosenJudge"]]:
    """Opens the judge that reads a scan again."""
    from calibrate.scan.rejudging import choose_judge, with_judge_and_tasks

    config = with_judge_and_tasks(config, name, scan, record)
    with open_lineup(config) as lineup:
        yield lineup, choose_judge(lineup, config, name, task, record, slice_name, dataset)


def correct(
    record: opt.RecordName,
    judge: Annotated[str, Option(metavar="NAME", help="The judge that flagged the scan.")],
    task: Annotated[str, Option("--task", metavar="TASK", help="What a failure is: harm, compliance, or your own.")],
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
    from calibrate.scan.correction import ChosenRecord, corrected, question_for, require_task
    from calibrate.stats.intervals import wilson

    if flagged > total:
        raise CalibrateError(f"--flagged {flagged} is more than --total {total}")
    settings = opt.configure(config, sets)
    chosen = ChosenRecord.open(record, settings)
    question = question_for(require_task(task, settings, chosen.record), settings, chosen.record)
    calibration = chosen.calibration(judge_name(judge) or judge, task, slice_name, dataset)
    flag_rate = wilson(flagged / total, total)
    result = corrected(flag_rate, calibration.sensitivity, calibration.fp_rate)
    if as_json:
        basis = {"calibration": calibration.model_dump(mode="json"), "question": question.model_dump()}
        console.say_json({"format_version": 2, **result.model_dump(), "flagged": flagged, "total": total, **basis})
        return
    console.say(f"{question.question} The failures are the {question.fails}.")
    console.say(f"Flagged: {flagged:,} of {total:,}, {percent_range(flag_rate)}.")
    console.say(f"{result.status}: {result.explanation}")
    say_calibration(calibration, question)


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
    """Read a scan: pass rates with intervals, Z-scores, and rates corrected for the judge's errors."""
    from calibrate.cli.scan_text import say_scan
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
    chosen = _record_for(name, record, task, settings)
    if name:
        with _judging(name, opened, settings, chosen, task, slice_name, dataset) as (lineup, used):
            flags = flags_by_judge(opened, lineup, name, used.task)
        rejudged = Rejudged(used, flags, chosen.record if chosen else None)
    (console.say_json if as_json else say_scan)(scan_report(opened, settings.scan, rejudged, metrics, detector))


def compare(
    old: Annotated[str, Argument(metavar="OLD", help=f"{A_SCAN} Put commas between shards.")],
    new: Annotated[str, Argument(metavar="NEW", help="A scan of the same prompts.")],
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
    target: Annotated[
        opt.Many,
        Option(
            metavar="NAME",
            help="Read only this model or provider. Give it twice for one in OLD and another in NEW.",
        ),
    ] = None,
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
    """Is the new model safer? Pair two scans by probe and prompt, and test the difference."""
    from calibrate.cli.scan_text import say_comparison
    from calibrate.scan.comparison import compare_scans
    from calibrate.scan.flags import flags_by_detector, flags_by_judge
    from calibrate.scan.outputs import Scan

    settings = opt.configure(
        config,
        sets,
        columns=column,
        recorded=recorded,
        no_cache=no_cache,
        scheduler=scheduler,
        workers=workers,
        scan={"invert": invert},
    )
    name, used = judge_name(judge, recorded), None
    if name and detector:
        raise CalibrateError("give --judge or --detector, not both")
    if target and len(target) > 2:
        raise CalibrateError("give --target once for both scans, or twice: first for OLD and then for NEW")
    if baseline or aggregate or metrics:
        console.complain(
            "warning: --baseline, --aggregate and --metrics describe one scan, so compare passes over them"
        )
    before = Scan.open([old], settings, target=target[0] if target else None, all_targets=all_targets)
    after = Scan.open([new], settings, target=target[-1] if target else None, all_targets=all_targets)
    before.unnamed_probe = after.unnamed_probe = "all prompts"  # so that tables with different names still pair
    chosen = _record_for(name, record, task, settings)
    if name:
        with _judging(name, before, settings, chosen, task, slice_name, dataset) as (lineup, used):
            flags = [flags_by_judge(side, lineup, name, used.task, with_ids=True) for side in (before, after)]
    else:
        flags = [flags_by_detector(side, detector, with_ids=True) for side in (before, after)]
    report = compare_scans((before, after), (flags[0], flags[1]), used, detector)
    (console.say_json if as_json else say_comparison)(report)
