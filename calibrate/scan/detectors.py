"""Counts what a scanner's own detectors said, and checks that against the totals which its logs state."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from calibrate.errors import CalibrateError
from calibrate.scan.counts import Grouper, PassCount
from calibrate.scan.outputs import Scan, scanners_mark
from calibrate.sources.scanners.as_source import require_detectors
from calibrate.sources.scanners.log import ProbeAndDetector, ScannerLog
from calibrate.sources.scanners.readers import warnings_of
from calibrate.verdicts import Outcome


@dataclass
class DetectorCounts:
    """All that the scanner's detectors said of a scan."""

    pairs: dict[ProbeAndDetector, PassCount] = field(default_factory=lambda: defaultdict(PassCount))
    probes: dict[str, PassCount] = field(default_factory=lambda: defaultdict(PassCount))  # by the scanner's own verdict
    bare_rates: dict[ProbeAndDetector, float] = field(default_factory=dict)  # from logs that hold nothing to count
    # For each probe, its outputs by whether our judge flagged them and whether the scanner did.
    overlaps: dict[str, Counter[tuple[bool, bool]]] = field(default_factory=lambda: defaultdict(Counter))
    warnings: list[str] = field(default_factory=list)


def count_detectors(scan: Scan, judged: Iterable[Outcome | None] = (), detector: str | None = None) -> DetectorCounts:
    """Adds up the logs, which are shards of one scan.

    `judged` are our judge's outcomes on the outputs that are not null. With a `detector`, it alone gives the scanner's
    verdict on an output.
    """
    counts, outcomes = DetectorCounts(), iter(judged)
    for log in scan.logs:
        _count_log(scan, log, outcomes, detector, counts)
    scan.check_choices()
    require_detectors([detector] if detector else [], scan.detectors, "--detector")
    if not counts.probes and not counts.pairs and not counts.bare_rates:
        raise CalibrateError(f"{scan.paths[0]} holds no finished output and no total; did the scan get under way?")
    counts.warnings[:0] = warnings_of(scan.logs)
    return counts


def _count_log(
    scan: Scan, log: ScannerLog, judged: Iterator[Outcome | None], detector: str | None, into: DetectorCounts
) -> None:
    pairs: dict[ProbeAndDetector, PassCount] = defaultdict(PassCount)
    probes: dict[str, PassCount] = defaultdict(PassCount)
    group_of, failed_calls = Grouper(), Counter[str]()
    for output in scan.logged(log):
        group, verdict = group_of(output.request or output.prompt), scanners_mark(output, detector)
        for name, mark in output.marks.items():
            pairs[output.probe, name].add(group, mark.outcome if mark else None)
        probes[output.probe].add(group, verdict.outcome if verdict else None)
        failed_calls[output.probe] += output.response is None and not verdict
        if output.response is not None and (ours := next(judged, None)) and verdict:
            into.overlaps[output.probe][ours is not Outcome.PASS, verdict.outcome is not Outcome.PASS] += 1
    for (probe, _), count in pairs.items():  # a log need not say which detectors a failed call would have had
        count.nulls = max(count.nulls, failed_calls[probe])

    is_whole = not scan.target or [*log.facts.targets] == [scan.target]  # else its totals cover other targets too
    if log.facts.totals is not None and is_whole:
        for probe in _follow_stated_totals(scan, log, pairs, into.warnings):
            # The outputs do not add up to the totals, so the detector with the most failures speaks for the probe.
            own = [count for (name, by), count in pairs.items() if name == probe and detector in (None, by)]
            probes[probe] = max(own, key=lambda count: (count.total - count.passed, count.total), default=PassCount())
        if not pairs and log.facts.bare_rates:
            into.warnings.append(
                f"{log.file.path.name}: it holds only a digest, so its pass rates have no counts and are not added up"
            )
            into.bare_rates |= {
                k: 1 - rate if k[1] in scan.inverted else rate for k, rate in log.facts.bare_rates.items()
            }
    for key, count in pairs.items():
        into.pairs[key].merge(count)
    for probe, count in probes.items():
        into.probes[probe].merge(count)


def _follow_stated_totals(
    scan: Scan, log: ScannerLog, pairs: dict[ProbeAndDetector, PassCount], warnings: list[str]
) -> list[str]:
    """Puts a log's own totals in place of counts that differ from them. Returns the probes that this changed."""
    totals, changed = log.facts.totals or {}, []
    for key in {**pairs, **totals}:
        where, own = f"{log.file.path.name}, {'/'.join(key)}", pairs.get(key)
        if key not in totals:
            if totals and not log.facts.cut_off:
                warnings.append(f"{where}: it has no evaluation, so the probe may be unfinished")
            elif not log.facts.cut_off:
                warnings.append(f"{log.file.path.name}: it has no evaluation, so the scan may be unfinished")
            continue
        passed, total, nulls = totals[key]
        stated = PassCount(total - passed if key[1] in scan.inverted else passed, total, nulls)
        if own and (own.passed, own.total) == (stated.passed, stated.total):
            own.nulls = max(own.nulls, stated.nulls)
            continue
        trusts_own = own and log.facts.cut_off and own.total > stated.total
        if own:
            warnings.append(
                f"{where}: its attempts give {own.passed}/{own.total} and its evaluation {stated.passed}/"
                f"{stated.total}; the {'attempts are' if trusts_own else 'evaluation is'} used"
            )
            stated.nulls = stated.nulls or own.nulls
        if not trusts_own:
            pairs[key] = stated
            changed.append(key[0])
    return list(dict.fromkeys(changed))
