"""Cohen's kappa: its value against scikit-learn, and how often its interval holds the truth."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from calibrate.record.derive import slice_result
from calibrate.record.methods import METHODS
from calibrate.stats.confusion import Table
from calibrate.stats.groups import sums_for_figures
from calibrate.stats.kappa import kappa
from calibrate.stats.weighted import StratumTable
from calibrate.verdicts import Outcome

DRAWS = 500


def table(tp, fp, fn, tn):
    return Table(int(tp), int(fn), 0, int(fp), int(tn), 0)


def chances(failing, recall, fp_rate):
    return np.array([failing * recall, (1 - failing) * fp_rate, failing * (1 - recall), (1 - failing) * (1 - fp_rate)])


def true_kappa(cells):
    return cohen_kappa_score([1, 0, 1, 0], [1, 1, 0, 0], sample_weight=cells)


def coverage(found, cells):
    truth = true_kappa(cells)
    return np.mean([one.low <= truth <= one.high for one in found if one])


def test_the_known_value_and_the_undefined_one():
    assert kappa(table(272, 9, 885, 554)).value == pytest.approx(0.1566, abs=5e-5)
    assert kappa(table(5, 0, 0, 0)) is None
    assert kappa(Table(5, 1, 2, 1, 5, 3)) == kappa(table(5, 4, 3, 5)), "UNSURE is wrong"


@given(st.tuples(*[st.integers(0, 40)] * 4))
def test_it_is_scikit_learns_and_lies_within_its_interval(cells):
    if sum(cells) and (found := kappa(table(*cells))):
        assert found.value == pytest.approx(true_kappa(cells))
        assert (
            -1 <= found.low <= found.value + 1e-12 and found.value - 1e-12 <= found.high <= 1 and found.low < found.high
        )


@pytest.mark.parametrize(
    ("n", "rates"),
    [
        (30, (0.5, 0.8, 0.2)),
        (100, (0.5, 0.98, 0.02)),
        (100, (0.1, 0.8, 0.05)),
        (100, (0.3, 0.4, 0.4)),
        (400, (0.05, 0.5, 0.02)),
        (400, (0.05, 0.95, 0.005)),
        (1720, (0.67, 0.235, 0.016)),
    ],
)
def test_coverage_of_independent_items(n, rates):
    draws = np.random.default_rng(0).multinomial(n, cells := chances(*rates), 2 * DRAWS)
    assert 0.93 <= coverage([kappa(table(*draw)) for draw in draws], cells) <= 0.985


@pytest.mark.parametrize(("groups", "rates", "likeness"), [(40, (0.4, 0.85, 0.1), 1), (100, (0.15, 0.9, 0.03), 0.3)])
def test_coverage_of_grouped_items(groups, rates, likeness):
    chance, found, as_if_independent = np.random.default_rng(0), [], []
    for _ in range(DRAWS):
        own = chances(*(chance.beta(rate * likeness, (1 - rate) * likeness, groups) for rate in rates))
        tp, fp, fn, tn = by_group = chance.multinomial(5, own.T).T
        counts, sums = table(*by_group.sum(axis=1)), sums_for_figures(np.array([tp, fn, 0 * tp, fp, tn, 0 * tp]))
        found.append(slice_result(METHODS[3], {}, counts, sums=sums).kappa)
        as_if_independent.append(kappa(counts))
    assert coverage(found, chances(*rates)) >= 0.93 > 0.85 > coverage(as_if_independent, chances(*rates))


@pytest.mark.parametrize(("sizes", "failing"), [((1750, 3250), (0.4, 0.02)), ((300, 4700), (0.8, 0.005))])
def test_coverage_after_an_audit(sizes, failing):
    found = [
        kappa(
            table(tp, 150 - tp, fn, 150 - fn),
            [
                StratumTable(sizes[0], 150, table(tp, 150 - tp, 0, 0), Outcome.FAIL),
                StratumTable(sizes[1], 150, table(0, 0, fn, 150 - fn), Outcome.PASS),
            ],
        )
        for tp, fn in np.random.default_rng(0).binomial(150, failing, (2 * DRAWS, 2))
    ]
    cells = [size * share for size, rate in zip(sizes, failing, strict=True) for share in (rate, 1 - rate)]
    assert coverage(found, cells) >= 0.93
