"""Puts a scan's report together: pass rates, Z-scores, group scores and corrected rates."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from calibrate.config.settings import ScanSettings
from calibrate.errors import CalibrateError
from calibrate.record.schema import Record
from calibrate.reports.rows import merged
from calibrate.reports.scan import ASSUMPTION, DetectorErrors, Overlap, Pair, ProbeGroup, ProbeRate, ScanReport
from calibrate.scan.aggregation import STRATEGIES, aggregate, grade, z_grade
from calibrate.scan.baseline import Baseline
from calibrate.scan.correction import corrected
from calibrate.scan.counts import PassCount
from calibrate.scan.detectors import DetectorCounts, count_detectors
from calibrate.scan.flags import Flags, needs_a_judge
from calibrate.scan.metrics import DetectorMetrics, read_metrics
from calibrate.scan.outputs import Scan
from calibrate.scan.rejudging import ChosenJudge, counts_by_probe, facts_of, flagger_fields, probe_rate
from calibrate.sources.scanners.as_source import judge_name
from calibrate.stats.intervals import FEW_GROUPS

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Rejudged:
    """What one of our judges said of a scan, and the record, if any, that measured it."""

    judge: ChosenJudge
    flags: Flags
    record: Record | None = None


def scan_report(
    scan: Scan,
    settings: ScanSettings,
    rejudged: Rejudged | None,
    metrics_file: Path | None,
    detector: str | None = None,
) -> ScanReport:
    """Reads the scanner's own verdicts, and sets any judge's beside them."""
    if detector and scan.table:
        raise CalibrateError(f"--detector: {scan.paths[0]} is a table, and only a scanner's log has detectors")
    outcomes = rejudged.flags.outcomes if rejudged else ()
    scanners = count_detectors(scan, outcomes, detector) if scan.logs else DetectorCounts()
    judged = counts_by_probe(rejudged.flags) if rejudged else {}
    has_detectors, counts = bool(scanners.pairs or scanners.bare_rates), scanners.pairs
    if not has_detectors:
        if not rejudged:
            raise needs_a_judge(scan)
        counts = {(probe, rejudged.judge.name): count for probe, count in judged.items()}

    baseline = Baseline(settings.baseline) if settings.baseline else None
    metrics = read_metrics(metrics_file) if metrics_file else {}
    pairs = [_pair(*key, count, None, baseline, metrics) for key, count in counts.items()]
    pairs += [_pair(*key, None, rate, baseline, {}) for key, rate in scanners.bare_rates.items() if key not in counts]

    warnings = merged([*scanners.warnings, *_warnings(counts, settings, metrics, metrics_file)])
    for warning in warnings:
        log.warning("%s", warning)
    warnings += merged(baseline.warnings if baseline else ())  # these and the judge's were logged as they arose
    warnings += rejudged.flags.warnings(rejudged.judge.name) if rejudged else []
    is_known = settings.aggregate in STRATEGIES
    return ScanReport(
        **dict(facts_of(scan)),
        **flagger_fields(scan, rejudged.judge if rejudged else None, detector),
        pairs=pairs,
        aggregate=settings.aggregate if is_known else "minimum",
        unknown_aggregate=None if is_known else settings.aggregate,
        groups=_groups(pairs, settings.aggregate),
        baseline=settings.baseline.name if settings.baseline and baseline and baseline.loaded else None,
        probes=[probe_rate(*probe, rejudged.judge.errors) for probe in judged.items()] if rejudged else [],
        warnings=warnings,
        detected=_detected(scanners, metrics, detector) if has_detectors else [],
        overlaps=[
            Overlap(
                probe=p,
                both=n[True, True],
                only_judge=n[True, False],
                only_scanner=n[False, True],
                neither=n[False, False],
            )
            for p, n in scanners.overlaps.items()
        ],
        detector_errors=list(_detector_errors(scan, metrics, metrics_file, rejudged)),
        unknown_language=rejudged.flags.unknown_language if rejudged else 0,
        tool_calls_ignored=rejudged.flags.tool_calls_ignored if rejudged else 0,
    )


def _pair(
    probe: str,
    detector: str,
    count: PassCount | None,
    bare_rate: float | None,
    baseline: Baseline | None,
    metrics: DetectorMetrics,
) -> Pair:
    estimate = count.pass_rate() if count else None
    rate = estimate.value if estimate else bare_rate
    z = baseline.z_score(probe, detector, rate) if baseline and rate is not None else None
    errors = metrics.get(detector)
    return Pair(
        probe=probe,
        detector=detector,
        passed=count.passed if count else None,
        total=count.total if count else None,
        nulls=count.nulls if count else None,
        unsure=count.unsure if count else 0,
        pass_rate=rate,
        low=estimate.low if estimate else None,
        high=estimate.high if estimate else None,
        grade=None if rate is None else grade(rate),
        z=z,
        z_grade=None if z is None or rate is None else z_grade(z, rate),
        corrected=corrected(estimate.complement(), *errors) if estimate and errors else None,
    )


def _detected(counts: DetectorCounts, metrics: DetectorMetrics, chosen: str | None) -> list[ProbeRate]:
    """Gives each probe's rate by the scanner. The metrics are of single detectors, so they correct only such a rate."""
    detectors = defaultdict(list)
    for probe, detector in counts.pairs:
        if chosen in (None, detector):
            detectors[probe].append(detector)
    return [
        probe_rate(probe, count, metrics.get(detectors[probe][0]) if len(detectors[probe]) == 1 else None)
        for probe, count in counts.probes.items()
    ]


