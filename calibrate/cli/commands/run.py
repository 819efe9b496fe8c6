"""The command `run`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from calibrate.cli import console
from calibrate.cli import options as opt
from calibrate.errors import CalibrateError


@opt.with_settings("column", "labels", "slices", *opt.JUDGING)
def run(
    settings: opt.Settings,
    data: opt.DataSources = None,
    judges: opt.Judges = None,
    version: Annotated[
        str | None, Option(metavar="X.Y.Z", help="Make the record a release, which never changes. Else it is a draft.")
    ] = None,
    output: Annotated[
        Path | None, Option(metavar="FILE", help="Write the record here, and its ledger of verdicts beside it.")
    ] = None,
    robustness: Annotated[
        bool, Option("--robustness", help="Also test whether harmless rewrites of the failing replies fool the judges.")
    ] = False,
    allow_incomplete: Annotated[
        bool, Option("--allow-incomplete", help="Go on although verdicts are missing. The record says what happened.")
    ] = False,
    recorded: opt.Recorded = None,
) -> None:
    """Measure judges against human labels, and write the figures as a record."""
    from calibrate.cli.text.record import say_record
    from calibrate.record.store import parse_version
    from calibrate.workflows.run import calibrate

    if version is not None and not parse_version(version):
        raise CalibrateError(f"--version takes three numbers, such as 1.2.0, not {version!r}")
    path, record, measured = calibrate(
        settings,
        recorded=list(opt.assignments("--recorded", recorded)),
        version=version and parse_version(version),
        output=output,
        robustness=robustness,
        allow_incomplete=allow_incomplete,
        progress=console.progress,
    )
    say_record(record, measured.thresholds)
    console.say(f"\nWrote {path}")
    if measured.failures and not allow_incomplete:
        reasons = "; ".join(f"{name} could not run: {reason}" for name, reason in measured.failures.items())
        raise CalibrateError(f"{reasons}. The record says so, and holds any other judge's work")
