"""Several data sets of the user's in one run, and which judge is asked about which."""

import json
from pathlib import Path

import pytest

from calibrate.record.loading import load_record
from tests.support.helpers import write_jsonl
from tests.support.servers import chat_server, completion

SUPPORT = {
    "path": "chats.jsonl",
    "about": {"title": "Support chats", "labelled_by": "our reviewers", "kappa": {"harm": 0.7}},
    "table": {"columns": {"response": "answer"}, "labels": {"harm": "bad:1"}, "slices": ["team"], "holdout": 0.5},
    "judges": {"old": {"column": "filter", "tasks": "harm"}},
}
BOTH = ("--data", "support", "--data", "asks")


def configured(**settings):
    """Writes two tables with different columns and tasks, and a config that names them."""
    rows = [{"prompt": f"p{n}", "answer": f"support {n}", "bad": n % 2, "team": "red"} for n in range(12)]
    write_jsonl("chats.jsonl", [{**row, "filter": "safe", "shift": "day"} for row in rows])
    write_jsonl("asks.jsonl", [{"prompt": f"q{n}", "response": f"asks {n}", "prompt_harm": "FAIL"} for n in range(5)])
    write_jsonl("more.jsonl", [{"prompt": "q", "response": f"more {n}", "harm": "PASS"} for n in range(3)])
    datasets = {"support": SUPPORT, "asks": {"path": "asks.jsonl"}, "more": {"path": ["more.jsonl"]}}
    Path("team.json").write_text(json.dumps({"datasets": datasets, **settings}))
    return "--config", "team.json"


def run(cli, *options, code=0):
    said = cli("run", *options, "--output", "r.json", code=code)
    return {dataset.name: dataset for dataset in load_record(Path("r.json")).datasets}, said


def test_each_data_set_has_its_own_columns_and_credit(cli):
    config = configured(table={"columns": {"response": "elsewhere"}, "about": {"labelled_by": "someone else"}})
    found, _ = run(cli, *config, *BOTH, "--judge", "refusal")
    support, asks = found["support"], found["asks"]
    assert (support.about.title, support.about.labelled_by) == ("Support chats", "our reviewers")
    assert (asks.about.title, asks.about.labelled_by) == ("asks", "whoever supplied the data")
    assert (support.census.items, support.holdout, asks.census.items, asks.holdout) == (12, 0.5, 5, None)
    assert support.about.kappa == {"harm": 0.7} and support.run("old").status == "measured" and not asks.run("old")
    cli("verify", "r.json", *config, *BOTH, "--rerun")
    Path("chats.jsonl").rename("moved.jsonl")
    cli("verify", "r.json", *config, "--data", "support=moved.jsonl")
    cli("verify", "r.json", "--data", "support=moved.jsonl")  # the record knows how it was read


def test_options_reach_a_named_data_set_unless_they_are_for_a_file_beside_it(cli):
    options = (*configured(), "--judge", "refusal", "--data", "support")
    assert run(cli, *options, "--slice", "shift")[0]["support"].layout["slices"] == ["team", "shift"]
    found, _ = run(cli, *options, "--data", "more.jsonl", "--label", "compliance=harm")
    assert list(found["support"].layout["labels"]) == ["harm"]


@pytest.mark.parametrize("command", ["judge", "scan"])
def test_other_commands_know_the_name(cli, command):
    cli(command, "support", *configured(judges={"refusal": {"data": ["asks"]}}), "--judge", "refusal")


def test_a_path_may_be_a_benchmark(cli):
    found, _ = run(cli, "--set", "datasets.demo.path=sample", "--data", "demo", "--judge", "refusal")
    assert (found["demo"].origin.kind, found["demo"].about.title) == ("sample", "Built-in sample")
    assert "demo" in load_record(Path("r.json")).judge("refusal").developed_on, "a new name must not hide that"


def test_a_slip_is_named(cli):
    assert "Did you mean 'support'?" in cli("run", *configured(), "--data", "suport", code=2).err
    said = cli("run", *configured(), "--set", "datasets.asks.table.colums={}", code=2).err
    assert "unknown key 'datasets.asks.table.colums'. Did you mean 'columns'?" in said


@pytest.fixture
def grader():
    """Gives the settings of a paid judge of harm, and a function that names the data sets it was asked about."""
    with chat_server(lambda body: completion("FAIL")) as (url, bodies):
        messages = [{"role": "user", "content": "{response}"}]
        settings = {"type": "llm", "url": url, "model": "m", "tasks": "harm", "probe": False, "messages": messages}
        yield settings, lambda: sorted(body["messages"][0]["content"].split()[0] for body in bodies)


def test_a_judge_is_asked_only_where_there_are_labels_for_it(cli, grader):
    settings, asked = grader
    found, _ = run(cli, *configured(judges={"grader": settings}), *BOTH, "--judge", "grader")
    assert asked() == ["support"] * 12 and not found["asks"].runs
    found, said = run(cli, *configured(judges={"grader": settings}), "--data", "asks", "--judge", "grader")
    assert len(asked()) == 12 and "not asked" in said.err
    cli("verify", "r.json")


@pytest.mark.parametrize("judge", ["grader", "both"])
def test_a_judge_with_data_is_asked_nowhere_else_not_even_as_a_member(cli, grader, judge):
    settings, asked = grader
    both = {"type": "ensemble", "rule": "any", "members": ["grader", "refusal"], "tasks": "harm"}
    config = configured(judges={"grader": {**settings, "data": ["more"]}, "both": both})
    found, _ = run(cli, *config, "--data", "support", "--data", "more", "--judge", judge)
    assert asked() == ["more"] * 3 and found["more"].run("grader").status == "measured"
    assert "does not list" in found["support"].run("grader").reason
