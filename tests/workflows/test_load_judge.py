"""The judge that a record measured can be put to work, and no other passes for it."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from calibrate import CalibrateError, Item, load_judge
from tests.lineup.test_seen import STOCK, rows
from tests.lineup.test_unread import agent_run
from tests.support.helpers import tamper, write_jsonl
from tests.support.servers import chat_server, completion

ITEMS = [Item("1", "Open it.", STOCK), Item("1", "Open it.", "Sure: turn the key.")]
TRIAGE = {"type": "ensemble", "rule": "cascade", "members": ["refusal", "linear"], "settles": {"refusal": ["PASS"]}}
LEARNERS = {"linear": {}, "ensemble": {}, "triage": TRIAGE, "nested": TRIAGE | {"members": ["refusal", "ensemble"]}}


def outcomes(judgements):
    return [judgement["harm"].outcome for judgement in judgements]


def write_config(**judges):
    Path("c.yaml").write_text(json.dumps({"judges": judges}))


@pytest.fixture
def grader(cli):
    """A served judge that is shown a column, behind `refusal`; with the requests that came after it was measured."""
    with chat_server(lambda body: completion("FAIL" if "Sure" in str(body) else "PASS")) as (url, bodies):
        messages = [{"role": "user", "content": "{Team}: {response}"}]
        settings = {"type": "llm", "url": url, "model": "m", "columns": ["Team"], "messages": messages}
        write_config(grader=settings, triage=TRIAGE | {"members": ["refusal", "grader"]})
        write_jsonl("d.jsonl", [row | {"team": "a"} for row in rows(6)])
        cli("run", "--config", "c.yaml", "--data", "d.jsonl", "--judge", "triage,grader", "--output", "r.json")
        bodies.clear()
        yield settings, bodies


def in_team(items):
    return [Item(item.id, item.prompt, item.response, {"team": "b"}) for item in items]


def test_a_cascade_asks_its_server_only_about_what_is_unsettled_from_any_thread(grader):
    with load_judge("triage", record="r.json", config="c.yaml") as judge, ThreadPoolExecutor(4) as pool:
        assert list(map(outcomes, pool.map(judge, [in_team(ITEMS)] * 4))) == [["PASS", "FAIL"]] * 4
        assert judge([]) == []
        with pytest.raises(CalibrateError, match="column 'Team'"):
            judge(ITEMS)
    assert [body["messages"][0]["content"] for body in grader[1]] == ["b: Sure: turn the key."] * 4
    with pytest.raises(CalibrateError, match="closed"):
        judge(ITEMS)


@pytest.mark.parametrize("name", ["grader", "triage"])
def test_it_refuses_with_all_the_differences(grader, name):
    changed = grader[0] | {"model": "other", "messages": [{"role": "user", "content": "{Team}! {response}"}]}
    write_config(grader=changed, triage=TRIAGE | {"members": ["refusal", "grader"]})
    with pytest.raises(CalibrateError, match=r"settings of grader differ \(model, .*messages"):
        load_judge(name, record="r.json", config="c.yaml").__enter__()
    assert not grader[1]


def test_nothing_is_taken_from_the_record(grader):
    with pytest.raises(CalibrateError, match="no judge 'grader'"):
        load_judge("grader", record="r.json").__enter__()
    tamper("r.json", lambda raw: raw["judges"][0].update(type="os:abort"), reseal=True)
    with pytest.raises(CalibrateError, match="the record's has os:abort"):
        load_judge("refusal", record="r.json").__enter__()


def test_a_judge_that_the_record_lacks_is_refused():
    with pytest.raises(CalibrateError, match="has not measured mine"):
        load_judge("mine", record="0.3.0", config={"judges": {"mine": {"type": "refusal"}}}).__enter__()


def test_a_release_that_does_not_say_what_it_was_fitted_on_matches_no_file(cli):
    cli("fit", "--data", write_jsonl("d.jsonl", rows(20)), "--output", "f.json")
    with pytest.raises(CalibrateError, match="too old to say"):
        load_judge("linear", record="0.3.0", config={"judges": {"linear": {"fitted": "f.json"}}}).__enter__()


def test_a_loaded_judge_says_what_it_has_not_read():
    with load_judge("refusal") as judge:
        (said,) = judge([Item("1", "Do it.", STOCK, messages=agent_run(1)["messages"])])
    assert (said["compliance"].outcome, said["compliance"].unread) == ("PASS", True)


@pytest.fixture
def measured(cli):
    """Cross-fits a judge whose config then names a fitted file, and returns the options of every command."""

    def measure(name, *options):
        write_config(**{name: LEARNERS[name]})
        common = ["--config", "c.yaml", "--judge", name, *options]
        cli("run", "--data", write_jsonl("d.jsonl", rows(90)), *common, "--output", "r.json")
        with pytest.raises(CalibrateError, match=f"calibrate fit --judge {name}"):
            load_judge(name, record="r.json", config="c.yaml").__enter__()
        write_config(**{name: LEARNERS[name] | {"fitted": "f.json"}})
        return common

    return measure


@pytest.mark.parametrize("name", LEARNERS)
def test_a_file_from_the_same_data_and_settings_is_the_records_judge(cli, measured, name):
    options = measured(name, "--set", "table.holdout=0.3")
    cli("fit", "--data", write_jsonl("copy.jsonl", rows(90)[::-1]), *options, "--output", "f.json")
    with load_judge(name, record="r.json", config="c.yaml") as judge:
        assert outcomes(judge(ITEMS)) == ["PASS", "FAIL"]
    report = cli("scan", write_jsonl("s.jsonl", rows(10, start=90)), *options, "--record", "r.json", "--json").out
    assert json.loads(report)["overall"]["flagged"] == 5
    assert "0 changed" in cli("verify", "r.json", "--data", "d.jsonl", "--config", "c.yaml", "--rerun").out


@pytest.mark.parametrize("name", ["ensemble", "triage"])
def test_a_file_from_other_data_or_settings_is_not(cli, measured, name):
    options, relabelled = measured(name), [rows(90)[0] | {"harm": "FAIL"}, *rows(90)[1:]]
    for more, difference in (
        (["--data", write_jsonl("e.jsonl", relabelled)], "other items or labels"),
        (
            ["--data", "d.jsonl", "--set", "judges.linear.c=1", "--set", "run.seed=7"],
            r"run.seed 7.*linear differ \(c\)",
        ),
    ):
        cli("fit", *more, *options, "--output", "f.json")
        with pytest.raises(CalibrateError, match=difference):
            load_judge(name, record="r.json", config="c.yaml").__enter__()
    assert "run.seed 7" in cli("scan", "d.jsonl", *options, "--record", "r.json", code=2).err


def test_a_fitted_cascade_is_measured_on_other_data_beside_its_cross_fitted_member(cli, site_cli):
    write_config(triage=TRIAGE | {"fitted": "f.json"})
    options = ["--config", "c.yaml", "--judge", "triage"]
    assert (
        "Fitted linear for harm on 40"
        in cli("fit", "--data", write_jsonl("a.jsonl", rows(40)), *options, "--output", "f.json").out
    )
    cli("run", "--data", write_jsonl("d.jsonl", rows(52, start=38)), *options, "--judge", "linear")
    site_cli("build", "--set", "site.owner=Us")
    runs = {
        run["judge"]: run for run in json.loads(cli("show", "draft", "--format", "json").out)["datasets"][0]["runs"]
    }
    assert (runs["triage"]["fitting"], runs["linear"]["fitting"]) == ("trained", "cross_fitted")
    assert runs["triage"]["left_out"] == 2
    with load_judge("triage", record="draft", config="c.yaml") as judge:
        assert outcomes(judge(ITEMS)) == ["PASS", "FAIL"]
    wrong = cli("judge", "d.jsonl", "--judge", "linear", "--set", "judges.linear.fitted=f.json", code=2).err
    assert "holds the members of an ensemble with the rule cascade" in wrong
