"""Counts what a scanner's own detectors said, and checks that against the totals which its logs state."""

from collections import Counter, defaultdict
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from calibrate.errors import CalibrateError
from calibrate.reports.wording import some_listed
from calibrate.scan.counts import Count, Fate
from calibrate.scan.tally import Tally
from calibrate.sources.scanners.log import ProbeAndDetector, ScannerLog
from calibrate.sources.scanners.logs import Logs

_ONLY_A_DIGEST = "it holds only a digest, so its pass rates have no counts and are not added up"


class Detected(NamedTuple):
    """The scanner's side of a tally, with a log's own totals in place of counts that differ from them."""

    pairs: dict[ProbeAndDetector, Count]
    probes: dict[str, Count]  # by its verdict on each output as a whole
    deciding: list[ProbeAndDetector]  # the pairs that speak for the scanner
    restated: set[str]  # the probes whose counts are a log's totals
    bare_rates: dict[ProbeAndDetector, float]  # from logs that hold nothing to count
    warnings: list[str]


Remarks = defaultdict[str, list[str]]  # what is amiss, and the files or probes of which that is so


def remarks_on(logs: Logs) -> Remarks:
    remarks: Remarks = defaultdict(list)
    for log in logs.shards:
        for remark in log.facts.warnings:
            remarks[remark].append(log.file.path.name)
    return remarks


def as_warnings(remarks: Remarks) -> list[str]:
    """Says each thing once, however many files or probes it is true of."""
    return [f"{some_listed([*dict.fromkeys(subjects)], 5)}: {remark}" for remark, subjects in remarks.items()]


def detected(tally: Tally, detector: str | None = None) -> Detected:
    """Adds up the logs, which are shards of one scan. `detector` is the one that the tally goes by, if any."""
    if not (logs := tally.scan.logs):
        return Detected({}, {}, [], set(), {}, [])
    all_pairs, all_probes, remarks = defaultdict(list), defaultdict(list), remarks_on(logs)
    restated, bare_rates = set[str](), dict[ProbeAndDetector, float]()
    for log, places, marks in tally.shards:
        probes = {probe: tally.count(tally.scanner.fates, own) for probe, own in tally.by_probe(places).items()}
        pairs = {  # a log need not say which detectors a failed call would have had
            key: Count.of(np.asarray(fates), tally.groups[np.asarray(own)]).with_left_out(
                probes[key[0]].fates[Fate.NULL]
            )
            for key, (own, fates) in marks.items()
        }
        is_whole = not logs.target or [*log.facts.targets] == [logs.target]  # else its totals cover other targets too
        if log.facts.totals is not None and is_whole:
            for probe in _follow_stated_totals(log, logs.inverted, pairs, remarks):
                # The outputs do not add up to the totals, so the detector with the most failures speaks for the probe.
                counts = [count for (name, by), count in pairs.items() if name == probe and detector in (None, by)]
                probes[probe] = max(counts, key=lambda count: (count.flagged, count.total), default=Count())
                restated.add(probe)
            if not pairs and log.facts.bare_rates:
                remarks[_ONLY_A_DIGEST].append(log.file.path.name)
                bare_rates |= {
                    k: 1 - rate if k[1] in logs.inverted else rate for k, rate in log.facts.bare_rates.items()
                }
        for key, count in pairs.items():
            all_pairs[key].append(count)
        for probe, count in probes.items():
            all_probes[probe].append(count)
    if not all_probes and not all_pairs and not bare_rates:
        raise CalibrateError(
            f"{tally.scan.paths[0]} holds no finished output and no total; did the scan get under way?"
        )
    return Detected(
        {key: Count.added(counts) for key, counts in all_pairs.items()},
        {probe: Count.added(counts) for probe, counts in all_probes.items()},
        [key for key in all_pairs if detector in (None, key[1])],
        restated,
        bare_rates,
        as_warnings(remarks),
    )


def _follow_stated_totals(
    log: ScannerLog, inverted: Collection[str], pairs: dict[ProbeAndDetector, Count], remarks: Remarks
) -> list[str]:
    """Puts a log's own totals in place of counts that differ from them. Returns the probes that this changed."""
    totals, changed = log.facts.totals or {}, []
    for key in {**pairs, **totals}:
        where, own = f"{log.file.path.name}, {'/'.join(key)}", pairs.get(key)
        if key not in totals:
            continue
        passed, total, nulls = totals[key]
        passed = total - passed if key[1] in inverted else passed
        if own and (own.passed, own.total) == (passed, total):
            pairs[key] = own.with_left_out(nulls)
            continue
        trusts_own = own and not log.facts.finished and own.total > total
        if own:
            remark = (
                f"its attempts and its evaluation differ; the {'attempts are' if trusts_own else 'evaluation is'} used"
            )
            remarks[remark].append(f"{where} ({own.passed}/{own.total} against {passed}/{total})")
        if not trusts_own:
            stated = Count(Counter({Fate.PASS: passed, Fate.FAIL: total - passed}))
            pairs[key] = stated.with_left_out(nulls or (own.left_out if own else 0))
            changed.append(key[0])
    return list(dict.fromkeys(changed))
