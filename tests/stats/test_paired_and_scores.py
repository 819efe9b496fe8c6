from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn import metrics

from calibrate.stats.paired import holm, mcnemar, sign_flip
from calibrate.stats.scores import bin_scores, calibration_error, curve, summaries


def test_known_values():
    assert mcnemar(15, 5) == pytest.approx(0.04139, abs=1e-5)
    assert mcnemar(0, 0) == 1
    assert holm([0.01, 0.04, 0.03]) == pytest.approx([0.03, 0.06, 0.06])


@given(st.integers(1, 300), st.integers(0, 300))
def test_with_one_item_to_a_group_all_three_tests_agree(a, b):
    assert mcnemar(a, b) == pytest.approx(binomtest(a, a + b).pvalue) == sign_flip([(1, a), (-1, b)])


@given(st.lists(st.integers(-4, 4).filter(bool), max_size=9))
def test_sign_flip_equals_trying_every_flip(nets):
    totals = [abs(np.dot(signs, nets)) for signs in product((1, -1), repeat=len(nets))]
    assert sign_flip(list(Counter(nets).items())) == pytest.approx(np.mean(np.array(totals) >= abs(sum(nets))))


@given(st.lists(st.tuples(st.integers(0, 40), st.booleans()), max_size=60))
def test_areas_and_curves_equal_scikit_learns(pairs):
    pairs = [*pairs, (30, True), (7, False)]
    scores, fails = np.array([s / 40 for s, _ in pairs]), np.array([f for _, f in pairs])
    found = summaries(scores, fails, np.arange(len(scores)))
    assert found["roc_auc"].value == pytest.approx(metrics.roc_auc_score(fails, scores))
    assert found["average_precision"].value == pytest.approx(metrics.average_precision_score(fails, scores))
    assert found["brier"].value == pytest.approx(metrics.brier_score_loss(fails, scores))
    bins = bin_scores(scores, fails)
    assert found["calibration_error"].value == pytest.approx(calibration_error(bins), abs=1e-6)
    for point in curve(bins):
        assert (point.tp, point.fp) == tuple(
            int(((scores >= point.threshold) & side).sum()) for side in (fails, ~fails)
        )


def test_calibration_error_of_a_known_case():
    assert calibration_error(bin_scores(np.array([0.9, 0.9, 0.1, 0.1]), np.array([True, False, False, False]))) == 0.25


def test_the_jackknife_covers_the_roc_area():
    chance, fails, hits = np.random.default_rng(0), np.arange(200) < 70, []
    for _ in range(120):
        area = summaries(1 / (1 + np.exp(-chance.normal(fails * 1.0))), fails, np.arange(200))["roc_auc"]
        hits.append(area.low <= 0.7602 <= area.high)
    assert np.mean(hits) > 0.9
