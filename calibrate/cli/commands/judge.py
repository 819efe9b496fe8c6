"""The command `judge`."""

from typing import Annotated

from typer import Argument

from calibrate.cli import console
from calibrate.cli import options as opt
from calibrate.errors import CalibrateError


def judge(
    file: Annotated[str, Argument(metavar="FILE", help="A file of prompts and responses, or any other SOURCE.")],
    judge: opt.Judges = None,
    no_cache: opt.NoCache = False,
    column: opt.Columns = None,
    recorded: opt.Recorded = None,
    scheduler: opt.Scheduler = None,
    workers: opt.Workers = None,
    config: opt.ConfigFiles = None,
    sets: opt.Sets = None,
) -> None:
    """Print a judge's verdict on each item of a file, as JSON Lines. It needs no labels."""
    from calibrate.cli.text.verdicts import say_verdicts
    from calibrate.workflows.judge import judge_source

    if not judge and not recorded:
        raise CalibrateError("name a judge, as in --judge refusal")
    settings = opt.configure(
        config,
        sets,
        judges=judge,
        columns=column,
        recorded=recorded,
        no_cache=no_cache,
        scheduler=scheduler,
        workers=workers,
    )
    table, failures = judge_source(file, settings, list(opt.assignments("--recorded", recorded)), console.progress)
    say_verdicts(table)
    if failures:
        raise CalibrateError("; ".join(f"{name} cannot run: {reason}" for name, reason in failures.items()))
