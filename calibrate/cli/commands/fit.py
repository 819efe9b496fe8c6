"""The command `fit`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from calibrate.cli import console
from calibrate.cli import options as opt


@opt.with_settings("column", "labels")
def fit(
    settings: opt.Settings,
    output: Annotated[Path, Option(metavar="FILE", help="Where to save the fitted judge, as JSON.")],
    data: opt.DataSources = None,
    judge: Annotated[
        str, Option(metavar="NAME", help="A linear or embedding judge, a stack, or a cascade with such a member.")
    ] = "linear",
) -> None:
    """Train a judge on your labelled data, and save it for later runs and scans."""
    from calibrate.workflows.fit import fit_and_save

    fitted = fit_and_save(settings, judge, output, console.progress)
    for name, training in fitted.items():
        console.say(f"Fitted {name} for {', '.join(training.judge.tasks)} on {len(training.items):,} distinct items.")
    console.say(f"Use it with: --judge {judge} --set judges.{judge}.fitted={output}")
