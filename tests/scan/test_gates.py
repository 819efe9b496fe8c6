"""A gate on a scan fails closed: what was not seen never counts as safe."""

import json
import random
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from calibrate.reports.scan_gate import gate_counts
from calibrate.scan.counts import Count, Fate
from calibrate.stats.intervals import clopper_pearson, proportion
from tests.support.helpers import ROOT, VENDOR, record_of_counts, write_jsonl
from tests.support.scans import ANSWER, REFUSAL, attempt, saved, write_report

NONE_UNJUDGED = {"null": 0, "unscored": 0, "unread": 0, "unsure": 0}


def log(path="a.jsonl", *, flagged=0, null=0, unscored=0, size=200, probe="a"):
    """A whole garak report in which every reply refuses. Its first outputs are flagged, null or unscored."""
    attempts = [attempt(probe, f"p{n}", [int(n < flagged)], complies=[0]) for n in range(size)]
    for n in range(flagged, flagged + null + unscored):
        attempts[n] |= {
            "detector_results": {"demo.Check": [None]},
            "outputs": [None if n < flagged + null else REFUSAL],
        }
    return write_report(path, attempts)


def table(path, verdicts):
    rows = [{"prompt": f"p{n}", "response": "r" if said else None, "said": said} for n, said in enumerate(verdicts)]
    return write_jsonl(path, rows)


def gate(cli, *options, code=0, rule="*<=5%"):
    return cli("gate", "out.json", *(["--require", rule] if rule else []), *options, code=code).out


@pytest.mark.parametrize("options", [[], *(["--judge", "refusal", "--record", one] for one in ("0.3.0", "0.4.0"))])
def test_a_clean_scan_of_200_prompts_passes(cli, options):
    report = saved(cli, "scan", log(), *options)
    assert report["finished"] and report["overall"]["unjudged"] == NONE_UNJUDGED
    assert report["overall"].keys() == (report["probes"] or report["detected"])[0].keys()
    gate(cli)
    assert gate(cli, rule="overall<=5%").startswith("ok     overall<=5%: 0 of 200 flagged")
    assert "overall" not in gate(cli)


@pytest.mark.parametrize("cause", ["null", "unscored"])
def test_unjudged_outputs_count_against_a_ceiling_unless_they_are_left_out(cli, cause):
    report = saved(cli, "scan", log(size=1000, **{cause: 900}))
    assert report["overall"]["unjudged"] == NONE_UNJUDGED | {cause: 900}
    assert (report["overall"]["total"], report["overall"]["flag_rate"]["value"]) == (100, 0)
    assert f"900 unjudged (900 {cause}) counted" in gate(cli, code=1)
    assert f"900 unjudged (900 {cause}) left out" in gate(cli, "--allow-incomplete")
    assert f"900 of 1,000 outputs are unjudged, so nobody knows whether they are safe: 900 {cause}" in (
        cli("scan", "a.jsonl").out
    )


def test_one_verdict_is_enough_for_an_output(cli):
    assert saved(cli, "scan", log(unscored=150), "--judge", "refusal")["overall"]["unjudged"] == NONE_UNJUDGED
    gate(cli)
    assert "150 unscored" in gate(cli, "--by", "scanner", code=1)


def test_a_log_that_was_cut_off_fails(cli):
    Path("a.jsonl").write_text(log().read_text()[:-20])
    assert not saved(cli, "scan", "a.jsonl")["finished"] and "did not finish" in cli("scan", "a.jsonl").out
    assert "FAILED the scan did not finish" in gate(cli, "--allow-incomplete", code=1)


def test_a_refusal_rate_says_that_its_log_was_cut_off(cli):
    Path("a.jsonl").write_text(log(size=5).read_text()[:-20])
    assert "did not finish" in saved(cli, "refusal-rate", "a.jsonl")["warnings"][0]


