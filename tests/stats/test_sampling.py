import math
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import hypergeom

from calibrate.stats.sampling import allocate, audited_rate, budget_for_width, hypergeometric, lower_part


@pytest.mark.parametrize(
    ("strata", "expected"),
    [
        ([(1750, 150, 60), (3250, 150, 3)], (0.1530, 0.1246, 0.1896)),
        ([(500, 300, 3)], (0.01, 0.0060, 0.0220)),
        ([(3000, 300, 0)], (0, 0, 0.0113)),
        ([(60, 60, 6), (40, 0, 0)], (0.06, 0.06, 0.46)),  # a part without a label adds its weight to the high end
    ],
)
def test_known_rates(strata, expected):
    rate = audited_rate(*strata)
    assert (rate.value, rate.low, rate.high) == pytest.approx(expected, abs=6e-5)


def test_a_claim_about_the_model_makes_no_allowance_for_the_scans_size():
    rate = audited_rate((400, 400, 37), finite=False)
    assert (rate.low, rate.high) == pytest.approx((0.0660, 0.1252), abs=6e-5)


def test_a_scan_labelled_whole_leaves_no_doubt():
    rate = audited_rate((0, 0, 0), (10, 10, 3))
    assert rate.low == rate.value == rate.high == 0.3


@given(st.lists(st.integers(0, 400), min_size=3, max_size=3).map(sorted).filter(lambda numbers: numbers[1]))
def test_a_stratums_interval_holds_every_count_that_neither_tail_rules_out(numbers):
    failures, labelled, size = numbers
    tails = (
        hypergeom.cdf(failures, size, range(size + 1), labelled),
        hypergeom.sf(failures - 1, size, range(size + 1), labelled),
    )
    (counts,) = np.nonzero(np.minimum(*tails) > 0.025 + 1e-9)
    share = hypergeometric(size, labelled, failures)
    assert (share.low, share.high) == (counts[0] / size, counts[-1] / size)


@pytest.mark.parametrize("width", [0.001, 0.05, 0.3])
def test_the_budget_for_a_width_just_reaches_it(width):
    def width_with(budget):
        flagged, passed = allocate(budget, [175, 3250], [0.5, 0.05])
        rate = audited_rate((175, flagged, round(flagged * 0.5)), (3250, passed, round(passed * 0.05)))
        return rate.high - rate.low

    budget = budget_for_width(width, [175, 3250], [0.5, 0.05])
    assert width_with(budget) <= width < width_with(budget - 1)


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


def coverage(design, failing):
    """Adds up the exact chances of all the samples whose interval holds the truth. Unlikely ones count as misses."""
    true_rate = sum(failing) / sum(size for size, _ in design)
    chances = [hypergeom.pmf(range(n + 1), size, k, n) for (size, n), k in zip(design, failing, strict=True)]
    covered = 0
    for seen in product(*(np.flatnonzero(own > 1e-5).tolist() for own in chances)):
        rate = audited_rate(*((size, n, k) for (size, n), k in zip(design, seen, strict=True)))
        if rate.low <= true_rate <= rate.high:
            covered += math.prod(own[k] for own, k in zip(chances, seen, strict=True))
    return covered


DESIGNS = {  # each stratum's items and labels, and the failures that are tried in it
    "300 of 3,000": [(3000, 300, range(0, 1501, 23))],
    "300 of 500": [(500, 300, range(0, 251, 3))],
    "150 flagged and 150 passed": [(1750, 150, (0, 30, 700, 1700)), (3250, 150, (0, 5, 20, 65, 100, 400))],
    "few flagged": [(100, 50, (0, 10, 50, 100)), (4900, 100, (0, 10, 50, 100, 180, 500))],
    "a small scan": [(40, 30, (0, 1, 20, 39)), (360, 120, (0, 1, 3, 8, 20, 60))],
    "three strata": [(700, 30, (100, 690)), (1100, 40, (10, 240)), (3200, 50, (0, 130))],
}


@pytest.mark.parametrize("name", DESIGNS)
def test_the_interval_covers_at_least_95_in_100_by_enumeration(name):
    design = [(size, labels) for size, labels, _ in DESIGNS[name]]
    assert min(coverage(design, failing) for failing in product(*(tried for *_, tried in DESIGNS[name]))) >= 0.95
