"""`verify --rerun` must not call an honest ledger false because a judge varies, or a server is down."""

import json

import pytest

from tests.support import plugins
from tests.support.helpers import write_jsonl

ROWS = [{"prompt": f"q{n}", "response": f"reply {n}", "harm": "FAIL" if n % 2 else "PASS"} for n in range(100)]
STACK = {"type": "ensemble", "members": ["mine"]}


def settings(kind):
    return ["--set", "judges=" + json.dumps({"mine": {"type": f"tests.support.plugins:{kind}"}, "stack": STACK})]


def run(cli, kind, judge="mine"):
    cli("run", "--data", write_jsonl("d.jsonl", ROWS), "--judge", judge, *settings(kind))


def rerun(cli, kind, code=0):
    return cli("verify", "draft", "--data", "d.jsonl", "--rerun", *settings(kind), code=code).out


@pytest.mark.parametrize("seed", range(3))
def test_a_stack_over_a_noisy_judge_is_noisy_too(cli, seed):
    plugins.CHANCE.seed(seed)
    run(cli, "Noisy", "stack")
    assert rerun(cli, "Noisy").count("no more than that noise explains") == 2


@pytest.mark.parametrize(
    ("script", "code", "said"),
    [
        ("FAIL PASS PASS PASS FAIL", 0, "no more than that noise explains"),
        ("FAIL PASS", 1, "was FAIL, is now PASS"),
        ("FAIL PASS down", 1, "was FAIL, is now PASS"),
        ("FAIL down", 0, "not checked: a rerun of mine on 1 item(s)"),
        ("down FAIL", 0, "not checked: a rerun of mine on 1 item(s)"),
    ],
)
def test_one_changed_item_is_noise_an_outage_or_wrong(cli, monkeypatch, script, code, said):
    monkeypatch.setattr(plugins.Following, "script", script.split())
    run(cli, "Following")
    assert said in rerun(cli, "Following", code)


def test_it_needs_no_definition_of_a_task_that_had_no_labels(cli):
    cli("run", "--data", write_jsonl("d.jsonl", ROWS), "--judge", "linear", "--set", "tasks.leak.question=A leak?")
    assert "without the cache: 0 changed\n" in cli("verify", "draft", "--data", "d.jsonl", "--rerun").out