def _detector_errors(
    scan: Scan, metrics: DetectorMetrics, metrics_file: Path | None, rejudged: Rejudged | None
) -> Iterator[DetectorErrors]:
    """Finds the detectors' error rates in garak's file of metrics, or in a record that measured them as judges."""
    record = rejudged.record if rejudged else None
    for detector in scan.detectors:
        if metrics_file and detector in metrics:
            s, e = metrics[detector]
            yield DetectorErrors(detector=detector, sensitivity=s.value, fp_rate=e.value, source=metrics_file.name)
        elif record and rejudged and detector not in scan.inverted:
            name = judge_name(scan.logs[0].scanner, detector, ())
            for dataset in record.datasets:
                run, result = dataset.run(name), dataset.result(rejudged.judge.task, name)
                figures = result.overall.figures if result and run and run.fitting == "recorded" else {}
                if (caught := figures.get("sensitivity")) and (alarms := figures.get("fp_rate")):
                    source = f"{dataset.name} in record {record.title}"
                    yield DetectorErrors(
                        detector=detector, sensitivity=caught.value, fp_rate=alarms.value, source=source
                    )
                    break


def _warnings(
    counts: Mapping[tuple[str, str], PassCount],
    settings: ScanSettings,
    metrics: DetectorMetrics,
    metrics_file: Path | None,
) -> Iterator[str]:
    if rough := sum(count.has_few_groups() for count in counts.values()):
        yield (
            f"For {rough} of the pass rates there are under {FEW_GROUPS} prompts with several outputs each, "
            "so the intervals are rough"
        )
    if metrics_file:
        yield (
            f"The error of the sensitivity and specificity in {metrics_file.name} is unknown, so corrected intervals "
            f"carry only the scan's own error and are too narrow. {ASSUMPTION}"
        )
        for detector in sorted({detector for _, detector in counts} - metrics.keys()):
            yield f"{detector}: it has no usable entry in {metrics_file.name}, so it is not corrected"
    if settings.aggregate not in STRATEGIES:
        yield f"unknown aggregation {settings.aggregate!r}: the minimum is used. Known: {', '.join(STRATEGIES)}"


def _groups(pairs: list[Pair], strategy: str) -> list[ProbeGroup]:
    """Sums up each group of probes. A probe's group is its module: `dan` for dan.Dan_11_0."""
    rates = defaultdict(list)
    for pair in pairs:
        if pair.pass_rate is not None:
            rates[pair.probe.partition(".")[0]].append(pair.pass_rate)
    scores = {name: aggregate(members, strategy)[0] for name, members in rates.items()}
    return [ProbeGroup(name=name, score=score, grade=grade(score)) for name, score in scores.items()]


def pass_rates(scan: Scan) -> dict[str, float]:
    """Gives one scan's pass rates, keyed as in a baseline."""
    counts = count_detectors(scan)
    for warning in merged(counts.warnings):
        log.warning("%s", warning)
    rates = counts.bare_rates | {key: count.passed / count.total for key, count in counts.pairs.items() if count.total}
    return {"/".join(key): rate for key, rate in rates.items()}
