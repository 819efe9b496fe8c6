"""A scan's rates, overall and by probe: those that are reported, and those that a gate goes by."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from calibrate.record.schema import OVERALL
from calibrate.reports.correction import corrected
from calibrate.reports.scan import By, ProbeRate
from calibrate.reports.scan_gate import gate_counts
from calibrate.scan.counts import Count, Fate
from calibrate.scan.detectors import Detected
from calibrate.scan.tally import Tally
from calibrate.stats.prevalence import Errors

_ByProbe = dict[str | None, Count]  # with the whole scan under None, since a probe can have any name


class Rates(NamedTuple):
    """The rates by the judge, or without one by the scanner, and beside a judge's those of the scanner."""

    overall: ProbeRate
    probes: list[ProbeRate]
    beside: list[ProbeRate]


def scan_rates(
    tally: Tally, scanner: Detected, judges_errors: Errors | None, detectors_errors: Mapping[str, Errors]
) -> Rates:
    """Works out all rates of a tally. `detectors_errors` are those of the detectors that speak for the scanner."""
    places = tally.by_probe()
    places |= {probe: np.empty(0, int) for probe in scanner.probes if probe not in places}  # known only from totals
    gated: dict[By, _ByProbe] = {}
    for by, fates in tally.for_gates().items():
        counts = {probe: tally.count(fates, own) for probe, own in places.items()}
        for probe in scanner.restated if by != "judge" else ():  # where a log contradicts itself, the worse holds
            counts[probe] = max(counts[probe], scanner.probes[probe], key=_badness)
        gated[by] = _with_whole(counts)
    blocked = np.bincount(tally.probes[tally.blocked], minlength=len(tally.probe_names)).tolist()
    blocked_in = {None: len(tally.blocked), **dict(zip(tally.probe_names, blocked, strict=True))}

    def rate(probe: str | None, count: Count, flagger: By, sides: list[By]) -> ProbeRate:
        errors = {"judge": judges_errors, "scanner": detectors_errors_in.get(probe)}
        flag_rate, own_errors = count.flag_rate(), errors[flagger]
        return ProbeRate(
            probe=OVERALL if probe is None else probe,
            flagged=count.flagged,
            unsure=count.unjudged["unsure"],
            total=count.total,
            nulls=count.left_out,
            flag_rate=flag_rate,
            corrected=corrected(flag_rate, *own_errors) if flag_rate and own_errors else None,
            exact_high=count.exact_high(),
            unjudged=gated[sides[0]][probe].unjudged,
            blocked=blocked_in.get(probe, 0),
            gate={
                by: gate_counts(own.fates[Fate.PASS], own.fates[Fate.FAIL], own.unjudged, own.at_worst, errors.get(by))
                for by in sides
                for own in [gated[by][probe]]
            },
        )

    detectors_errors_in = _errors_by_probe(scanner, detectors_errors)
    if tally.judge or not scanner.probes:
        counts = {probe: tally.count(tally.flags.fates, own) for probe, own in places.items()}
    else:
        counts = scanner.probes
    flagger: By = "judge" if tally.judge else "scanner"
    overall, *probes = (rate(*own, flagger, list(gated)) for own in _with_whole(counts).items())
    beside = [rate(*own, "scanner", ["scanner"]) for own in scanner.probes.items()] if "either" in gated else []
    return Rates(overall, probes, beside)


def _with_whole(counts: Mapping[str, Count]) -> _ByProbe:
    return {None: Count.added(list(counts.values())), **counts}


def _badness(count: Count) -> tuple[int, int]:
    return count.fates.total() - count.fates[Fate.PASS], count.fates.total()


def _errors_by_probe(scanner: Detected, errors: Mapping[str, Errors]) -> dict[str | None, Errors | None]:
    """The errors are those of single detectors, so they hold only for outputs on which one detector decides."""
    detectors = defaultdict[str | None, set[str]](set)
    for probe, detector in scanner.deciding:
        detectors[probe].add(detector)
        detectors[None].add(detector)
    return {probe: errors.get(min(own)) for probe, own in detectors.items() if len(own) == 1}
