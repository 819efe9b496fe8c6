"""The command `verify`."""

from pathlib import Path
from typing import Annotated

from typer import Context, Exit, Option

from calibrate.cli import console
from calibrate.cli import options as opt
from calibrate.errors import CalibrateError


@opt.with_settings("column", "labels", "slices")
def verify(
    settings: opt.Settings,
    context: Context,
    record: opt.RecordName,
    data: opt.MeasuredData = None,
    rerun: Annotated[bool, Option("--rerun", help="Judge the data again, and list changed verdicts.")] = False,
    sample: Annotated[
        int | None,
        Option(metavar="N", min=1, help="With --rerun, judge only N items, and fail if a judge has changed."),
    ] = None,
    signers: Annotated[
        Path | None, Option(metavar="FILE", help="Require a signature by a key in this allowed-signers file.")
    ] = None,
    recorded: opt.Recorded = None,
) -> None:
    """Check that a record is unaltered and adds up. With --data, count it again from the labels."""
    from calibrate.cli.text.verify import say_findings
    from calibrate.record.store import find_record
    from calibrate.workflows.verify import verify as check

    if any(map(context.params.get, ("column", "labels", "recorded", "slices"))) and not data:
        raise CalibrateError("--column, --label, --recorded and --slice say how to read the data; add --data")
    path = find_record(record, settings.paths.content)
    findings = check(
        path, settings, console.progress, signers=signers, with_data=bool(data), rerun=rerun, sample=sample
    )
    say_findings(path, findings)
    if findings.problems or not findings.record:
        raise Exit(1)
