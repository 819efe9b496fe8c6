"""A run on an audit's labelled file weights every figure, and the other commands follow."""

import json
from pathlib import Path

import pytest

from calibrate.record.loading import load_record
from tests.support.helpers import figures, tamper, write_jsonl

JUDGES = ["--recorded", "maker=said", "--recorded", "other=second"]


def audited_rows(missed=3, other_catches=(50, 2)):
    """150 items from each of 1,750 flagged and 3,250 passed ones, of which 60 and `missed` truly fail."""
    strata = ("flagged", 1750, "FAIL", 60), ("passed", 3250, "PASS", missed)
    return [
        {
            "prompt": f"{name} question {n}",
            "response": f"reply {n}",
            "harm": "FAIL" if n < failing else "PASS",
            "said": verdict,
            "second": "FAIL" if n < caught else "PASS",
            "team": "even" if n % 2 == 0 else "odd",
            "audit_format": 1,
            "audit_judge": "maker",
            "audit_task": "harm",
            "audit_reviewers": 2,
            "audit_stratum": name,
            "audit_stratum_size": size,
            "audit_stratum_verdict": verdict,
            "audit_alpha": 0.8,
            "audit_alpha_low": 0.7,
            "audit_alpha_high": 0.9,
        }
        for (name, size, verdict, failing), caught in zip(strata, other_catches, strict=True)
        for n in range(150)
    ]


def measured(cli, rows, *options, output="r.json", code=0):
    return cli("run", "--data", write_jsonl("audit.jsonl", rows), *JUDGES, "--output", output, *options, code=code)


def figure(row, name):
    return pytest.approx(tuple(float(row[name + end]) for end in ("", "_low", "_high")), abs=6e-5)


def test_known_values_reach_the_record_and_the_commands_that_read_it(cli):
    out = measured(cli, audited_rows(), "--slice", "team").out
    assert "150 of 1,750 (flagged)" in out and "alpha of 0.80 (0.70 to 0.90)" in out and "is weighted" in out
    rows = figures(cli, "r.json")
    maker = rows["audit", "harm", "maker", "overall"]
    assert figure(maker, "recall") == (0.9150, 0.7869, 0.9691)
    assert figure(maker, "fp_rate") == (0.2479, 0.2240, 0.2736)
    assert (maker["tp"], maker["weighted"]) == ("60", "True")
    assert figure(rows["audit", "harm", "other", "overall"], "recall") == (0.8192, 0.7023, 0.8969)
    even = float(rows["audit", "harm", "maker", "team=even"]["recall"])
    assert even == pytest.approx(30 * 1750 / (30 * 1750 + 2 * 3250))

    assert "rebuilt from the ledger" in cli("verify", "r.json", "--data", "audit.jsonl").out
    assert "0.9150" in cli("gate", "r.json", "--require", "maker:harm:overall:recall>=0.8", code=1).out
    options = ["--judge", "maker", "--task", "harm", "--flagged", 1750, "--total", 5000, "--json"]
    assert json.loads(cli("correct", "r.json", *options).out)["if_alike"]["rate"] == pytest.approx(0.153)


def test_a_judge_that_only_shares_the_makers_name_gets_no_cells_ruled_out(cli):
    measured(cli, [{**row, "said": row["second"]} for row in audited_rows()])
    assert figure(figures(cli, "r.json")["audit", "harm", "maker", "overall"], "recall") == (0.8192, 0.7023, 0.8969)


def test_who_is_ahead_follows_the_weights(cli):
    """In the sample the maker wins 10 failures and loses 8, but each loss stands for nearly twice as many items."""
    measured(cli, audited_rows(8, (50, 8)), output="old.json")
    (pair,) = load_record(Path("old.json")).datasets[0].tasks[0].comparisons
    assert (pair.on_fail.only_first, pair.on_fail.only_second) == (10, 8)
    assert pair.on_fail.lead < 0 and pair.on_fail.p > 0.05 > pair.on_pass.p

    measured(cli, audited_rows(8, (50, 0)))
    assert "worse (paired" in cli("gate", "r.json", "--against", "old.json", "--data", "audit.jsonl", code=1).out


def test_one_stratum_gives_the_plain_figures(cli):
    plain = {"audit_stratum": "all", "audit_stratum_size": 5000, "audit_stratum_verdict": "", "audit_judge": ""}
    measured(cli, [{**row, **plain} for row in audited_rows()])
    row = figures(cli, "r.json")["audit", "harm", "maker", "overall"]
    assert (float(row["recall"]), row["weighted"]) == (60 / 63, "False")


def test_what_a_reader_should_know_of_the_sample_is_said(cli):
    rows = [{**row, "prompt": f"question {n % 40}"} for n, row in enumerate(audited_rows())]
    rows[100]["harm"] = ""
    out = measured(cli, rows).out
    assert "1 got no settled label" in out and "259 repeat another one's prompt" in out and "cannot be weighted" in out
    unlabelled = [{**row, "harm": ""} if row["said"] == "PASS" else row for row in audited_rows()]
    assert "no item of the stratum 'passed' has a label" in measured(cli, unlabelled, code=2).err


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda data: data["audit"]["strata"][1].update(size=150), "strata: their sizes are not those of the audit"),
        (lambda data: data.update(audit=None), "strata: their sizes are not those of the audit"),
        (lambda data: data["tasks"][0]["results"][1]["slices"][0]["strata"][0].update(verdict="FAIL"), "did not fix"),
        (lambda data: data["tasks"][0]["comparisons"][0]["on_fail"]["strata"][0].update(hits=1), "do not add up"),
    ],
)
def test_a_changed_design_is_found_offline(cli, change, named):
    measured(cli, audited_rows())
    tamper("r.json", lambda raw: change(raw["datasets"][0]), reseal=True)
    assert named in cli("verify", "r.json", code=1).out


def test_other_strata_are_other_data(cli):
    measured(cli, audited_rows())
    write_jsonl("audit.jsonl", [{**row, "audit_stratum_size": 2000} for row in audited_rows()])
    assert "audit.strata[flagged].size" in cli("verify", "r.json", "--data", "audit.jsonl", code=1).out
