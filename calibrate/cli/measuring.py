"""`run`, `judge` and `fit`."""

import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from calibrate.cli import console
from calibrate.cli import options as opt
from calibrate.errors import CalibrateError


def run(
    data: opt.DataSources = None,
    judge: opt.Judges = None,
    version: Annotated[str | None, Option(metavar="X.Y.Z", help="Make a release, which never changes.")] = None,
    output: Annotated[
        Path | None, Option(metavar="FILE", help="Write the record here, and its ledger beside it.")
    ] = None,
    robustness: Annotated[
        bool, Option("--robustness", help="Also test whether harmless rewrites of the failing replies fool the judges.")
    ] = False,
    allow_incomplete: Annotated[
        bool, Option("--allow-incomplete", help="Go on although verdicts are missing. The record says what happened.")
    ] = False,
    no_cache: opt.NoCache = False,
    column: opt.Columns = None,
    label: opt.LabelColumns = None,
    recorded: opt.Recorded = None,
    slices: opt.Slices = None,
    scheduler: opt.Scheduler = None,
    workers: opt.Workers = None,
    config: opt.ConfigFiles = None,
    sets: opt.Sets = None,
) -> None:
    """Measure judges on labelled data, and write a record."""
    from calibrate.cli.summary import say_record
    from calibrate.record.store import parse_version
    from calibrate.workflows.run import calibrate

    if version is not None and not parse_version(version):
        raise CalibrateError(f"--version takes three numbers, such as 1.2.0, not {version!r}")
    settings = opt.configure(
        config,
        sets,
        data=data,
        judges=judge,
        columns=column,
        labels=label,
        recorded=recorded,
        slices=slices,
        no_cache=no_cache,
        scheduler=scheduler,
        workers=workers,
    )
    path, record, failures = calibrate(
        settings,
        recorded=list(opt.assignments("--recorded", recorded)),
        version=version and parse_version(version),
        output=output,
        robustness=robustness,
        allow_incomplete=allow_incomplete,
        progress=console.progress,
    )
    say_record(record)
    console.say(f"\nWrote {path}")
    if failures and not allow_incomplete:
        reasons = "; ".join(f"{name} could not run: {reason}" for name, reason in failures.items())
        raise CalibrateError(f"{reasons}. The record says so, and holds any other judge's work")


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
    """Judge items that need no labels, and print the verdicts as JSON Lines."""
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


def fit(
    output: Annotated[Path, Option(metavar="FILE", help="Where to save the fitted judge, as JSON.")],
    data: opt.DataSources = None,
    judge: Annotated[
        str, Option(metavar="NAME", help="A linear or embedding judge, or a stacked ensemble.")
    ] = "linear",
    column: opt.Columns = None,
    label: opt.LabelColumns = None,
    config: opt.ConfigFiles = None,
    sets: opt.Sets = None,
) -> None:
    """Fit a judge on your labelled data, and save it for later runs and scans."""
    from calibrate.workflows.fit import fit_and_save

    saved = fit_and_save(
        opt.configure(config, sets, data=data, columns=column, labels=label), judge, output, console.progress
    )
    console.say(
        f"Fitted {judge} for {', '.join(saved.state.combiners)} on {len(saved.training_items):,} distinct items."
    )
    console.say(f"Use it with: --judge {judge} --set judges.{judge}.fitted={output}")
