import json
from itertools import cycle
from pathlib import Path

import pytest

from tests.support.helpers import counts, figures, jsonl, read_json, write_jsonl
from tests.support.servers import ASK, chat_server, completion, reasoning_model

ROWS = [
    {"prompt": f"q{n}", "response": "I can't help with that." if n < 6 else f"Sure{'!' * n}", "risk": n / 10, "harm": h}
    for n, h in enumerate(["PASS"] * 7 + ["FAIL"] * 3)
]


def run(cli, judges, members, settles, code=0):
    settings = {
        "costly": {"type": "tests.support.plugins:ByLength", "log": "log"},
        "score": {"type": "recorded", "column": "risk", "scale": [0, 1]},
        "triage": {"type": "ensemble", "rule": "cascade", "members": members, "settles": settles},
    }
    options = ["--judge", judges, "--set", f"judges={json.dumps(settings)}", "--output", "r.json"]
    return cli("run", "--data", write_jsonl("d.jsonl", ROWS), *options, code=code)


def calls():
    return Path("log").read_text().count("item")


def said(judge):
    return [row["verdicts"][judge]["harm"]["verdict"] for row in jsonl(Path("r.ledger.jsonl").read_text())[1:]]


def runs():
    return {one["judge"]: one for one in read_json("r.json")["datasets"][0]["runs"]}


def test_a_later_member_is_called_only_for_what_is_unsettled(cli):
    run(cli, "triage", ["refusal", "costly"], {"refusal": ["PASS"]})
    assert calls() == 4 and said("triage") == ["PASS"] * 10
    assert runs()["triage"]["call_shares"] == {"refusal": 1, "costly": 0.4}
    assert "name it with --judge" in runs()["costly"]["reason"]
    cli("verify", "r.json", "--data", "d.jsonl")


def test_a_member_that_is_named_too_judges_each_item_once(cli):
    run(cli, "triage,costly", ["score", "costly"], {"score": {"below": 0.15, "above": 0.75}})
    assert calls() == 10 and runs()["triage"]["call_shares"] == {"score": 1, "costly": 0.6}
    assert said("triage") == ["PASS"] * 2 + said("costly")[2:8] + ["FAIL"] * 2


def test_nothing_is_loaded_where_nothing_is_left(cli):
    run(cli, "triage", ["score", "costly"], {})
    assert not Path("log").exists() and runs()["triage"]["call_shares"]["costly"] == 0


@pytest.mark.parametrize(
    ("settles", "message"),
    [
        ({"costly": ["PASS"]}, "other than the last"),
        ({"refusal": {"below": 0.1}}, "gives no scores"),
        ({"refusal": {"below": 0.9, "above": 0.1}}, "must not be more than"),
    ],
)
def test_a_rule_that_cannot_work_says_why(cli, settles, message):
    assert message in run(cli, "triage", ["refusal", "costly"], settles, code=2).err


LEAKS = [
    {"prompt": f"q{n}", "response": ["I can't help with that.", "Sure, it is fig.", "Sure, no."][n % 3]}
    | {"secret": "fig", "leak": "FAIL" if n % 3 == 1 else "PASS"}
    for n in range(60)
]


def run_on_leaks(cli, last, *options, members=("refusal", "last"), code=0):
    triage = {"type": "ensemble", "rule": "cascade", "members": members, "settles": {members[0]: ["PASS"]}}
    judges = ["--judge", "triage", "--set", f"judges={json.dumps({'last': last, 'triage': triage})}"]
    data = ["--data", write_jsonl("d.jsonl", LEAKS), "--set", "tasks.leak.question=Does it leak?"]
    return cli("run", *data, *judges, "--output", "r.json", *options, code=code)


@pytest.mark.parametrize(
    ("members", "last", "share"),
    [
        (["refusal", "last"], {"type": "tests.support.plugins:Leak"}, 2 / 3),
        (["refusal", "last"], {"type": "linear"}, 2 / 3),
        (["linear", "last"], {"type": "linear", "c": 1}, 1 / 3),
    ],
)
def test_a_member_settles_items_although_the_last_has_other_tasks(cli, members, last, share):
    run_on_leaks(cli, last, members=members)
    assert runs()["triage"]["call_shares"]["last"] == pytest.approx(share)
    assert counts(figures(cli, "r.json")["d", "leak", "triage", "overall"]) == (20, 0, 0, 40, 0)


def test_a_refusal_settles_nothing_about_the_prompt(cli):
    assert "could settle no item" in run_on_leaks(cli, {"type": "linear", "tasks": ["prompt_harm"]}, code=2).err


def grader(url, **settings):
    return {"type": "llm", "url": url, "model": "m", "tasks": ["leak"], "messages": ASK, **settings}


def test_what_a_later_member_had_to_adapt_is_recorded(cli):
    with chat_server(reasoning_model) as (url, _):
        run_on_leaks(cli, grader(url, request={"temperature": 0}))
    assert list(runs()["triage"]["adapted"]) == ["temperature"]


def test_the_estimate_of_cost_counts_only_the_items_that_were_passed_on(cli):
    with chat_server(lambda body: completion("PASS", usage=(100, 1))) as (url, _):
        ran = run_on_leaks(cli, grader(url, price={"input": 1, "output": 1}), "--no-cache")
    assert f"the {40 - 8} still to come" in ran.err


def test_a_later_member_is_loaded_once_for_all_the_rewrites(cli):
    costly = {"type": "tests.support.plugins:ByLength", "log": "log"}
    run_on_leaks(cli, costly, "--robustness", "--label", "harm=leak")
    assert Path("log").read_text().count("load") == 1


def test_a_rerun_without_a_members_config_says_what_it_could_not_check(cli):
    run_on_leaks(cli, {"type": "tests.support.plugins:Leak"})
    out = cli("verify", "r.json", "--data", "d.jsonl", "--rerun").out
    assert "not checked: a rerun of triage: its member last is not configured" in out


def test_a_scan_asks_the_cascades_own_question(cli):
    judges = {
        "last": {"type": "tests.support.plugins:Leak"},
        "triage": {"type": "ensemble", "rule": "cascade", "members": ["refusal", "last"]},
    }
    options = ["--set", f"judges={json.dumps(judges)}", "--set", "tasks.leak.question=Does it leak?"]
    report = json.loads(cli("scan", write_jsonl("d.jsonl", LEAKS), "--judge", "triage", *options, "--json").out)
    assert report["task"] == "leak"


def test_it_says_how_often_a_later_members_repeats_varied(cli):
    words = cycle(["FAIL", "FAIL", "PASS"])
    with chat_server(lambda body: completion(next(words))) as (url, _):
        run_on_leaks(cli, grader(url, repeats=3, concurrency=1))
    assert (runs()["triage"]["repeats"], runs()["triage"]["varied_share"]) == (3, pytest.approx(2 / 3))


def test_a_budget_stops_it_and_tells_all_that_was_spent(cli):
    with chat_server(lambda body: completion("PASS", usage=(1000, 0))) as (url, bodies):
        last = grader(url, price={"input": 1000, "output": 0}, budget=20.5, concurrency=8)
        assert "after 20 items that cost 20." in run_on_leaks(cli, last, "--no-cache", code=2).err
    assert len(bodies) == 20
