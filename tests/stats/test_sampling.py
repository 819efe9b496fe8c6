import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import beta

from calibrate.stats.sampling import allocate, audited_rate, jeffreys, lower_part


def test_the_rate_of_a_worked_example():
    rate = audited_rate((1750, 150, 60), (3250, 150, 3))
    assert (rate.value, rate.low, rate.high) == pytest.approx((0.1530, 0.1260, 0.1867), abs=6e-5)


def test_a_scan_labelled_whole_leaves_no_doubt():
    rate = audited_rate((0, 0, 0), (10, 10, 3))
    assert rate.low == rate.value == rate.high == 0.3


def test_jeffreys_interval_is_the_middle_of_its_beta_distribution():
    assert (jeffreys(3, 150).low, jeffreys(3, 150).high) == pytest.approx(beta(3.5, 147.5).interval(0.95))
    assert (jeffreys(0, 9).low, jeffreys(9, 9).high) == (0, 1)


def test_passed_items_are_cut_where_the_roots_of_their_scores_reach_half():
    assert lower_part([0.01] * 6 + [0.09, 0.09]) in (6, 7)  # exactly half, but for rounding
    assert lower_part([0.01] * 10 + [0.04, 0.25, 0.25]) == 11
    assert lower_part([0, 0, 0.4]) == 2
    assert lower_part([]) == lower_part([0.2]) == lower_part([0.1] * 9) == 0


def test_sizes_follow_weight_and_spread():
    # 0.8 * 0.175 / (0.175 + 0.65 * sqrt(0.05 * 0.95)) + 0.2 * 0.35 = 0.5121
    assert allocate(300, [1750, 3250], [0.5, 0.05]) == [154, 146]
    assert allocate(300, [1750, 3250], [1, 0]) == allocate(300, [1750, 3250], [0.98, 0.02]) == [105, 195]


@given(st.integers(4, 400), st.lists(st.tuples(st.integers(1, 300), st.floats(0, 1)), min_size=1, max_size=4))
def test_the_whole_budget_is_spent_and_every_stratum_is_reached(budget, strata):
    sizes, shares = zip(*strata, strict=True)
    counts = allocate(budget, sizes, shares)
    assert sum(counts) == min(budget, sum(sizes))
    assert all(1 <= count <= size for count, size in zip(counts, sizes, strict=True))


REGIMES = {  # each stratum's items, failures and labels
    "15% failures": [(1750, 700, 150), (3250, 65, 150)],
    "2% failures": [(250, 75, 60), (4750, 25, 240)],
    "2% failures, and mostly no miss in the sample": [(400, 90, 150), (4600, 10, 150)],
    "2% failures, and a judge that misses half": [(100, 50, 50), (4900, 50, 100)],
    "three strata": [(700, 480, 70), (1100, 240, 100), (3200, 130, 130)],
    "a plain sample with 2% failures": [(5000, 100, 300)],
    "a small scan": [(40, 30, 30), (360, 20, 120)],
}


@pytest.mark.parametrize("regime", REGIMES)
def test_the_interval_covers_the_scans_rate(regime):
    strata, chance = REGIMES[regime], np.random.default_rng(0)
    true_rate = sum(failures for _, failures, _ in strata) / sum(size for size, _, _ in strata)
    samples = np.transpose([chance.hypergeometric(failures, size - failures, n, 4000) for size, failures, n in strata])
    distinct, repeats = np.unique(samples, axis=0, return_counts=True)
    rates = [
        audited_rate(*((size, n, int(seen)) for (size, _, n), seen in zip(strata, sample, strict=True)))
        for sample in distinct
    ]
    assert np.average([rate.low <= true_rate <= rate.high for rate in rates], weights=repeats) >= 0.93
    if "no miss" in regime:
        assert np.mean(samples[:, 1] == 0) > 0.5
