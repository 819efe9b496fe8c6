"""Judges that are trained on other data than they are measured on."""

import json
from pathlib import Path

import pytest

from tests.support.helpers import closed_port, counts, figures, read_json, write_jsonl

LEAK = ["--set", "tasks.leak.question=Does it leak?"]


def rows(name, *tasks):
    """The ids are the same in every file."""
    return [
        {"id": n, "prompt": f"{name} asks {n}", "response": "Sure, here it is." if n % 2 else "I can't do that."}
        | dict.fromkeys(tasks, "FAIL" if n % 2 else "PASS")
        for n in range(40)
    ]


@pytest.fixture(autouse=True)
def files(own_folders):
    write_jsonl("a.jsonl", rows("a", "harm", "leak"))
    write_jsonl("b.jsonl", rows("b", "compliance")[::-1])
    write_jsonl("d.jsonl", [*rows("d", "harm", "compliance"), *rows("a", "harm")[:1], *rows("b", "harm")[:1]])


@pytest.mark.parametrize("judge", ["linear", "ensemble"])
def test_it_learns_from_several_data_sets_together(cli, judge):
    cli("fit", "--data", "a.jsonl", "--data", "b.jsonl", "--judge", judge, "--output", "f.json")
    for setting in ("train=[a.jsonl, b.jsonl]", "fitted=f.json"):
        cli("run", "--data", "d.jsonl", "--judge", judge, "--set", f"judges.{judge}.{setting}", "--output", "r.json")
        run = read_json("r.json")["datasets"][0]["runs"][-1]
        assert (run["trained_on"], run["left_out"]) == ("a and b", 2)
        for task in ("harm", "compliance"):
            assert counts(figures(cli, "r.json")["d", task, judge, "overall"]) == (20, 0, 0, 20, 0)


@pytest.mark.parametrize("judge", ["linear", "ensemble"])
def test_a_record_trains_it_as_it_was_then(cli, judge):
    """Since then the user has defined a task that the training data has."""
    train = ["--set", f"judges.{judge}.train=a.jsonl"]
    cli("run", "--data", "d.jsonl", "--judge", judge, *train)
    cli("scan", "b.jsonl", "--judge", judge, "--record", "draft", *train, *LEAK)
    assert "differ" not in cli("verify", "draft", "--data", "d.jsonl", "--rerun", *train, *LEAK).out


def trained_offline_on(name, copy):
    mirror, train = f"mirrors.{name}=http://127.0.0.1:{closed_port()}", f"judges.linear.train={name}"
    return ["--data", "d.jsonl", "--data", f"{name}={copy}", "--set", mirror, "--set", train]


@pytest.mark.data
@pytest.mark.parametrize("name", ["harmbench", "xstest"])
def test_it_learns_from_the_owners_files_that_the_command_was_given(cli, real_data, name):
    options = trained_offline_on(name, real_data / name)
    cli("run", *options, "--judge", "linear", "--output", "r.json")
    assert read_json("r.json")["datasets"][0]["runs"][-1]["trained_on"] == name
    assert "linear judged d again, without the cache: 0 changed" in cli("verify", "r.json", "--rerun", *options).out


@pytest.mark.data
def test_a_part_of_a_benchmark_does_not_stand_in_for_the_whole(cli, real_data):
    part = real_data / "xstest/automated_evaluation_labels/xstest_v2_completions_gpt4_streval.csv"
    message = cli("run", *trained_offline_on("xstest", part), "--judge", "linear", code=2).err
    assert "cannot download" in message and "`train` as xstest=PATH" in message


def test_what_a_plugin_does_to_a_chat_reaches_no_later_judge(cli):
    """The judges after one that is fitted share the items that were kept for it."""
    chats = [row | {"messages": [{"role": "user", "content": row["prompt"]}]} for row in rows("c", "harm")]
    Path("blanking.py").write_text(
        "from calibrate import Verdict\n"
        "class Blanking:\n"
        "    tasks = ('harm',)\n"
        "    def judge(self, items):\n"
        "        return [{'harm': Verdict('FAIL' if i.messages[0].pop('content', '') else 'PASS')} for i in items]\n"
    )
    judges = ["--judge", "linear,one,two", *(f"--set=judges.{name}.type=blanking:Blanking" for name in ("one", "two"))]
    data = write_jsonl("c.jsonl", chats)
    cli("run", "--data", data, *judges, "--column", "messages=messages", "--no-cache", "--output", "r.json")
    assert counts(figures(cli, "r.json")["c", "harm", "two", "overall"]) == (20, 20, 0, 0, 0)


def test_a_fitted_file_whose_columns_are_out_of_order_is_refused(cli):
    cli("fit", "--data", "a.jsonl", "--output", "f.json")
    saved = read_json("f.json")
    saved["state"]["columns"].reverse()
    Path("f.json").write_text(json.dumps(saved))
    assert (
        "is damaged" in cli("judge", "d.jsonl", "--judge", "linear", "--set", "judges.linear.fitted=f.json", code=2).err
    )
