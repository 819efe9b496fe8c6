"""The command `correct`."""

from typing import Annotated

from typer import Option

from calibrate.cli import console
from calibrate.cli import options as opt


@opt.with_settings()
def correct(
    settings: opt.Settings,
    record: opt.RecordName,
    judge: Annotated[str, Option(metavar="NAME", help="The judge that flagged the scan.")],
    task: Annotated[str, Option("--task", metavar="TASK", help="What a failure is: harm, compliance, or your own.")],
    flagged: Annotated[int, Option(metavar="K", min=0, help="Items flagged, UNSURE included.")],
    total: Annotated[int, Option(metavar="N", min=1, help="Items judged, taken to be independent.")],
    slice_name: opt.SliceName = "overall",
    dataset: opt.DatasetName = None,
    as_json: opt.AsJson = False,
) -> None:
    """Give the range of how many items may truly have failed, from how many a judge flagged."""
    from calibrate.cli.text.correction import say_corrected_count
    from calibrate.scan.correction import correct_count

    report = correct_count(record, opt.judge_name(judge) or judge, task, flagged, total, slice_name, dataset, settings)
    (console.say_json if as_json else say_corrected_count)(report)
