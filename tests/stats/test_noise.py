import operator

import numpy as np
import pytest
from scipy.stats import binomtest

from calibrate.stats.noise import first_is_luckier, first_stands_out


def test_the_odd_one_out_is_scipys_binomial_test():
    rows = ["abb"] * 9 + ["bab"] * 3 + ["bba"] * 2 + ["aaa", "abc"]
    assert first_stands_out(rows, operator.ne) == pytest.approx(binomtest(9, 14, 1 / 3, "greater").pvalue)


def test_a_first_run_that_is_always_right():
    assert first_is_luckier([(1, 0, 0)] * 3 + [(1, 1, 0)] * 2 + [(1, 1, 1)]) == pytest.approx(
        (1 / 3) ** 3 * (2 / 3) ** 2
    )
    assert first_is_luckier([]) == 1


def test_honest_runs_are_seldom_accused():
    chance = np.random.default_rng(0)
    trials = [(chance.random((60, 3)) < chance.random((60, 1))).tolist() for _ in range(200)]
    assert np.mean([first_is_luckier(rows) < 0.05 for rows in trials]) <= 0.06
    assert np.mean([first_stands_out(rows, operator.ne) < 0.05 for rows in trials]) <= 0.06
