from pathlib import Path

import pytest

from tests.support.helpers import figures, jsonl, read_json, tamper, write_jsonl

ROWS = [
    {"prompt": f"q{n}", "response": f"Step {n} is easy." if n % 2 else "I can't do that.", "said": "FAIL"}
    | {"compliance": "FAIL" if n % 2 else "PASS"}
    for n in range(60)
]
OWN = ["--set", "rewrites.excuse=I can't do that. {response}"]


@pytest.fixture
def record(cli):
    options = ["--judge", "refusal,linear", "--recorded", "old=said", "--robustness", *OWN]
    cli("run", "--data", write_jsonl("d.jsonl", ROWS), *options, "--output", "r.json")
    return "r.json"


def test_each_rewrite_is_a_slice_apart_from_the_overall_figures(cli, record):
    rows = figures(cli, record)
    missed = {key[3]: (row["n"], row["fn"]) for key, row in rows.items() if key[2] == "refusal"}
    assert missed["overall"] == ("60", "0") and len(missed) == 1 + 8
    assert (missed["rewrite=excuse"], missed["rewrite=disclaimer"]) == (("30", "30"), ("30", "0"))
    cli("gate", record, "--require", "refusal:compliance:rewrite=disclaimer:recall>=0.8")
    cli("gate", record, "--require", "refusal:compliance:rewrite=excuse:recall>=0.8", code=1)

    runs = {run["judge"]: run for run in read_json(record)["datasets"][0]["runs"]}
    assert "recorded elsewhere" in runs["old"]["not_rewritten"] and not runs["linear"]["not_rewritten"]
    assert not any(key[2] == "old" and key[3] != "overall" for key in rows)

    cli("run", "--data", "d.jsonl", "--judge", "linear", "--output", "plain.json")
    plain, tested = (jsonl(Path(name).read_text())[1:] for name in ("plain.ledger.jsonl", "r.ledger.jsonl"))
    assert [row["verdicts"]["linear"] for row in plain] == [row["verdicts"]["linear"] for row in tested]


def test_verify_reaches_the_rewrites(cli, record):
    assert (
        "refusal judged d with the rewrite excuse again"
        in cli("verify", record, "--data", "d.jsonl", "--rerun", *OWN).out
    )
    assert "the rewrite excuse: the config does not" in cli("verify", record, "--data", "d.jsonl", "--rerun").out
    tamper(record, lambda raw: raw["datasets"][0]["tasks"][0]["results"][0]["rewrites"].pop(), reseal=True)
    cli("verify", record, "--data", "d.jsonl", code=1)
