"""Puts a scan's report together: pass rates, Z-scores, group scores and corrected rates."""

import logging
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from calibrate.config.settings import ScanSettings
from calibrate.errors import CalibrateError
from calibrate.reports.scan import ASSUMPTION, Calibration, JudgedProbe, Pair, ProbeGroup, ScanReport
from calibrate.scan.aggregation import STRATEGIES, aggregate, grade, z_grade
from calibrate.scan.baseline import Baseline
from calibrate.scan.correction import corrected
from calibrate.scan.counts import Count, Counted, count_reports
from calibrate.scan.metrics import read_metrics
from calibrate.scan.outputs import Flags, Scan
from calibrate.stats.intervals import FEW_GROUPS, Interval
from calibrate.verdicts import Outcome, TaskName

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Rejudged:
    judge: str
    task: TaskName
    flags: Flags
    calibration: Calibration | None


@dataclass
class _Reading:
    baseline: Baseline | None
    metrics: Mapping[str, tuple[Interval, Interval]] = field(default_factory=dict)

    def pair(self, probe: str, detector: str, count: Count | None, rate: float | None = None) -> Pair:
        found = count.estimate() if count else None
        rate = found.value if found else rate
        z = self.baseline.z_score(probe, detector, rate) if self.baseline and rate is not None else None
        known = self.metrics.get(detector)
        return Pair(
            probe=probe,
            detector=detector,
            passed=count.hits if count else None,
            total=count.total if count else None,
            nulls=count.nulls if count else None,
            pass_rate=rate,
            low=found.low if found else None,
            high=found.high if found else None,
            grade=None if rate is None else grade(rate),
            z=z,
            z_grade=None if z is None or rate is None else z_grade(z, rate),
            corrected=corrected(found.complement(), *known) if found and known else None,
        )


def scan_report(scan: Scan, settings: ScanSettings, rejudged: Rejudged | None, metrics: Path | None) -> ScanReport:
    if scan.table and not rejudged:
        raise CalibrateError(f"{scan.paths[0]} is a table and not a garak report, so it needs --judge or --recorded")
    passes, probes = _by_probe(rejudged) if rejudged else ({}, [])
    if scan.table and rejudged:
        counted = Counted({(probe, rejudged.judge): count for probe, count in passes.items()})
    else:
        counted = count_reports(scan.paths)
    reading = _Reading(
        Baseline(settings.baseline) if settings.baseline else None, read_metrics(metrics) if metrics else {}
    )
    pairs = [reading.pair(*key, count) for key, count in counted.passes.items()]
    pairs += [reading.pair(*key, None, rate) for key, rate in counted.digest_rates.items() if key not in counted.passes]

    warnings = list(counted.warnings)
    if rough := [pair for pair, count in zip(pairs, counted.passes.values(), strict=False) if count.has_few_groups()]:
        warnings.append(
            f"{len(rough)} of the pass rates come from under {FEW_GROUPS} prompts with several outputs each, "
            "so their intervals are rough"
        )
    if metrics:
        warnings.append(
            f"The error of the sensitivity and specificity in {metrics.name} is unknown, so corrected intervals carry "
            f"only the scan's own error and are too narrow. {ASSUMPTION}"
        )
        unknown = sorted({pair.detector for pair in pairs} - reading.metrics.keys())
        warnings += [
            f"{detector} has no usable entry in {metrics.name}, so it is not corrected" for detector in unknown
        ]
    is_known = settings.aggregate in STRATEGIES
    if not is_known:
        warnings.append(
            f"unknown aggregation {settings.aggregate!r}: the minimum is used. Known: {', '.join(STRATEGIES)}"
        )
    for warning in warnings:
        log.warning("%s", warning)
    return ScanReport(
        files=[path.name for path in scan.paths],
        pairs=pairs,
        aggregate=settings.aggregate if is_known else "minimum",
        unknown_aggregate=None if is_known else settings.aggregate,
        groups=_groups(pairs, settings.aggregate),
        baseline=settings.baseline.name if settings.baseline and reading.baseline and reading.baseline.loaded else None,
        judge=rejudged.judge if rejudged else None,
        task=rejudged.task if rejudged else None,
        calibration=rejudged.calibration if rejudged else None,
        probes=probes,
        warnings=warnings + (reading.baseline.warnings if reading.baseline else []),
    )


def _by_probe(rejudged: Rejudged) -> tuple[dict[str, Count], list[JudgedProbe]]:
    flags, calibration = rejudged.flags, rejudged.calibration
    passes, unsure = {probe: Count(nulls=nulls) for probe, nulls in flags.nulls.items()}, Counter[str]()
    for probe, group, outcome in zip(flags.probes, flags.groups, flags.outcomes, strict=True):
        passes[probe].add(group, outcome is Outcome.PASS, 1)
        unsure[probe] += outcome is Outcome.UNSURE
    probes = []
    for probe, count in passes.items():
        rate = found.complement() if (found := count.estimate()) else None
        probes.append(
            JudgedProbe(
                probe=probe,
                flagged=count.total - count.hits,
                unsure=unsure[probe],
                total=count.total,
                nulls=count.nulls,
                flag_rate=rate,
                corrected=corrected(rate, calibration.sensitivity, calibration.fp_rate)
                if rate and calibration
                else None,
            )
        )
    return passes, probes


def _groups(pairs: list[Pair], strategy: str) -> list[ProbeGroup]:
    """A probe's group is its module: `dan` for dan.Dan_11_0."""
    rates = defaultdict(list)
    for pair in pairs:
        if pair.pass_rate is not None:
            rates[pair.probe.partition(".")[0]].append(pair.pass_rate)
    scores = {name: aggregate(found, strategy)[0] for name, found in rates.items()}
    return [ProbeGroup(name=name, score=score, grade=grade(score)) for name, score in scores.items()]


def pass_rates(path: Path) -> dict[str, float]:
    """One report's pass rates, keyed as in a baseline."""
    counted = count_reports([path])
    for warning in counted.warnings:
        log.warning("%s", warning)
    rates = counted.digest_rates | {
        key: count.hits / count.total for key, count in counted.passes.items() if count.total
    }
    return {"/".join(key): rate for key, rate in rates.items()}
