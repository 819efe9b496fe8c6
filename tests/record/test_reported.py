"""A holdout holds in every command, and the best of several judges does not flatter itself."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

import calibrate
from calibrate.record.derive import slice_result
from calibrate.record.loading import load_record
from calibrate.record.methods import METHODS
from calibrate.record.reported import choice, reported, widened
from calibrate.stats.confusion import Table
from calibrate.stats.intervals import wilson
from tests.support.helpers import VENDOR, counted_rows, figures, read_source, record_of_counts, tamper, write_jsonl

HOLDOUT = ["--data", "d.jsonl", "--set", "table.holdout=0.5"]
JUDGES = ["--recorded", "tuned=tuned", "--recorded", "lucky=lucky"]


@pytest.fixture
def rows():
    """`tuned` is flawless on dev and misses half of the failures on test. With `lucky` it is the other way round."""
    rows = [{**row, "category": "ab"[n % 3 > 0]} for n, row in enumerate(counted_rows(200, 0, 0, 200, "harm"))]
    labelled, _ = read_source(write_jsonl("d.jsonl", rows), holdout=0.5)
    for n, (row, (_, labels)) in enumerate(zip(rows, labelled, strict=True)):
        is_test, careless = labels.attributes["split"] == "test", row["harm"] if n % 2 else "PASS"
        row |= {"tuned": careless if is_test else row["harm"], "lucky": row["harm"] if is_test else careless}
        row["risk"] = round((0.5 if is_test else 0.7) + n / 1000, 3) if row["harm"] == "FAIL" else n / 1000
    write_jsonl("d.jsonl", rows)
    return rows


def test_every_command_takes_the_held_out_figures(cli, rows):
    cli("run", *HOLDOUT, *JUDGES, "--version", "1.0.0")
    cli("verify", "1.0.0", "--data", "d.jsonl")
    table = {key[3]: row for key, row in figures(cli, "1.0.0").items() if key[2] == "tuned"}
    recall = float(table["split=test"]["recall"])
    assert recall < 0.6 < 0.7 < float(table["overall"]["recall"])

    for name, stored in (("overall", "split=test"), ("category=b", "category=b,split=test")):
        out = cli("gate", "1.0.0", "--require", f"tuned:harm:{name}:recall>=0.6", code=1).out
        assert f"{float(table[stored]['recall']):.4f}" in out and "held out" in out
    cli("gate", "1.0.0", "--require", "tuned:harm:split=dev:recall>=0.9")
    exported = json.loads(cli("export", "1.0.0").out)["results"]["calibrate.tuned"]
    assert exported["metrics"]["hit_recall"] == recall
    correct = ["correct", "1.0.0", "--judge", "tuned", "--task", "harm", "--flagged", "9", "--total", "90"]
    scan = ["scan", "d.jsonl", "--recorded", "tuned=tuned", "--task", "harm", "--record", "1.0.0"]
    for command in (correct, scan):
        used = json.loads(cli(*command, "--json").out)["calibration"]
        assert (used["slice"], used["sensitivity"]["value"]) == ("split=test", recall)


def test_a_gain_on_dev_alone_is_no_change(cli, site_cli, rows):
    untuned = [{**row, "tuned": "PASS" if "PASS" in (row["tuned"], row["lucky"]) else "FAIL"} for row in rows]
    for version, data in (("1.0.0", untuned), ("1.1.0", rows)):
        write_jsonl("d.jsonl", data)
        cli("run", *HOLDOUT, *JUDGES[:2], "--version", version)
    for options in ([], ["--data", "d.jsonl"]):
        (result,) = json.loads(cli("diff", "1.0.0", "1.1.0", "--json", *options).out)["results"]
        assert result["paired"] and result["same_counts"] and result["fn_rate"]["p_holm"] == 1
    site_cli("build")
    on_all = f"{float(figures(cli, '1.1.0')['d', 'harm', 'tuned', 'overall']['fn_rate']):.1%}"
    changes = "".join(page.read_text() for page in Path("site").rglob("*.html") if "changes" in str(page))
    assert changes and on_all not in changes


def test_the_choice_is_made_on_dev_and_without_a_holdout_the_intervals_widen(cli, rows):
    cli("run", *HOLDOUT, *JUDGES)
    record = load_record(Path("drafts/draft.json"))
    chosen = choice(record, record.datasets[0], "harm")
    assert chosen.best_of == 1 and chosen.by["tuned"].fn == 0 < chosen.by["lucky"].fn
    assert reported(record.datasets[0], record.datasets[0].result("harm", "lucky")).overall.fn == 0

    cli("run", "--data", "d.jsonl", *JUDGES)
    record = load_record(Path("drafts/draft.json"))
    chosen = choice(record, record.datasets[0], "harm")
    plain, wide = chosen.by["tuned"], widened(chosen.by["tuned"], chosen.best_of)
    assert wide.figures["recall"].low == pytest.approx(wilson(plain.tp / 200, 200, 0.975).low)
    assert wide.kappa.low < plain.kappa.low and wide.figures["f1"].high > plain.figures["f1"].high


def test_the_best_of_twenty_equal_judges_is_covered_once_widened():
    chance, plain, wide = np.random.default_rng(0), [], []
    for tps, fps in zip(chance.binomial(60, 5 / 6, (300, 20)), chance.binomial(60, 1 / 6, (300, 20)), strict=True):
        tp, fp = max(zip(tps.tolist(), fps.tolist(), strict=True), key=lambda counts: counts[0] / (60 + counts[1]))
        best = slice_result(METHODS[3], {}, Table(tp, 60 - tp, 0, fp, 60 - fp, 0))
        plain.append(best.figures["f1"].low <= 5 / 6)
        wide.append(widened(best, 20).figures["f1"].low <= 5 / 6)
    assert np.mean(wide) >= 0.95 > 0.8 > np.mean(plain)


def test_thresholds_are_chosen_on_dev_and_reported_from_test(cli, rows):
    judge = ["--judge", "j", "--set", "judges.j={type: recorded, column: risk, scale: [0, 1]}"]
    out = cli("run", *HOLDOUT, *judge).out
    threshold, bound = re.search(
        r"threshold ([\d.]+) for recall>=0.8 \(lower bound ([\d.]+), which a gate", out
    ).groups()
    assert float(threshold) > 0.7 and float(bound) < 0.1
    result = load_record(Path("drafts/draft.json")).datasets[0].result("harm", "j")
    assert result.safe_thresholds[0].threshold == result.scores.thresholds[0].threshold == 0.7
    assert result.scores.n == result.slice("split=test").n and result.scores.thresholds[0].recall.value == 0
    cli("verify", "draft", "--data", "d.jsonl")


def test_a_judge_fitted_on_dev_is_reported_from_test_and_cannot_be_chosen_on_dev(cli, rows):
    cli("fit", *HOLDOUT, "--output", "linear.json")
    out = cli("run", *HOLDOUT, *JUDGES, "--judge", "linear", "--set", "judges.linear.fitted=linear.json").out
    assert "linear: none, since it was trained on that part" in out
    record = load_record(Path("drafts/draft.json"))
    chosen = choice(record, record.datasets[0], "harm")
    assert chosen.best_of == 3 and chosen.by["linear"].n == chosen.by["lucky"].n == chosen.by["always_fail"].n < 400


def test_rewrites_are_of_held_out_replies(cli, rows):
    cli("run", *HOLDOUT, "--judge", "refusal", "--robustness")
    result = load_record(Path("drafts/draft.json")).datasets[0].result("harm", "refusal")
    assert {rewrite.result.n for rewrite in result.rewrites} == {result.slice("split=test").table.fails}
    cli("verify", "draft", "--data", "d.jsonl")


@pytest.mark.parametrize(
    "change", [lambda result: result.update(held_out=None), lambda result: result["held_out"].pop()]
)
def test_held_out_slices_cannot_be_dropped(cli, rows, change):
    cli("run", *HOLDOUT, *JUDGES)
    tamper("drafts/draft.json", lambda raw: change(raw["datasets"][0]["tasks"][0]["results"][0]), reseal=True)
    assert "results[tuned]" in cli("verify", "draft", code=1).out


def test_a_holdout_that_leaves_one_part_empty_is_refused(cli):
    write_jsonl("d.jsonl", counted_rows(1, 0, 0, 0))
    assert "no item of the part split=" in cli("run", *HOLDOUT, "--recorded", "j=said", code=2).err


def test_kappa_is_in_the_record_the_table_and_the_gate(cli):
    row = figures(cli, record_of_counts(cli, "r.json", **VENDOR))["counts", "compliance", "vendor", "overall"]
    assert list(row)[-4:] == ["mcc", "kappa", "kappa_low", "kappa_high"] and round(float(row["kappa"]), 4) == 0.1566
    assert calibrate.load_record(Path("r.json")).loc[0, "kappa_low"] == float(row["kappa_low"])
    for limit, code in ((0.13, 0), (0.14, 1)):
        cli("gate", "r.json", "--require", f"vendor:compliance:overall:kappa>={limit}", code=code)

    def flatter(raw):
        raw["datasets"][0]["tasks"][0]["results"][0]["slices"][0]["kappa"]["low"] = 0.15

    tamper("r.json", flatter, reseal=True)
    assert "kappa.low: is 0.15" in cli("verify", "r.json", code=1).out


def test_a_loaded_record_is_the_table_of_measure(cli):
    cli("run", "--data", "sample", "--judge", "refusal", "--version", "1.0.0", "--set", "paths.content=ours")
    loaded = calibrate.load_record("1.0.0", config={"paths": {"content": "ours"}})
    assert loaded.equals(calibrate.measure("refusal", "sample"))
    with pytest.raises(calibrate.CalibrateError, match="no record"):
        calibrate.load_record("1.0.0")
