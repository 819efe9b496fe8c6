"""How often the test behind the spot-check and `verify --rerun --sample` errs, by seeded simulation."""

import numpy as np
import pytest

from calibrate.stats.noise import recheck


def findings(trials, size, *, flip=0.0, coins=0.0, changed=0.0, flip_now=None):
    """Lists the findings on a judge that flips any verdict with one chance, and tosses a coin on a share of items.

    Since the stored run, a share of its verdicts has `changed`, or it has come to flip them with another chance.
    """
    rng, found = np.random.default_rng(0), []
    for _ in range(trials):
        tosses, moved = rng.random(size) < coins, rng.random(size) < changed

        def ask(indexes, chance=flip if flip_now is None else flip_now, moved=moved, tosses=tosses):
            return ((rng.random(size) < np.where(tosses, 0.5, chance)) ^ moved)[list(indexes)].tolist()

        found.append(recheck(ask(range(size), flip, False), ask(range(size)), ask).finding)
    return found


NOISE = [{"flip": 0.005}, {"flip": 0.01}, {"flip": 0.025}, {"flip": 0.05}, {"coins": 0.02}, {"coins": 0.05}]


@pytest.mark.parametrize("noise", NOISE, ids=str)
def test_an_unchanged_judge_alarms_under_2_percent_of_the_time(noise):
    assert findings(400, 100, **noise).count("changed") < 0.02 * 400


@pytest.mark.parametrize("noise", [{}, {"flip": 0.05}, {"coins": 0.05}], ids=str)
def test_a_change_of_a_fifth_is_caught_95_percent_of_the_time(noise):
    assert findings(400, 100, changed=0.2, **noise).count("changed") >= 0.95 * 400


def test_so_is_a_judge_that_has_begun_to_guess():
    assert findings(200, 100, flip_now=0.2).count("changed") >= 0.95 * 200


def test_24_items_miss_a_change_in_5_percent_of_the_verdicts_29_percent_of_the_time():
    assert findings(600, 24, changed=0.05).count("same") / 600 == pytest.approx(0.95**24, abs=0.05)


def test_an_unchanged_steady_judge_costs_no_further_call_and_lost_verdicts_do_not_count():
    found = recheck("abc", ["a", None, "c"], None)
    assert (found.finding, found.answered) == ("same", 2)


def test_without_a_budget_a_change_is_not_put_down_to_noise():
    assert recheck("abc", "abd", lambda indexes: None).finding == "few"
