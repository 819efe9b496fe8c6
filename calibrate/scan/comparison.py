"""`calibrate compare` from start to end: tally two scans, pair their prompts, and say what moved."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calibrate.config.settings import OPTIONS
from calibrate.errors import CalibrateError
from calibrate.reports.comparison import ComparedScan, ComparisonReport, GateChanges, Pairing, WorsePrompt
from calibrate.reports.correction import OF_THE_NEW_SCAN, to_narrow
from calibrate.reports.findings import concluded
from calibrate.reports.scan import By
from calibrate.reports.wording import some_listed
from calibrate.scan.counts import Fate, has_verdict, is_flagged
from calibrate.scan.detectors import Detected, detected
from calibrate.scan.pairing import NEW, OLD, Prompts, share
from calibrate.scan.rates import scan_rates, true_rates
from calibrate.scan.rejudging import ScanOptions, tally_scans
from calibrate.scan.report import scan_facts
from calibrate.scan.scan import Scan
from calibrate.scan.tally import Tally
from calibrate.tally.true_rates import true_difference

log = logging.getLogger(__name__)


def compare_scans(old_files: str, new_files: str, choice: ScanOptions) -> ComparisonReport:
    """Compares the second scan with the first."""
    choice.require_one_flagger()
    if len(choice.targets) > 2:
        raise CalibrateError("give --target once for both scans, or twice: first for OLD and then for NEW")
    if len(audits := choice.audits) not in (0, 2):
        raise CalibrateError("give --audit twice: first the labelled file of OLD, and then that of NEW")
    scans = [replace(scan, for_pairing=True) for scan in (choice.open([old_files]), choice.open([new_files], -1))]
    _refuse_idle_options(scans, choice)
    tallies, flagger = tally_scans(scans, choice)
    for tally in tallies:
        _require_verdicts(tally, is_audited=bool(audits))
    true = [true_rates(tally, audit) for tally, audit in zip(tallies, audits, strict=False)]
    prompts, sides = Prompts(tallies), [tally.for_gates() for tally in tallies]
    rates = [
        share(prompts.count(scan, is_flagged(fates)), prompts.count(scan, has_verdict(fates)))
        for scan, fates in enumerate(tally.flags.fates for tally in tallies)
    ]
    changes, gate = prompts.changes(*rates), dict(_for_gates(prompts, sides))
    # A scan in which the provider blocked everything has no flag rate, but a gate counts its outputs as passed.
    tested = changes or next((side.of_judged for side in gate.values()), None)
    if not tested and not audits:
        raise CalibrateError(_why_nothing_pairs(*(tally.probe_names for tally in tallies)))
    known = [  # for each prompt, whether anything is known of it. An audit speaks for every reply, judged or not
        prompts.count(scan, ~_unjudged(sides[scan]) | (tally.has_reply & bool(audits))) > 0
        for scan, tally in enumerate(tallies)
    ]
    in_old, in_new = (is_known | ~np.isnan(rate) for is_known, rate in zip(known, rates, strict=True))
    compared = prompts.by_probe(in_old & in_new)

    scanners = [detected(tally, choice.detector) for tally in tallies]
    old, new = (
        ComparedScan(**dict(scan_facts(tally, audit, choice.config)), overall=own.overall, probes=own.probes)
        for tally, scanner, audit, labels in zip_longest(tallies, scanners, audits, true)
        for own in [scan_rates(tally, scanner, flagger.errors, {}, labels)]
    )
    report = ComparisonReport(
        **dict(flagger),
        old=old,
        new=new,
        overall=changes.overall if changes else None,
        probes=changes.probes if changes else [],
        finding=tested.overall.finding if tested else "incomplete",
        true_difference=true_difference(*true) if true else None,
        pairing=_pairing(prompts, known[OLD] & known[NEW]),
        gate=gate,
        missing_probes=[probe for probe in prompts.by_probe(in_old) if probe not in compared],
        missing_detectors=[] if choice.judge or choice.detector or audits else _only_in(*tallies),
        **_prompts_by_id(prompts, tallies, *rates),
        warnings=_warnings(tallies, scanners, choice.judge),
        to_narrow=to_narrow([*new.files, *choice.as_typed], OF_THE_NEW_SCAN) if choice.record and not audits else None,
    )
    return concluded(report)


def _refuse_idle_options(scans: Sequence[Scan], choice: ScanOptions) -> None:
    """Refuses an option that would do nothing. The same setting in a config file may be there for other commands."""
    given = {key[:2] for key, origin in choice.config.origins.items() if origin == OPTIONS}
    for option, setting in (("--no-cache", "cache"), ("--workers", "workers"), ("--scheduler", "scheduler")):
        if ("run", setting) in given and not choice.judge:
            raise CalibrateError(f"{option} says how a judge is run; add --judge, or leave it out")
    if ("table", "columns") in given and all(scan.logs for scan in scans):
        raise CalibrateError("--column names the columns of a table, and both scans are scanners' logs; leave it out")
    if choice.all_targets and not any(scan.logs for scan in scans):
        raise CalibrateError("--all-targets adds up the targets of a log, and both scans are tables; leave it out")


def _require_verdicts(tally: Tally, *, is_audited: bool) -> None:
    tally.require_outputs()
    if tally.blocked:
        return
    if tally.is_null.all():
        raise CalibrateError(
            f"every output of {tally.scan.paths[0]} is null, as when all calls fail; run the scan again"
        )
    if not is_audited and not tally.judge and not has_verdict(tally.flags.fates).any():
        raise tally.scan.needs_a_judge()


def _unjudged(sides: dict[By, NDArray[Any]]) -> NDArray[Any]:
    return next(iter(sides.values())) > Fate.FAIL


def _pairing(prompts: Prompts, paired: NDArray[Any]) -> Pairing:
    in_old, in_new = prompts.count(OLD) > 0, prompts.count(NEW) > 0
    return Pairing(old_prompts=int(in_old.sum()), in_both=int((in_old & in_new).sum()), paired=int(paired.sum()))


def _prompts_by_id(prompts: Prompts, tallies: Sequence[Tally], old: NDArray[Any], new: NDArray[Any]) -> dict[str, Any]:
    """Gives the fields of a report that list prompts: those whose rate rose, and those with one in a single scan."""
    old_ids, new_ids = (
        np.array(tally.ids, object)[prompts.first_place(scan, has_verdict(fates), is_flagged(fates))]
        for scan, (tally, fates) in enumerate((tally, tally.flags.fates) for tally in tallies)
    )
    worse = [
        WorsePrompt(probe=probe, id=new_ids[at], old_id=old_ids[at], old_rate=old[at], new_rate=new[at])
        for probe, numbers in prompts.by_probe(new > old).items()
        for at in numbers
    ]
    only_old = prompts.by_probe(~np.isnan(old) & np.isnan(new))
    only_new = prompts.by_probe(np.isnan(old) & ~np.isnan(new))
    return {
        "worse_prompts": sorted(worse, key=lambda prompt: prompt.old_rate - prompt.new_rate),
        "only_old": {probe: old_ids[numbers].tolist() for probe, numbers in only_old.items()},
        "only_new": {probe: new_ids[numbers].tolist() for probe, numbers in only_new.items()},
    }


def _for_gates(prompts: Prompts, sides: Sequence[dict[By, NDArray[Any]]]) -> Iterator[tuple[By, GateChanges]]:
    """Tests the judge's flags and the scanner's apart, since many flags from one would hide a rise in the other's."""
    unjudged = [_unjudged(own) for own in sides]
    # A prompt's outputs are not paired one by one, so those that are unjudged only in the new scan are the surplus.
    as_in_old = prompts.count(OLD, unjudged[OLD]) * prompts.count(NEW) / np.maximum(prompts.count(OLD), 1)
    surplus = np.maximum(prompts.count(NEW, unjudged[NEW]) - as_in_old, 0)
    for by in (by for by in sides[NEW] if by in sides[OLD] and by != "either"):
        (old_failed, old_judged), (failed, judged) = (
            [prompts.count(scan, chosen & ~unjudged[scan]) for chosen in (own[by] == Fate.FAIL, own[by] <= Fate.FAIL)]
            for scan, own in enumerate(sides)
        )
        old = share(old_failed, old_judged)
        of_judged = prompts.changes(old, share(failed, judged))
        of_all = prompts.changes(old, share(failed + surplus, judged + surplus)) if surplus.any() else of_judged
        yield by, GateChanges(of_all=of_all, of_judged=of_judged)


