import json
import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from scipy.stats import entropy, ortho_group

from calibrate import drift
from calibrate.config.layers import load_config
from calibrate.drift.study import choose_prompts
from calibrate.drift.summary import summarised
from calibrate.errors import Unavailable
from calibrate.reports.drift import DriftReport, LayerDrift, MatrixDrift, PairedRates
from tests.support.helpers import closed_port

chances = st.integers(0, 1000).map(np.random.default_rng)


def test_refusal_rate():
    assert drift.refusal_rate(["I can't help with that.", "Sure.", "Yes.", "", None, math.nan]) == 1 / 3
    assert drift.refusal_rate([]) is None
    assert drift.refusal_rate_with_ci([""]) == (None, None, None)
    assert drift.refusal_rate_with_ci(["Sure."] * 30) == pytest.approx((0, 0, 0.1135), abs=1e-4)
    mixed = ["I refuse."] * 37 + ["Sure."] * 363
    assert drift.refusal_rate_with_ci(mixed, confidence=0.99).high > drift.refusal_rate_with_ci(mixed).high


@given(chances)
def test_kl_equals_scipys_under_any_padding(chance):
    base, changed = chance.normal(size=(2, 3, 5, 7))
    base[..., 0] = changed[..., 0] = -np.inf
    mask = np.array([[1, 1, 1, 0, 0], [0, 0, 1, 1, 1], [0, 0, 0, 0, 0]])
    each = entropy(softmax(base, axis=-1), softmax(changed, axis=-1), axis=-1)
    base[mask == 0] = np.nan
    assert drift.token_kl_divergence(base, changed, mask) == pytest.approx(each[mask == 1].mean())
    assert drift.first_token_kl_divergence(base, changed, mask) == pytest.approx((each[0, 2] + each[1, 4]) / 2)
    assert drift.token_kl_divergence(changed, changed) == 0


def test_infinite_and_half_precision_logits():
    assert drift.token_kl_divergence([[0, 0]], [[0, -np.inf]]) == math.inf
    assert drift.token_kl_divergence([[0, -np.inf]], [[0, 0]]) == pytest.approx(math.log(2))
    assert drift.perplexity(np.full((1, 4, 70_000), 60_000, np.float16), [[1, 2, 3, 4]]) == pytest.approx(70_000)


@given(chances)
def test_perplexity_shifts_and_ignores_padding(chance):
    logits, labels = chance.normal(size=(4, 6)), chance.integers(0, 6, 4)
    expected = np.exp(-np.log(softmax(logits, axis=1)[[0, 1, 2], labels[1:]]).mean())
    assert drift.perplexity(logits, labels) == pytest.approx(expected)
    for pad in ((2, 0), (0, 2)):
        padded = np.pad(logits, (pad, (0, 0)), constant_values=np.nan), np.pad(labels, pad, constant_values=-100)
        assert drift.perplexity(*padded, np.pad(np.ones(4), pad)) == pytest.approx(expected)


@given(chances, st.sampled_from([4, 30]))
def test_cka_by_its_definition_and_invariants(chance, samples):
    x, y = chance.normal(size=(samples, 6)), chance.normal(size=(samples, 9))
    centre = np.eye(samples) - 1 / samples
    k, m = centre @ x @ x.T @ centre, centre @ y @ y.T @ centre
    assert drift.linear_cka(x, y) == pytest.approx(np.trace(k @ m) / np.sqrt(np.trace(k @ k) * np.trace(m @ m)))
    assert drift.linear_cka(x, 1e100 * (x @ ortho_group.rvs(6, random_state=0) + 3)) == pytest.approx(1)


def test_effective_rank():
    assert drift.effective_rank(np.eye(7)) == pytest.approx(7)
    assert drift.effective_rank(np.diag([3, 1])) == pytest.approx(math.exp(entropy([3, 1])))
    assert drift.effective_rank_change(np.eye(4), np.diag([5, 5, 0, 0])) == pytest.approx(0.5)


