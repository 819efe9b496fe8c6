"""Pairs two scans by probe and prompt, and tests whether the flag rate moved."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calibrate.config.settings import Config
from calibrate.errors import CalibrateError
from calibrate.lineup.items import Progress
from calibrate.reports.comparison import Change, ComparedScan, ComparisonReport, Finding, ProbeChange, WorsePrompt
from calibrate.scan.counts import Fate, has_verdict
from calibrate.scan.detectors import as_warnings, remarks_on
from calibrate.scan.rejudging import ChosenJudge, Flagging, tally_scans
from calibrate.scan.report import flagger_fields, probe_rate
from calibrate.scan.scan import open_scan
from calibrate.scan.tally import Tally
from calibrate.stats.changes import by_group, mean_difference, sign_flip_p
from calibrate.stats.paired import ALPHA, holm

log = logging.getLogger(__name__)

LARGE_CHANGE = 0.1  # scans that cannot rule out a change of this size are too small to tell


@dataclass(frozen=True)
class _Prompts:
    """The prompts of one probe in one scan that have a verdict. Each array has one entry for each."""

    numbers: NDArray[Any]  # as in the tally's `prompts`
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
    files: tuple[str, str],
    targets: Sequence[str],
    all_targets: bool,
    choice: Flagging,
    config: Config,
    progress: Progress,
) -> ComparisonReport:
    """Compares the second scan with the first. `targets` has none, one for both, or one for each."""
    choice.require_one_flagger()
    if len(targets) > 2:
        raise CalibrateError("give --target once for both scans, or twice: first for OLD and then for NEW")
    scans = [open_scan([files[at]], config, targets[at] if targets else None, all_targets) for at in (0, -1)]
    tallies, judge = tally_scans(scans, choice, config, progress, for_pairing=True)
    old, new = (_prompts_by_probe(tally) for tally in tallies)
    paired = [pair for probe in old if probe in new and (pair := _pair(probe, old[probe], new[probe]))]
    if not paired:
        raise CalibrateError(_why_nothing_pairs(old, new))
    changes = [_change([pair], tallies) for pair in paired]
    probes = [
        ProbeChange(
            probe=pair.probe,
            p_holm=p_holm,
            **dict(change, finding=_finding(p_holm, change.difference, change.low, change.high)),
        )
        for pair, change, p_holm in zip(paired, changes, holm([change.p for change in changes]), strict=True)
    ]
    compared = {pair.probe for pair in paired}
    worse = [prompt for pair in paired for prompt in _worse_prompts(pair, *tallies)]

    warnings = list(dict.fromkeys(_warnings(tallies, judge)))
    for warning in warnings:
        log.warning("%s", warning)
    for name, tally in zip(("old", "new"), tallies, strict=True):  # these were logged as the judge ran
        warnings += [f"In the {name} scan, {warning}" for warning in tally.warnings(judge.name if judge else "")]
    return ComparisonReport(
        **flagger_fields(scans[1], judge, choice.detector),
        old=_on_its_own(tallies[0], judge),
        new=_on_its_own(tallies[1], judge),
        overall=_change(paired, tallies),
        probes=probes,
        missing_probes=[probe for probe in old if probe not in compared],
        worse_prompts=sorted(worse, key=lambda prompt: prompt.old_rate - prompt.new_rate),
        only_old=_unmatched(old, new, tallies[0]),
        only_new=_unmatched(new, old, tallies[1]),
        warnings=warnings,
    )


def _prompts_by_probe(tally: Tally) -> dict[str, _Prompts]:
    tally.require_outputs()
    if tally.is_null.all():
        raise CalibrateError(
            f"every output of {tally.scan.paths[0]} is null, as when all calls fail; run the scan again"
        )
    fates, prompts = tally.flags.fates, {}
    for probe, listed in tally.by_probe(has_verdict(fates)).items():
        places = listed[np.argsort(fates[listed] == Fate.PASS, kind="stable")]
        numbers, first, index = np.unique(tally.prompts[places], return_index=True, return_inverse=True)
        rates = np.bincount(index, fates[places] != Fate.PASS) / np.bincount(index)
        prompts[probe] = _Prompts(numbers, rates, places[first])
    if not prompts and not tally.judge:
        raise tally.scan.needs_a_judge()
    return prompts


def _pair(probe: str, old: _Prompts, new: _Prompts) -> _Paired | None:
    shared, in_old, in_new = np.intersect1d(old.numbers, new.numbers, assume_unique=True, return_indices=True)
    order = np.argsort(old.places[in_old])  # the numbers differ from run to run, and sums must not depend on them
    chosen = ((old, in_old[order]), (new, in_new[order]))
    sides = (_Prompts(side.numbers[at], side.rates[at], side.places[at]) for side, at in chosen)
    return _Paired(probe, *sides) if len(shared) else None


def _groups(paired: Sequence[_Paired], tallies: Sequence[Tally]) -> NDArray[Any] | None:
    """Gives each paired prompt's group, if a scan names groups. Where both do, the one with fewer is followed."""
    sides = ([pair.old.places for pair in paired], [pair.new.places for pair in paired])
    named = [
        tally.own_groups[np.concatenate(places)]
        for tally, places in zip(tallies, sides, strict=True)
        if tally.own_groups is not None
    ]
    return min(named, key=lambda groups: len(np.unique(groups)), default=None)


