"""What became of some outputs, counted, and the rates that follow. The outputs of one group are not independent."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calibrate.stats.confusion import exact_bounds
from calibrate.stats.groups import group_sums
from calibrate.stats.intervals import FEW_GROUPS, Estimate, GroupSums, proportion
from calibrate.verdicts import Outcome


class Fate(IntEnum):
    """What became of one output. Each fate after FAIL is a cause for which it is *unjudged*."""

    PASS = 0
    FAIL = 1
    UNSURE = 2  # the judge or the detector broke, or would not decide
    UNSCORED = 3  # there is a reply, and nothing gave it a verdict
    NULL = 4  # there is no reply, as when the call failed


FATES = {outcome: Fate[outcome.name] for outcome in Outcome}


def has_verdict(fates: NDArray[Any]) -> NDArray[Any]:
    """Marks the outputs that a rate is taken over. UNSURE is among them, and counts as flagged."""
    return fates <= Fate.UNSURE


@dataclass(frozen=True)
class Count:
    """Some outputs by their fates. `groups` and `passes` have an entry for each with a verdict and a known group."""

    fates: Counter[Fate] = field(default_factory=Counter)
    groups: NDArray[Any] = field(default_factory=lambda: np.empty(0, np.int64))
    passes: NDArray[Any] = field(default_factory=lambda: np.empty(0, bool))

    @classmethod
    def of(cls, fates: NDArray[Any], groups: NDArray[Any]) -> "Count":
        numbers, rated = np.bincount(fates, minlength=len(Fate)).tolist(), has_verdict(fates)
        return cls(Counter(dict(zip(Fate, numbers, strict=True))), groups[rated], fates[rated] == Fate.PASS)

    @classmethod
    def added(cls, counts: Sequence["Count"]) -> "Count":
        if len(counts) == 1:
            return counts[0]
        groups, passes = zip(*((count.groups, count.passes) for count in counts), strict=True)
        return cls(sum((count.fates for count in counts), Counter()), np.concatenate(groups), np.concatenate(passes))

    def with_left_out(self, least: int) -> "Count":
        """Adds null outputs until at least this many are left out, for a log that does not list them all."""
        return Count(self.fates + Counter({Fate.NULL: max(0, least - self.left_out)}), self.groups, self.passes)

    @property
    def passed(self) -> int:
        return self.fates[Fate.PASS]

    @property
    def flagged(self) -> int:
        return self.fates[Fate.FAIL] + self.fates[Fate.UNSURE]

    @property
    def total(self) -> int:
        return self.passed + self.flagged

    @property
    def left_out(self) -> int:
        """The outputs that are in no rate, since they have no verdict."""
        return self.fates.total() - self.total

    @property
    def unjudged(self) -> dict[str, int]:
        """The outputs that neither passed nor failed, by cause."""
        return {fate.name.lower(): self.fates[fate] for fate in Fate if fate > Fate.FAIL}

    def pass_rate(self) -> Estimate | None:
        return proportion(self.passed, self.total, self._sums)

    def flag_rate(self) -> Estimate | None:
        return rate.complement() if (rate := self.pass_rate()) else None

    def gate_bound(self) -> float | None:
        """Gives the exact upper bound of the flag rate, which is what a gate judges."""
        rate = self.flag_rate()
        return exact_bounds("flag_rate", rate, self._sums).high if rate else None

    def has_few_groups(self) -> bool:
        return self._sums.groups < min(self.total, FEW_GROUPS)

    @cached_property
    def _sums(self) -> GroupSums:
        """Sums over the groups. Outputs that were counted without their prompts are each a group of one."""
        index = np.unique(self.groups, return_inverse=True)[1]
        passes, sizes = np.bincount(index, weights=self.passes).astype(np.int64), np.bincount(index)
        known, lone, lone_passes = group_sums(passes, sizes), self.total - len(index), self.passed - int(passes.sum())
        return GroupSums(known.groups + lone, known.kk + lone_passes, known.km + lone_passes, known.mm + lone)
