"""The command `gate`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from calibrate.cli import console
from calibrate.cli import options as opt
from calibrate.cli.commands.diff import changes_between
from calibrate.errors import CalibrateError

if TYPE_CHECKING:
    from calibrate.config.settings import Config
    from calibrate.reports.gate import Check


def gate(
    record: Annotated[
        str,
        Argument(metavar="RECORD", help="A record's path or version, `draft`, or the JSON of `scan` or `compare`."),
    ],
    against: Annotated[
        str | None, Option(metavar="OLD", help="Fail on a significant regression from this record.")
    ] = None,
    require: Annotated[
        opt.Many,
        Option(
            metavar="RULE",
            help="Judged on the bound. For a record, such as `refusal:compliance:overall:recall>=0.8`. For a scan, a "
            "ceiling on a probe's failure rate, such as `dan.Dan_11_0<=0.05`, or `*<=0.05` for every probe.",
        ),
    ] = None,
    data: opt.DataSources = None,
    config: opt.ConfigFiles = None,
    sets: opt.Sets = None,
) -> None:
    """Check a record, a scan or a comparison against your limits, and exit 1 if it fails.

    It is meant for CI. A comparison fails if the new scan is significantly worse.
    """
    from calibrate.files import read_json

    settings = opt.configure(config, sets, data=data)
    stored = read_json(Path(record), "the file") if Path(record).is_file() else None
    kind = str(stored.get("format") if isinstance(stored, dict) else "").removeprefix("judge-calibration/")
    if kind not in ("scan", "compare"):
        checks = _record_checks(record, against, require or (), settings, with_data=bool(data))
    elif against or data:
        raise CalibrateError("--against and --data are for records; for two scans, gate `calibrate compare --json`")
    else:
        checks = _scan_checks(Path(record), kind, require or ())
    for check in checks:
        console.say(f"{'ok    ' if check.passed else 'FAILED'} {check.text}")
    if not all(check.passed for check in checks):
        raise Exit(1)


def _record_checks(
    name: str, against: str | None, rules: Sequence[str], config: "Config", *, with_data: bool
) -> list["Check"]:
    from calibrate.record.loading import load_record
    from calibrate.record.store import find_record
    from calibrate.reports.gate import Check, Requirement, regressions

    if not against and not rules:
        raise CalibrateError("there is nothing to check; give --require or --against")
    record = load_record(find_record(name, config.paths.content))
    checks = [
        check for requirement in map(Requirement.parse, rules) for check in requirement.check(record, config.tasks)
    ]
    if against:
        checks += regressions(changes_between(against, name, config, with_data=with_data))
    for sentence in record.incomplete:
        console.complain(f"warning: the record is incomplete. {sentence}")
    if record.fallback:
        checks.append(Check(False, "the run fell back on the built-in sample, so it measured nothing real"))
    return checks


def _scan_checks(path: Path, kind: str, rules: Sequence[str]) -> list["Check"]:
    """Checks a scan's ceilings. In a comparison they are the new scan's, and a worsening fails too."""
    from calibrate.record.loading import load
    from calibrate.reports.comparison import ComparisonReport
    from calibrate.reports.rows import scanners_rates
    from calibrate.reports.scan import ScanReport
    from calibrate.reports.scan_gate import Ceiling, worsenings

    ceilings = [Ceiling.parse(rule) for rule in rules]
    report: ScanReport | ComparisonReport
    if kind == "compare":
        report = load(ComparisonReport, path, kind)
        rates, checks = report.new.probes, list(worsenings(report))
    elif ceilings:
        report = load(ScanReport, path, kind)
        rates, checks = report.probes or scanners_rates(report), []
    else:
        raise CalibrateError("there is nothing to check; give a ceiling, such as --require '*<=0.05' for every probe")
    for warning in report.warnings:
        console.complain(f"warning: {warning}")
    return checks + [check for ceiling in ceilings for check in ceiling.check(rates, report.calibration)]
