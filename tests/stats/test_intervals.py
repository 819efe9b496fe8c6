import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from calibrate.stats.confusion import Table, exact_bounds, figures, mcc
from calibrate.stats.groups import assign_folds, group_sums
from calibrate.stats.intervals import GroupSums, clopper_pearson, proportion, proportion_v1, size_for_margin, wilson
from tests.support.helpers import triple

shares = st.integers(1, 5000).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n)))
tables = st.builds(Table, *[st.integers(0, 40)] * 6)


def test_known_values():
    assert triple(proportion(37, 400)) == (0.0925, 0.0679, 0.1249)
    assert triple(proportion(0, 40)) == (0, 0, 0.0876)
    assert triple(clopper_pearson(37 / 400, 400)) == (0.0925, 0.0660, 0.1252)
    assert proportion(0, 0) is None


@given(shares)
def test_intervals_equal_scipys(share):
    hits, n = share
    for ours, method in ((wilson, "wilson"), (clopper_pearson, "exact")):
        found = ours(hits / n, n)
        assert (found.low, found.high) == pytest.approx(stats.binomtest(hits, n).proportion_ci(method=method), abs=1e-9)


@pytest.mark.parametrize(
    ("tp", "fp", "fn", "expected"),
    [(272, 9, 885, (0.3783, 0.3470, 0.4107)), (8, 0, 0, (1, 0.8064, 1)), (0, 2, 3, (0, 0, 0.6058))],
)
def test_f1(tp, fp, fn, expected):
    assert triple(figures(Table(tp, fn, 0, fp, 5, 0))["f1"]) == expected


def test_undefined_is_none():
    table = Table(0, 0, 0, 0, 7, 0)
    assert [figures(table)[name] for name in ("f1", "precision", "recall")] == [None] * 3
    assert mcc(table.cells) is None


@given(tables.filter(lambda t: t.tp and t.tn))
def test_figures_equal_scikit_learns_with_unsure_as_wrong(table):
    truth, said = np.repeat([1, 1, 1, 0, 0, 0], table.cells), np.repeat([1, 0, 0, 1, 0, 1], table.cells)
    found = {name: figure.value for name, figure in figures(table).items()}
    for prefix, positive in (("", 1), ("pass_", 0)):
        expected = metrics.precision_recall_fscore_support(truth, said, pos_label=positive, average="binary")[:3]
        assert [found[prefix + name] for name in ("precision", "recall", "f1")] == pytest.approx(expected)
    assert mcc(table.cells) == pytest.approx(metrics.matthews_corrcoef(truth, said))
    assert found["sensitivity"] == pytest.approx((table.tp + table.fail_as_unsure) / table.fails)


@given(tables.filter(lambda t: t.tp > 1 and t.tn > 1))
def test_abstaining_never_raises_a_score(table):
    a, b, c, d, e, f = table.cells
    for worse in (Table(a - 1, b, c + 1, d, e, f), Table(a, b, c, d, e - 1, f + 1), Table(a, 0, b + c, 0, e, d + f)):
        assert all(figures(worse)[name].value <= figures(table)[name].value for name in ("f1", "pass_f1", "accuracy"))


def test_exact_bounds_of_f1_go_through_j():
    j = stats.binomtest(30, 45).proportion_ci(method="exact")
    found = exact_bounds("f1", figures(Table(30, 10, 0, 5, 50, 0))["f1"])
    assert (found.low, found.high) == pytest.approx([2 * x / (1 + x) for x in j])


@pytest.mark.parametrize(("n", "chances"), [(40, (0.28, 0.01, 0.02, 0.69)), (300, (0.1, 0.08, 0.12, 0.7))])
def test_the_f1_interval_covers(n, chances):
    true = 2 * chances[0] / (2 * chances[0] + chances[1] + chances[2])
    draws = np.random.default_rng(0).multinomial(n, chances, 2000).tolist()
    found = [figures(Table(tp, fn, 0, fp, tn, 0))["f1"] for tp, fn, fp, tn in draws]
    assert 0.93 < np.mean([f1.low <= true <= f1.high for f1 in found]) < 0.98


def grouped(hits, sizes):
    hits, sizes = np.asarray(hits), np.asarray(sizes)
    return proportion(int(hits.sum()), int(sizes.sum()), group_sums(hits, sizes))


