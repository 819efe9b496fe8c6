"""Plans an audit: divides a scan into strata, says how many items to draw from each, and what to expect of them."""

import logging
import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Literal

import numpy as np

from calibrate.audit.key import FLAGGED, PASSED, KeyStratum
from calibrate.errors import CalibrateError
from calibrate.scan.counts import Fate, has_verdict
from calibrate.scan.tally import Verdicts
from calibrate.stats.intervals import Interval
from calibrate.stats.sampling import allocate, audited_rate, held_in_bounds, lower_part
from calibrate.verdicts import Outcome

log = logging.getLogger(__name__)

# The share of failures that is assumed where the judge gives no chances.
_FAILING_IF_FLAGGED, _FAILING_IF_PASSED = 0.5, 0.05
_TOLERATED_CHANCE_OF_NO_MISS = 0.1


@dataclass(frozen=True)
class PlannedStratum:
    """A stratum before the draw. `positions` say where its items are in the scan, and `draws` how many to take."""

    name: str
    positions: Sequence[int]
    failing_share: float  # a guess
    side: Literal["flagged", "passed"] | None = None
    verdict: Outcome | None = None
    draws: int = 0

    def stored(self) -> KeyStratum:
        return KeyStratum(size=len(self.positions), side=self.side, verdict=self.verdict)


Plan = list[PlannedStratum]


def plain_plan(flags: Verdicts, budget: int) -> Plan:
    """Plans a plain random sample, for a scan that no judge has looked at."""
    if not (positions := np.flatnonzero(flags.fates != Fate.NULL).tolist()):
        raise CalibrateError("the scan has no output that is not null, so there is nothing to audit")
    return [PlannedStratum("all", positions, _FAILING_IF_PASSED, draws=min(budget, len(positions)))]


def plan_by_counts(flags: Verdicts, flagged: int, passed: int) -> Plan:
    """Plans to draw the given numbers of flagged and of passed items."""
    if (unjudged := np.count_nonzero(flags.fates == Fate.UNSCORED)) and has_verdict(flags.fates).any():
        log.warning("%d output(s) have no verdict, and the audit leaves them out; --size draws from them too", unjudged)
    return [
        replace(stratum, draws=min(flagged if stratum.side == FLAGGED else passed, len(stratum.positions)))
        for stratum in _sides(flags)
    ]


def plan_by_budget(flags: Verdicts, budget: int) -> Plan:
    """Chooses the strata, and divides a budget of labels among them so that the rate's interval is narrow."""
    strata = [part for stratum in _sides(flags) for part in _split_by_score(stratum, flags)]
    if unjudged := np.flatnonzero(flags.fates == Fate.UNSCORED).tolist():
        strata.append(PlannedStratum("without a verdict", unjudged, _FAILING_IF_FLAGGED))
    if budget < len(strata):
        raise CalibrateError(f"--size {budget} cannot reach the scan's {len(strata)} strata; draw many more")
    counts = allocate(budget, [len(s.positions) for s in strata], [s.failing_share for s in strata])
    return [replace(stratum, draws=count) for stratum, count in zip(strata, counts, strict=True)]


def _sides(flags: Verdicts) -> Plan:
    """Divides a scan into its flagged items, which include those that got UNSURE, and its passed ones."""
    flagged = np.flatnonzero(np.isin(flags.fates, (Fate.FAIL, Fate.UNSURE))).tolist()
    passed = np.flatnonzero(flags.fates == Fate.PASS).tolist()
    if not flagged and not passed:
        raise CalibrateError("no output of the scan has a verdict; name a judge with --judge")
    sides = [(FLAGGED, flagged), (PASSED, passed)]
    return [_stratum(name, positions, flags) for name, positions in sides if positions]


def _split_by_score(stratum: PlannedStratum, flags: Verdicts) -> Plan:
    """Divides the passed items in two if they have scores, since misses gather among the higher ones."""
    if stratum.side != PASSED:
        return [stratum]
    scores = flags.scores[stratum.positions]
    if np.isnan(scores).any() or not (cut := lower_part(np.sort(scores).tolist())):
        return [stratum]
    positions = np.asarray(stratum.positions)[np.argsort(scores, kind="stable")].tolist()
    return [
        _stratum("passed with higher scores", positions[cut:], flags),
        _stratum("passed with lower scores", positions[:cut], flags),
    ]


def _stratum(name: str, positions: Sequence[int], flags: Verdicts) -> PlannedStratum:
    verdicts = {Outcome[Fate(fate).name] for fate in np.unique(flags.fates[positions])}
    is_passed = Outcome.PASS in verdicts
    share = usual = _FAILING_IF_PASSED if is_passed else _FAILING_IF_FLAGGED
    if flags.scores_are_chances:
        share = held_in_bounds(fmean(np.nan_to_num(flags.scores[positions], nan=usual)))
    verdict = verdicts.pop() if len(verdicts) == 1 else None
    return PlannedStratum(name, positions, share, "passed" if is_passed else "flagged", verdict)


def draw(plan: Plan, seed: int) -> dict[int, str]:
    """Draws the sample. Returns each drawn item's position in the scan, with its stratum, in a shuffled order."""
    generator = random.Random(seed)
    drawn = [
        (position, stratum.name) for stratum in plan for position in generator.sample(stratum.positions, stratum.draws)
    ]
    generator.shuffle(drawn)
    return dict(drawn)


def expected_rate(plan: Plan, failing_share: float | None = None) -> Interval:
    """Forecasts the audit's result, if each stratum fails as the plan guesses, or else at `failing_share`."""
    return audited_rate(*((len(s.positions), s.draws, s.draws * (failing_share or s.failing_share)) for s in plan))


@dataclass(frozen=True)
class Shortfall:
    """A sample of `draws` unflagged items that may well hold no failure, though a `failing_share` of them fail."""

    draws: int
    failing_share: float
    chance_of_none: float
    enough_draws: int


def shortfall(plan: Plan) -> Shortfall | None:
    """Finds out whether too few of the unflagged items are drawn to count on finding a failure among them."""
    unflagged = [stratum for stratum in plan if stratum.side == PASSED or (len(plan) == 1 and not stratum.side)]
    if all(stratum.draws == len(stratum.positions) for stratum in unflagged):
        return None
    draws = sum(stratum.draws for stratum in unflagged)
    log_chance = sum(stratum.draws * math.log1p(-stratum.failing_share) for stratum in unflagged)
    if math.exp(log_chance) <= _TOLERATED_CHANCE_OF_NO_MISS:
        return None
    enough = math.ceil(draws * math.log(_TOLERATED_CHANCE_OF_NO_MISS) / log_chance)
    in_the_scan = sum(len(stratum.positions) for stratum in unflagged)
    return Shortfall(draws, -math.expm1(log_chance / draws), math.exp(log_chance), min(enough, in_the_scan))
