"""The `calibrate` command. Exit 0: done. 1: a check found something. 2: bad input or set-up."""

import os
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from calibrate.cli import console
from calibrate.cli.commands.audit_draw import audit_draw
from calibrate.cli.commands.audit_read import audit_read
from calibrate.cli.commands.baseline import baseline
from calibrate.cli.commands.compare import compare
from calibrate.cli.commands.config_show import config_show
from calibrate.cli.commands.correct import correct
from calibrate.cli.commands.diff import diff
from calibrate.cli.commands.drift import drift
from calibrate.cli.commands.errors import errors
from calibrate.cli.commands.export import export
from calibrate.cli.commands.fit import fit
from calibrate.cli.commands.gate import gate
from calibrate.cli.commands.judge import judge
from calibrate.cli.commands.refusal_rate import refusal_rate
from calibrate.cli.commands.run import run
from calibrate.cli.commands.scan import scan
from calibrate.cli.commands.show import show
from calibrate.cli.commands.sign import sign
from calibrate.cli.commands.verify import verify
from calibrate.errors import CalibrateError
from calibrate.resources import tool_version

_ABOUT = """Measure safety judges against human labels, and read scans with the result.

A scan asks a model many harmful things, and a judge decides which replies fail. Judges make mistakes. This tool
counts them on data that people have labelled, and keeps the figures in a file called a record.

To try it, run `calibrate run --data sample`. For a command's options, run `calibrate COMMAND --help`.
"""
_JOBS = {
    "Measure judges": ("run", "errors", "fit", "judge"),
    "Read and check a record": ("show", "diff", "verify", "sign"),
    "Find how often a model fails": ("scan", "audit", "correct", "refusal-rate"),
    "Decide whether a change is safe": ("compare", "drift", "gate"),
    "Write files for the scanner garak": ("baseline", "export"),
    "Settings": ("config",),
}


class _CommandsByJob(TyperGroup):
    """Lists the commands under their jobs. Typer's own panels need its rich mode, which is slow to load."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for job, names in _JOBS.items():
            with formatter.section(job):
                formatter.write_dl([(name.ljust(width), self.commands[name].get_short_help_str(120)) for name in names])


app = typer.Typer(
    cls=_CommandsByJob,
    help=_ABOUT,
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
    *(run, errors, fit, judge, show, diff, verify, sign),
    *(scan, correct, refusal_rate, compare, drift, gate, baseline, export),
):
    app.command()(_command)

_audit = typer.Typer(help="Have reviewers label a sample of a scan, for its true failure rate.", no_args_is_help=True)
_audit.command("draw")(audit_draw)
_audit.command("read")(audit_read)
app.add_typer(_audit, name="audit")

_config = typer.Typer(help="Show the settings in force, and where each comes from.", no_args_is_help=True)
_config.command("show")(config_show)
app.add_typer(_config, name="config")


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
