"""Pairs the prompts of two scans within their probes, and tests whether the prompts' rates moved."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calibrate.reports.comparison import Change, Changes, ProbeChange, finding_of
from calibrate.scan.tally import Tally
from calibrate.stats.changes import by_group, mean_difference, sign_flip_p
from calibrate.stats.paired import ALPHA, holm

OLD, NEW = 0, 1


class Prompts:
    """The prompts of two scans, numbered in the order in which they first appear. Each probe has its own.

    The arrays that its methods take have an entry for each output of one scan, and those that they give have one for
    each prompt. A prompt's rate is NaN where it has none.
    """

    def __init__(self, tallies: Sequence[Tally]) -> None:
        self._tallies = tallies
        self.probe_names = list(dict.fromkeys(name for tally in tallies for name in tally.probe_names))
        numbers = {name: number for number, name in enumerate(self.probe_names)}
        probes = np.concatenate([np.array([numbers[name] for name in t.probe_names])[t.probes] for t in tallies])
        keys = np.concatenate([tally.prompts for tally in tallies]) + probes  # hashes lie too far apart to meet
        _, first, index = np.unique(keys, return_index=True, return_inverse=True)
        self._numbers = np.split(np.argsort(np.argsort(first))[index], [len(tallies[OLD].probes)])
        self.probes = probes[np.sort(first)]

    def count(self, scan: int, chosen: NDArray[Any] | slice = slice(None)) -> NDArray[Any]:
        return np.bincount(self._numbers[scan][chosen], minlength=len(self.probes))

    def first_place(self, scan: int, *choices: NDArray[Any]) -> NDArray[Any]:
        """Gives the place of each prompt's first output among the last of the `choices` that holds one of them."""
        first = np.zeros(len(self.probes), np.int64)
        for chosen in choices:
            numbers, at = np.unique(self._numbers[scan][chosen], return_index=True)
            first[numbers] = np.flatnonzero(chosen)[at]
        return first

    def by_probe(self, chosen: NDArray[Any]) -> dict[str, NDArray[Any]]:
        """Gives the numbers of the chosen prompts in each probe that has any."""
        numbers = np.flatnonzero(chosen)
        numbers = numbers[np.argsort(self.probes[numbers], kind="stable")]
        parts = np.split(numbers, np.flatnonzero(np.diff(self.probes[numbers])) + 1)
        return {self.probe_names[self.probes[part[0]]]: part for part in parts if len(part)}

    def changes(self, old: NDArray[Any], new: NDArray[Any]) -> Changes | None:
        """Tests the prompts that have a rate in both scans, if any have."""
        if not (paired := self.by_probe(~np.isnan(old + new))):
            return None
        groups = [
            tally.own_groups[self.first_place(scan, np.ones(len(tally.probes), bool))]
            for scan, tally in enumerate(self._tallies)
            if tally.own_groups is not None
        ]
        overall, *changes = (
            _change(old[own], new[own], [named[own] for named in groups])
            for own in (np.concatenate(list(paired.values())), *paired.values())
        )
        probes = [
            ProbeChange(probe=probe, p_holm=p, **dict(change, finding=finding_of(change.interval, p < ALPHA)))
            for probe, change, p in zip(paired, changes, holm([change.p for change in changes]), strict=True)
        ]
        return Changes(overall=overall, probes=probes)


def share(hits: NDArray[Any], sizes: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(hits / np.where(sizes > 0, sizes, np.nan))


def _change(old: NDArray[Any], new: NDArray[Any], groups: Sequence[NDArray[Any]]) -> Change:
    """Sums up some prompts' rates. Where both scans name their groups, the one with fewer is followed."""
    followed = min(groups, key=lambda named: len(np.unique(named)), default=None)
    for_interval, for_test = (new - old, new - old) if followed is None else by_group(new - old, followed)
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
        finding=finding_of(difference, p < ALPHA),
    )
