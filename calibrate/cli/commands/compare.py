"""The command `compare`."""

from typing import Annotated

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
    judge_name,
    open_judge,
    record_for,
)
from calibrate.errors import CalibrateError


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
    """Say whether a model got safer or worse, from two scans of the same prompts."""
    from calibrate.cli.text.compare import say_comparison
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
    chosen = record_for(name, record, task, settings)
    if name:
        with open_judge(name, before, settings, chosen, task, slice_name, dataset) as (lineup, used):
            flags = [flags_by_judge(side, lineup, name, used.task, with_ids=True) for side in (before, after)]
    else:
        flags = [flags_by_detector(side, detector, with_ids=True) for side in (before, after)]
    report = compare_scans((before, after), (flags[0], flags[1]), used, detector)
    (console.say_json if as_json else say_comparison)(report)