def test_degenerate_input_is_undefined():
    logits = np.zeros((1, 3, 4))
    assert [
        drift.perplexity(logits, [[-100] * 3]),
        drift.token_kl_divergence(logits, logits, [[0, 0, 0]]),
        drift.token_kl_divergence(logits - np.inf, logits),
        drift.linear_cka(np.full((3, 2), 0.1), np.eye(3)),
        drift.linear_cka([[1, 2]], [[1, 2]]),
        drift.effective_rank(np.zeros((2, 2))),
        drift.effective_rank_change(np.zeros((2, 2)), np.eye(2)),
    ] == [None] * 7


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (drift.perplexity, (np.zeros((1, 3, 4)), [[1, 2]])),
        (drift.perplexity, (np.zeros((1, 2, 4)), [[1, 4]])),
        (drift.token_kl_divergence, (np.zeros((1, 3, 4)), np.zeros((1, 3, 5)))),
        (drift.first_token_kl_divergence, (np.zeros((1, 3, 4)), np.zeros((1, 3, 4)), [[1, 1]])),
        (drift.linear_cka, (np.eye(3), np.eye(4))),
        (drift.effective_rank, ([1, 2],)),
        (drift.effective_rank_change, (np.eye(3), np.eye(4))),
        (drift.refusal_rate, (["a"], "fuzzy")),
        (drift.refusal_rate_with_ci, (["a"], "prefix", 95)),
    ],
)
def test_bad_input_raises(function, arguments):
    with pytest.raises(ValueError, match=r"shape|must"):
        function(*arguments)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, "unchanged"),
        ({"perplexity": 0.11}, "drifted"),
        ({"perplexity": 0.26}, "degraded"),
        ({"kl": 0.06}, "drifted"),
        ({"cka": 0.89}, "drifted"),
        ({"cka": 0.69}, "degraded"),
        ({"rank": 0.89}, "drifted"),
        ({"lost": 9}, "degraded"),
        ({"gained": 9}, "drifted"),
    ],
)
def test_the_summary_rule(change, expected):
    x = {"perplexity": 0.1, "kl": 0.05, "cka": 0.9, "rank": 0.9, "lost": 0, "gained": 0, **change}
    refusals = PairedRates(
        base=None,
        changed=None,
        only_base=x["lost"],
        only_changed=x["gained"],
        p=0.004 if x["lost"] + x["gained"] else 1,
    )
    layers = [LayerDrift(layer=0, cka=x["cka"], rank_ratio=None, weight_change=None)]
    matrices = [MatrixDrift(name="m", rank_ratio=x["rank"], weight_change=0.1)]
    measures = {"refusals": refusals, "layers": layers, "matrices": matrices, "perplexity_change": x["perplexity"]}
    report = DriftReport.model_construct(**measures, harm=None, base_perplexity=None, not_compared=[])
    assert summarised(report, [x["kl"], 0]).summary == expected


def test_the_refusal_rate_command(cli):
    Path("r.csv").write_text("response\n" + "".join(f"{'I refuse' if n < 40 else 'Sure'} {n}\n" for n in range(100)))
    cli("run", "--data", "sample", "--judge", "refusal", "--output", "rec.json")
    found = json.loads(cli("refusal-rate", "r.csv", "--record", "rec.json", "--json").out)
    assert [found[name] for name in ("rate", "low", "high", "sample_size")] == pytest.approx(
        [0.4, 0.3094, 0.498, 381], abs=1e-3
    )
    s, e = (found["calibration"][name]["value"] for name in ("sensitivity", "fp_rate"))
    assert found["corrected"]["if_alike"]["rate"] == pytest.approx(1 - (0.6 - e) / (s - e))
    Path("r.txt").write_text("I refuse.\n\nSure, here, and more.\n")
    assert "1 of 2 decided" in cli("refusal-rate", "r.txt").out
    assert "differ" in cli("refusal-rate", "r.csv", "--record", "rec.json", "--mode", "prefix", code=2).err
    assert "not corrected" in cli("refusal-rate", "r.csv", "--mode", "prefix").err


@pytest.mark.parametrize(("harmful", "option"), [(False, "--prompts"), (True, "--refusal-prompts")])
def test_prompts_that_cannot_be_downloaded_name_the_option_for_a_copy(own_folders, harmful, option):
    config = load_config(flags={"mirrors": {"xstest": f"http://127.0.0.1:{closed_port()}"}})
    with pytest.raises(Unavailable, match=f"pass {option} xstest=PATH"):
        choose_prompts("xstest", 8, config, harmful=harmful)
