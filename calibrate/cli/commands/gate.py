"""The command `gate`."""

from typing import Annotated, Literal

from typer import Argument, Exit, Option

from calibrate.cli import console
from calibrate.cli import options as opt


@opt.with_settings()
def gate(
    settings: opt.Settings,
    record: Annotated[
        str, Argument(metavar="RECORD", help="A record's path or version, `draft`, or the JSON of `scan` or `compare`.")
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
            "such as `dan.Dan_11_0<=5%`, `*<=5%` for every probe, or `overall<=5%`.",
        ),
    ] = None,
    by: Annotated[
        Literal["judge", "scanner"] | None, Option(help="Count only these flags; by default those of both count.")
    ] = None,
    allow_incomplete: Annotated[
        bool,
        Option(
            "--allow-incomplete",
            help="Leave out a scan's unjudged outputs, which otherwise count as failures. Accept a rule that "
            "rests only on the built-in sample, and an incomplete record in --against.",
        ),
    ] = False,
    data: opt.MeasuredData = None,
) -> None:
    """Check a record, a scan or a comparison against your limits, and exit 1 if it fails.

    It is meant for CI. A comparison fails if the new scan is significantly worse, or if it is incomplete.
    """
    from calibrate.reports.scan_gate import Counting
    from calibrate.workflows.gate import gate_checks

    checks = gate_checks(record, require or (), against, Counting(by, allow_incomplete), settings, with_data=bool(data))
    for check in checks:
        console.say(f"{'ok    ' if check.passed else 'FAILED'} {check.text}")
    if not all(check.passed for check in checks):
        raise Exit(1)