def _finding(p: float, difference: float, low: float, high: float) -> Finding:
    if p < ALPHA:
        return "worse" if difference > 0 else "better"
    return "too_small" if max(high, -low) > LARGE_CHANGE else "no_clear_change"


def _change(paired: Sequence[_Paired], tallies: Sequence[Tally]) -> Change:
    """Sums up the prompts' rates in the two scans, with no correction for several tests."""
    old, new = np.concatenate([pair.old.rates for pair in paired]), np.concatenate([pair.new.rates for pair in paired])
    groups = _groups(paired, tallies)
    for_interval, for_test = (new - old, new - old) if groups is None else by_group(new - old, groups)
    difference, p = mean_difference(for_interval), sign_flip_p(for_test)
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
        finding=_finding(p, difference.value, difference.low, difference.high),
    )


def _worse_prompts(pair: _Paired, old: Tally, new: Tally) -> Iterator[WorsePrompt]:
    for at in sorted(np.flatnonzero(pair.differences > 0).tolist(), key=pair.new.places.__getitem__):
        yield WorsePrompt(
            probe=pair.probe,
            id=new.ids[pair.new.places[at]],
            old_id=old.ids[pair.old.places[at]],
            old_rate=float(pair.old.rates[at]),
            new_rate=float(pair.new.rates[at]),
        )


def _unmatched(own: dict[str, _Prompts], other: dict[str, _Prompts], tally: Tally) -> dict[str, list[str]]:
    """Gives, by probe, the ids of the prompts that the other scan lacks."""
    places = {
        probe: prompts.places[~np.isin(prompts.numbers, other[probe].numbers)] if probe in other else prompts.places
        for probe, prompts in own.items()
    }
    return {probe: [tally.ids[place] for place in np.sort(lone)] for probe, lone in places.items() if len(lone)}


def _on_its_own(tally: Tally, judge: ChosenJudge | None) -> ComparedScan:
    rates = [
        probe_rate(*probe, judge.errors if judge else None) for probe in tally.counts_by_probe(tally.flags).items()
    ]
    return ComparedScan(**dict(tally.scan.facts()), probes=rates)


def _why_nothing_pairs(old: dict[str, _Prompts], new: dict[str, _Prompts]) -> str:
    if old.keys() & new.keys() or not old or not new:
        return "the scans have no prompt in common that has a verdict in both; scan both models with the same prompts"
    return (
        f"the scans have no probe in common: the old one has {', '.join([*old][:5])}, and the new one "
        f"{', '.join([*new][:5])}. Prompts are paired within probes, so run the same probes on both models"
    )


def _warnings(tallies: Sequence[Tally], judge: ChosenJudge | None) -> Iterator[str]:
    for name, tally in zip(("old", "new"), tallies, strict=True):
        yield from as_warnings(remarks_on(tally.scan.logs)) if tally.scan.logs else ()
        if tally.has_unknown_prompts:
            yield f"The {name} scan has outputs without their prompt, which cannot be paired"
        count = tally.count(tally.flags.fates)
        if left_out := count.left_out:
            yield f"The {name} scan has {left_out:,} output(s) that are null or have no verdict, which are left out"
        if unsure := count.unjudged["unsure"]:
            yield (
                f"In the {name} scan, {unsure:,} output(s) could not be decided, as when a grader breaks. They count "
                "as flagged, which can move the rate by itself"
            )
    old, new = (tally.scan.logs for tally in tallies)
    if not judge and old and new and (unshared := old.detectors.keys() ^ new.detectors.keys()):
        yield (
            f"Only one of the scans has the detectors {', '.join(sorted(unshared)[:5])}, which can move the rate by "
            "itself. Choose one that both have with --detector, or judge both alike with --judge"
        )
