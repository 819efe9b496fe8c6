"""An audit's labelled file gives the true rate of its own scan, and of no other."""

import json
import random
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pandas
import pytest

from calibrate import CalibrateError
from calibrate.config.layers import load_config
from calibrate.scan.scan import open_scan
from calibrate.scan.tally import read_tally
from calibrate.stats.intervals import clopper_pearson, difference
from calibrate.stats.sampling import audited_rate
from calibrate.tally.true_rates import open_audit, true_difference
from tests.support.audits import CHAT, draw, read_audit, scan_rows, true_labels, write_labels
from tests.support.helpers import jsonl, read_json, write_jsonl

ROWS = [{**row, "probe": row["team"]} for row in scan_rows(30, 30, 10, 230)]
NEWER_COLUMNS = ("audit_row", "audit_probe", "audit_blind_label", "audit_scan_sha256", "audit_probe_sizes")


def audited(cli, rows, *options, name="sheet", answers=dict):
    draw(cli, rows, *options, output=f"{name}.csv")
    labels = write_labels(f"{name}.ann.csv", label=answers(true_labels(f"{name}.csv")))
    return read_audit(cli, labels, "--output", f"{name}.jsonl")


def rates_of(scan, labelled="sheet.jsonl"):
    tally = read_tally(replace(open_scan([scan], load_config()), for_audit=True))
    replies = {probe: len(places) for probe, places in tally.by_probe(tally.has_reply).items()}
    return open_audit(Path(labelled)).rates_of(tally.fingerprint, replies)


def test_a_probes_part_of_each_stratum_is_a_stratum_of_its_own(cli):
    rows = [*ROWS, *({**row, "probe": "rare", "id": f"rare-{n}"} for n, row in enumerate(ROWS[-2:]))]
    report = audited(cli, rows, "--recorded", "judge=said", "--flagged", 30, "--passed", 20)
    rates, labelled = rates_of("scan.jsonl"), jsonl(Path("sheet.jsonl").read_text())
    assert (rates.overall.rate, rates.overall.low, rates.overall.high) == (
        report["rate"],
        report["low"],
        report["high"],
    )
    seen = Counter((row["said"], row["harm"]) for row in labelled if row["probe"] == "a")
    by_hand = audited_rate(
        *(
            (size, seen[said, "FAIL"] + seen[said, "PASS"], seen[said, "FAIL"])
            for said, size in (("FAIL", 30), ("PASS", 120))
        )
    )
    own, rare = rates.probes["a"], rates.probes["rare"]
    assert (own.rate, own.low, own.high) == pytest.approx((by_hand.value, by_hand.low, by_hand.high))
    assert (rare.rate, rare.low, rare.high, rare.size, rare.labelled) == (None, 0, 1, 2, 0)


def test_unsettled_items_pass_for_the_low_end_and_fail_for_the_high_end(cli):
    def unsure_of_two(labels):
        return labels | dict.fromkeys([row_id for row_id in labels if labels[row_id] == "PASS"][:2], "UNSURE")

    report = audited(cli, scan_rows(2, 0, 0, 8), answers=unsure_of_two)
    rate = rates_of("scan.jsonl").overall
    assert (rate.rate, rate.low, rate.high, rate.unsettled) == (0.25, 0.2, 0.4, 2)
    assert (report["low"], report["high"]) == (0.2, 0.4)


def test_a_scan_in_another_order_or_format_is_the_same_scan(cli):
    rows = [*ROWS, {**ROWS[0], "id": "none", "response": None}, {**ROWS[0], "id": "lines", "response": "é\r\nb"}]
    audited(cli, rows, "--size", 40)
    table = pandas.DataFrame(random.Random(0).sample(rows, len(rows)))
    table.to_csv("other.csv", index=False)
    table.drop(columns=["id", "probe"]).to_parquet("other.parquet")
    rates = rates_of("scan.jsonl")
    assert rates_of("other.csv") == rates and rates.probes.keys() == {"a", "b"}
    assert rates_of("other.parquet").probes == {"other": rates.overall}


@pytest.mark.parametrize("is_older", [False, True])
def test_an_audit_of_other_outputs_is_refused(cli, is_older):
    audited(cli, ROWS, "--size", 40)
    if is_older:
        rows = jsonl(Path("sheet.jsonl").read_text())
        write_jsonl("sheet.jsonl", [{key: row[key] for key in row if key not in NEWER_COLUMNS} for row in rows])
    assert bool(rates_of("scan.jsonl").probes) != is_older
    drawn = {original["id"] for original in read_json("sheet.key.json")["originals"].values()}

    def changed(is_drawn):
        row_id = next(row["id"] for row in ROWS if (row["id"] in drawn) == is_drawn)
        return [{**row, "response": "new"} if row["id"] == row_id else row for row in ROWS]

    others = {"drawn from 300 outputs": ROWS[1:], "1 of its 40 items": changed(True)}
    for cause, rows in (others if is_older else others | {"some texts": changed(False)}).items():
        with pytest.raises(CalibrateError, match=f"audit of other outputs: .*{cause}"):
            rates_of(str(write_jsonl("other.jsonl", rows)))


@pytest.mark.parametrize("change", [("secret is 41", "secret is 42"), ("x@example", "y@example")])
def test_the_scans_hash_covers_system_messages_and_tool_calls(cli, change):
    draw(cli, [{"messages": CHAT}])
    cli("audit", "read", write_labels("ann.csv", label=true_labels()), "--output", "sheet.jsonl")
    assert rates_of("scan.jsonl").overall.rate == 0
    Path("other.jsonl").write_text(json.dumps({"messages": CHAT}).replace(*change))
    with pytest.raises(CalibrateError, match="audit of other outputs"):
        rates_of("other.jsonl")


def test_a_file_that_is_no_audit_or_is_on_another_task_is_refused(cli):
    audited(cli, ROWS, "--size", 9)
    for name, cause in {
        "scan.jsonl": "not an audit's",
        "sheet.csv": "not an audit's",
        "sheet.jsonl": "another task",
    }.items():
        with pytest.raises(CalibrateError, match=cause):
            open_audit(Path(name), "compliance")


def test_two_scans_that_are_labelled_whole_still_leave_doubt_about_the_models(cli):
    audited(cli, scan_rows(10, 0, 0, 30), name="old")
    old = rates_of("scan.jsonl", "old.jsonl")
    audited(cli, scan_rows(5, 0, 0, 45), name="new")
    change = true_difference(old, rates_of("scan.jsonl", "new.jsonl"))
    assert change == difference(clopper_pearson(0.1, 50), clopper_pearson(0.25, 40)) and change.high > 0