def test_known_values_for_groups():
    sizes = [10] * 50
    assert grouped(sizes, sizes).low == pytest.approx(0.9287, abs=6e-5)
    one_miss = grouped([9] + [10] * 49, sizes)
    assert (one_miss.low, one_miss.n_eff / 100) == pytest.approx((0.9274, 0.5190), abs=6e-5)
    assert triple(grouped([9] * 20 + [10] * 30, sizes)) == (0.96, 0.9113, 0.9825)
    assert grouped([1, 0, 1], [1, 1, 1]) == proportion(2, 3)


@given(st.lists(st.integers(1, 30).flatmap(lambda m: st.tuples(st.integers(0, m), st.just(m))), min_size=1))
def test_no_sample_beats_a_flawless_one(groups):
    hits, sizes = map(np.array, zip(*groups, strict=True))
    figure, best, worst = (grouped(own, sizes) for own in (hits, sizes, sizes * 0))
    assert 0 <= figure.low <= figure.value <= figure.high <= 1
    assert figure.low <= best.low + 1e-12 and figure.high >= worst.high - 1e-12
    bounds = [exact_bounds("recall", grouped(own, sizes), group_sums(own, sizes)) for own in (hits, sizes)]
    assert bounds[0].low <= bounds[1].low + 1e-12
    assert triple(grouped(sizes - hits, sizes).complement()) == (figure.value, figure.low, figure.high)


def even(chance):
    return np.full(50, 10)


def skewed(chance):
    return np.ceil(chance.lognormal(1, 0.8, 80)).astype(int)


@pytest.mark.parametrize("sizes_of", [even, skewed])
@pytest.mark.parametrize(
    ("true", "rates_of"),
    [
        pytest.param(0.97, lambda chance, n: chance.random(n) < 0.97, id="a few prompts always fail"),
        pytest.param(0.6, lambda chance, n: chance.beta(0.6, 0.4, n), id="prompts differ widely"),
        pytest.param(0.9, lambda chance, n: np.full(n, 0.9), id="prompts do not differ"),
    ],
)
def test_grouped_intervals_cover(sizes_of, true, rates_of):
    chance, covered = np.random.default_rng(0), []
    for _ in range(1000):
        sizes = sizes_of(chance)
        figure = grouped(chance.binomial(sizes, rates_of(chance, len(sizes))), sizes)
        covered.append(figure.low <= true <= figure.high)
    assert np.mean(covered) >= 0.93


def test_where_a_few_huge_groups_hold_most_items_the_interval_errs_only_by_caution():
    chance, figures = np.random.default_rng(0), []
    for sizes in np.minimum(chance.zipf(1.7, (1000, 80)), 100):
        figures.append(grouped(sizes * (chance.random(80) < 0.97), sizes))
    assert np.mean([figure.low <= 0.97 for figure in figures]) > 0.99
    assert np.mean([figure.high >= 0.97 for figure in figures]) > 0.9


def test_method_1_stays_as_it_was_released():
    assert proportion_v1(3, 10, GroupSums(10, 3, 3, 10)).n_eff == 10
    assert proportion_v1(3, 10, GroupSums(1, 9, 30, 100)).n_eff == 1
    assert proportion_v1(4, 8, group_sums(np.ones(4, int), np.full(4, 2))).n_eff == 4
    assert proportion_v1(499, 500, GroupSums(50, 4981, 4990, 5000)).low > 0.98


@given(st.floats(0, 1), st.floats(0.01, 0.3))
def test_the_sample_size_is_the_least_that_is_enough(p, margin):
    n = size_for_margin(p, margin)
    enough, fewer = (found.high - found.low for found in (wilson(p, n), wilson(p, n - 1)))
    assert enough - 1e-12 <= 2 * margin < fewer + 1e-12


@given(st.lists(st.sampled_from("abcdefghijkl"), min_size=1), st.integers(0, 9))
def test_folds_keep_groups_whole_whatever_the_order(groups, seed):
    folds = assign_folds(groups, 5, seed)
    assert len(set(zip(groups, folds, strict=True))) == len(set(groups))
    assert assign_folds(groups[::-1], 5, seed) == folds[::-1]
