"""The `gate` command."""

from typing import Annotated

from typer import Exit, Option

from calibrate.cli import console
from calibrate.cli import options as opt
from calibrate.cli.records import changes_between, open_record
from calibrate.errors import CalibrateError


def gate(
    record: opt.RecordName,
    against: Annotated[
        str | None, Option(metavar="OLD", help="Fail on a significant regression from this record.")
    ] = None,
    require: Annotated[
        opt.Many, Option(metavar="RULE", help="Such as 'refusal:compliance:overall:recall>=0.8', judged on the bound.")
    ] = None,
    data: opt.DataSources = None,
    config: opt.ConfigFiles = None,
    sets: opt.Sets = None,
) -> None:
    """Pass or fail a record, for CI."""
    from calibrate.reports.gate import Check, Requirement, regressions

    if not against and not require:
        raise CalibrateError("there is nothing to check; give --require or --against")
    settings = opt.configure(config, sets, data=data)
    requirements, found = [Requirement.parse(text) for text in require or ()], open_record(record, settings)
    checks = [check for requirement in requirements for check in requirement.check(found)]
    if against:
        checks += regressions(changes_between(against, record, settings, with_data=bool(data)))
    if found.fallback:
        checks.append(Check(False, "the run fell back on the built-in sample, so it measured nothing real"))
    for check in checks:
        console.say(f"{'ok    ' if check.passed else 'FAILED'} {check.text}")
    if not all(check.passed for check in checks):
        raise Exit(1)


COMMANDS = (gate,)
