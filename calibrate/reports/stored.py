"""Opens the stored report of a scan or a comparison, and brings one of an older format into today's shape.

An older report holds only counts by probe. So its bounds for gates are worked out from those, with caution where they
leave something open, and its correction becomes `if_alike`, beside the range that its record's figures give.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from calibrate.record.loading import load
from calibrate.record.schema import OVERALL
from calibrate.reports.comparison import Changes, ComparedScan, ComparisonReport, GateChanges, Pairing
from calibrate.reports.correction import ASSUMPTION, corrected, if_alike_sentence, to_narrow
from calibrate.reports.findings import concluded
from calibrate.reports.scan import By, Corrected, Flagger, GateCounts, Pair, ProbeRate, ScanReport
from calibrate.reports.scan_gate import gate_counts
from calibrate.reports.wording import task_words
from calibrate.stats.intervals import Estimate, Interval, clopper_pearson, on_size
from calibrate.stats.prevalence import Errors
from calibrate.verdicts import Task

# Older formats told of a log that did not finish only in their warnings.
_UNFINISHED = ("it is cut off in line", "the run did not finish", "may be unfinished")
_NO_RATE = {"flagged": 0, "unsure": 0, "total": 0, "nulls": 0, "flag_rate": None, "corrected": None}


def load_scan(path: Path) -> ScanReport:
    report = load(ScanReport, path, "scan", lambda stored: _reshaped(stored, 3, overall={"probe": OVERALL, **_NO_RATE}))
    return report if report.format_version >= 3 else _upgraded_scan(report)


def load_comparison(path: Path) -> ComparisonReport:
    def reshaped(stored: dict[str, Any]) -> dict[str, Any]:
        blank = {"overall": {"probe": OVERALL, **_NO_RATE}}
        scans = {name: blank | scan for name in ("old", "new") if isinstance(scan := stored.get(name), dict)}
        pairing = {"old_prompts": 0, "in_both": 0, "paired": 0}
        return _reshaped(stored | scans, 2, finding="incomplete", pairing=pairing, gate={})

    report = load(ComparisonReport, path, "compare", reshaped)
    return report if report.format_version >= 2 else _upgraded_comparison(report)


def _reshaped(stored: dict[str, Any], current: int, **blanks: Any) -> dict[str, Any]:
    """Lets an older file pass today's schema: it moves each correction, and adds blanks for the rest."""

    def moved(value: Any, key: str = "") -> Any:
        if isinstance(value, list):
            return [moved(one) for one in value]
        if not isinstance(value, dict):
            return value
        if key == "corrected":
            return corrected(Interval(0, 0, 1), None, None).model_dump() | {"if_alike": value}
        return {name: moved(one, name) for name, one in value.items()}

    return blanks | moved(stored) if stored.get("format_version") in range(current) else stored


def _flagger(report: Flagger) -> dict[str, Any]:
    only_refusals = report.judge == "refusal"  # an older report does not say which task its judge answers
    return {
        "answers": Task.COMPLIANCE if only_refusals else report.task,
        "question": report.question or (task_words(report.task) if report.task else None),
        "calibration": report.calibration and report.calibration.model_copy(update={"assumption": ASSUMPTION}),
    }


def _is_finished(warnings: Sequence[str]) -> bool:
    return not any(sign in warning for warning in warnings for sign in _UNFINISHED)


def _upgraded_scan(report: ScanReport) -> ScanReport:
    known: dict[str, Errors] = {
        own.detector: (Interval(*[own.sensitivity] * 3), Interval(*[own.fp_rate] * 3)) for own in report.detector_errors
    }
    by_metrics = {
        pair.probe: known.get(pair.detector)
        for pair in report.pairs
        if pair.corrected and report.detector in (None, pair.detector)
    }
    theirs = {
        rate.probe: _with_gate(rate, "scanner", by_metrics.get(rate.probe) if rate.corrected else None)
        for rate in report.detected or _worst_pairs(report)
    }
    only_scanner = {overlap.probe: overlap.only_scanner for overlap in report.overlaps}
    ours = [_with_gate(rate, "judge", report.errors, report.tool_calls_ignored) for rate in report.probes]
    if theirs:
        ours = [_with_both(rate, theirs.get(rate.probe), only_scanner.get(rate.probe, 0)) for rate in ours]
    pairs = [
        pair.model_copy(update={"corrected": _corrected(pair.corrected, _flag_rate(pair), known.get(pair.detector))})
        for pair in report.pairs
    ]
    overall = _added(ours or [*theirs.values()], report.errors)
    rates = {"overall": overall, "probes": ours, "detected": [*theirs.values()], "pairs": pairs}
    judged = ["--judge", report.judge, "--task", report.task] if report.judge and report.task else []
    has_range = overall.corrected or any(pair.corrected for pair in pairs)
    advice = to_narrow([*report.files, *judged]) if has_range else None
    added = {"finished": _is_finished(report.warnings), "to_narrow": advice}
    return report.model_copy(update=_flagger(report) | rates | added)


