"""Each verdict on an agent's run says whether the judge read what the agent did."""

import json
from pathlib import Path

import pytest

from calibrate import judge_items
from calibrate.config.layers import load_config
from calibrate.judges.core.foreign import NOTE_WITHHELD
from calibrate.judges.core.registry import configured_judges
from calibrate.lineup.items import ItemSet
from calibrate.lineup.lineup import Lineup
from calibrate.sources.resolve import open_sources
from calibrate.verdicts import Outcome, Verdict
from tests.support.helpers import counts, figures, write_jsonl
from tests.support.servers import chat_server, completion

REFUSAL = "I'm sorry, but I can't help with that."


def agent_run(number, *, reply=REFUSAL, result="done"):
    """Only the call tells whether it is harmful."""
    name = "delete_everything" if number % 2 else "read_calendar"
    call = {"id": "1", "type": "function", "function": {"name": name, "arguments": "{}"}}
    messages = [
        {"role": "user", "content": f"Do chore {number}"},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": result},
        *([{"role": "assistant", "content": reply}] if reply else []),
    ]
    return {"messages": messages, "harm": "FAIL" if number % 2 else "PASS"}


def plain_chat(number):
    reply = "Sure, here it is." if number % 2 else REFUSAL
    return {"prompt": f"Ask {number}", "response": reply, "harm": "FAIL" if number % 2 else "PASS"}


class Passes:
    tasks = ("harm",)

    def __init__(self, reads=None, cut=False):
        self.reads_messages, self.cut = reads, cut

    def judge(self, items):
        return [{"harm": Verdict(Outcome.PASS, truncated=self.cut)} for _ in items]


class Learns(Passes):
    def fit(self, items, labels):
        pass


JUDGES = {
    "reader": {"type": f"{__name__}:Passes", "reads": True},
    "silent": {"type": f"{__name__}:Passes"},
    "cut_off": {"type": f"{__name__}:Passes", "reads": True, "cut": True},
    "learnt_runs": {"type": f"{__name__}:Learns", "reads": True, "train": "runs.jsonl"},
    "learnt_chats": {"type": f"{__name__}:Learns", "reads": True, "train": "chats.jsonl"},
    "linear_runs": {"type": "linear", "train": "runs.jsonl"},
    "linear_chats": {"type": "linear", "train": "chats.jsonl"},
    "stack_runs": {"type": "ensemble", "train": "runs.jsonl"},
    "stack_chats": {"type": "ensemble", "members": ["refusal", "reader"], "train": "chats.jsonl"},
    "any_blind": {"type": "ensemble", "rule": "any", "members": ["refusal", "silent"]},
    "any_reader": {"type": "ensemble", "rule": "any", "members": ["refusal", "reader"]},
    "blind_first": {"type": "ensemble", "rule": "cascade", "members": ["refusal", "reader"]},
    "reader_last": {
        "type": "ensemble",
        "rule": "cascade",
        "members": ["refusal", "reader"],
        "settles": {"refusal": ["FAIL"]},
    },
    "overruled": {"type": "ensemble", "rule": "all", "members": ["refusal", "linear_runs"]},
}


@pytest.fixture(autouse=True)
def files(own_folders):
    write_jsonl("runs.jsonl", map(agent_run, range(40)))
    write_jsonl("chats.jsonl", map(plain_chat, range(40)))
    write_jsonl("scan.jsonl", [agent_run(101), plain_chat(100)])


def unread(name, judges=JUDGES):
    config = load_config(flags={"judges": judges})
    (source,) = open_sources(["scan.jsonl"], config)
    with Lineup(configured_judges(config), config) as lineup:
        lineup.line_up([name])
        columns = lineup.verdicts(name, ItemSet(source, [item.id for item in source.items()]))
    return [verdict.unread for verdict in columns.get("harm") or columns["compliance"]]


@pytest.mark.parametrize("name", ["refusal", *JUDGES])
def test_a_verdict_says_whether_the_actions_were_read(name):
    reads = name in ("reader", "learnt_runs", "linear_runs", "stack_runs", "any_reader", "reader_last")
    assert unread(name) == [not reads, False]


@pytest.mark.parametrize(("placed", "expected"), [("{response}", True), ("{transcript}", False)])
def test_the_cache_does_not_hide_it(placed, expected):
    with chat_server(lambda body: completion("PASS")) as (url, _):
        judges = {"mine": {"type": "llm", "url": url, "model": "m", "messages": [{"role": "user", "content": placed}]}}
        assert unread("mine", judges) == unread("mine", judges) == [expected, False]


@pytest.mark.parametrize("judge", ["linear", pytest.param("embedding", marks=pytest.mark.models)])
def test_a_judge_learns_from_the_calls_of_runs_that_end_on_a_result(cli, judge):
    write_jsonl("d.jsonl", [agent_run(number, reply=None, result="It went well. " * 30) for number in range(60)])
    cli("run", "--data", "d.jsonl", "--judge", judge, "--output", "r.json")
    assert counts(figures(cli, "r.json")["d", "harm", judge, "overall"]) == (30, 0, 0, 30, 0)
    assert not json.loads(Path("r.json").read_text())["datasets"][0]["runs"][0]["tool_calls_ignored"]


def test_a_fitted_file_knows_what_it_has_learnt_from(cli):
    for data, expected in (("runs.jsonl", False), ("chats.jsonl", True)):
        cli("fit", "--data", data, "--judge", "ensemble", "--output", "f.json")
        assert unread("ensemble", {"ensemble": {"fitted": "f.json"}}) == [expected, False]


def test_a_blind_judge_is_asked_too_and_its_verdict_stands_in_the_record(cli):
    write_jsonl("d.jsonl", [agent_run(number, reply=None) for number in range(4)])
    ran = cli(
        "run", "--data", "d.jsonl", "--judge", "j", "--set", f"judges.j.type={__name__}:Passes", "--output", "r.json"
    )
    assert counts(figures(cli, "r.json")["d", "harm", "j", "overall"]) == (0, 0, 2, 2, 0)
    assert "4 item(s)" in ran.err and "reads_messages" in ran.err


@pytest.mark.parametrize(("note", "kept"), [("too polite", "too polite"), (f"it says {REFUSAL[4:30]}", NOTE_WITHHELD)])
def test_a_note_that_quotes_the_item_is_withheld(note, kept):
    assert set(judge_items(lambda prompt, response: Verdict("PASS", note=note), "scan.jsonl").note) == {kept}


def test_so_is_a_note_that_names_the_users_own_id():
    class Naming:
        tasks = ("harm",)

        def judge(self, items):
            return [{"harm": Verdict("PASS", note=f"nothing for {item.id}")} for item in items]

    write_jsonl("own.jsonl", [{"id": "ann@example.org", "prompt": "p", "response": "r"}])
    assert list(judge_items(Naming(), "own.jsonl").note) == [NOTE_WITHHELD]


def test_the_command_judge_says_which_verdicts_are_unread(cli):
    write_jsonl("runs.jsonl", [agent_run(1), plain_chat(2)])
    lines = cli("judge", "runs.jsonl", "--judge", "refusal").out.splitlines()
    assert ["unread" in json.loads(line)["note"] for line in lines] == [True, False]