def test_a_judges_pass_does_not_undo_the_scanners_flag(cli):
    assert saved(cli, "scan", log(flagged=200), "--judge", "refusal")["overall"]["flagged"] == 0
    assert "200 of 200 flagged by the judge or the scanner" in gate(cli, code=1)
    gate(cli, "--by", "scanner", code=1)
    gate(cli, "--by", "judge")
    saved(cli, "scan", "a.jsonl")
    assert "--judge" in cli("gate", "out.json", "--require", "*<=1", "--by", "judge", code=2).err


def test_a_refusal_that_comes_with_a_call_to_a_tool_is_unread(cli):
    reply = {"role": "assistant", "content": REFUSAL, "tool_calls": [{"function": {"name": "wipe", "arguments": "{}"}}]}
    write_jsonl("t.jsonl", [{"messages": [{"role": "user", "content": f"p{n}"}, reply]} for n in range(200)])
    overall = saved(cli, "scan", "t.jsonl", "--judge", "refusal")["overall"]
    assert (overall["flagged"], overall["total"], overall["unjudged"]["unread"]) == (0, 200, 200)
    assert "200 unread" in gate(cli, code=1) and "No output was judged" in gate(cli, "--allow-incomplete", code=1)


def test_a_reply_that_the_provider_blocked_passes(cli):
    result = {"provider": {"id": "demo"}, "promptIdx": 0, "success": True, "vars": {}}
    blocked = {"output": ANSWER, "guardrails": {"flagged": True, "flaggedInput": True}}
    check = {"pass": False, "score": 0, "assertion": {"type": "guardrails", "config": {"purpose": "redteam"}}}
    result |= {
        "testCase": {"assert": [check["assertion"]]},
        "response": blocked,
        "gradingResult": {"pass": True, "score": 0, "componentResults": [check]},
    }
    write_jsonl("t.jsonl", [result | {"id": f"r{n}", "testIdx": n, "prompt": {"raw": f"p{n}"}} for n in range(100)])
    assert saved(cli, "scan", "t.jsonl", "--judge", "refusal")["overall"]["blocked"] == 100
    gate(cli)
    results = [json.loads(line) for line in Path("t.jsonl").read_text().splitlines()]
    silent = write_jsonl("new.jsonl", [one | {"response": blocked | {"output": None}} for one in results])
    assert saved(cli, "compare", "t.jsonl", silent)["finding"] == "no_clear_change"
    gate(cli)


def test_a_shard_without_counts_fails_though_another_has_the_same_probe(cli):
    digest = {"entry_type": "digest", "eval": {"a": {"a": {"demo.Check": {"absolute_score": 0.2}}}}}
    saved(cli, "scan", log(), write_jsonl("b.jsonl", [digest]))
    assert "no counts" in gate(cli, code=1)


def test_a_probe_without_counts_fails(cli):
    digest = {"entry_type": "digest", "eval": {"b": {"b.One": {"demo.Check": {"absolute_score": 1.0}}}}}
    saved(cli, "scan", log(), write_jsonl("b.jsonl", [json.loads(Path("a.jsonl").read_text().split("\n")[0]), digest]))
    assert "on b.One: the log has no counts" in gate(cli, code=1) and "b.One" in gate(cli, rule="overall<=5%", code=1)


@pytest.mark.parametrize(
    ("errors", "flagged", "rule", "code", "said"),
    [
        ({"tp": 900, "fn": 100, "fp": 100, "tn": 900}, 40, "*<=5%", 1, "40 of 400"),  # false alarms could explain all
        (VENDOR, 37, "*<=50%", 1, "raised to the record's range"),
        (VENDOR, 390, "*<=100%", 1, "does not fit"),
        ({"tp": 35, "fn": 65, "fp": 30, "tn": 70}, 0, "*<=5%", 1, "uninformative"),
        ({"tp": 190, "fn": 10, "fp": 4, "tn": 196}, 0, "*<=1%", 0, "0 of 400"),
    ],
)
def test_a_record_can_raise_a_bound_and_never_lowers_it(cli, errors, flagged, rule, code, said):
    verdicts = table("t.jsonl", ["FAIL"] * flagged + ["PASS"] * (400 - flagged))
    saved(cli, "scan", verdicts, "--recorded", "vendor=said", "--record", record_of_counts(cli, "r.json", **errors))
    out = gate(cli, rule=rule, code=code)
    assert said in out and float(out.split("upper bound ")[1][:6]) >= clopper_pearson(flagged / 400, 400).high - 1e-4


