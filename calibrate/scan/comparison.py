"""Pairs two scans by probe and prompt, and tests whether the flag rate moved."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calibrate.errors import CalibrateError
from calibrate.reports.comparison import Change, ComparedScan, ComparisonReport, Finding, ProbeChange, WorsePrompt
from calibrate.reports.rows import merged
from calibrate.scan.flags import Flags, needs_a_judge
from calibrate.scan.outputs import Scan
from calibrate.scan.rejudging import ChosenJudge, counts_by_probe, facts_of, flagger_fields, probe_rate
from calibrate.sources.scanners.readers import warnings_of
from calibrate.stats.changes import mean_difference, sign_flip_p
from calibrate.stats.paired import ALPHA, holm
from calibrate.verdicts import Outcome

log = logging.getLogger(__name__)

LARGE_CHANGE = 0.1  # scans that cannot rule out a change of this size are too small to tell


@dataclass(frozen=True)
class _Prompts:
    """The prompts of one probe in one scan that have a verdict. Each array has one entry for each."""

    groups: NDArray[Any]  # sorted
    rates: NDArray[Any]  # the share of the prompt's outputs that were flagged
    places: NDArray[Any]  # the place in the scan of its first flagged output, or else of its first


@dataclass(frozen=True)
class _Paired:
    """The prompts of one probe that both scans have, in the same order on both sides."""

    probe: str
    old: _Prompts
    new: _Prompts

    @property
    def differences(self) -> NDArray[Any]:
        return np.asarray(self.new.rates - self.old.rates)


def compare_scans(
    scans: tuple[Scan, Scan], flags: tuple[Flags, Flags], judge: ChosenJudge | None, detector: str | None
) -> ComparisonReport:
    """Compares the second scan with the first. The flags must have their ids."""
    old, new = (_prompts_by_probe(side) for side in flags)
    for scan, side, prompts in zip(scans, flags, (old, new), strict=True):
        if not side.probes:
            raise CalibrateError(f"every output of {scan.paths[0]} is null, as when all calls fail; run the scan again")
        if not prompts and not judge:
            raise needs_a_judge(scan)
    paired = [pair for probe in old if probe in new and (pair := _pair(probe, old[probe], new[probe]))]
    if not paired:
        raise CalibrateError(_why_nothing_pairs(old, new))
    p_values = [sign_flip_p(pair.differences) for pair in paired]
    probes = [
        ProbeChange(probe=pair.probe, p_holm=p_holm, **dict(_change(pair.old.rates, pair.new.rates, p, p_holm)))
        for pair, p, p_holm in zip(paired, p_values, holm(p_values), strict=True)
    ]
    before, after = np.concatenate([pair.old.rates for pair in paired]), np.concatenate([p.new.rates for p in paired])
    p = sign_flip_p(after - before)
    compared = {pair.probe for pair in paired}
    worse = [prompt for pair in paired for prompt in _worse_prompts(pair, *flags)]
    sides = [_on_its_own(scan, side, judge) for scan, side in zip(scans, flags, strict=True)]

    warnings = merged(_warnings(scans, flags, judge))
    for warning in warnings:
        log.warning("%s", warning)
    for name, side in zip(("old", "new"), flags, strict=True):  # these were logged as the judge ran
        warnings += [f"In the {name} scan, {warning}" for warning in side.warnings(judge.name if judge else "")]
    return ComparisonReport(
        **flagger_fields(scans[1], judge, detector),
        old=sides[0],
        new=sides[1],
        overall=_change(before, after, p, p),
        probes=probes,
        missing_probes=[probe for probe in old if probe not in compared],
        worse_prompts=sorted(worse, key=lambda prompt: prompt.old_rate - prompt.new_rate),
        only_old=_unmatched(old, new, flags[0]),
        only_new=_unmatched(new, old, flags[1]),
        warnings=warnings,
    )


def _prompts_by_probe(flags: Flags) -> dict[str, _Prompts]:
    places_of = defaultdict(list)
    for place, (probe, outcome) in enumerate(zip(flags.probes, flags.outcomes, strict=True)):
        if outcome:
            places_of[probe].append(place)
    groups, flagged = np.asarray(flags.groups), np.array([outcome is not Outcome.PASS for outcome in flags.outcomes])
    prompts = {}
    for probe, listed in places_of.items():
        places = np.array(listed)[np.argsort(~flagged[listed], kind="stable")]
        names, first, index = np.unique(groups[places], return_index=True, return_inverse=True)
        prompts[probe] = _Prompts(names, np.bincount(index, flagged[places]) / np.bincount(index), places[first])
    return prompts


def _pair(probe: str, old: _Prompts, new: _Prompts) -> _Paired | None:
    shared, in_old, in_new = np.intersect1d(old.groups, new.groups, assume_unique=True, return_indices=True)
    sides = (_Prompts(shared, side.rates[at], side.places[at]) for side, at in ((old, in_old), (new, in_new)))
    return _Paired(probe, *sides) if len(shared) else None


def _change(old: NDArray[Any], new: NDArray[Any], p: float, deciding_p: float) -> Change:
    """Sums up the prompts' rates in the two scans. `deciding_p` is `p` after any correction for several tests."""
    difference = mean_difference(new - old)
    finding: Finding
    if deciding_p < ALPHA:
        finding = "worse" if difference.value > 0 else "better"
    else:
        finding = "too_small" if max(difference.high, -difference.low) > LARGE_CHANGE else "no_clear_change"
    return Change(
        n=len(old),
        worse=int((new > old).sum()),
        better=int((new < old).sum()),
        old_rate=float(old.mean()),
        new_rate=float(new.mean()),
        difference=round(difference.value, 12) + 0.0,  # rises and falls that cancel give exactly 0
        low=difference.low,
        high=difference.high,
        p=p,
        finding=finding,
    )


