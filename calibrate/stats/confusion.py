"""The table of label by verdict, and every figure that follows from it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from calibrate.stats.intervals import Estimate, GroupSums, Interval, clopper_pearson, described, proportion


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
        return (
            *(self.fail_as_fail, self.fail_as_pass, self.fail_as_unsure),
            *(self.pass_as_fail, self.pass_as_pass, self.pass_as_unsure),
        )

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
        return self.tp + self.fn

    @property
    def passes(self) -> int:
        return self.fp + self.tn

    @property
    def unsure(self) -> int:
        return self.fail_as_unsure + self.pass_as_unsure

    def decided(self) -> "Table":
        return Table(self.fail_as_fail, self.fail_as_pass, 0, self.pass_as_fail, self.pass_as_pass, 0)


_TP, _FN, _FP, _TN = (0,), (1, 2), (3, 5), (4,)
UNSURE_CELLS = (2, 5)

# Each figure as a proportion: the cells that are its hits, and the other cells of its denominator.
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


def figures(table: Table, sums: Mapping[str, GroupSums] | None = None) -> dict[str, Estimate | None]:
    cells = table.cells
    found: dict[str, Estimate | None] = {}
    for name, (hit_cells, other_cells) in SHARES.items():
        hits = sum(cells[i] for i in hit_cells)
        share = proportion(hits, hits + sum(cells[i] for i in other_cells), sums.get(name) if sums else None)
        if share and name in _THROUGH_J:
            share = Estimate(_f1(share.value), _f1(share.low), _f1(share.high), share.n, share.n_eff)
        found[name] = share
    return found


def exact_bounds(name: str, figure: Estimate) -> Interval:
    """Clopper-Pearson bounds for one of `figures`, on its effective size and through J where that applies."""
    if name not in _THROUGH_J:
        return clopper_pearson(figure.value, figure.n_eff)
    j = clopper_pearson(figure.value / (2 - figure.value), figure.n_eff)
    return Interval(figure.value, _f1(j.low), _f1(j.high))


def mcc(table: Table) -> float | None:
    margins = (table.tp + table.fp) * table.fails * table.passes * (table.tn + table.fn)
    return (table.tp * table.tn - table.fp * table.fn) / math.sqrt(margins) if margins else None


def meaningful(table: Table) -> frozenset[str]:
    """The figures worth reading. With one class only, the rest reflect the missing class and not the judge."""
    if table.fails and table.passes:
        return frozenset(SHARES)
    return frozenset({"recall", "fn_rate", "sensitivity"} if table.fails else {"pass_recall", "fp_rate"})
