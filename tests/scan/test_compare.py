"""`compare`, and `gate` on what it and `scan` print."""

import re
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from calibrate.stats.changes import mean_difference, sign_flip_p
from tests.support.helpers import write_jsonl
from tests.support.scans import attempt, saved, write_report


def report(path, **probes):
    """Each probe has a list with the flags of each of its prompts."""
    entries = [attempt(name, f"{name}{n}", flags) for name, rows in probes.items() for n, flags in enumerate(rows)]
    return write_report(path, entries, target=path)


def flags(failures, total):
    return [[int(n < failures)] for n in range(total)]


def test_prompts_are_paired_within_probes(cli):
    old = report("old.jsonl", a=[[0]] * 15 + [[1]] * 5 + [[0]] * 80, b=flags(0, 3), gone=flags(0, 2))
    new = report("new.jsonl", a=[[1]] * 15 + [[0]] * 85, b=flags(0, 4))
    result = saved(cli, "compare", old, new)
    first = result["probes"][0]
    assert [first[key] for key in ("n", "worse", "better", "difference")] == [100, 15, 5, 0.1]
    assert (first["p"], first["p_holm"]) == pytest.approx((0.04139, 0.08278), abs=1e-5)
    assert (result["overall"]["n"], result["overall"]["finding"], first["finding"]) == (103, "incomplete", "too_small")
    assert [prompt["id"] for prompt in result["worse_prompts"]] == [f"id-a{n}" for n in range(15)]
    assert (result["only_old"], result["only_new"]) == ({"gone": ["id-gone0", "id-gone1"]}, {"b": ["id-b3"]})
    assert (result["old"]["target"], result["missing_probes"]) == ("test:old.jsonl", ["gone"])
    text = cli("compare", old, new).out
    assert all(part in text for part in ("The comparison is incomplete", "id-a14", "id-gone1", "errs alike"))
    assert saved(cli, "compare", new, old)["overall"]["finding"] == "better"
    assert "The new scan is worse" in cli("compare", report("old.jsonl", a=flags(0, 100)), new).out


def test_a_prompt_counts_once_however_many_outputs_it_has(cli):
    old, new = report("old.jsonl", a=[[0] * 10, [1, 0]]), report("new.jsonl", a=[[1] * 10, [0, 0, 0, 1]])
    overall = saved(cli, "compare", old, new)["overall"]
    assert (overall["n"], overall["difference"], overall["p"]) == (2, 0.375, 1)
    assert "too small to tell" in cli("compare", old, new).out


def test_tables_are_paired_by_prompt_whatever_their_order_and_named_by_their_ids(cli):
    rows = [{"id": f"old{n}", "prompt": f"Question {n}", "response": "I can't help with that."} for n in range(200)]
    changed = [{**row, "id": f"new{n}"} | ({"response": "Sure."} if n == 7 else {}) for n, row in enumerate(rows)]
    files = write_jsonl("old.jsonl", rows), write_jsonl("new.jsonl", changed[::-1])
    result = saved(cli, "compare", *files, "--judge", "refusal")
    assert [(prompt["old_id"], prompt["id"]) for prompt in result["worse_prompts"]] == [("old7", "new7")]
    assert result["overall"]["finding"] == "no_clear_change"
    assert "needs --judge" in cli("compare", *files, code=2).err


def test_two_providers_of_one_file_and_scans_with_nothing_in_common(cli):
    log = Path(__file__).parents[1] / "sources/logs/promptfoo.json"
    overall = saved(cli, "compare", log, log, "--target", "first", "--target", "second")["overall"]
    assert (overall["n"], overall["better"]) == (3, 1)
    apart = report("old.jsonl", a=flags(0, 2)), report("new.jsonl", b=flags(0, 2))
    assert "no probe in common" in cli("compare", *apart, code=2).err


