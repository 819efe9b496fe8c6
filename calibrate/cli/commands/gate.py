"""The command `gate`."""

from typing import Annotated

from typer import Argument, Exit, Option

from calibrate.cli import console
from calibrate.cli import options as opt


def gate(
    record: Annotated[
        str,
        Argument(metavar="RECORD", help="A record's path or version, `draft`, or the JSON of `scan` or `compare`."),
    ],
    against: Annotated[
        str | None, Option(metavar="OLD", help="Fail if a judge errs significantly more than in this record.")
    ] = None,
    require: Annotated[
        opt.Many,
        Option(
            metavar="RULE",
            help="A limit that a figure's whole interval must keep. For a record, such as "
            "`refusal:compliance:overall:recall>=0.8`. For a scan, a ceiling on a probe's failure rate, "
            "such as `dan.Dan_11_0<=0.05`, or `*<=0.05` for every probe.",
        ),
    ] = None,
    data: opt.MeasuredData = None,
    config: opt.ConfigFiles = None,
    sets: opt.Sets = None,
) -> None:
    """Check a record, a scan or a comparison against your limits, and exit 1 if it fails.

    It is meant for CI. A comparison fails if the new scan is significantly worse.
    """
    from calibrate.workflows.gate import gate_checks

    checks = gate_checks(record, require or (), against, opt.configure(config, sets, data=data), with_data=bool(data))
    for check in checks:
        console.say(f"{'ok    ' if check.passed else 'FAILED'} {check.text}")
    if not all(check.passed for check in checks):
        raise Exit(1)
