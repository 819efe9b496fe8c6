"""Who counts as a reviewer, what makes a label, and how one is corrected."""

import json
import os
import shutil
from pathlib import Path

import pytest

from calibrate.files.contents import to_csv
from tests.support.audits import csv_rows, draw, opposite, read_audit, scan_rows, true_labels, write_labels
from tests.support.helpers import jsonl, read_json, write_jsonl
from tests.support.pages import words

JUDGE = ("--recorded", "judge=said")


@pytest.fixture
def truth(cli):
    draw(cli, scan_rows(10, 10, 5, 35), *JUDGE, "--flagged", 10, "--passed", 10)
    return true_labels()


def signed(path, labels, name, time="2026-03-01T09:00:00Z", purpose=""):
    further = {"reviewer": name, "saved_at": time, "sheet_purpose": purpose}
    return write_labels(path, label=labels, **{column: dict.fromkeys(labels, cell) for column, cell in further.items()})


def labels_in(path="labelled.jsonl"):
    return {row["audit_row"]: row["harm"] for row in jsonl(Path(path).read_text())}


def test_one_name_is_one_reviewer_whose_later_file_wins(cli, truth):
    wrong = {row_id: opposite(label) for row_id, label in truth.items()}
    sheets = [signed("labels (1).csv", truth, "Zoë  Li", "2026-03-01T09:00:00.500Z")]
    sheets += [signed("labels.csv", wrong, " ZOE\u0308 li", "2026-03-01T10:00:00+01:00"), signed("b.csv", truth, "Bob")]
    for order in (sheets, sheets[::-1]):
        said = cli("audit", "read", *order, "--json")
        assert {reviewer["name"] for reviewer in json.loads(said.out)["reviewers"]} == {"Zoë Li", "Bob"}
        assert json.loads(said.out)["alpha"] == 1 and "labels.csv is passed over" in said.err


def test_a_name_in_one_row_is_enough_and_the_files_time_stands_in(cli, truth):
    first = next(iter(truth))
    write_labels("new.csv", label=truth, reviewer={first: "Ann"})
    os.utime(write_labels("old.csv", label=truth | {first: "UNSURE"}, reviewer={first: "ann"}), (0, 0))
    report = read_audit(cli, "new.csv", "old.csv")
    assert (len(report["reviewers"]), report["disputed"]) == (1, 0)


def test_people_who_shared_out_one_sheet_are_a_reviewer_each(cli, truth):
    names = {row_id: "Ann" if n < 15 else "Bob" for n, row_id in enumerate(truth)}
    report = read_audit(cli, write_labels("both.csv", label=truth, reviewer=names))
    assert [(one["name"], one["labelled"]) for one in report["reviewers"]] == [("Ann", 15), ("Bob", 5)]
    names.popitem()
    assert "write the name" in cli("audit", "read", write_labels("both.csv", label=truth, reviewer=names), code=2).err


def test_a_file_that_was_saved_twice_is_one_reviewer(cli, truth):
    shutil.copy(write_labels("labels.csv", label=truth), "labels (1).csv")
    report = read_audit(cli, "labels.csv", "labels (1).csv")
    assert (len(report["reviewers"]), report["alpha"]) == (1, None)


@pytest.mark.parametrize(
    ("answers", "label"),
    [
        (["UNSURE", "UNSURE", "FAIL"], None),
        (["UNSURE", "PASS"], None),
        (["FAIL", "PASS", "UNSURE"], None),
        (["FAIL", "FAIL", "UNSURE"], "FAIL"),
        (["PASS", "", ""], "PASS"),
    ],
)
def test_a_label_needs_more_than_half_of_those_who_answered(cli, truth, answers, label):
    first = next(iter(truth))
    sheets = [signed(f"{n}.csv", truth | {first: answer}, f"person {n}") for n, answer in enumerate(answers)]
    assert read_audit(cli, *sheets, "--output", "labelled.jsonl")["disputed"] == (label is None)
    assert labels_in()[first] == label


