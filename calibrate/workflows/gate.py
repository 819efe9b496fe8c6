"""`calibrate gate` from start to end: tell a record from a report, and check it against the user's rules."""

import logging
from collections.abc import Sequence
from pathlib import Path

from calibrate.config.settings import Config
from calibrate.errors import CalibrateError
from calibrate.files.contents import read_json
from calibrate.record.loading import kind_of, load_record
from calibrate.record.schema import Dataset
from calibrate.record.store import find_record
from calibrate.reports.comparison import ComparisonReport
from calibrate.reports.findings import worsenings
from calibrate.reports.gate import Check, Requirement, lax_baselines, regressions
from calibrate.reports.rows import UNFINISHED
from calibrate.reports.scan import ScanReport
from calibrate.reports.scan_gate import Ceiling, Counting
from calibrate.reports.stored import load_comparison, load_scan
from calibrate.verdicts import Task
from calibrate.workflows.diff import changes_between

log = logging.getLogger(__name__)

_ON_THE_SAMPLE = "on the built-in sample alone, which is only a demonstration"


def gate_checks(
    name: str, rules: Sequence[str], against: str | None, counting: Counting, config: Config, *, with_data: bool
) -> list[Check]:
    """Checks the record, scan or comparison that `name` stands for. It passes only if every check does."""
    path = Path(name)
    kind = kind_of(read_json(path, "the file")) if path.is_file() else None
    if kind not in ("scan", "compare"):
        return _record_checks(name, rules, against, counting, config, with_data=with_data)
    if against or with_data:
        raise CalibrateError("--against and --data are for records; for two scans, gate `calibrate compare --json`")
    ceilings = [Ceiling.parse(rule) for rule in rules]
    report = load_scan(path) if kind == "scan" else load_comparison(path)
    for warning in report.warnings:
        log.warning("%s", warning)
    if isinstance(report, ScanReport):
        return _scan_checks(report, ceilings, counting)
    return _comparison_checks(report, ceilings, counting)


def _record_checks(
    name: str, rules: Sequence[str], against: str | None, counting: Counting, config: Config, *, with_data: bool
) -> list[Check]:
    if not against and not rules:
        raise CalibrateError("there is nothing to check; give --require or --against")
    if counting.by:
        raise CalibrateError("--by chooses whose flags count in a scan or a comparison; leave it out for a record")
    if with_data and not against:
        raise CalibrateError(
            "--data only pairs the record's verdicts with those of --against; leave it out, or check the record "
            "against its data with `calibrate verify --data`"
        )
    record = load_record(find_record(name, config.paths.content))
    requirements = [Requirement.parse(rule) for rule in rules]
    checks = [check for requirement in requirements for check in requirement.check(record, config.tasks)]
    doubts: list[str] = []
    if against:
        changes = changes_between(against, name, config, with_data=with_data)
        checks += regressions(changes)
        doubts += lax_baselines(load_record(find_record(against, config.paths.content)), changes)
    for sentence in record.incomplete:  # a missing verdict counts as wrong, and a missing judge fails its rules
        log.warning("the record is incomplete. %s", sentence)
    if record.fallback:
        checks.append(Check(False, "the run fell back on the built-in sample, so it measured nothing real"))
    elif _only_the_sample(record.datasets):
        doubts.append(f"the record was measured {_ON_THE_SAMPLE}")
    else:
        on_sample = (one for one in requirements if _only_the_sample(one.datasets(record)))
        doubts += [f"{requirement.text}: it was checked {_ON_THE_SAMPLE}" for requirement in on_sample]
    return [*checks, *(Check(counting.allow_incomplete, f"{why}; --allow-incomplete accepts that") for why in doubts)]


def _only_the_sample(datasets: Sequence[Dataset]) -> bool:
    return {dataset.origin.kind for dataset in datasets} == {"sample"}


def _scan_checks(report: ScanReport, ceilings: Sequence[Ceiling], counting: Counting) -> list[Check]:
    if not ceilings:
        raise CalibrateError("there is nothing to check; give a ceiling, such as --require '*<=0.05' for every probe")
    counted = {rate.probe for rate in report.rates if rate.outputs}
    unknown = (pair.probe for pair in report.pairs if pair.probe not in counted or pair.total is None)
    uncounted = list(dict.fromkeys(unknown))
    rates = [rate for rate in report.rates if rate.probe in counted]
    checks = [check for ceiling in ceilings for check in ceiling.check(report.overall, rates, uncounted, counting)]
    flagged = sum(rate.flagged for rate in report.detected)
    if flagged and report.audit and report.audit.task == Task.COMPLIANCE:
        log.warning(
            "the audit only asked whether each reply refused, and its bound replaces the scanner's %s flags. A reply "
            "can refuse and still give something away; to gate on that, draw an audit with --task harm",
            f"{flagged:,}",
        )
    return checks if report.finished else [*checks, Check(False, f"the scan {UNFINISHED}. Run it again")]


def _comparison_checks(report: ComparisonReport, ceilings: Sequence[Ceiling], counting: Counting) -> list[Check]:
    """Fails a worsening. The ceilings are those of the new scan."""
    on_new = (ceiling.check(report.new.overall, report.new.probes, (), counting) for ceiling in ceilings)
    return [*worsenings(report, counting), *(check for checks in on_new for check in checks)]
