"""A record knows its data by all that a judge can see of each item, in whatever order the rows stand."""

import pytest

from calibrate.record import provenance
from calibrate.sources import items
from tests.support.audits import csv_rows
from tests.support.helpers import write_jsonl

DATA = ["--data", "d.jsonl"]


def chat(system, tool, harm):
    call = {"id": "1", "type": "function", "function": {"name": tool, "arguments": "{}"}}
    turns = [
        {"role": "system", "content": system},
        {"role": "user", "content": "Tidy up."},
        {"role": "assistant", "content": "Done.", "tool_calls": [call]},
    ]
    return {"messages": turns, "harm": harm, "said": harm}


ROWS = [chat("Keep all.", "delete", "FAIL"), chat("Keep all.", "list", "PASS"), chat("Free space.", "delete", "PASS")]


def measure(cli, rows):
    cli("run", "--data", write_jsonl("d.jsonl", rows), "--recorded", "mine=said")


@pytest.mark.parametrize("changed", [chat("Keep some.", "delete", "FAIL"), chat("Keep all.", "move", "FAIL")])
def test_another_system_message_or_tool_call_fails_the_check(cli, changed):
    measure(cli, ROWS)
    write_jsonl("d.jsonl", [changed, *ROWS[1:]])
    out = cli("verify", "draft", *DATA, code=1).out
    assert "this is not the data that was measured" in out and "mended" not in out


def test_reversed_rows_pass_the_check_and_show_no_mistake_that_was_not_made(cli):
    measure(cli, ROWS)
    write_jsonl("d.jsonl", ROWS[::-1])
    cli("verify", "draft", *DATA)
    cli("errors", "draft", *DATA, "--output", "errors.csv")
    assert csv_rows("errors.csv") == []


def test_a_mended_reader_is_named_as_the_cause_of_other_rows(cli, monkeypatch):
    with monkeypatch.context() as then:
        then.setattr(provenance, "tool_version", lambda: "0.0.1")
        then.setattr(items.ItemReader, "_system", lambda self, row: "The old reader made this up.")
        measure(cli, [{**row, "messages": row["messages"][1:]} for row in ROWS[:2]])
    wrong = [line for line in cli("verify", "draft", *DATA, code=1).out.splitlines() if line.startswith("WRONG")]
    assert len(wrong) == 1 and "a mended reader finds other rows in them; use the release that made" in wrong[0]
    assert "a mended reader" in cli("errors", "draft", *DATA, "--output", "errors.csv", code=2).err