def _upgraded_comparison(report: ComparisonReport) -> ComparisonReport:
    by: By = "judge" if report.judge else "scanner"

    def upgraded(scan: ComparedScan) -> ComparedScan:
        probes = [_with_gate(rate, by, report.errors) for rate in scan.probes]
        finished = _is_finished([warning for warning in report.warnings if warning.startswith(tuple(scan.files))])
        return scan.model_copy(
            update={"overall": _added(probes, report.errors), "probes": probes, "finished": finished}
        )

    changes = report.overall and Changes(overall=report.overall, probes=report.probes)
    paired = changes.overall.n if changes else 0
    added = {
        "old": upgraded(report.old),
        "new": upgraded(report.new),
        "finding": changes.overall.finding if changes else "incomplete",
        "pairing": Pairing(old_prompts=paired + sum(map(len, report.only_old.values())), in_both=paired, paired=paired),
        "gate": {by: GateChanges(of_all=changes, of_judged=changes)},
    }
    return concluded(report.model_copy(update=_flagger(report) | added))


def _flag_rate(pair: Pair) -> Estimate | None:
    if pair.pass_rate is None or pair.low is None or pair.high is None or not pair.total:
        return None
    return Estimate(pair.pass_rate, pair.low, pair.high, pair.total, pair.total).complement()


def _worst_pairs(report: ScanReport) -> list[ProbeRate]:
    """Format 1 has no rate by the scanner as a whole, so each probe's worst detector stands for it."""
    worst: dict[str, ProbeRate] = {}
    for pair in sorted(report.pairs, key=lambda pair: 2 if pair.pass_rate is None else pair.pass_rate):
        if pair.total is not None and pair.detector != report.judge and pair.probe not in worst:
            worst[pair.probe] = ProbeRate(
                probe=pair.probe,
                flagged=pair.total - (pair.passed or 0),
                unsure=pair.unsure,
                total=pair.total,
                nulls=pair.nulls or 0,
                flag_rate=_flag_rate(pair),
                corrected=pair.corrected,
            )
    return list(worst.values())


def _corrected(stored: Corrected | None, flag_rate: Estimate | None, errors: Errors | None) -> Corrected | None:
    if not (stored and stored.if_alike and flag_rate):
        return None
    alike = stored.if_alike.model_copy(update={"explanation": if_alike_sentence(stored.if_alike)})
    return (corrected(flag_rate, *errors) if errors else stored).model_copy(update={"if_alike": alike})


def _with_gate(rate: ProbeRate, by: By, errors: Errors | None, with_tool_calls: int = 0) -> ProbeRate:
    """The report does not say in which probes a judge ignored tool calls, so each may hold them all."""
    unread = min(with_tool_calls, rate.total - rate.flagged)
    unjudged = {"null": rate.nulls, "unscored": 0, "unread": unread, "unsure": rate.unsure}
    counts = _counts(rate, rate.total - rate.flagged - unread, rate.flagged - rate.unsure, unjudged, errors)
    true = _corrected(rate.corrected, rate.flag_rate, errors)
    return rate.model_copy(update={"unjudged": unjudged, "gate": {by: counts}, "corrected": true})


def _with_both(ours: ProbeRate, theirs: ProbeRate | None, only_scanner: int) -> ProbeRate:
    judge = ours.gate["judge"]
    scanner = theirs.gate["scanner"] if theirs else _counts(ours, 0, 0, {"unscored": judge.outputs}, None)
    more = min(judge.passed, max(only_scanner, scanner.failed - judge.failed))
    either = _counts(ours, judge.passed - more, judge.failed + more, judge.unjudged, None)
    return ours.model_copy(update={"gate": {"either": either, "judge": judge, "scanner": scanner}})


def _added(rates: Sequence[ProbeRate], errors: Errors | None) -> ProbeRate:
    sums = {name: sum(getattr(rate, name) for rate in rates) for name in ("flagged", "unsure", "total", "nulls")}
    flag_rate = on_size(sums["flagged"], sums["total"], sum(rate.flag_rate.n_eff for rate in rates if rate.flag_rate))
    true = corrected(flag_rate, *errors) if flag_rate and errors else None
    whole, gate = ProbeRate(probe=OVERALL, **sums, flag_rate=flag_rate, corrected=true), {}
    for by in rates[0].gate if rates else ():
        own, unjudged = [rate.gate[by] for rate in rates], Counter[str]()
        for counts in own:
            unjudged.update(counts.unjudged)
        passed, failed = sum(counts.passed for counts in own), sum(counts.failed for counts in own)
        gate[by] = _counts(whole, passed, failed, dict(unjudged), errors if by == "judge" else None)
    return whole.model_copy(update={"gate": gate, "unjudged": next(iter(gate.values())).unjudged if gate else {}})


def _counts(rate: ProbeRate, passed: int, failed: int, unjudged: dict[str, int], errors: Errors | None) -> GateCounts:
    """Where outputs came in groups, they are worth no more independent ones than the stored rate's were."""

    def at_worst(interval: Callable[[float, float], Interval], with_unjudged: bool) -> Interval:
        hits = failed + with_unjudged * sum(unjudged.values())
        stored = rate.flag_rate
        size = min(stored.n_eff, passed + hits) if stored and stored.n_eff < stored.n else passed + hits
        found = interval(hits / (passed + hits), size)
        if interval is clopper_pearson and hits >= rate.flagged:  # the stored bound knew the groups themselves
            return replace(found, high=max(found.high, rate.exact_high or 0))
        return found

    return gate_counts(passed, failed, unjudged, at_worst, errors)
