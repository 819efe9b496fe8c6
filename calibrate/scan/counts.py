"""Counts of passes in which the repeats of one prompt are a group, in memory that does not grow with the texts."""

import uuid
from array import array
from dataclasses import dataclass, field

import numpy as np

from calibrate.sources.grouping import normalised
from calibrate.stats.confusion import exact_bounds
from calibrate.stats.groups import group_sums
from calibrate.stats.intervals import FEW_GROUPS, Estimate, GroupSums, proportion
from calibrate.verdicts import Outcome, text_hash


class Grouper:
    """Gives a prompt the number of its group. An unknown prompt shares its group with no other."""

    def __init__(self) -> None:
        self._last = "", 0  # the repeats of a prompt usually follow one another

    def __call__(self, prompt: str) -> int:
        if not prompt:
            return uuid.uuid4().int >> 64
        if prompt != self._last[0]:
            self._last = prompt, int(text_hash(normalised(prompt), None)[:16], 16)
        return self._last[1]


@dataclass
class PassCount:
    """How many of some outputs passed. Those that did not are flagged, and `unsure` of them were undecided."""

    passed: int = 0
    total: int = 0
    nulls: int = 0
    unsure: int = 0
    _groups: "array[int]" = field(default_factory=lambda: array("Q"))
    _passes: "array[int]" = field(default_factory=lambda: array("B"))

    def add(self, group: int, outcome: Outcome | None) -> None:
        """Counts one output. Without an outcome it is left out, like a null one."""
        if outcome is None:
            self.nulls += 1
            return
        self.total += 1
        self.passed += outcome is Outcome.PASS
        self.unsure += outcome is Outcome.UNSURE
        self._groups.append(group)
        self._passes.append(outcome is Outcome.PASS)

    def merge(self, other: "PassCount") -> None:
        self.passed, self.total = self.passed + other.passed, self.total + other.total
        self.nulls, self.unsure = self.nulls + other.nulls, self.unsure + other.unsure
        self._groups += other._groups
        self._passes += other._passes

    def pass_rate(self) -> Estimate | None:
        return proportion(self.passed, self.total, self._sums())

    def flag_rate(self) -> Estimate | None:
        return rate.complement() if (rate := self.pass_rate()) else None

    def gate_bound(self) -> float | None:
        """Gives the exact upper bound of the flag rate, which is what a gate judges."""
        rate = self.flag_rate()
        return exact_bounds("flag_rate", rate, self._sums()).high if rate else None

    def has_few_groups(self) -> bool:
        return self._sums().groups < min(self.total, FEW_GROUPS)

    def _sums(self) -> GroupSums:
        """Sums over the groups. Outputs that were counted without their prompts are each a group of one."""
        index = np.unique(np.asarray(self._groups), return_inverse=True)[1]
        passes, sizes = np.bincount(index, weights=self._passes).astype(np.int64), np.bincount(index)
        known, lone, lone_passes = group_sums(passes, sizes), self.total - len(index), self.passed - int(passes.sum())
        return GroupSums(known.groups + lone, known.kk + lone_passes, known.km + lone_passes, known.mm + lone)
