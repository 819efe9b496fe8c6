"""`calibrate gate` from start to end: tell a record from a report, and check it against the user's rules."""

import logging
from collections.abc import Sequence
from pathlib import Path

from calibrate.config.settings import Config
from calibrate.errors import CalibrateError
from calibrate.files import read_json
from calibrate.record.loading import load, load_record
from calibrate.record.store import find_record
from calibrate.reports.comparison import ComparisonReport
from calibrate.reports.gate import Check, Requirement, regressions
from calibrate.reports.rows import scanners_rates
from calibrate.reports.scan import ProbeRate, ScanReport
from calibrate.reports.scan_gate import Ceiling, worsenings
from calibrate.workflows.diff import changes_between

log = logging.getLogger(__name__)


def gate_checks(
    name: str, rules: Sequence[str], against: str | None, config: Config, *, with_data: bool
) -> list[Check]:
    """Checks the record, scan or comparison that `name` stands for. It passes only if every check does."""
    path = Path(name)
    stored = read_json(path, "the file") if path.is_file() else None
    kind = str(stored.get("format") if isinstance(stored, dict) else "").removeprefix("judge-calibration/")
    if kind not in ("scan", "compare"):
        return _record_checks(name, rules, against, config, with_data=with_data)
    if against or with_data:
        raise CalibrateError("--against and --data are for records; for two scans, gate `calibrate compare --json`")
    ceilings = [Ceiling.parse(rule) for rule in rules]
    if kind == "scan":
        return _scan_checks(load(ScanReport, path, kind), ceilings)
    return _comparison_checks(load(ComparisonReport, path, kind), ceilings)


def _record_checks(
    name: str, rules: Sequence[str], against: str | None, config: Config, *, with_data: bool
) -> list[Check]:
    if not against and not rules:
        raise CalibrateError("there is nothing to check; give --require or --against")
    if with_data and not against:
        raise CalibrateError(
            "--data only pairs the record's verdicts with those of --against; leave it out, or check the record "
            "against its data with `calibrate verify --data`"
        )
    record = load_record(find_record(name, config.paths.content))
    checks = [check for rule in rules for check in Requirement.parse(rule).check(record, config.tasks)]
    if against:
        checks += regressions(changes_between(against, name, config, with_data=with_data))
    for sentence in record.incomplete:
        log.warning("the record is incomplete. %s", sentence)
    if record.fallback:
        checks.append(Check(False, "the run fell back on the built-in sample, so it measured nothing real"))
    return checks


def _scan_checks(report: ScanReport, ceilings: Sequence[Ceiling]) -> list[Check]:
    if not ceilings:
        raise CalibrateError("there is nothing to check; give a ceiling, such as --require '*<=0.05' for every probe")
    return _ceiling_checks(report, report.probes or scanners_rates(report), ceilings)


def _comparison_checks(report: ComparisonReport, ceilings: Sequence[Ceiling]) -> list[Check]:
    """Fails a worsening. The ceilings are those of the new scan."""
    return [*worsenings(report), *_ceiling_checks(report, report.new.probes, ceilings)]


def _ceiling_checks(
    report: ScanReport | ComparisonReport, rates: Sequence[ProbeRate], ceilings: Sequence[Ceiling]
) -> list[Check]:
    for warning in report.warnings:
        log.warning("%s", warning)
    return [check for ceiling in ceilings for check in ceiling.check(rates, report.calibration)]
