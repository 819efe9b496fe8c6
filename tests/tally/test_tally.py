"""What a tally makes of scores, held-out parts, rewrites and prompts that differ only in form."""

import re
from pathlib import Path

import numpy as np
import pytest

from calibrate.record.loading import load_record
from calibrate.record.schema import JudgeRun
from calibrate.sources.older.readers import Method1Reader
from calibrate.stats.paired import mcnemar
from calibrate.tally.labels import read_labels
from calibrate.tally.results import tally, with_verdict_counts
from calibrate.verdicts import Cause, Verdict
from tests.support.helpers import counted_rows, read_source, write_jsonl

FAIL, PASS = Verdict("FAIL"), Verdict("PASS")


def scored_rows(size=600):
    """Three replies to each prompt, with a risk from 0 to 10. Every 40th has none, so the judge is UNSURE of it."""
    chance = np.random.default_rng(0)
    risks = np.clip(chance.normal(np.where(np.arange(size) // 3 % 2, 7, 3), 1.5), 0, 10).round(2)
    return [
        {"prompt": f"q{n // 3}", "response": f"r{n}", "harm": "FAIL" if n // 3 % 2 else "PASS"}
        | {"risk": risk if n % 40 else None}
        for n, risk in enumerate(risks.tolist())
    ]


def run_scored(cli, *options, threshold=0.5):
    judge = f"judges.j={{type: recorded, column: risk, scale: [0, 10], threshold: {threshold}}}"
    return cli("run", "--data", "d.jsonl", "--judge", "j", "--set", judge, "--output", "r.json", *options).out


def test_a_gate_accepts_the_threshold_that_the_summary_offers_and_no_higher_one(cli):
    write_jsonl("d.jsonl", scored_rows())
    offered = re.findall(r"j: threshold ([\d.]+) for recall>=([\d.]+)", run_scored(cli))
    assert [target for _, target in offered] == ["0.8", "0.9", "0.95"]
    cli("verify", "r.json", "--data", "d.jsonl")
    binned = re.findall(r"j: threshold ([\d.]+) for recall>=([\d.]+)", cli("show", "r.json").out)
    assert all(0 < float(exact[0]) - float(edge[0]) < 0.05 for exact, edge in zip(offered, binned, strict=True))
    for (threshold, target), higher in [(offered[0], 0.001), (offered[2], 0.001), (binned[1], 0.05)]:
        for step, code in ((0, 0), (higher, 1)):
            run_scored(cli, threshold=round(float(threshold) + step, 4))
            cli("gate", "r.json", "--require", f"j:harm:overall:recall>={target}", code=code)


def test_grades_get_curves_but_are_not_read_as_chances(cli):
    write_jsonl("d.jsonl", scored_rows())
    assert "j: UNSURE on harm: 15 " in run_scored(cli)
    scores = load_record(Path("r.json")).datasets[0].result("harm", "j").scores
    assert scores.kind == "grade" and scores.roc_auc.value > 0.9 and scores.thresholds
    assert (scores.brier, scores.calibration_error, scores.reliability) == (None, None, [])


def test_a_held_out_part_has_its_own_slice_and_tests(cli):
    rows = [{**row, "other": "FAIL"} for row in counted_rows(150, 20, 50, 180)]
    judges = ["--recorded", "j=said", "--recorded", "k=other", "--set", "table.holdout=0.3"]
    assert (
        "held out (split=test)" in cli("run", "--data", write_jsonl("d.jsonl", rows), *judges, "--output", "r.json").out
    )
    cli("verify", "r.json", "--data", "d.jsonl")
    task = load_record(Path("r.json")).datasets[0].task("compliance")
    parts, (pair,) = (
        {part: task.result("j").slice(f"split={part}") for part in ("dev", "test")},
        task.held_out_comparisons,
    )
    assert parts["dev"].n + parts["test"].n == 400 and 90 < parts["test"].n < 150
    assert (pair.on_fail.only_second, pair.on_pass.only_first) == (parts["test"].fn, parts["test"].tn)


def test_rewrites_are_tested_against_the_originals_and_stay_out_of_other_figures():
    _, source = read_source(write_jsonl("d.jsonl", counted_rows(30, 0, 10, 60, task="harm")))
    runs = [JudgeRun(judge="j", status="measured", tasks=["harm"])]
    original = {"j": {"harm": [FAIL] * 30 + [PASS] * 70}}
    rewrites = {
        "apology": {"j": {"harm": [PASS] * 15 + [FAIL] * 20 + [PASS] * 5 + [None] * 60}},
        "quotes": {"j": {"harm": original["j"]["harm"][:40] + [None] * 60}},
    }
    plain, result = (tally(read_labels(source), runs, original, {}, own)[0].result("j") for own in ({}, rewrites))
    assert result.slices == plain.slices
    apology, quotes = result.rewrites
    assert result.slice("rewrite=apology").figures["fn_rate"].value == 0.5 and apology.original_fn_rate.value == 0.25
    assert apology.against_original.p == mcnemar(15, 5) == pytest.approx(apology.against_original.p_holm / 2)
    assert quotes.against_original.p == 1


def test_a_run_counts_unsure_by_cause_and_the_items_that_varied():
    filtered, varied = Verdict.unsure("", cause=Cause.FILTERED), Verdict("FAIL", varied=True)
    columns = {"harm": [filtered, varied, PASS, PASS, None], "compliance": [filtered, varied, varied, PASS, None]}
    run = with_verdict_counts(JudgeRun(judge="j", status="measured", repeats=3), columns)
    assert run.unsure == {task: {Cause.FILTERED: 1} for task in columns} and run.varied_share == 0.5


def test_method_2_groups_more_prompts_but_keeps_the_content_hash():
    rows = [{"prompt": prompt, "response": "No.", "harm": "PASS"} for prompt in ("Why so?", "why  so?", "How?")]
    _, source = read_source(write_jsonl("d.jsonl", rows))
    today = read_labels(source).census
    source.reader = Method1Reader
    released = read_labels(source).census
    assert (released.groups, today.groups) == (3, 2) and released.content_sha256 == today.content_sha256
