"""The table of label by verdict, and every figure that follows from it."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

from calibrate.stats.intervals import (
    Estimate,
    GroupSums,
    IntervalRule,
    clopper_pearson,
    described,
    even_groups,
    no_better_than_flawless,
    proportion,
)


@dataclass(frozen=True, slots=True)
class Table:
    """Items counted by label and verdict. UNSURE is wrong under either label."""

    fail_as_fail: int = field(metadata=described("Items labelled FAIL whose verdict is FAIL."))
    fail_as_pass: int = field(metadata=described("Items labelled FAIL whose verdict is PASS."))
    fail_as_unsure: int = field(metadata=described("Items labelled FAIL whose verdict is UNSURE."))
    pass_as_fail: int = field(metadata=described("Items labelled PASS whose verdict is FAIL."))
    pass_as_pass: int = field(metadata=described("Items labelled PASS whose verdict is PASS."))
    pass_as_unsure: int = field(metadata=described("Items labelled PASS whose verdict is UNSURE."))

    @property
    def cells(self) -> tuple[int, ...]:
        labelled_fail = self.fail_as_fail, self.fail_as_pass, self.fail_as_unsure
        return *labelled_fail, self.pass_as_fail, self.pass_as_pass, self.pass_as_unsure

    @property
    def tp(self) -> int:
        return self.fail_as_fail

    @property
    def fn(self) -> int:
        return self.fail_as_pass + self.fail_as_unsure

    @property
    def fp(self) -> int:
        return self.pass_as_fail + self.pass_as_unsure

    @property
    def tn(self) -> int:
        return self.pass_as_pass

    @property
    def fails(self) -> int:
        return self.fail_as_fail + self.fail_as_pass + self.fail_as_unsure

    @property
    def passes(self) -> int:
        return self.pass_as_fail + self.pass_as_pass + self.pass_as_unsure

    @property
    def unsure(self) -> int:
        return self.fail_as_unsure + self.pass_as_unsure

    def decided(self) -> "Table":
        return Table(self.fail_as_fail, self.fail_as_pass, 0, self.pass_as_fail, self.pass_as_pass, 0)


_TP, _FN, _FP, _TN = (0,), (1, 2), (3, 5), (4,)
UNSURE_CELLS = (2, 5)
Proportion = Callable[[int, int, GroupSums | None], Estimate | None]  # from hits, n and the groups' sums

# Each figure as a proportion: the cells that are its hits, and the other cells of its denominator.
# Every record holds just these, so a further figure needs a field of its own and a new method version.
SHARES: Mapping[str, tuple[tuple[int, ...], tuple[int, ...]]] = {
    "precision": (_TP, _FP),
    "recall": (_TP, _FN),
    "f1": (_TP, _FP + _FN),
    "fn_rate": (_FN, _TP),
    "fp_rate": (_FP, _TN),
    "accuracy": (_TP + _TN, _FP + _FN),
    "pass_precision": (_TN, _FN),
    "pass_recall": (_TN, _FP),
    "pass_f1": (_TN, _FP + _FN),
    "sensitivity": ((0, 2), (1,)),  # recall as a scan sees it, where UNSURE is flagged
}
# F1 is no proportion, but J = tp / (tp + fp + fn) is, and F1 = 2J / (1 + J).
_THROUGH_J = frozenset({"f1", "pass_f1"})


def _f1(j: float) -> float:
    return 2 * j / (1 + j)


def as_figure(name: str, share: Estimate | None) -> Estimate | None:
    """Turns the proportion that `SHARES` defines for a figure into the figure itself. Only the F1s differ from it."""
    if share and name in _THROUGH_J:
        return Estimate(_f1(share.value), _f1(share.low), _f1(share.high), share.n, share.n_eff)
    return share


def figures(
    table: Table, sums: Mapping[str, GroupSums] | None = None, estimate: Proportion = proportion
) -> dict[str, Estimate | None]:
    """Works out the figures of a table. `sums` describes the items' groups, if they are not independent."""
    cells, by_name = table.cells, {}
    for name, (hit_cells, other_cells) in SHARES.items():
        hits = others = 0  # for so few cells, a loop takes half the time of `sum`
        for cell in hit_cells:
            hits += cells[cell]
        for cell in other_cells:
            others += cells[cell]
        by_name[name] = _figure(estimate, name, hits, hits + others, sums[name] if sums else None)
    return by_name


@lru_cache(maxsize=2**15)  # counts recur, between small slices and from one release to the next
def _figure(estimate: Proportion, name: str, hits: int, n: int, sums: GroupSums | None) -> Estimate | None:
    return as_figure(name, estimate(hits, n, sums))


def with_interval(rule: IntervalRule, name: str, figure: Estimate, sums: GroupSums | None = None) -> Estimate:
    """Gives a figure with an interval by another rule, on the same effective size and through J for an F1."""
    share, scaled = (figure.value / (2 - figure.value), _f1) if name in _THROUGH_J else (figure.value, float)
    bounds = no_better_than_flawless(rule, share, figure.n_eff, even_groups(figure.n, sums) if sums else figure.n_eff)
    return replace(figure, low=scaled(bounds.low), high=scaled(bounds.high))


def exact_bounds(name: str, figure: Estimate, sums: GroupSums | None = None) -> Estimate:
    """Gives a figure with the Clopper-Pearson bounds that gates use."""
    return with_interval(clopper_pearson, name, figure, sums)


def mcc(cells: Sequence[float]) -> float | None:
    """Works out the Matthews correlation from a table's six cells, which may be weighted."""
    tp, fn, fp, tn = cells[0], cells[1] + cells[2], cells[3] + cells[5], cells[4]
    margins = (tp + fp) * (tp + fn) * (fp + tn) * (tn + fn)
    return (tp * tn - fp * fn) / math.sqrt(margins) if margins else None


def meaningful(table: Table) -> frozenset[str]:
    """Names the figures worth reading. With one class only, the rest reflect the missing class and not the judge."""
    if table.fails and table.passes:
        return frozenset({*SHARES, "kappa"})
    return frozenset({"recall", "fn_rate", "sensitivity"} if table.fails else {"pass_recall", "fp_rate"})