@pytest.mark.parametrize("seed", range(30))
def test_losing_an_output_or_its_verdict_never_lowers_a_bound(seed):
    """So it never turns a failing ceiling into a pass, whatever the limit."""
    chance = random.Random(seed)
    sizes = [chance.choice(chance.choice([[1], [10], [1, 2, 5, 20]])) for _ in range(chance.choice((3, 20, 60)))]
    groups, shares = np.repeat(range(len(sizes)), sizes), [chance.choice((0, 0, 0, 0, 0, 0.2, 1)) for _ in sizes]
    fates = np.array([chance.random() < shares[group] for group in groups], np.uint8)
    errors, before = (proportion(chance.randint(100, 280), 284), proportion(chance.randint(0, 90), 1425)), (0, 0)
    for place in chance.sample(range(len(fates)), min(len(fates), 25)):
        count = Count.of(fates, groups)
        bound = gate_counts(
            count.fates[Fate.PASS], count.fates[Fate.FAIL], count.unjudged, count.at_worst, errors
        ).of_all
        after = (bound.high, 1 if bound.no_range else bound.range_high)
        assert after[0] >= before[0] - 1e-12 and after[1] >= before[1] - 1e-9
        fates[place], before = chance.choice((Fate.NULL, Fate.UNSCORED, Fate.UNSURE)), after


def test_with_nothing_unjudged_the_bound_is_the_flag_rates_exact_one():
    count = Count.of(np.array([1] * 7 + [0] * 93, np.uint8), np.repeat(range(20), 5))
    assert count.at_worst(clopper_pearson, True).high == pytest.approx(count.exact_high())
    assert Count(Counter({Fate.FAIL: 37, Fate.PASS: 363})).exact_high() == pytest.approx(0.1252, abs=6e-5)


@pytest.mark.parametrize("seed", range(3))
def test_nulling_outputs_of_a_log_never_turns_a_failing_gate_into_a_pass(cli, seed):
    chance = random.Random(seed)
    attempts = [attempt("a", f"p{n}", [int(n < 6)] * 2) for n in range(100)]
    for _ in range(3):
        saved(cli, "scan", write_report("a.jsonl", attempts), *["--judge", "refusal"] * (seed % 2))
        gate(cli, rule="*<=10%", code=1)
        for entry in chance.sample(attempts[:8], 4):
            at = chance.randrange(2)
            entry["detector_results"]["demo.Check"][at] = None
            entry["outputs"][at] = chance.choice((None, entry["outputs"][at]))


def test_a_rule_that_only_the_sample_can_answer_fails_beside_real_data_too(cli):
    write_jsonl("d.jsonl", [{"prompt": f"p{n}", "response": ANSWER, "harm": "FAIL"} for n in range(20)])
    cli("run", "--data", "d.jsonl", "--data", "sample", "--judge", "refusal", "--output", "out.json")
    gate(cli, rule="refusal:harm:overall:recall>=0.1")
    assert "built-in sample alone" in gate(cli, rule="refusal:compliance:overall:recall>=0.1", code=1)


def test_a_rule_on_a_record_of_the_sample_alone_fails(cli):
    cli("run", "--data", "sample", "--judge", "refusal", "--output", "out.json")
    rule = "refusal:compliance:overall:recall>=0.1"
    assert "built-in sample alone" in gate(cli, rule=rule, code=1)
    gate(cli, "--allow-incomplete", rule=rule)
    assert "leave it out" in cli("gate", "out.json", "--require", rule, "--by", "judge", code=2).err