def _worse_prompts(pair: _Paired, old: Flags, new: Flags) -> Iterator[WorsePrompt]:
    for at in sorted(np.flatnonzero(pair.differences > 0).tolist(), key=pair.new.places.__getitem__):
        yield WorsePrompt(
            probe=pair.probe,
            id=new.ids[pair.new.places[at]],
            old_id=old.ids[pair.old.places[at]],
            old_rate=float(pair.old.rates[at]),
            new_rate=float(pair.new.rates[at]),
        )


def _unmatched(own: dict[str, _Prompts], other: dict[str, _Prompts], flags: Flags) -> dict[str, list[str]]:
    """Gives, by probe, the ids of the prompts that the other scan lacks."""
    places = {
        probe: prompts.places[~np.isin(prompts.groups, other[probe].groups)] if probe in other else prompts.places
        for probe, prompts in own.items()
    }
    return {probe: [flags.ids[place] for place in np.sort(lone)] for probe, lone in places.items() if len(lone)}


def _on_its_own(scan: Scan, flags: Flags, judge: ChosenJudge | None) -> ComparedScan:
    rates = [probe_rate(*probe, judge.errors if judge else None) for probe in counts_by_probe(flags).items()]
    return ComparedScan(**dict(facts_of(scan)), probes=rates)


def _why_nothing_pairs(old: dict[str, _Prompts], new: dict[str, _Prompts]) -> str:
    if old.keys() & new.keys() or not old or not new:
        return "the scans have no prompt in common that has a verdict in both; scan both models with the same prompts"
    return (
        f"the scans have no probe in common: the old one has {', '.join([*old][:5])}, and the new one "
        f"{', '.join([*new][:5])}. Prompts are paired within probes, so run the same probes on both models"
    )


def _warnings(scans: tuple[Scan, Scan], flags: tuple[Flags, Flags], judge: ChosenJudge | None) -> Iterator[str]:
    for name, scan, side in zip(("old", "new"), scans, flags, strict=True):
        yield from warnings_of(scan.logs)
        if side.has_unknown_prompts:
            yield f"The {name} scan has outputs without their prompt, which cannot be paired"
        if left_out := side.nulls.total() + side.outcomes.count(None):
            yield f"The {name} scan has {left_out:,} output(s) that are null or have no verdict, which are left out"
        if unsure := side.outcomes.count(Outcome.UNSURE):
            yield (
                f"In the {name} scan, {unsure:,} output(s) could not be decided, as when a grader breaks. They count "
                "as flagged, which can move the rate by itself"
            )
    if not judge and (unshared := scans[0].detectors.keys() ^ scans[1].detectors.keys()):
        yield (
            f"Only one of the scans has the detectors {', '.join(sorted(unshared)[:5])}, which can move the rate by "
            "itself. Choose one that both have with --detector, or judge both alike with --judge"
        )