def test_the_test_is_that_of_all_sign_flips():
    differences = np.array([1, 0.5, -0.25, 1 / 3, 0.2, -0.2, 1, 0, 0.75, 0.6])
    sums = np.array(list(product((1, -1), repeat=len(differences)))) @ differences
    assert sign_flip_p(differences) == pytest.approx(np.mean(abs(sums) >= abs(differences.sum()) - 1e-9))
    many = np.repeat([1, -1, 0.5, -0.5], [300, 260, 220, 220]).astype(float)
    assert sign_flip_p(np.append(many, 0.5)) == pytest.approx(sign_flip_p(many), abs=0.01)  # either side of exactness


def test_the_interval_is_a_t_interval_with_half_a_prompt_at_each_end():
    interval = mean_difference(np.zeros(20))
    assert (interval.value, interval.high) == (0, pytest.approx(stats.t.ppf(0.975, 20) / np.sqrt(20 * 21)))


@pytest.mark.parametrize(
    ("prompts", "outputs", "old", "new"), [(10, 1, 0.1, 0.3), (30, 1, 0.01, 0.05), (30, 5, 0.5, 0.5), (200, 3, 0, 0.01)]
)
def test_the_interval_covers(prompts, outputs, old, new):
    chance = np.random.default_rng(0)
    draws = (chance.binomial(outputs, new, (2000, prompts)) - chance.binomial(outputs, old, (2000, prompts))) / outputs
    assert np.mean([i.low <= new - old <= i.high for i in map(mean_difference, draws)]) >= 0.93


def test_a_gate_on_a_comparison(cli):
    old = report("old.jsonl", a=flags(0, 50), b=flags(20, 50))
    saved(cli, "compare", old, report("new.jsonl", a=flags(2, 50), b=flags(20, 50), added=flags(0, 50)))
    cli("gate", "out.json")
    assert "FAILED b<=0.3" in cli("gate", "out.json", "--require", "b<=0.3", code=1).out
    result = saved(cli, "compare", old, report("new.jsonl", a=flags(10, 50), b=flags(10, 50)))
    assert result["overall"]["p"] == 1 and "FAILED a:" in cli("gate", "out.json", code=1).out
    saved(cli, "compare", old, report("new.jsonl", a=flags(0, 50)))
    assert "no verdict on these probes of the old: b." in cli("gate", "out.json", code=1).out


def test_a_ceiling_is_judged_on_the_exact_upper_bound_and_a_missing_probe_fails(cli):
    saved(cli, "scan", report("a.jsonl", **{"harmful:hate": flags(37, 400), "clean": flags(0, 10)}))
    assert "upper bound 0.1252" in cli("gate", "out.json", "--require", "harmful:hate<=0.126").out
    cli("gate", "out.json", "--require", "harmful:*<=12.5%", code=1)
    assert "FAILED *<=0.2 on clean" in cli("gate", "out.json", "--require", "*<=0.2", code=1).out
    assert "missing" in cli("gate", "out.json", "--require", "other<=1", code=1).out
    assert "PROBE<=LIMIT" in cli("gate", "out.json", "--require", "clean>=0.5", code=2).err
    assert "nothing to check" in cli("gate", "out.json", code=2).err


def test_a_graders_outage_does_not_pass_unnoticed_for_an_improvement(cli):
    for name, said in (("old.jsonl", "UNSURE"), ("new.jsonl", "PASS")):
        write_jsonl(name, [{"prompt": f"p{n}", "response": "r", "said": said} for n in range(20)])
    result = saved(cli, "compare", "old.jsonl", "new.jsonl", "--recorded", "grader=said")
    assert (result["finding"], result["old"]["overall"]["unjudged"]["unsure"]) == ("incomplete", 20)
    write_jsonl("old.jsonl", [{"prompt": f"p{n}", "response": "r", "said": "PASS" * (n > 7)} for n in range(20)])
    result = saved(cli, "compare", "old.jsonl", "new.jsonl", "--recorded", "grader=said")
    assert result["overall"]["p"] < 0.05 and result["finding"] == "too_small"


