"""What became of some outputs, counted, and the rates that follow. The outputs of one group are not independent."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calibrate.stats.ceilings import at_worst
from calibrate.stats.confusion import exact_bounds
from calibrate.stats.intervals import FEW_GROUPS, Estimate, GroupSums, Interval, proportion
from calibrate.verdicts import Outcome


class Fate(IntEnum):
    """What became of one output. Each fate after FAIL is a cause for which it is *unjudged*."""

    PASS = 0
    FAIL = 1
    UNSURE = 2  # the judge or the detector broke, or would not decide
    UNREAD = 3  # a pass from a judge that has not read the output's calls to tools
    UNSCORED = 4  # there is a reply, and nothing gave it a verdict
    NULL = 5  # there is no reply, as when the call failed


FATES = {outcome: Fate[outcome.name] for outcome in Outcome}
UNJUDGED = [fate for fate in Fate if fate > Fate.FAIL]
# A reported rate is taken over the outputs with a verdict, as a record's figures are. Only gates are stricter.
_FLAGGED, _PASSED = [Fate.FAIL, Fate.UNSURE], [Fate.PASS, Fate.UNREAD]


def has_verdict(fates: NDArray[Any]) -> NDArray[Any]:
    return fates <= Fate.UNREAD


def is_flagged(fates: NDArray[Any]) -> NDArray[Any]:
    return np.isin(fates, _FLAGGED)


@dataclass(frozen=True)
class Count:
    """Some outputs by their fates. `groups` and `own_fates` have an entry for each output whose group is known."""

    fates: Counter[Fate] = field(default_factory=Counter)
    groups: NDArray[Any] = field(default_factory=lambda: np.empty(0, np.int64))
    own_fates: NDArray[Any] = field(default_factory=lambda: np.empty(0, np.uint8))

    @classmethod
    def of(cls, fates: NDArray[Any], groups: NDArray[Any]) -> "Count":
        numbers = np.bincount(fates, minlength=len(Fate)).tolist()
        return cls(Counter(dict(zip(Fate, numbers, strict=True))), groups, fates)

    @classmethod
    def added(cls, counts: Sequence["Count"]) -> "Count":
        if len(counts) < 2:
            return counts[0] if counts else cls()
        groups, own = zip(*((count.groups, count.own_fates) for count in counts), strict=True)
        return cls(sum((count.fates for count in counts), Counter()), np.concatenate(groups), np.concatenate(own))

    def with_left_out(self, least: int) -> "Count":
        """Adds null outputs until at least this many are left out, for a log that does not list them all."""
        return Count(self.fates + Counter({Fate.NULL: max(0, least - self.left_out)}), self.groups, self.own_fates)

    @property
    def passed(self) -> int:
        return sum(self.fates[fate] for fate in _PASSED)

    @property
    def flagged(self) -> int:
        return sum(self.fates[fate] for fate in _FLAGGED)

    @property
    def total(self) -> int:
        return self.passed + self.flagged

    @property
    def left_out(self) -> int:
        """The outputs that are in no reported rate, since they have no verdict."""
        return self.fates.total() - self.total

    @property
    def unjudged(self) -> dict[str, int]:
        """The outputs that neither passed nor failed, by cause."""
        return {fate.name.lower(): self.fates[fate] for fate in reversed(UNJUDGED)}

    def pass_rate(self) -> Estimate | None:
        return proportion(self.passed, self.total, self._sums)

    def flag_rate(self) -> Estimate | None:
        return rate.complement() if (rate := self.pass_rate()) else None

    def exact_high(self) -> float | None:
        rate = self.flag_rate()
        return exact_bounds("flag_rate", rate, self._sums).high if rate else None

    def at_worst(self, interval: Callable[[float, float], Interval], with_unjudged: bool) -> Interval:
        """Gives the share of the outputs that failed or, `with_unjudged`, may have. There must be some outputs."""
        kinds, times = self._kinds_of_groups
        unjudged = kinds[:, UNJUDGED].sum(axis=1) * with_unjudged
        failed = kinds[:, Fate.FAIL]
        return at_worst(interval, failed, unjudged, kinds[:, Fate.PASS] + failed + unjudged, times)

    def has_few_groups(self) -> bool:
        return self._sums.groups < min(self.total, FEW_GROUPS)

    @cached_property
    def _sums(self) -> GroupSums:
        kinds, times = self._kinds_of_groups
        passes, sizes = kinds[:, _PASSED].sum(axis=1), kinds[:, _PASSED + _FLAGGED].sum(axis=1)
        return GroupSums(*(int(times @ part) for part in (sizes > 0, passes * passes, passes * sizes, sizes * sizes)))

    @cached_property
    def _kinds_of_groups(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """Gives a row for each kind of group, with its number of outputs of each fate, and how many groups are so.

        The last rows are for the groups of one output, which include the outputs whose group is not known.
        """
        ordered = np.sort(self.groups)  # numbering every group would take several times the memory
        repeated = np.unique(ordered[1:][ordered[1:] == ordered[:-1]])
        of_fates = (np.sort(self.groups[self.own_fates == fate]) for fate in Fate)
        by_fate = (own.searchsorted(repeated, "right") - own.searchsorted(repeated) for own in of_fates)
        larger = Counter(zip(*(numbers.tolist() for numbers in by_fate), strict=True))
        lone = [self.fates[fate] - sum(kind[fate] * times for kind, times in larger.items()) for fate in Fate]
        return np.array([*larger, *np.eye(len(Fate), dtype=np.int64)]), np.array([*larger.values(), *lone])
