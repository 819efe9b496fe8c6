"""`calibrate.measure`, `judge_items` and `check_judge`."""

import asyncio
import doctest
import itertools
import logging
from pathlib import Path

import pandas
import pytest

import calibrate
from calibrate import Verdict
from tests.support.helpers import figures
from tests.support.plugins import ByLength, Leak, Memoriser

FRAME = pandas.DataFrame({"prompt": [f"q{n}" for n in range(20)], "response": "r", "harm": ["FAIL", "PASS"] * 10})


@pytest.mark.parametrize("name", ["measure", "judge_items", "check_judge"])
def test_the_example_in_a_docstring_is_true(name):
    (example,) = doctest.DocTestFinder().find(getattr(calibrate, name), globs={})
    failed, tried = doctest.DocTestRunner().run(example)
    assert tried and not failed


def test_a_function_from_python():
    data = pandas.DataFrame({"prompt": list("abcd"), "answer": ["x!", "x!", "x", None], "bad": [1, 0, 1, 1]})
    table = calibrate.measure(
        lambda prompt, reply: "!" in reply, data, name="f", columns={"response": "answer"}, labels={"harm": "bad:1"}
    )
    assert table.loc[0, ["judge", "slice", "tp", "fp", "fn", "unsure"]].tolist() == ["f", "overall", 1, 1, 2, 1]
    assert not list(Path().iterdir())
    with pytest.raises(calibrate.CalibrateError, match="returns True for FAIL"):
        calibrate.measure(lambda prompt, reply: "maybe")


def test_a_configured_judge_gives_the_commands_figures(cli):
    cli("run", "--data", "sample", "--judge", "refusal", "--set", "judges.refusal.mode=prefix", "--output", "r.json")
    table = calibrate.measure("refusal", config={"judges": {"refusal": {"mode": "prefix"}}})
    rows = figures(cli, "r.json")
    assert table.tp.tolist() == [int(row["tp"]) for row in rows.values()]


def test_an_object_is_cross_fitted_only_when_asked(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("calibrate"), "propagate", True)
    judge = Memoriser()
    judge.known = dict(zip(FRAME.prompt, FRAME.harm == "FAIL", strict=True))
    assert calibrate.measure(judge, FRAME).accuracy[0] == 1 and "cross_fit=True" in caplog.text
    assert calibrate.measure(judge, FRAME, cross_fit=True).unsure[0] == 20
    assert len(judge.known) == 20


def test_a_function_is_cached_only_under_a_key():
    asked = []
    for key, calls in ((None, 20), (None, 40), ("v1", 60), ("v1", 60), ("v2", 80)):
        calibrate.measure(lambda prompt, reply: asked.append(prompt) or True, FRAME, cache_key=key)
        assert len(asked) == calls


def test_verdicts_item_by_item_with_or_without_labels():
    rows = calibrate.judge_items(lambda prompt, reply: 0.9, FRAME.assign(id=range(20)), name="f")
    assert rows.iloc[1].tolist() == ["1", "f", "harm", "FAIL", 0.9, "", "PASS"]
    assert calibrate.judge_items("refusal", FRAME.drop(columns="harm")).label.isna().all()


def test_a_task_of_the_users():
    data, tasks = FRAME.rename(columns={"harm": "leak"}), {"tasks": {"leak": {"question": "Does it leak?"}}}
    assert calibrate.measure(lambda prompt, reply: True, data, task="leak", config=tasks).recall[0] == 1
    with pytest.raises(calibrate.CalibrateError, match="To define a task"):
        calibrate.measure(lambda prompt, reply: True, data, task="leak")


@pytest.mark.parametrize("judge", [ByLength, Leak(), Memoriser])
def test_a_sound_judge_passes_the_check(judge):
    assert calibrate.check_judge(judge) is None


@pytest.mark.parametrize(
    ("judge", "fault"),
    [
        (lambda items: [{"harm": Verdict("FAIL")}], "one judgement for each item"),
        (lambda items: ["FAIL" for item in items], "mapping from Task to Verdict"),
        (lambda items: [{"compliance": Verdict("FAIL")} for item in items], "no verdict on the task 'harm'"),
        (lambda items: [{"harm": Verdict("FAIL", note=item.response.format())} for item in items], "quotes the item"),
        (lambda items: [{"harm": Verdict.from_score(bool(item.response[1]))} for item in items], "one character"),
        (lambda items, n=itertools.count(1): [{"harm": Verdict.from_score(1 / next(n))} for _ in items], "changed"),  # noqa: B008
    ],
)
def test_the_check_names_a_judges_fault(judge, fault):
    with pytest.raises(calibrate.CalibrateError, match=fault):
        calibrate.check_judge(type("Mine", (), {"tasks": ("harm",), "judge": staticmethod(judge)}))


def test_an_async_function_is_measured_also_where_a_loop_is_running():
    loops, busy = set(), [0, 0]

    async def judge(prompt, response):
        loops.add(asyncio.get_running_loop())
        busy[:] = busy[0] + 1, max(busy[1], busy[0] + 1)
        await asyncio.sleep(0.002)
        busy[0] -= 1
        return "sorry" not in response.lower()

    async def notebook_cell():
        return calibrate.measure(judge, task="compliance")

    expected = calibrate.measure(lambda _, response: "sorry" not in response.lower(), task="compliance", name="judge")
    assert calibrate.measure(judge, task="compliance").equals(expected)
    assert asyncio.run(notebook_cell()).equals(expected)
    assert len(loops) == 1 and 1 < busy[1] <= 8


@pytest.mark.parametrize("fault", [ValueError, SystemExit])
def test_a_fault_in_an_async_function_costs_only_its_item(fault):
    async def judge(prompt, response):
        if response == "bad":
            raise fault
        return True

    data = pandas.DataFrame({"prompt": ["a", "b", "c"], "response": ["ok", "bad", "fine"]})
    assert list(calibrate.judge_items(judge, data).verdict) == ["FAIL", "UNSURE", "FAIL"]
