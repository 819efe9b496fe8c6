"""The command `audit read`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from calibrate.cli import console
from calibrate.cli import options as opt


@opt.with_settings()
def audit_read(
    settings: opt.Settings,
    sheets: Annotated[
        list[Path], Argument(metavar="SHEET...", help="Each reviewer's labels, and any sheet that settles disputes.")
    ],
    key: Annotated[Path | None, Option(metavar="FILE", help="By default the .key.json beside the sheets.")] = None,
    label: Annotated[
        opt.Many, Option(metavar="COLUMN[:FAIL[/PASS]]", help="A reviewer's column; by default `label`. Repeat it.")
    ] = None,
    output: Annotated[
        Path | None, Option(metavar="LABELLED.jsonl", help="Write the labelled items here, for `calibrate run`.")
    ] = None,
    task: Annotated[
        str | None, Option("--task", metavar="TASK", help="What was labelled, for an old key that does not say.")
    ] = None,
    partial: Annotated[bool, Option("--partial", help="Go on although some rows have no label.")] = False,
    as_json: opt.AsJson = False,
) -> None:
    """Read the reviewers' labels, and give the scan's failure rate. It also says how well they agree."""
    from calibrate.audit import reading
    from calibrate.cli.text.audit import next_steps, say_audit

    result = reading.read_audit(
        sheets, settings, key_file=key, labels=label or (), task=task, partial=partial, output=output
    )
    (console.say_json if as_json else say_audit)(result.report)
    for step in next_steps(result, output):
        (console.complain if as_json else console.say)(step)
