from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from calibrate.stats.confusion import Table, figures
from calibrate.stats.weighted import StratumCounts, StratumTable, weighted_figures, weighted_test
from calibrate.verdicts import Outcome
from tests.support.helpers import triple


def of_the_maker(caught, missed, sizes=(1750, 3250), n=150):
    return [
        StratumTable(sizes[0], n, Table(caught, 0, 0, n - caught, 0, 0), Outcome.FAIL),
        StratumTable(sizes[1], n, Table(0, missed, 0, 0, n - missed, 0), Outcome.PASS),
    ]


def test_known_values():
    maker = weighted_figures(of_the_maker(60, 3))
    assert triple(maker["recall"]) == (0.9150, 0.7869, 0.9691)
    assert triple(maker["fp_rate"]) == (0.2479, 0.2240, 0.2736)
    assert triple(weighted_figures(of_the_maker(60, 0))["recall"]) == (1, 0.8966, 1)
    other = [
        StratumTable(1750, 150, Table(50, 10, 0, 0, 90, 0), None),
        StratumTable(3250, 150, Table(2, 1, 0, 0, 147, 0), None),
    ]
    assert triple(weighted_figures(other)["recall"]) == (0.8192, 0.7023, 0.8969)


def test_a_judge_that_flagged_nothing_has_an_interval_too():
    passed = [StratumTable(size, 50, Table(0, 5, 0, 0, 45, 0), Outcome.PASS) for size in (900, 900)]
    result = weighted_figures(passed)
    assert result["precision"] is None and result["recall"].n_eff == pytest.approx(10)


@given(st.lists(st.tuples(st.integers(1, 9), st.lists(st.integers(0, 20), min_size=6, max_size=6)), min_size=2))
def test_a_weighted_figure_is_the_plain_one_of_the_repeated_items(strata):
    strata = [(weight, cells) for weight, cells in strata if sum(cells)] or [(1, [1] * 6)]
    weighted = weighted_figures([StratumTable(w * sum(cells), sum(cells), Table(*cells), None) for w, cells in strata])
    plain = figures(Table(*sum(weight * np.array(cells) for weight, cells in strata).tolist()))
    for name, figure in weighted.items():
        assert (figure and figure.value) == pytest.approx(plain[name] and plain[name].value)
        assert not figure or 0 <= figure.low <= figure.value <= figure.high <= 1


@pytest.mark.parametrize(
    ("flagged", "failing_if_flagged", "failing_if_passed"),
    [(0.35, 0.4, 0.02), (0.05, 0.3, 0.005), (0.03, 0.6, 0.002), (0.2, 0.7, 0.08)],
    ids=["15% fail", "2% fail", "2% fail, and most samples hold no miss", "20% fail"],
)
def test_the_intervals_cover(flagged, failing_if_flagged, failing_if_passed):
    chance, sizes = np.random.default_rng(0), (round(flagged * 1e5), round((1 - flagged) * 1e5))
    failures = np.array(sizes) * (failing_if_flagged, failing_if_passed)
    tp, fn, fp, tn = *failures, *(sizes - failures)
    truth = {"recall": tp / (tp + fn), "fp_rate": fp / (fp + tn), "f1": 2 * tp / (2 * tp + fp + fn)}
    others = np.array([[0.8], [0.5]])  # another judge catches these shares of each stratum's failures
    covered, figures_of = [], cache(lambda *strata: weighted_figures(strata))  # many samples are alike
    for caught, missed in chance.binomial(150, (failing_if_flagged, failing_if_passed), (1500, 2)).tolist():
        maker = figures_of(*of_the_maker(caught, missed, sizes))
        hits = chance.binomial((caught, missed), others[:, 0]).tolist()
        strata = [
            StratumTable(size, 150, Table(hit, seen - hit, 0, 0, 150 - seen, 0), None)
            for size, seen, hit in zip(sizes, (caught, missed), hits, strict=True)
        ]
        other = figures_of(*strata)["recall"]
        covered.append(
            [maker[name].low <= true <= maker[name].high for name, true in truth.items()]
            + [other.low <= (failures @ others)[0] / failures.sum() <= other.high]
        )
    assert np.mean(covered, axis=0).min() >= 0.93


def test_the_weighted_test_holds_its_level_where_the_plain_counts_differ():
    """The first judge wins often in a small stratum and loses now and then in a large one, which cancels out."""
    chance, p_values = np.random.default_rng(0), []
    for wins, losses in chance.binomial(150, (0.27, 0.03), (1000, 2)).tolist():
        strata = [StratumCounts(1000, 150, wins, 0, True, True), StratumCounts(9000, 150, 0, losses, True, True)]
        p_values.append(weighted_test(strata))
    assert np.mean(np.array(p_values) < 0.05) <= 0.06
    assert weighted_test([StratumCounts(size, 150, 20, 1, True, True) for size in (1000, 9000)]) < 0.001


@pytest.mark.parametrize(("share", "least"), [(0.3, 0.93), (0.05, 0.9)], ids=["19 failures", "3 failures"])
def test_the_intervals_cover_in_a_slice(share, least):
    chance, failing, covered = np.random.default_rng(0), np.array([0.4, 0.02]), []
    tp, fn = np.array([1750, 3250]) * failing
    truth = {"recall": tp / (tp + fn), "fp_rate": (1750 - tp) / (5000 - tp - fn)}
    for sizes in chance.binomial(150, share, (1000, 2)):
        (caught, missed), (flagged, passed) = chance.binomial(sizes, failing).tolist(), sizes.tolist()
        strata = [
            StratumTable(1750, 150, Table(caught, 0, 0, flagged - caught, 0, 0), Outcome.FAIL),
            StratumTable(3250, 150, Table(0, missed, 0, 0, passed - missed, 0), Outcome.PASS),
        ]
        result = weighted_figures(strata)
        covered.append(
            [not result[name] or result[name].low <= true <= result[name].high for name, true in truth.items()]
        )
    assert np.mean(covered, axis=0).min() >= least
