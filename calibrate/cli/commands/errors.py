"""The command `errors`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from calibrate.cli import console
from calibrate.cli import options as opt


@opt.with_settings()
def errors(
    settings: opt.Settings,
    record: opt.RecordName,
    output: Annotated[Path, Option(metavar="FILE", help="A .html page or a .csv file. It holds the items' texts.")],
    data: opt.MeasuredData = None,
    judge: Annotated[
        opt.Many, Option("--judge", metavar="SPEC", help="The judges, as `run` takes them; by default all.")
    ] = None,
    task: Annotated[
        str | None, Option("--task", metavar="TASK", help="List only this task; by default every one.")
    ] = None,
) -> None:
    """List the items that a judge got wrong, or on which judges differ, in a private file."""
    from calibrate.workflows.errors import write_errors

    words = [word.strip() for spec in judge or () for word in spec.split(",") if word.strip()]
    listing = write_errors(record, settings, words, task, output)
    console.say(f"Wrote {len(listing.cases):,} row(s) to {output}, the most confident mistakes first.")
    if listing.dev_only:
        console.say("It lists only the `dev` part. The `test` part stays unseen, so that its figures stay honest.")
    console.say("The file is private: it holds the items' texts and labels. Do not publish it.")
