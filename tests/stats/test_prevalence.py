import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from calibrate.stats.groups import group_sums
from calibrate.stats.intervals import Interval, proportion
from calibrate.stats.prevalence import if_alike, true_range
from tests.support.corrections import CORRECTIONS, RANGES


@pytest.mark.parametrize(("q", "s", "e", "expected"), CORRECTIONS)
def test_known_values(q, s, e, expected):
    found = if_alike(proportion(*q), proportion(*s), proportion(*e))
    assert {name: getattr(found, name) for name in expected} == pytest.approx(expected, abs=6e-5)


def test_an_empty_class_is_uninformative():
    assert if_alike(proportion(1, 9), None, proportion(1, 9)).status == "uninformative"


@given(*[st.integers(2, 400).flatmap(lambda n: st.builds(proportion, st.integers(0, n), st.just(n)))] * 3)
def test_the_interval_is_the_set_of_its_definition(q, s, e):
    def holds(t):
        d = q.value - t * s.value - (1 - t) * e.value
        below = math.hypot(q.value - q.low, t * (s.high - s.value), (1 - t) * (e.high - e.value))
        above = math.hypot(q.high - q.value, t * (s.value - s.low), (1 - t) * (e.value - e.low))
        return d - below <= 0 <= d + above

    found, inside = if_alike(q, s, e), [t for t in np.linspace(0, 1, 2001) if holds(t)]
    if found.status == "does_not_fit":
        assert not inside
    elif found.status != "uninformative":
        assert (found.low, found.high) == pytest.approx((inside[0], inside[-1]), abs=6e-4)


@pytest.mark.parametrize(("true", "s", "e"), [(0.05, 0.85, 0.05), (0.35, 0.235, 0.016), (0.6, 0.7, 0.1)])
def test_coverage_is_about_95_percent(true, s, e):
    chance, covered = np.random.default_rng(0), []
    for _ in range(1500):
        draws = ((400, true * s + (1 - true) * e), (284, s), (1425, e))
        found = if_alike(*(proportion(int(chance.binomial(n, p)), n) for n, p in draws))
        covered.append(found.low is not None and found.low <= true <= found.high)
    assert 0.935 < np.mean(covered) < 0.97


def test_a_class_with_few_independent_items_is_uninformative():
    q, e = proportion(30, 400), proportion(2, 1000)
    assert if_alike(q, proportion(10, 10), e).status == "estimate"
    assert if_alike(q, proportion(9, 9), e).status == "uninformative"
    five_prompts = np.full(5, 40)
    assert if_alike(q, proportion(200, 200, group_sums(five_prompts, five_prompts)), e).status == "uninformative"


@pytest.mark.parametrize(("q", "s", "e", "expected"), RANGES)
def test_known_ranges(q, s, e, expected):
    found = true_range(proportion(*q), proportion(*s), proportion(*e))
    assert {name: getattr(found, name) for name in expected} == pytest.approx(expected, abs=6e-4)


@given(*[st.integers(10, 400).flatmap(lambda n: st.builds(proportion, st.integers(0, n), st.just(n)))] * 3)
def test_the_range_spans_every_rate_that_fits_and_the_flag_rates_interval(q, s, e):
    found = true_range(q, s, e)
    assert (found.status == "uninformative") == (if_alike(q, s, e).status == "uninformative")
    s, e = (Interval(x.value, x.low / (8 - 7 * x.low), 8 * x.high / (1 + 7 * x.high)) for x in (s, e))
    t = np.linspace(0, 1, 4001)
    d = q.value - t * s.value - (1 - t) * e.value
    below = np.sqrt((q.value - q.low) ** 2 + (t * (s.high - s.value)) ** 2 + ((1 - t) * (e.high - e.value)) ** 2)
    above = np.sqrt((q.high - q.value) ** 2 + (t * (s.value - s.low)) ** 2 + ((1 - t) * (e.value - e.low)) ** 2)
    fitting = t[(d - below <= 0) & (d + above >= 0)]
    if found.status == "does_not_fit":
        assert (d > below).all()
    elif found.status == "range":
        ends = (min(fitting[0], q.low), max(fitting[-1], q.high)) if len(fitting) else (0, q.high)
        assert (found.low, found.high) == pytest.approx(ends, abs=6e-4)
