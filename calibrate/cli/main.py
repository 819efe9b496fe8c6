"""The `calibrate` command. Exit 0: done. 1: a check found something. 2: bad input or set-up."""

import os
import sys
from typing import Annotated

import typer

from calibrate.cli import auditing, console, drifting, exporting, gating, measuring, records, scanning, settings
from calibrate.errors import CalibrateError
from calibrate.resources import tool_version

app = typer.Typer(
    help="Measure safety judges against human labels, and read scans with the result.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # it would print local variables, which hold texts and keys
    rich_markup_mode=None,  # its other modes print a type beside each flag, as if that took a value
    context_settings={"max_content_width": 120},
)


def _say_version(is_asked: bool) -> None:
    if is_asked:
        console.say(f"judge-calibration {tool_version()}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Print the tool's version.", callback=_say_version, is_eager=True)
    ] = False,
) -> None:
    """Declares the options that stand before any command."""


for _command in (
    *(measuring.run, measuring.judge, measuring.fit),
    *(records.show, records.verify, records.sign, records.diff, auditing.errors, gating.gate),
    *(scanning.correct, scanning.scan, scanning.compare, exporting.baseline, exporting.export),
    *(drifting.refusal_rate, drifting.drift),
):
    app.command()(_command)
app.add_typer(auditing.audit, name="audit")
app.add_typer(settings.app, name="config")


def main() -> None:
    console.show_logs()
    for stream in (sys.stdout, sys.stderr):
        getattr(stream, "reconfigure", dict)(errors="backslashreplace")
    try:
        app(prog_name="calibrate")
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (CalibrateError, OSError) as error:
        console.complain(f"error: {error}")
        sys.exit(2)
