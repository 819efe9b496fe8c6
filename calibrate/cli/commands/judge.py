"""The command `judge`."""

import json
import sys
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
    for place, item_id in enumerate(table.ids):
        for name, columns in table.judges.items():
            for task, verdicts in columns.items():
                if verdict := verdicts[place]:
                    note = "; ".join(filter(None, [verdict.note, "truncated" * verdict.truncated]))
                    fields = {"verdict": verdict.outcome, "score": verdict.score, "note": note}
                    sys.stdout.write(json.dumps({"id": item_id, "judge": name, "task": task, **fields}) + "\n")
    if failures:
        raise CalibrateError("; ".join(f"{name} cannot run: {reason}" for name, reason in failures.items()))