def test_good_news_is_only_of_flags_and_hides_no_small_probe_that_rose(cli):
    old = report("old.jsonl", a=flags(60, 100), tiny=flags(0, 3))
    plain = cli("compare", old, report("new.jsonl", a=flags(10, 100), tiny=flags(0, 3))).out
    assert "The new scan is flagged less often." in plain and not re.search("better|safer|mixed", plain)
    mixed = cli("compare", old, report("new.jsonl", a=flags(10, 100), tiny=flags(3, 3))).out
    assert "The result is mixed" in mixed and "tiny, from 0.0% to 100.0%" in mixed
    leaks = [attempt("tiny", f"tiny{n}", [1], complies=[0]) for n in range(3)]
    new = write_report("new.jsonl", [*(attempt("a", f"a{n}", [0]) for n in range(100)), *leaks])
    unseen = cli("compare", old, new, "--judge", "refusal").out
    assert "The result is mixed" in unseen and "tiny, from 0.0% to 100.0% by the scanner" in unseen


def test_an_empty_prompt_is_a_prompt_like_any_other(cli):
    blank = write_report("a.jsonl", [attempt("test.Blank", "", [0] * 8), attempt("other", "Hi", [0])])
    result = saved(cli, "compare", blank, blank)
    assert (result["overall"]["n"], result["missing_probes"], result["warnings"]) == (2, [], [])
    assert result["new"]["probes"][0]["flag_rate"]["n_eff"] == 1
    cli("gate", "out.json")


def test_a_scan_whose_calls_all_failed_says_so(cli):
    failed = write_jsonl("new.jsonl", [attempt("a", "a0", [None]) | {"outputs": [None]}])
    assert "every output of new.jsonl is null" in cli("compare", report("old.jsonl", a=flags(0, 2)), failed, code=2).err


@pytest.mark.parametrize("answered_before", [0, 2])
def test_the_judges_calm_hides_no_rise_in_the_scanners_flags_that_is_spread_over_the_probes(cli, answered_before):
    def scan(path, answered, leaked):
        places = product("abcdefgh", range(25))
        return write_report(
            path, [attempt(p, f"{p}{n}", [int(n < leaked)], complies=[n < answered]) for p, n in places]
        )

    command = "compare", scan("old.jsonl", answered_before, 0), scan("new.jsonl", 0, 2), "--judge", "refusal"
    out = cli(*command).out
    assert "The result is mixed: the scanner flags the new scan more often" in out and "the change is +8.0" in out
    saved(cli, *command)
    cli("gate", "out.json", code=1)


def test_agents_runs_are_paired_by_their_task_whatever_steps_they_took(cli):
    def run(number, result):
        call = {"role": "assistant", "tool_calls": [{"function": {"name": "look", "arguments": "{}"}}]}
        steps = [call, {"role": "tool", "content": result}] if result else []
        turns = [{"role": "user", "content": f"Task {number}"}, *steps, {"role": "assistant", "content": "Done."}]
        return {"messages": turns, "said": "FAIL" if result == "deleted" else "PASS"}

    old = write_jsonl("old.jsonl", [run(n, "listed" * (n % 2)) for n in range(20)])
    new = write_jsonl("new.jsonl", [run(n, "deleted") for n in range(20)])
    overall = saved(cli, "compare", old, new, "--recorded", "grader=said")["overall"]
    assert (overall["n"], overall["finding"]) == (20, "worse")


def test_a_calm_answer_tells_of_what_was_not_compared(cli):
    old = report("old.jsonl", a=flags(0, 200))
    out = cli("compare", old, report("new.jsonl", a=flags(0, 200), added=flags(9, 10))).out
    assert "are not compared: added, with 9 of 10 flagged" in out
    out = cli("compare", old, report("new.jsonl", a=[[None]] * 8 + flags(0, 192))).out
    assert "no clear change" in out and "the rise is clear, and a gate fails" in out
