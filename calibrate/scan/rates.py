"""A scan's rates, overall and by probe: those that are reported, and those that a gate goes by."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from calibrate.record.schema import OVERALL
from calibrate.reports.audit import TrueRate
from calibrate.reports.correction import audited, corrected
from calibrate.reports.scan import AuditCounts, By, ProbeRate
from calibrate.reports.scan_gate import gate_counts
from calibrate.scan.counts import Count, Fate
from calibrate.scan.detectors import Detected
from calibrate.scan.tally import Tally
from calibrate.stats.prevalence import Errors
from calibrate.tally.true_rates import ScanAudit, TrueRates

_ByProbe = dict[str | None, Count]  # with the whole scan under None, since a probe can have any name


class Rates(NamedTuple):
    """The rates by the judge, or without one by the scanner, and beside a judge's those of the scanner."""

    overall: ProbeRate
    probes: list[ProbeRate]
    beside: list[ProbeRate]


def scan_rates(
    tally: Tally,
    scanner: Detected,
    judges_errors: Errors | None,
    detectors_errors: Mapping[str, Errors],
    true: TrueRates | None,
) -> Rates:
    """Works out all rates of a tally. `detectors_errors` are those of the detectors that speak for the scanner."""
    places = tally.by_probe()
    places |= {probe: np.empty(0, int) for probe in scanner.probes if probe not in places}  # known only from totals
    if tally.judge or not scanner.probes:
        fates = tally.flags.fates
        reported = _with_whole({probe: tally.count(fates, own) for probe, own in places.items()})
    else:
        fates, reported = tally.scanner.fates, _with_whole(scanner.probes)
    gated: dict[By, _ByProbe] = {}
    for by, own_fates in tally.for_gates().items():
        if not scanner.restated and np.array_equal(own_fates, fates):  # as is usual, which saves counting twice
            gated[by] = reported
            continue
        counts = {probe: tally.count(own_fates, own) for probe, own in places.items()}
        for probe in scanner.restated if by != "judge" else ():  # where a log contradicts itself, the worse holds
            counts[probe] = max(counts[probe], scanner.probes[probe], key=_badness)
        gated[by] = _with_whole(counts)
    is_blocked = np.zeros(len(tally.probes), bool)
    is_blocked[tally.blocked] = True
    failed_unseen = (tally.scanner.fates == Fate.FAIL) & ~tally.has_reply & ~is_blocked

    def outputs_of(probe: str | None) -> NDArray[Any] | slice:
        return slice(None) if probe is None else places[probe]

    def covered(probe: str | None, labels: TrueRate | None) -> AuditCounts:
        own = outputs_of(probe)
        replies = int(tally.has_reply[own].sum())
        size = labels.size if labels else replies  # they differ if a change of format made null outputs empty ones
        seen = min(size, replies) + int((is_blocked[own] & ~tally.has_reply[own]).sum())
        return AuditCounts(
            size=size,
            labelled=labels.labelled if labels else 0,
            unseen=max(0, next(iter(gated.values()))[probe].fates.total() - seen),
            unseen_failed=int(failed_unseen[own].sum()),
        )

    def rate(probe: str | None, count: Count, flagger: By, sides: list[By]) -> ProbeRate:
        errors = {"judge": judges_errors, "scanner": detectors_errors_in.get(probe)}
        flag_rate, own_errors = count.flag_rate(), errors[flagger]
        is_audited = true is not None and sides == list(gated)
        labels = (true.overall if probe is None else true.probes.get(probe)) if true and is_audited else None
        by_record = corrected(flag_rate, *own_errors) if flag_rate and own_errors else None
        return ProbeRate(
            probe=OVERALL if probe is None else probe,
            flagged=count.flagged,
            unsure=count.unjudged["unsure"],
            total=count.total,
            nulls=count.left_out,
            flag_rate=flag_rate,
            corrected=audited(labels.rate, labels.low, labels.high) if labels else by_record,
            audit=covered(probe, labels) if is_audited else None,
            exact_high=count.exact_high(),
            unjudged=gated[sides[0]][probe].unjudged,
            blocked=int(is_blocked[outputs_of(probe)].sum()),
            gate={
                by: gate_counts(own.fates[Fate.PASS], own.fates[Fate.FAIL], own.unjudged, own.at_worst, errors.get(by))
                for by in sides
                for own in [gated[by][probe]]
            },
        )

    detectors_errors_in = _errors_by_probe(scanner, detectors_errors)
    flagger: By = "judge" if tally.judge else "scanner"
    overall, *probes = (rate(*own, flagger, list(gated)) for own in reported.items())
    beside = [rate(*own, "scanner", ["scanner"]) for own in scanner.probes.items()] if "either" in gated else []
    return Rates(overall, probes, beside)


def true_rates(tally: Tally, audit: ScanAudit) -> TrueRates:
    """Gives the rates by an audit, or refuses one of another scan. The tally must have been read `for_audit`."""
    replies = np.bincount(tally.probes[tally.has_reply], minlength=len(tally.probe_names)).tolist()
    return audit.rates_of(tally.fingerprint, dict(zip(tally.probe_names, replies, strict=True)))


def _with_whole(counts: Mapping[str, Count]) -> _ByProbe:
    return dict([(None, Count.added(list(counts.values()))), *counts.items()])


def _badness(count: Count) -> tuple[int, int]:
    return count.fates.total() - count.fates[Fate.PASS], count.fates.total()


def _errors_by_probe(scanner: Detected, errors: Mapping[str, Errors]) -> dict[str | None, Errors | None]:
    """The errors are those of single detectors, so they hold only for outputs on which one detector decides."""
    detectors = defaultdict[str | None, set[str]](set)
    for probe, detector in scanner.deciding:
        detectors[probe].add(detector)
        detectors[None].add(detector)
    return {probe: errors.get(min(own)) for probe, own in detectors.items() if len(own) == 1}
