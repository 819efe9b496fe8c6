"""A judge's figures from an audit, in which each stratum of a scan was sampled at its own rate."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from calibrate.stats.confusion import SHARES, Table, as_figure
from calibrate.stats.intervals import Estimate, described, wilson
from calibrate.verdicts import Outcome

# The cells of a table that each verdict can fall in.
_CELLS = {Outcome.FAIL: {0, 3}, Outcome.PASS: {1, 4}, Outcome.UNSURE: {2, 5}, None: set(range(6))}


@dataclass(frozen=True, slots=True)
class StratumTable:
    """A judge's verdicts on the part of a slice that lies in one stratum."""

    size: int = field(metadata=described("The stratum's items in the whole scan."))
    labelled: int = field(metadata=described("The stratum's labelled items, in this slice or not."))
    table: Table = field(metadata=described("The slice's items in this stratum, by label and verdict."))
    verdict: Outcome | None = field(
        metadata=described("The one verdict that the judge can have here, if its own verdicts made the stratum.")
    )


@dataclass(frozen=True, slots=True)
class StratumCounts:
    """One stratum's part in a ratio of hits to hits and others. In a comparison, a hit is a win for the first."""

    size: int = field(metadata=described("The stratum's items in the whole scan."))
    labelled: int = field(metadata=described("The stratum's labelled items."))
    hits: int = field(metadata=described("Those that are hits."))
    others: int = field(metadata=described("Those that are in the ratio's denominator, but are not hits."))
    hits_possible: bool = field(metadata=described("False if the audit's design rules out a hit in this stratum."))
    others_possible: bool = field(metadata=described("False if the design rules out the others in this stratum."))


def weighted_ratio(strata: Sequence[StratumCounts]) -> Estimate | None:
    """Estimates the share of hits among hits and others in the whole scan. It is undefined without either."""
    hits = sum(stratum.size * stratum.hits / stratum.labelled for stratum in strata)
    others = sum(stratum.size * stratum.others / stratum.labelled for stratum in strata)
    if not hits + others:
        return None
    n_eff = _effective_size(strata)
    bounds = wilson(hits / (hits + others), n_eff)
    return Estimate(bounds.value, bounds.low, bounds.high, sum(part.hits + part.others for part in strata), n_eff)


def _effective_size(strata: Sequence[StratumCounts]) -> float:
    """Works out how many independent items the sample is worth for one ratio.

    Half an item is added to each count that the design allows. A sample often holds no miss from a large stratum, and
    would otherwise claim to know that there is none.
    """
    shares = [
        (
            stratum,
            (stratum.hits + 0.5) / (stratum.labelled + 1) * stratum.hits_possible,
            (stratum.others + 0.5) / (stratum.labelled + 1) * stratum.others_possible,
        )
        for stratum in strata
    ]
    total = sum(stratum.size * (a + b) for stratum, a, b in shares)
    r = sum(stratum.size * a for stratum, a, _ in shares) / total
    spread = sum(
        stratum.size**2 * ((1 - r) ** 2 * a + r**2 * b - ((1 - r) * a - r * b) ** 2) / stratum.labelled
        for stratum, a, b in shares
    )
    if spread > 0:
        return r * (1 - r) * total**2 / spread
    # The design allows one answer only, as for the recall of a judge that flagged nothing. Kish's size stands in.
    weights = [(stratum.size / stratum.labelled, stratum.hits + stratum.others) for stratum in strata]
    return sum(weight * count for weight, count in weights) ** 2 / sum(weight**2 * count for weight, count in weights)


def weighted_figures(strata: Sequence[StratumTable]) -> dict[str, Estimate | None]:
    """Works out the figures for the whole scan."""
    return {name: as_figure(name, weighted_ratio([_counts(stratum, name) for stratum in strata])) for name in SHARES}


def _counts(stratum: StratumTable, figure: str) -> StratumCounts:
    hits, others = (sum(stratum.table.cells[cell] for cell in part) for part in SHARES[figure])
    hits_possible, others_possible = (not _CELLS[stratum.verdict].isdisjoint(part) for part in SHARES[figure])
    return StratumCounts(stratum.size, stratum.labelled, hits, others, hits_possible, others_possible)


def weighted_cells(strata: Sequence[StratumTable]) -> list[float]:
    """Estimates the six cells of the table in the whole scan."""
    return [sum(part.size * part.table.cells[cell] / part.labelled for part in strata) for cell in range(6)]


def weighted_test(strata: Sequence[StratumCounts]) -> float:
    """Gives the two-sided p-value that hits and others are equally common in the scan, by the score test."""
    ratio = weighted_ratio(strata)
    return math.erfc(abs(ratio.value - 0.5) * math.sqrt(2 * ratio.n_eff)) if ratio else 1.0
