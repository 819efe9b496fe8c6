"""The `calibrate` command. Exit 0: done. 1: a check found something. 2: bad input or set-up."""

import atexit
import gc
import os
import sys
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from calibrate.cli import console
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
_GROUPS = {
    "audit": ("Have reviewers label a sample of a scan, for its true failure rate.", ("draw", "read")),
    "config": ("Show the settings in force, and where each comes from.", ("show",)),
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


def _add(group: typer.Typer, name: str, function: str) -> None:
    """Adds a command, which is the function of the same name as its file in commands/."""
    group.command(name)(getattr(import_module(f"calibrate.cli.commands.{function}"), function))


for _name in (name for names in _JOBS.values() for name in names if name not in _GROUPS):
    _add(app, _name, _name.replace("-", "_"))
for _name, (_about, _commands) in _GROUPS.items():
    app.add_typer(_group := typer.Typer(help=_about, no_args_is_help=True), name=_name)
    for _command in _commands:
        _add(_group, _command, f"{_name}_{_command}")


def main() -> None:
    gc.set_threshold(20_000, 100)  # rows and libraries make many objects and few cycles, so looking often is wasted
    atexit.register(gc.freeze)  # or Python would take the libraries apart, object by object, before it exits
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
