"""The command `verify`."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from calibrate.cli import console
from calibrate.cli import options as opt
from calibrate.errors import CalibrateError


def verify(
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
    column: opt.Columns = None,
    label: opt.LabelColumns = None,
    recorded: opt.Recorded = None,
    slices: opt.Slices = None,
    config: opt.ConfigFiles = None,
    sets: opt.Sets = None,
) -> None:
    """Check that a record is unaltered and adds up. With --data, count it again from the labels."""
    from calibrate.cli.text.verify import say_findings
    from calibrate.record.store import find_record
    from calibrate.workflows.verify import verify as check

    if (column or label or recorded or slices) and not data:
        raise CalibrateError("--column, --label, --recorded and --slice say how to read the data; add --data")
    settings = opt.configure(config, sets, data=data, columns=column, labels=label, recorded=recorded, slices=slices)
    path = find_record(record, settings.paths.content)
    findings = check(
        path, settings, console.progress, signers=signers, with_data=bool(data), rerun=rerun, sample=sample
    )
    say_findings(path, findings)
    if findings.problems or not findings.record:
        raise Exit(1)
