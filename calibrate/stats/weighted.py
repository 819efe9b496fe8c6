"""A judge's figures from an audit, in which each stratum of a scan was sampled at its own rate."""

from dataclasses import dataclass, field

from calibrate.stats.confusion import Table
from calibrate.stats.intervals import described
from calibrate.verdicts import Outcome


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