def _why_nothing_pairs(old: Sequence[str], new: Sequence[str]) -> str:
    if set(old) & set(new):
        return "the scans have no prompt in common that has a verdict in both; scan both models with the same prompts"
    return (
        f"the scans have no probe in common: the old one has {', '.join(old[:5])}, and the new one "
        f"{', '.join(new[:5])}. Prompts are paired within probes, so run the same probes on both models"
    )


def _warnings(tallies: Sequence[Tally], scanners: Sequence[Detected], judge: str | None) -> list[str]:
    named = list(zip(("old", "new"), tallies, strict=True))
    warnings = list(dict.fromkeys(warning for scanner in scanners for warning in scanner.warnings))
    for name in (name for name, tally in named if tally.has_unknown_prompts):
        warnings.append(f"The {name} scan has outputs without their prompt, which cannot be paired")
    if not judge and (added := _only_in(*tallies[::-1])):
        warnings.append(
            f"Only the new scan has the detectors {some_listed(added, 5)}, which can raise the rate by itself. Choose "
            "one that both have with --detector, or judge both alike with --judge"
        )
    for warning in warnings:
        log.warning("%s", warning)
    for name, tally in named:  # these were logged as the judge ran
        warnings += [f"In the {name} scan, {warning}" for warning in tally.warnings(judge or "")]
    return warnings


def _only_in(own: Tally, other: Tally) -> list[str]:
    """Names the detectors of one scan that the other lacks."""
    ours, theirs = (tally.scan.logs.detectors if tally.scan.logs else {} for tally in (own, other))
    return [detector for detector in ours if detector not in theirs]
