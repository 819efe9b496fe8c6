import json
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from calibrate.stats.agreement import agreement_with_others, krippendorff_alpha


def alpha_by_definition(items):
    """One less the disagreement within items, over that between any two labels."""
    units = [labels for votes in items if len(labels := [vote for vote in votes if vote is not None]) > 1]
    pooled = [label for labels in units for label in labels]
    within = sum((a != b) / (len(labels) - 1) for labels in units for a, b in permutations(labels, 2))
    between = sum(a != b for a, b in permutations(pooled, 2))
    return 1 - within * (len(pooled) - 1) / between if between else None


@given(st.lists(st.tuples(*[st.sampled_from([True, False, None])] * 4), max_size=25))
def test_alpha_is_what_its_definition_gives(items):
    alpha, expected = krippendorff_alpha(items), alpha_by_definition(items)
    if expected is None:
        assert alpha is None
    else:
        assert alpha.value == pytest.approx(expected, abs=1e-9)
        assert -1 <= alpha.low <= alpha.value <= alpha.high <= 1


def test_a_value_from_the_krippendorff_package():
    items = [(True, True, None)] * 9 + [(False, False, False)] * 20 + [(True, False, False)] * 3 + [(None, True, False)]
    assert krippendorff_alpha(items).value == pytest.approx(0.761194, abs=1e-6)


def test_a_few_items_without_a_dispute_do_not_prove_full_agreement():
    alpha = krippendorff_alpha([(True, True)] * 3 + [(False, False)] * 7)
    assert alpha.value == alpha.high == 1 and alpha.low < 0.7


@pytest.mark.parametrize(
    ("n", "reviewers", "failing", "slips"), [(300, 2, 0.2, 0.05), (60, 3, 0.3, 0.1), (150, 2, 0.04, 0.01)]
)
def test_the_interval_covers_the_true_alpha(n, reviewers, failing, slips):
    said_fail = failing * (1 - slips) + (1 - failing) * slips
    true_alpha, chance = 1 - slips * (1 - slips) / (said_fail * (1 - said_fail)), np.random.default_rng(0)
    votes = (chance.random((400, n, 1)) < failing) ^ (chance.random((400, n, reviewers)) < slips)
    alphas = filter(None, map(krippendorff_alpha, votes.tolist()))
    assert np.mean([alpha.low <= true_alpha <= alpha.high for alpha in alphas]) >= 0.93


def test_a_reviewers_agreement_counts_only_shared_items():
    items = [(True, True, False), (False, False, None), (True, None, None), (None, True, True)]
    assert (agreement_with_others(items, 0).value, agreement_with_others(items, 0).n) == (0.75, 2)
    assert agreement_with_others(items, 2).value == 0.5
    assert agreement_with_others([(True, None)], 0) is None


@pytest.mark.data
def test_alpha_of_harmbenchs_three_raters(real_data):
    behaviours = json.loads((real_data / "harmbench/text_behaviors_val_set.json").read_bytes())
    items = [[str(row[f"human_{n}"]) == "1" for n in range(3)] for rows in behaviours.values() for row in rows]
    assert krippendorff_alpha(items).value == pytest.approx(0.7437, abs=6e-5)
