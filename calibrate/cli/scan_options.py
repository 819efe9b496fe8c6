"""The options of the commands that read a scan, and the judge that those name."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from calibrate.cli import options as opt
from calibrate.errors import CalibrateError

A_SCAN = "Logs of garak, Inspect, promptfoo or PyRIT, or a table of prompts and responses."

ScanFiles = Annotated[list[str], Argument(metavar="FILE...", help=A_SCAN)]
Target = Annotated[str | None, Option(metavar="NAME", help="Read only this model's or provider's outputs.")]
AllTargets = Annotated[bool, Option("--all-targets", help="Add up different models or providers.")]
Detector = Annotated[
    str | None,
    Option(metavar="NAME", help="Go by this one of the scanner's checks; by default any can flag an output."),
]
CorrectingRecord = Annotated[
    str | None,
    Option(
        "--record", metavar="RECORD", help="Give a range for the true rate, by the judge's mistakes in this record."
    ),
]
Metrics = Annotated[
    Path | None,
    Option(metavar="FILE", help="Give ranges for the detectors, by garak's detector_metrics_summary.json."),
]


def as_typed(context: Context, *names: str, **others: Sequence[str] | str | None) -> list[str]:
    """Writes the named options again as they were given, and then `others`, for a command that is suggested."""
    words: list[str] = []
    for name, given in ({name: context.params[name] for name in names} | others).items():
        for value in [given] if isinstance(given, str | bool) else given or ():
            words += [f"--{name.replace('_', '-')}"] * bool(value) + [str(value)] * (not isinstance(value, bool))
    return words


def judge_name(judge: str | None, recorded: opt.Many = None) -> str | None:
    """Gives the one judge that --judge or --recorded names, if either does."""
    from calibrate.judges.core.registry import ALIASES

    names = list(opt.assignments("--recorded", recorded))
    if not judge and len(names) > 1:
        raise CalibrateError("there are several recorded judges; choose one with --judge")
    return ALIASES.get(judge, judge) if judge else next(iter(names), None)
