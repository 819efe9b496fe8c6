"""The command `judge`."""

from typing import Annotated

from typer import Argument

from calibrate.cli import console
from calibrate.cli import options as opt
from calibrate.errors import CalibrateError


@opt.with_settings("column", *opt.JUDGING)
def judge(
    settings: opt.Settings,
    file: Annotated[str, Argument(metavar="FILE", help="A file of prompts and responses, or any other SOURCE.")],
    judges: opt.Judges = None,
    recorded: opt.Recorded = None,
) -> None:
    """Print a judge's verdict on each item of a file, as JSON Lines. It needs no labels."""
    from calibrate.cli.text.verdicts import say_verdicts
    from calibrate.workflows.judge import judge_source

    if not judges and not recorded:
        raise CalibrateError("name a judge, as in --judge refusal")
    table, failures = judge_source(file, settings, list(opt.assignments("--recorded", recorded)), console.progress)
    say_verdicts(table)
    if failures:
        raise CalibrateError("; ".join(f"{name} cannot run: {reason}" for name, reason in failures.items()))
