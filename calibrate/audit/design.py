"""Plans an audit: divides a scan into strata, says how many items to draw from each, and what to expect of them."""

import math
import random
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calibrate.audit.key import FLAGGED, PASSED
from calibrate.errors import CalibrateError
from calibrate.record.schema import AuditStratum
from calibrate.scan.counts import Fate
from calibrate.scan.tally import Verdicts
from calibrate.stats.intervals import Interval
from calibrate.stats.sampling import allocate, audited_rate, budget_for_width, held_in_bounds, lower_part
from calibrate.verdicts import Outcome

_ALL, _NO_VERDICT = "all", "without a verdict"
# The share of failures that is assumed where the judge gives no chances.
_FAILING_IF_FLAGGED, _FAILING_IF_PASSED = 0.5, 0.05
_TOLERATED_CHANCE_OF_NO_MISS = 0.1

Places = Mapping[str, NDArray[Any]]  # where each stratum's items are in the scan, by the stratum's name


@dataclass(frozen=True)
class Plan:
    """The strata of a scan, where their items are, and a guess at the share of each that fails."""

    strata: list[AuditStratum]
    places: Places
    guesses: Mapping[str, float]

    def draw(self, seed: int) -> dict[int, str]:
        """Draws the sample. Returns each drawn item's place in the scan, with its stratum, in a shuffled order."""
        generator = random.Random(seed)
        drawn = [
            (place, stratum.name)
            for stratum in self.strata
            for place in generator.sample(self.places[stratum.name].tolist(), stratum.drawn)
        ]
        generator.shuffle(drawn)
        return dict(drawn)

    def forecast(self, failing_share: float | None = None) -> Interval:
        """Gives the audit's result if each stratum fails as guessed, or else at `failing_share`."""
        shares = dict.fromkeys(self.guesses, failing_share) if failing_share else self.guesses
        return audited_rate(*((s.size, s.drawn, round(s.drawn * shares[s.name])) for s in self.strata))

    def enough_for_a_miss(self) -> int | None:
        """Says how many passed items to draw to count on finding a failure among them, if the plan draws too few."""
        passed = [s for s in self.strata if s.verdict is Outcome.PASS or s.name == _ALL]
        log_chance_of_none = sum(s.drawn * math.log1p(-self.guesses[s.name]) for s in passed)
        if all(s.drawn == s.size for s in passed) or math.exp(log_chance_of_none) <= _TOLERATED_CHANCE_OF_NO_MISS:
            return None
        enough = sum(s.drawn for s in passed) * math.log(_TOLERATED_CHANCE_OF_NO_MISS) / log_chance_of_none
        return min(math.ceil(enough), sum(s.size for s in passed))


def plain_plan(flags: Verdicts, budget: int | None, width: float | None = None) -> Plan:
    """Plans a plain random sample, for a scan that no judge has looked at. Give a `budget` of labels, or a `width`."""
    places = np.flatnonzero(flags.fates != Fate.NULL)
    # Nothing hints at the rate here, so a width is planned for the rate that gives the widest interval.
    guess = 0.5 if width else _FAILING_IF_PASSED
    drawn = min(budget, len(places)) if budget else budget_for_width(width or 1, [len(places)], [guess])
    return Plan([AuditStratum(name=_ALL, size=len(places), drawn=drawn, verdict=None)], {_ALL: places}, {_ALL: guess})


def plan_by_counts(flags: Verdicts, flagged: int, passed: int) -> Plan:
    """Plans to draw the given numbers of flagged and of passed items. Those without a verdict are drawn as flagged."""
    places = _by_verdict(flags)
    return _plan(flags, places, [passed if name == PASSED else flagged for name in places])


def plan_by_budget(flags: Verdicts, budget: int | None, width: float | None = None) -> Plan:
    """Chooses the strata, and divides labels among them so that the rate's interval is narrow.

    Without a `budget`, it takes the labels that should make the interval as narrow as `width`.
    """
    places = _with_passed_split(_by_verdict(flags), flags.scores)
    sizes, guesses = [len(own) for own in places.values()], [_guess(flags, own) for own in places.values()]
    if budget and budget < len(places):
        raise CalibrateError(f"--size {budget} cannot reach the scan's {len(places)} strata; draw many more")
    return _plan(flags, places, allocate(budget or budget_for_width(width or 1, sizes, guesses), sizes, guesses))


def _plan(flags: Verdicts, places: Places, counts: Iterable[int]) -> Plan:
    def verdict(name: str) -> Outcome | None:
        fates = np.unique(flags.fates[places[name]])
        return Outcome[Fate(fates[0]).name] if len(fates) == 1 and name != _NO_VERDICT else None

    strata = [
        AuditStratum(name=name, size=len(own), drawn=min(count, len(own)), verdict=verdict(name))
        for (name, own), count in zip(places.items(), counts, strict=True)
    ]
    return Plan(strata, places, {name: _guess(flags, own) for name, own in places.items()})


def _by_verdict(flags: Verdicts) -> Places:
    """Puts each output that is not null in one stratum. The flagged ones include those that got UNSURE."""
    flagged, passed = np.isin(flags.fates, (Fate.FAIL, Fate.UNSURE)), flags.fates == Fate.PASS
    if not (flagged | passed).any():
        raise CalibrateError("no output of the scan has a verdict; name a judge with --judge")
    marks = {FLAGGED: flagged, PASSED: passed, _NO_VERDICT: ~(flagged | passed) & (flags.fates != Fate.NULL)}
    return {name: np.flatnonzero(marked) for name, marked in marks.items() if marked.any()}


def _with_passed_split(places: Places, scores: NDArray[Any]) -> Places:
    """Divides the passed items in two if they have scores, since misses gather among the higher ones."""
    split: dict[str, NDArray[Any]] = {}
    for name, own in places.items():
        if name == PASSED and not np.isnan(scores[own]).any() and (cut := lower_part(np.sort(scores[own]).tolist())):
            rising = own[np.argsort(scores[own], kind="stable")]
            split |= {f"{PASSED} with higher scores": rising[cut:], f"{PASSED} with lower scores": rising[:cut]}
        else:
            split[name] = own
    return split


def _guess(flags: Verdicts, places: NDArray[Any]) -> float:
    usual = _FAILING_IF_PASSED if flags.fates[places[0]] == Fate.PASS else _FAILING_IF_FLAGGED
    if not flags.scores_are_chances:
        return usual
    return held_in_bounds(float(np.nan_to_num(flags.scores[places], nan=usual).mean()))
