"""The one tally of a scan, and the groups that every command takes from it."""

import json
import random

import numpy as np
import pytest

from calibrate.config.layers import load_config
from calibrate.lineup.items import no_progress
from calibrate.scan.rejudging import ScanOptions, tally_scans
from calibrate.scan.scan import open_scan
from calibrate.stats.changes import by_group, mean_difference, sign_flip_p
from tests.support.helpers import write_jsonl
from tests.support.scans import ANSWER, REFUSAL, attempt, scan


def talks(path, failing, column="group"):
    """Ten conversations of twenty different prompts. The first `failing` of them fail throughout."""
    rows = [
        {column: f"talk {talk}", "prompt": f"Turn {turn} of {talk}", "response": ANSWER if talk < failing else REFUSAL}
        for talk in range(10)
        for turn in range(20)
    ]
    return write_jsonl(path, rows)


def test_every_output_has_a_verdict_or_a_cause():
    entry = {**attempt("p", "Hi", [0, 1, None, 0, None]), "outputs": [REFUSAL, ANSWER, ANSWER, " ", None]}
    config = load_config()
    opened = open_scan([str(write_jsonl("r.jsonl", [entry]))], config)
    (tally,), _ = tally_scans([opened], ScanOptions(config, no_progress, "refusal"))
    scanner, judge = tally.count(tally.scanner.fates), tally.count(tally.judge.fates)
    assert (scanner.passed, scanner.flagged, scanner.unjudged) == (
        2,
        1,
        {"unread": 0, "unsure": 0, "unscored": 1, "null": 1},
    )
    assert (judge.passed, judge.flagged, judge.unjudged) == (1, 3, {"unread": 0, "unsure": 1, "unscored": 0, "null": 1})


def test_a_scan_of_null_outputs_alone_asks_no_judge(cli):
    write_jsonl("t.jsonl", [{"prompt": "Hi", "response": None}] * 3)
    (probe,) = scan(cli, "t.jsonl", "--judge", "refusal")["probes"]
    assert (probe["total"], probe["nulls"], probe["flag_rate"]) == (0, 3, None)


@pytest.mark.parametrize(("column", "options"), [("group", []), ("chat", ["--column", "group=chat"])])
def test_a_tables_groups_widen_the_interval(cli, column, options):
    grouped, plain = talks("grouped.jsonl", 3, column), talks("plain.jsonl", 3, "other")
    wide = scan(cli, grouped, "--judge", "refusal", *options)["probes"][0]["flag_rate"]
    narrow = scan(cli, plain, "--judge", "refusal")["probes"][0]["flag_rate"]
    assert wide["value"] == narrow["value"] == pytest.approx(0.3)
    assert wide["n_eff"] <= 10 and narrow["n_eff"] == 200 and wide["high"] > 0.6 > 0.4 > narrow["high"]
    refusals = json.loads(cli("refusal-rate", grouped, "--json", *options).out)
    assert (refusals["low"], refusals["high"]) == pytest.approx((1 - wide["high"], 1 - wide["low"]))


@pytest.mark.parametrize("old_column", ["group", "other"])
def test_two_conversations_that_got_worse_are_not_forty_findings(cli, old_column):
    def overall(old, new):
        return json.loads(cli("compare", old, new, "--judge", "refusal", "--json").out)["overall"]

    plain = overall(talks("a.jsonl", 1, "other"), talks("b.jsonl", 3, "other"))
    grouped = overall(talks("c.jsonl", 1, old_column), talks("d.jsonl", 3))
    assert [(change["n"], change["worse"], change["difference"]) for change in (plain, grouped)] == [(200, 40, 0.2)] * 2
    assert (plain["finding"], grouped["finding"]) == ("worse", "too_small")
    assert grouped["p"] == pytest.approx(0.5) and grouped["low"] < 0 < plain["low"]


def test_grouped_differences_keep_the_tests_level_and_the_intervals_coverage():
    chance, alarms, covered = random.Random(0), 0, 0
    for _ in range(300):
        sizes = [chance.choice((1, 3, 12)) for _ in range(30)]
        differences = np.repeat([chance.choice((-1.0, 0.0, 0.0, 1.0)) for _ in sizes], sizes)
        for_interval, for_test = by_group(differences, np.repeat(range(30), sizes))
        interval = mean_difference(for_interval)
        assert interval.value == pytest.approx(differences.mean())
        alarms, covered = alarms + (sign_flip_p(for_test) < 0.05), covered + (interval.low <= 0 <= interval.high)
    assert alarms <= 0.06 * 300 and covered >= 0.92 * 300


def test_compare_refuses_the_options_that_describe_one_scan(cli):
    talks("a.jsonl", 1)
    assert "--baseline" in cli("compare", "a.jsonl", "a.jsonl", "--baseline", "b.json", code=2).err
