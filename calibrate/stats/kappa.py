"""Cohen's kappa between a judge's verdicts and the labels, with an interval that follows from the stored counts.

Kappa runs from -1 to 1, so (1 + kappa) / 2 is treated as a proportion. The delta method gives its variance, and so the
number of independent items that it is worth. The proportion's interval on that number is then mapped back.
"""

from collections.abc import Iterable, Sequence

from calibrate.stats.confusion import Table
from calibrate.stats.intervals import Estimate, IntervalRule, wilson
from calibrate.stats.weighted import StratumTable
from calibrate.verdicts import Outcome

# Which of tp, fp, fn and tn can occur in a stratum, by the verdict that an audit's design fixes there.
_POSSIBLE = {None: (1, 1, 1, 1), Outcome.FAIL: (1, 1, 0, 0), Outcome.PASS: (0, 0, 1, 1), Outcome.UNSURE: (0, 1, 1, 0)}


def kappa(
    table: Table, strata: Sequence[StratumTable] | None = None, design_effect: float = 1, rule: IntervalRule = wilson
) -> Estimate | None:
    """Works out kappa, with UNSURE as wrong. It is undefined where all the labels and verdicts are one and the same.

    With an audit's `strata` it is weighted. Where items come in groups, `design_effect` of them are worth one.
    """
    n = table.fails + table.passes
    strata = strata or [StratumTable(n, n, table, None)]
    agreement, most = _terms(*_in_whole(strata, ([count / one.labelled for count in _counts(one)] for one in strata)))
    if not most:
        return None
    shares = [_padded_shares(stratum, design_effect) for stratum in strata]
    padded, slopes = _with_slopes(*_in_whole(strata, shares))
    variance = design_effect * sum(
        stratum.size**2 * _spread(slopes, own) / stratum.labelled for stratum, own in zip(strata, shares, strict=True)
    )
    value = max(-1.0, min(1.0, agreement / most))
    n_eff = (1 - padded**2) / variance if variance > 1e-18 else float(n)  # an audit's design may allow one answer only
    # With few items of one class the estimate is often far off, so the interval also holds that of the padded counts.
    both = [rule((1 + centre) / 2, n_eff) for centre in (value, padded)]
    return Estimate(value, 2 * min(one.low for one in both) - 1, 2 * max(one.high for one in both) - 1, n, n_eff)


def _counts(stratum: StratumTable) -> tuple[int, ...]:
    return stratum.table.tp, stratum.table.fp, stratum.table.fn, stratum.table.tn


def _padded_shares(stratum: StratumTable, design_effect: float) -> list[float]:
    """Adds half an item to each count that can occur, or a sample without a miss would claim that there is none."""
    halves = [design_effect * possible / 2 for possible in _POSSIBLE[stratum.verdict]]
    whole = stratum.labelled + sum(halves)
    return [(count + half) / whole for count, half in zip(_counts(stratum), halves, strict=True)]


def _in_whole(strata: Sequence[StratumTable], shares: Iterable[Sequence[float]]) -> list[float]:
    """Estimates the four counts among all the items, from their shares in each stratum."""
    rows = ([stratum.size * share for share in own] for stratum, own in zip(strata, shares, strict=True))
    return [sum(column) for column in zip(*rows, strict=True)]


def _terms(tp: float, fp: float, fn: float, tn: float) -> tuple[float, float]:
    """Gives the two terms whose ratio is kappa: the agreement beyond chance, and the most that there could be."""
    return 2 * (tp * tn - fp * fn), (tp + fp) * (fp + tn) + (tp + fn) * (fn + tn)


def _with_slopes(tp: float, fp: float, fn: float, tn: float) -> tuple[float, list[float]]:
    """Gives kappa, and how fast it changes with each of the four counts."""
    agreement, most = _terms(tp, fp, fn, tn)
    of_agreement = (2 * tn, -2 * fn, -2 * fp, 2 * tp)
    of_most = (fp + fn + 2 * tn, tp + tn + 2 * fp, tp + tn + 2 * fn, fp + fn + 2 * tp)
    value = agreement / most
    return value, [(top - bottom * value) / most for top, bottom in zip(of_agreement, of_most, strict=True)]


def _spread(slopes: Sequence[float], shares: Sequence[float]) -> float:
    """Gives the variance of the slope over a stratum's items. For an item outside the slice, the slope is 0."""
    pairs = list(zip(slopes, shares, strict=True))
    return sum(share * slope**2 for slope, share in pairs) - sum(share * slope for slope, share in pairs) ** 2