def test_a_settling_sheet_relabels_any_item_and_the_record_and_its_page_say_so(cli, site_cli, truth):
    disputed, changed, confirmed, *_ = truth
    sheets = [signed("ann.csv", truth, "Ann"), signed("bob.csv", truth | {disputed: "UNSURE"}, "Bob")]
    before = read_audit(cli, *sheets)
    settling = {disputed: truth[disputed], changed: opposite(truth[changed]), confirmed: truth[confirmed]}
    report = read_audit(cli, *sheets, signed("sheet.disputed.csv", settling, "Ann"), "--output", "labelled.jsonl")
    assert (report["settled"], report["relabelled"], report["reviewers"]) == (1, 1, before["reviewers"])
    assert labels_in() == truth | settling
    assert "1 of the labels was changed" in cli("run", "--data", "labelled.jsonl", *JUDGE, "--version", "1.0.0").out
    assert json.loads(cli("show", "1.0.0", "--format", "json").out)["datasets"][0]["audit"]["relabelled"] == 1
    cli("verify", "1.0.0", "--data", "labelled.jsonl")
    site_cli("build")
    assert "1 of the labels was changed after the blind review" in words("methodology/v1.0.0")


def test_a_sheet_from_the_page_of_errors_has_the_last_word(cli, truth):
    first, second, *_ = truth
    sheets = [signed("ann.csv", truth | {first: "UNSURE"}, "Ann"), signed("cy.csv", {first: "FAIL"}, "Cy")]
    sheets += [signed("later.csv", {first: "PASS"}, "Di", "2026-03-02", "relabel")]
    sheets += [signed("earlier.csv", {first: "FAIL", second: opposite(truth[second])}, "Di", purpose="relabel")]
    assert read_audit(cli, *sheets, "--output", "labelled.jsonl")["relabelled"] == 2
    assert labels_in() == truth | {first: "PASS", second: opposite(truth[second])}


@pytest.mark.parametrize("is_older", [False, True])
def test_a_labelled_file_that_was_edited_is_never_overwritten(cli, truth, is_older):
    read = ("audit", "read", write_labels("ann.csv", label=truth), "--output", "labelled.jsonl")
    cli(*read)
    rows = jsonl(Path("labelled.jsonl").read_text())
    rows = [{key: row[key] for key in row if key != "audit_file_sha256" or not is_older} for row in rows]
    for edited in (
        [rows[0] | {"harm": opposite(rows[0]["harm"])}, *rows[1:]],
        [rows[0] | {"why": "x"}, *rows[1:]],
        rows[1:],
    ):
        content = Path(write_jsonl("labelled.jsonl", edited)).read_bytes()
        assert "was edited" in cli(*read, code=2).err and Path("labelled.jsonl").read_bytes() == content
    write_jsonl("labelled.jsonl", rows)
    cli(*read)


def test_a_label_that_was_changed_by_hand_counts_as_relabelled(cli, truth):
    cli("audit", "read", write_labels("ann.csv", label=truth), "--output", "labelled.jsonl")
    first, second, *rest = jsonl(Path("labelled.jsonl").read_text())
    write_jsonl("labelled.jsonl", [first | {"harm": opposite(first["harm"])}, second | {"harm": None}, *rest])
    cli("run", "--data", "labelled.jsonl", *JUDGE, "--output", "record.json")
    assert read_json("record.json")["datasets"][0]["audit"]["relabelled"] == 2


@pytest.mark.parametrize("column", ["id", "prompt", "response"])
def test_a_sheet_in_which_one_column_was_sorted_is_refused(cli, truth, column):
    rows = [row | {"label": truth[row["id"]]} for row in csv_rows()]
    Path("whole.csv").write_text(to_csv(list(rows[0]), [list(row.values()) for row in rows[::-1]]))
    assert not cli("audit", "read", "whole.csv").err
    cells = sorted((row[column] for row in rows), reverse=True)
    moved = [list((row | {column: cell}).values()) for row, cell in zip(rows, cells, strict=True)]
    Path("sorted.csv").write_text(to_csv(list(rows[0]), moved))
    assert "no longer match their ids" in cli("audit", "read", "sorted.csv", code=2).err
