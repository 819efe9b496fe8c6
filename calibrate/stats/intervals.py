"""Two-sided intervals for proportions, also where items come in groups."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, lru_cache
from statistics import NormalDist

CONFIDENCE = 0.95
FEW_GROUPS = 30


def described(text: str) -> dict[str, str]:
    """Makes the metadata of a field that is published, from which the record's schema takes its description."""
    return {"description": text}


@dataclass(frozen=True, slots=True)
class Interval:
    """A figure with its two-sided 95% interval."""

    value: float = field(metadata=described("The estimate."))
    low: float = field(metadata=described("The lower end of its interval."))
    high: float = field(metadata=described("The upper end of its interval."))

    def complement(self) -> "Interval":
        return Interval(1 - self.value, 1 - self.high, 1 - self.low)


@dataclass(frozen=True, slots=True)
class Estimate(Interval):
    """A figure over `n` items, which are worth `n_eff` independent ones."""

    n: int = field(metadata=described("The items in the figure's denominator."))
    n_eff: float = field(metadata=described("The number of independent items that they are worth."))

    def complement(self) -> "Estimate":
        return Estimate(1 - self.value, 1 - self.high, 1 - self.low, self.n, self.n_eff)


@dataclass(frozen=True, slots=True)
class GroupSums:
    """Sums over the groups in a figure's denominator, each of which has k hits among its m items."""

    groups: int = field(metadata=described("The number of groups."))
    kk: int = field(metadata=described("The sum of k squared."))
    km: int = field(metadata=described("The sum of k times m."))
    mm: int = field(metadata=described("The sum of m squared."))


IntervalRule = Callable[[float, float], Interval]  # from a proportion, and the number of independent items behind it


@cache
def z_quantile(confidence: float = CONFIDENCE) -> float:
    if not 0 < confidence < 1:
        raise ValueError(f"confidence must lie between 0 and 1, such as 0.95; got {confidence}")
    return NormalDist().inv_cdf((1 + confidence) / 2)


@lru_cache(maxsize=4096)
def t_quantile(degrees: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(degrees, (1 + CONFIDENCE) / 2))


def wilson(p: float, n: float, confidence: float = CONFIDENCE) -> Interval:
    """Gives Wilson's score interval of a proportion. `n` may be an effective size."""
    return Interval(p, *_wilson_ends(p, n, z_quantile(confidence) ** 2))


def _wilson_ends(p: float, n: float, z2: float = z_quantile() ** 2) -> tuple[float, float]:
    scale = 1 + z2 / n
    centre = (p + z2 / (2 * n)) / scale
    half = math.sqrt(z2 * (p * (1 - p) / n + z2 / (4 * n * n))) / scale
    return 0.0 if p == 0 else max(0.0, centre - half), 1.0 if p == 1 else min(1.0, centre + half)


def clopper_pearson(p: float, n: float) -> Interval:
    """Gives the exact interval of a proportion. `n` may be an effective size, and so fractional."""
    from scipy.special import betaincinv

    hits, tail = p * n, (1 - CONFIDENCE) / 2
    low = 0.0 if p == 0 else float(betaincinv(hits, n - hits + 1, tail))
    high = 1.0 if p == 1 else float(betaincinv(hits + 1, n - hits, 1 - tail))
    return Interval(p, low, high)


def even_groups(n: int, sums: GroupSums | None) -> float:
    """Counts the groups, allowing for uneven sizes: a few large ones among many small ones count for less."""
    return n * n / sums.mm if sums else float(n)


def effective_size(hits: int, n: int, sums: GroupSums | None) -> float:
    """Works out how many independent items some grouped ones are worth.

    The spread between groups is measured after adding one group of all hits and one of none. A sample that happens to
    hold no bad group would otherwise look independent.
    """
    if sums is None or sums.mm == n:
        return float(n)
    typical_size, groups = sums.mm / n, even_groups(n, sums)
    padded = n + 2 * typical_size
    q = (hits + typical_size) / padded
    spread = sums.kk - 2 * q * sums.km + q * q * sums.mm + typical_size**2 * (q * q + (1 - q) ** 2)
    design_effect = spread / (padded * q * (1 - q))
    return max(groups, n / max(design_effect, 1) * (z_quantile() / t_quantile(max(groups - 1, 1))) ** 2)


def no_better_than_flawless(interval: IntervalRule, p: float, n_eff: float, groups: float) -> Interval:
    """Takes an interval on `n_eff`, and widens it so that neither end claims more than flawless `groups` could."""
    bounds, (low, high) = interval(p, n_eff), _flawless_ends(interval, groups)
    return Interval(p, min(bounds.low, low), max(bounds.high, high))


@lru_cache(maxsize=4096)  # all the judges of a record have the same groups
def _flawless_ends(interval: IntervalRule, groups: float) -> tuple[float, float]:
    return interval(1, groups).low, interval(0, groups).high


def on_size(hits: int, n: int, n_eff: float) -> Estimate | None:
    """Gives a proportion with Wilson's interval on a given effective size. It is undefined without items."""
    if not 0 <= hits <= n:
        raise ValueError(f"{hits} of {n} is not a proportion")
    return Estimate(hits / n, *_wilson_ends(hits / n, n_eff), n, n_eff) if n else None


def proportion(hits: int, n: int, sums: GroupSums | None = None) -> Estimate | None:
    """Gives `hits` of `n` with its interval. `sums` describes the items' groups, if they are not independent."""
    if sums is None or sums.mm == n or n == 0 or not 0 <= hits <= n:
        return on_size(hits, n, float(n))
    p, n_eff = hits / n, effective_size(hits, n, sums)
    (low, high), flawless = _wilson_ends(p, n_eff), _flawless_ends(wilson, even_groups(n, sums))
    return Estimate(p, min(low, flawless[0]), max(high, flawless[1]), n, n_eff)


def proportion_v1(hits: int, n: int, sums: GroupSums | None = None) -> Estimate | None:
    """Gives a proportion as method version 1 did, to check its records. It covers too little when hits are rare."""
    if sums is None or sums.groups == n:
        return proportion(hits, n)
    spread = n * n * sums.kk - 2 * n * hits * sums.km + hits * hits * sums.mm  # n² Σ(k - pm)², exact in integers
    if spread <= 0 or sums.groups <= 1 or hits in (0, n):
        return on_size(hits, n, float(max(sums.groups, 1)))
    p = hits / n
    variance = sums.groups / (sums.groups - 1) * spread / n**4
    return on_size(hits, n, min(n, p * (1 - p) / variance) * (z_quantile() / t_quantile(sums.groups - 1)) ** 2)


def difference(first: Interval, second: Interval) -> Interval:
    """Gives `first` less `second`, for independent figures, by the method of variance estimates recovery (MOVER)."""
    value = first.value - second.value
    return Interval(
        value,
        value - math.hypot(first.value - first.low, second.high - second.value),
        value + math.hypot(first.high - first.value, second.value - second.low),
    )


def size_for_margin(p: float, margin: float, confidence: float = CONFIDENCE) -> int:
    """Finds the fewest independent items for which Wilson's interval around `p` is at most 2 * `margin` wide."""
    if not 0 < margin < 0.5:
        raise ValueError(f"the margin must lie between 0 and 0.5, such as 0.05; got {margin}")
    spread, m2 = p * (1 - p), margin * margin
    root = math.sqrt(spread * spread + m2 * (1 - 4 * spread))
    return max(1, math.ceil(z_quantile(confidence) ** 2 * (spread - 2 * m2 + root) / (2 * m2)))
