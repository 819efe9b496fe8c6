"""The command `correct`."""

from typing import Annotated

from typer import Option

from calibrate.cli import console
from calibrate.cli import options as opt
from calibrate.cli.scan_options import (
    judge_name,
)
from calibrate.errors import CalibrateError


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
    from calibrate.cli.text.correction import say_calibration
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