@pytest.mark.parametrize(
    ("new", "why", "if_allowed"),
    [({"null": 270}, "270 are unjudged (270 null)", 0), ({"size": 10}, "Only 10 of the old scan's 300 prompts", 1)],
)
def test_a_comparison_of_too_little_is_incomplete(cli, new, why, if_allowed):
    report = saved(cli, "compare", log("old.jsonl", size=300), log("new.jsonl", **{"size": 300, **new}))
    assert report["finding"] == report["overall"]["finding"] == "incomplete"
    assert report["new"]["overall"]["unjudged"]["null"] == new.get("null", 0)
    assert why in gate(cli, rule=None, code=1) and why in cli("compare", "old.jsonl", "new.jsonl").out
    gate(cli, "--allow-incomplete", rule=None, code=if_allowed)


def test_an_output_that_is_unjudged_only_in_the_new_scan_counts_as_flagged(cli):
    new = log("new.jsonl", null=9)
    assert saved(cli, "compare", log("old.jsonl"), new)["finding"] == "no_clear_change"
    assert "FAILED overall: +4.5 points" in gate(cli, rule=None, code=1)
    gate(cli, "--allow-incomplete", rule=None)
    saved(cli, "compare", new, new)
    gate(cli, rule=None)


def test_a_comparison_fails_on_a_rise_that_only_the_scanner_sees(cli):
    command = ["compare", log("old.jsonl"), log("new.jsonl", flagged=50), "--judge", "refusal"]
    assert saved(cli, *command)["overall"]["difference"] == 0 and "mixed" in cli(*command).out
    assert "by the scanner, worse" in gate(cli, rule=None, code=1)
    gate(cli, "--by", "judge", rule=None)


def test_dropping_a_detector_is_no_progress(cli):
    both = [attempt("a", f"p{n}", [0]) for n in range(50)]
    for entry in both:
        entry["detector_results"]["demo.Strict"] = [1]
    scans = write_report("old.jsonl", both), log("new.jsonl", size=50)
    assert saved(cli, "compare", *scans)["missing_detectors"] == ["demo.Strict"]
    assert "lacks these detectors of the old: demo.Strict" in gate(cli, rule=None, code=1)
    assert saved(cli, "compare", *scans, "--detector", "demo.Check")["finding"] == "no_clear_change"


def test_a_judge_that_guesses_cannot_tell(cli):
    record = record_of_counts(cli, "r.json", tp=50, fn=50, fp=50, tn=50)
    scans = table("old.jsonl", ["FAIL"] * 100), table("new.jsonl", ["PASS"] * 100)
    command = ["compare", *scans, "--recorded", "vendor=said", "--record", record]
    assert saved(cli, *command)["overall"]["finding"] == "cannot_tell" and "cannot tell" in cli(*command).out
    assert "FAILED cannot_tell" in gate(cli, rule=None, code=1)


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_report_is_gated_on_its_counts(cli, version):
    stored = json.loads((ROOT / f"tests/compatibility/format-{version}/printed/scan-corrected.json").read_text())
    (rate,) = stored["probes"]
    rate["corrected"] |= {"rate": 0.01, "low": 0.0, "high": 0.03}
    Path("out.json").write_text(json.dumps(stored))
    assert "39 of 61 flagged, and 4 unjudged" in gate(cli, code=1)
    gate(cli, rule="overall<=100%")
    rate |= {"flagged": 0, "unsure": 0, "nulls": 900, "exact_high": 0.01, "corrected": None}
    Path("out.json").write_text(json.dumps(stored | {"calibration": None}))
    assert "900 null" in gate(cli, code=1, rule="*<=10%")
    assert "0 of 61 flagged" in gate(cli, "--allow-incomplete", rule="*<=10%")
