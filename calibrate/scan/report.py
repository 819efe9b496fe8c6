"""Puts a scan's report together: pass rates, Z-scores, group scores and corrected rates."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from calibrate.config.settings import Config, ScanSettings
from calibrate.errors import CalibrateError
from calibrate.record.reported import reported
from calibrate.reports.correction import ASSUMPTION, corrected, to_narrow
from calibrate.reports.rows import with_goals
from calibrate.reports.scan import Audited, DetectorErrors, Overlap, Pair, ProbeGroup, ScanFacts, ScanReport
from calibrate.reports.wording import some_listed
from calibrate.scan.aggregation import STRATEGIES, aggregate, grade, z_grade
from calibrate.scan.baseline import Baseline, build_baseline
from calibrate.scan.correction import ChosenRecord, question_for
from calibrate.scan.counts import Count, has_verdict, is_flagged
from calibrate.scan.detectors import detected
from calibrate.scan.metrics import DetectorMetrics, read_metrics
from calibrate.scan.rates import scan_rates, true_rates
from calibrate.scan.rejudging import ScanOptions, tally_scans
from calibrate.scan.scan import Scan
from calibrate.scan.tally import Tally, read_tally
from calibrate.sources.scanners.as_source import judge_name
from calibrate.stats.intervals import FEW_GROUPS
from calibrate.tally.true_rates import ScanAudit

log = logging.getLogger(__name__)


def scan_report(files: Sequence[str], choice: ScanOptions, metrics_file: Path | None) -> ScanReport:
    """Reads the scanner's verdicts, and sets any judge's beside them."""
    scan, config, judge = choice.open(files), choice.config, choice.judge
    (tally,), flagger = tally_scans([scan], choice)
    audit = choice.audits[0] if choice.audits else None
    true = true_rates(tally, audit) if audit else None
    settings, scanners = config.scan, detected(tally, choice.detector)
    has_detectors, counts = bool(scanners.pairs or scanners.bare_rates), scanners.pairs
    if not has_detectors and not judge and not audit:
        raise scan.needs_a_judge()
    if not has_detectors and judge:
        counts = {(probe, judge): tally.count(tally.flags.fates, own) for probe, own in tally.by_probe().items()}

    baseline = Baseline(settings.baseline) if settings.baseline else None
    metrics = read_metrics(metrics_file) if metrics_file else {}
    pairs = [_pair(*key, count, None, baseline, metrics) for key, count in counts.items()]
    pairs += [_pair(*key, None, rate, baseline, {}) for key, rate in scanners.bare_rates.items()]

    warnings = [*scanners.warnings, *_warnings(counts, settings, metrics, metrics_file)]
    for warning in warnings:
        log.warning("%s", warning)
    warnings += baseline.warnings if baseline else []  # these and the judge's were logged as they arose
    warnings += tally.warnings(judge) if judge else []
    rates = scan_rates(tally, scanners, flagger.errors, metrics, true)
    has_range = not audit and (rates.overall.corrected or any(pair.corrected for pair in pairs))
    is_known = settings.aggregate in STRATEGIES
    return ScanReport(
        **dict(scan_facts(tally, audit, config)),
        **dict(flagger),
        overall=rates.overall,
        pairs=pairs,
        aggregate=settings.aggregate if is_known else "minimum",
        unknown_aggregate=None if is_known else settings.aggregate,
        groups=_groups(pairs, settings.aggregate),
        baseline=settings.baseline.name if settings.baseline and baseline and baseline.loaded else None,
        probes=rates.probes if judge or audit else [],
        warnings=warnings,
        detected=rates.beside if judge or not has_detectors else rates.probes,
        overlaps=list(_overlaps(tally)),
        detector_errors=list(_detector_errors(scan, metrics, metrics_file, choice.chosen, flagger.task)),
        unknown_language=tally.flags.unknown_language,
        tool_calls_ignored=tally.flags.tool_calls_ignored,
        to_narrow=to_narrow([*(path.name for path in scan.paths), *choice.as_typed]) if has_range else None,
    )


def scan_facts(tally: Tally, audit: ScanAudit | None, config: Config) -> ScanFacts:
    """Says what was scanned, by what and when, and who labelled a sample of it."""
    logs, files = tally.scan.logs, [path.name for path in tally.scan.paths]
    goals = with_goals(logs.goals if logs else {}, config.scan.goals, tally.probe_names)
    labels = None
    if audit:
        question = question_for(audit.design.task, config, None)
        stated = audit.design.model_dump(include={"task", "reviewers", "alpha", "relabelled"})
        labels = Audited(file=audit.path.name, question=question, **stated)
    if not logs:
        return ScanFacts(files=files, audit=labels, goals=goals)
    return ScanFacts(
        files=files,
        target=logs.target or ", ".join(logs.targets) or None,
        scanner=logs.scanner,
        scanner_version=", ".join(dict.fromkeys(str(run.version) for run in logs.runs if run.version)) or None,
        date=min((run.date for run in logs.runs if run.date), default=None),
        finished=all(run.finished for run in logs.runs),
        audit=labels,
        goals=goals,
    )


def _overlaps(tally: Tally) -> Iterator[Overlap]:
    """Compares the judge with the scanner in each probe, on the outputs that both gave a verdict on."""
    if tally.judge:
        ours, theirs = tally.judge.fates, tally.scanner.fates
        for probe, places in tally.by_probe(has_verdict(ours) & has_verdict(theirs)).items():
            cells = 2 * is_flagged(ours[places]) + is_flagged(theirs[places])
            neither, only_scanner, only_judge, both = np.bincount(cells, minlength=4).tolist()
            yield Overlap(probe=probe, both=both, only_judge=only_judge, only_scanner=only_scanner, neither=neither)


def _pair(
    probe: str,
    detector: str,
    count: Count | None,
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
        nulls=count.left_out if count else None,
        unsure=count.unjudged["unsure"] if count else 0,
        pass_rate=rate,
        low=estimate.low if estimate else None,
        high=estimate.high if estimate else None,
        grade=None if rate is None else grade(rate),
        z=z,
        z_grade=None if z is None or rate is None else z_grade(z, rate),
        corrected=corrected(estimate.complement(), *errors) if estimate and errors else None,
    )


def _detector_errors(
    scan: Scan, metrics: DetectorMetrics, metrics_file: Path | None, chosen: ChosenRecord | None, task: str | None
) -> Iterator[DetectorErrors]:
    """Finds the detectors' error rates in garak's file of metrics, or in a record that measured them as judges."""
    if not (logs := scan.logs):
        return
    for detector in logs.detectors:
        if metrics_file and detector in metrics:
            s, e = metrics[detector]
            yield DetectorErrors(detector=detector, sensitivity=s.value, fp_rate=e.value, source=metrics_file.name)
        elif chosen and task and detector not in logs.inverted:
            record, name = chosen.record, judge_name(logs.scanner, detector, ())
            for dataset in record.datasets:
                run, result = dataset.run(name), dataset.result(task, name)
                figures = (
                    reported(dataset, result).overall.figures if result and run and run.fitting == "recorded" else {}
                )
                if (caught := figures.get("sensitivity")) and (alarms := figures.get("fp_rate")):
                    source = f"{dataset.name} in record {record.title}"
                    yield DetectorErrors(
                        detector=detector, sensitivity=caught.value, fp_rate=alarms.value, source=source
                    )
                    break


def _warnings(
    counts: Mapping[tuple[str, str], Count],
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
            f"The error of the sensitivity and specificity in {metrics_file.name} is unknown, so they are taken as "
            f"exact. {ASSUMPTION}"
        )
        if absent := sorted({detector for _, detector in counts} - metrics.keys()):
            yield f"{some_listed(absent, 5)}: not corrected, for lack of a usable entry in {metrics_file.name}"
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


def baseline_from(reports: Scan) -> dict[str, Any]:
    """Builds a baseline from some logs, each of which is the scan of one model."""
    if not (logs := reports.logs):
        raise CalibrateError(f"{reports.paths[0]} is not a garak report")
    rates = []
    for shard in logs.shards:
        counts = detected(read_tally(replace(reports, paths=[shard.file.path], logs=replace(logs, shards=[shard]))))
        for warning in counts.warnings:
            log.warning("%s", warning)
        counted = {key: count.passed / count.total for key, count in counts.pairs.items() if count.total}
        rates.append({"/".join(key): rate for key, rate in (counts.bare_rates | counted).items()})
    return build_baseline(rates, [path.name for path in reports.paths])
