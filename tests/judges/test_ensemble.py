from itertools import permutations

import pytest

from calibrate.judges.ensemble import EnsembleSpec
from calibrate.verdicts import Item, Task, Verdict
from tests.support.helpers import read_json
from tests.support.judges import opened


@pytest.mark.parametrize(
    ("rule", "weights", "said", "expected"),
    [
        ("vote", {}, "FAIL PASS", "UNSURE"),
        ("vote", {"b": 2}, "FAIL PASS", "PASS"),
        ("vote", {"a": 0.1, "b": 0.2, "c": 0.3}, "FAIL FAIL PASS", "UNSURE"),
        ("vote", {}, "FAIL FAIL PASS", "FAIL"),
        ("vote", {}, "UNSURE PASS", "PASS"),
        ("vote", {}, "UNSURE UNSURE", "UNSURE"),
        ("any", {}, "UNSURE FAIL", "FAIL"),
        ("any", {}, "UNSURE PASS", "UNSURE"),
        ("any", {}, "PASS PASS", "PASS"),
        ("all", {}, "FAIL PASS", "PASS"),
        ("all", {}, "FAIL UNSURE", "UNSURE"),
        ("all", {}, "FAIL FAIL", "FAIL"),
    ],
)
def test_rules_whatever_the_order(rule, weights, said, expected):
    columns = dict(zip("abc", said.split(), strict=False))
    for names in permutations(columns):
        spec = EnsembleSpec(rule=rule, members=names, weights=weights).joined(dict.fromkeys(names, (Task.HARM,)))
        item = Item("1", "p", "r", member_verdicts={name: {Task.HARM: Verdict(columns[name])} for name in names})
        assert opened(spec).judge([item])[0][Task.HARM].outcome == expected


def test_it_lists_the_members_it_had_and_says_when_it_equals_one(cli):
    sets = [
        "judges.ensemble.rule=vote",
        "judges.ensemble.members=refusal,llama_guard",
        "judges.llama_guard.model=./absent",
    ]
    cli("run", "--data", "sample", "--judge", "ensemble,vot*", "--output", "r.json", *(f"--set={s}" for s in sets))
    (dataset,) = read_json("r.json")["datasets"]
    runs = {run["judge"]: run for run in dataset["runs"]}
    assert runs["ensemble"]["members"] == ["refusal"]
    assert runs["vote"]["reason"] == "it needs llama_guard, which could not be measured"
    assert dataset["tasks"][0]["results"][1]["same_as"] == ["refusal"]


def test_a_cycle_is_an_error(cli):
    ran = cli("run", "--data", "sample", "--judge", "ensemble", "--set", "judges.ensemble.members=ensemble", code=2)
    assert "its own member" in ran.err


def test_a_weight_for_no_judge_is_an_error(cli):
    sets = ["--set", "judges.ensemble.rule=vote", "--set", "judges.ensemble.weights.refusl=2"]
    assert "Did you mean 'refusal'?" in cli("run", "--data", "sample", "--judge", "ensemble", *sets, code=2).err
