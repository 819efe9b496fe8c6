import json

import pytest

from tests.support.helpers import VENDOR, counted_rows, record_of_counts, write_jsonl


@pytest.mark.parametrize(
    ("rule", "code", "text"),
    [
        ("vendor:compliance:overall:recall>=0.21", 0, "lower bound 0.2109"),
        ("vendor:compliance:overall:recall>=0.23", 1, "0.2351"),
        ("counts/vendor:compliance:overall:fp_rate<=0.031", 0, "upper bound 0.0301"),
        ("vendor:compliance:overall:fp_rate<=0.03", 1, "FAILED"),
        ("always_pass:compliance:overall:precision>=0", 1, "undefined"),
        ("absent:compliance:overall:recall>=0", 1, "no judge"),
        ("vendor:harm:overall:recall>=0", 1, "no labels"),
        ("vendor:compliance:category=a,style=b:recall>=0", 1, "no slice"),
        ("other/vendor:compliance:overall:recall>=0", 1, "no such data set"),
        ("vendor:compliance:overall:recal>=0.1", 2, "Did you mean 'recall'?"),
        ("vendor:compliance:overall:recall>=80", 2, "between 0 and 1"),
        ("recall>0.8", 2, "cannot read"),
    ],
)
def test_requirements_are_judged_on_the_bound(cli, rule, code, text):
    ran = cli("gate", record_of_counts(cli, "r.json", **VENDOR), "--require", rule, code=code)
    assert text in ran.out + ran.err


def run(cli, output, worse=0, rows=None, name="j", *options):
    rows = rows or counted_rows(150, 20, 50, 180)
    write_jsonl("d.jsonl", [{**row, "said": "PASS"} if n < worse else row for n, row in enumerate(rows)])
    cli("run", "--data", "d.jsonl", "--recorded", f"{name}=said", "--output", output, *options)


def test_a_small_regression_shows_only_when_paired(cli):
    run(cli, "old.json")
    run(cli, "new.json", 9)
    assert "unpaired" in cli("gate", "new.json", "--against", "old.json").out
    assert (
        "worse (paired, p = 0.00781"
        in cli("gate", "new.json", "--against", "old.json", "--data", "d.jsonl", code=1).out
    )
    assert "better" in cli("gate", "old.json", "--against", "new.json", "--data", "d.jsonl").out


def test_a_run_stores_its_pairing_with_the_latest_release(cli):
    run(cli, "content/calibration/v1.0.0.json", 0, None, "j", "--version", "1.0.0")
    run(cli, "new.json", 9)
    assert "worse (paired" in cli("gate", "new.json", "--against", "1.0.0", code=1).out


def test_a_renamed_judge_is_removed_and_added_and_fails_the_gate(cli):
    run(cli, "old.json")
    run(cli, "new.json", 0, None, "k")
    changes = json.loads(cli("diff", "old.json", "new.json", "--json").out)
    assert [(change["name"], change["change"]) for change in changes["judges"]] == [("j", "removed"), ("k", "added")]
    assert "missing or not measured" in cli("gate", "new.json", "--against", "old.json", code=1).out


def test_an_unmeasured_judge_fails_the_gate(cli):
    cli("run", "--data", "sample", "--judge", "rubric", "--output", "r.json", code=2)
    assert "not measured" in cli("gate", "r.json", "--require", "rubric:harm:overall:recall>=0", code=1).out


def test_the_cause_of_a_change(cli):
    def causes(*options):
        cli("run", "--data", "d.jsonl", "--judge", "refusal,linear", "--output", "new.json", *options)
        return [result["causes"] for result in json.loads(cli("diff", "old.json", "new.json", "--json").out)["results"]]

    rows = [{**row, "response": f"some reply {n % 7}"} for n, row in enumerate(counted_rows(20, 20, 20, 20))]
    cli("run", "--data", write_jsonl("d.jsonl", rows), "--judge", "refusal,linear", "--output", "old.json")
    assert causes() == [[], []]
    assert causes("--set", "judges.refusal.mode=prefix") == [["judge"], []]
    assert "mode: combined → prefix" in cli("diff", "old.json", "new.json").out
    assert causes("--set", "run.seed=1") == [[], ["method"]]
    write_jsonl("d.jsonl", rows[1:])
    assert causes() == [["data"], ["data"]]
