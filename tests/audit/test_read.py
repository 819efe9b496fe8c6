import json
from pathlib import Path
from unittest.mock import ANY

import openpyxl
import pytest

from calibrate.audit.key import sheet_ids
from calibrate.files.contents import to_csv
from calibrate.verdicts import Item
from tests.support.audits import csv_rows, draw, opposite, read_audit, scan_rows, true_labels, write_labels
from tests.support.helpers import jsonl, read_json

AWKWARD = ["=1+1", "- a list\n- of two", "007", "  padded ", "1/2", '"quoted", he said', "né 😀"]


@pytest.fixture
def truth(cli):
    """The true labels of a sheet with 20 flagged and 20 passed items."""
    draw(cli, scan_rows(20, 20, 10, 110), "--recorded", "judge=said", "--flagged", 20, "--passed", 20)
    return true_labels()


def with_slips(labels, count, start=0):
    return labels | {row_id: opposite(labels[row_id]) for row_id in list(labels)[start : start + count]}


def labelled_rows(path="labelled.jsonl"):
    return jsonl(Path(path).read_text())


def test_the_rate_of_a_worked_example(cli):
    draw(cli, scan_rows(), "--recorded", "judge=said", "--flagged", 150, "--passed", 150)
    labels = {"flagged": iter(["fail"] * 60 + ["pass"] * 90), "passed": iter(["FAIL"] * 3 + ["PASS"] * 147)}
    filled = [f"{row_id.upper()};{next(labels[name])}" for row_id, name in read_json("sheet.key.json")["rows"].items()]
    Path("sheet.csv").write_text("\n".join(["ID;Label", *reversed(filled)]))
    report = read_audit(cli, "sheet.csv")
    assert [report[name] for name in ("rate", "low", "high")] == pytest.approx([0.1530, 0.1246, 0.1896], abs=6e-5)
    assert report["flagged"] == {"size": 1750, "labelled": 150, "failures": 60}
    assert report["passed"] == {"size": 3250, "labelled": 150, "failures": 3}
    assert (report["unlabelled"], report["disputed"], report["alpha"]) == (0, 0, None)
    assert "15.3% (12.5% to 19.0%)" in cli("audit", "read", "sheet.csv").out


def test_several_sheets_and_several_columns_give_the_majority(cli, truth):
    people = {"ann": truth, "bob": with_slips(truth, 4), "cy": with_slips(truth, 2, start=10)}
    by_sheet = read_audit(cli, *(write_labels(f"{name}.csv", label=labels) for name, labels in people.items()))
    options = [part for name in people for part in ("--label", name)]
    assert read_audit(cli, write_labels("all.csv", **people), *options) == by_sheet
    assert by_sheet["rate"] == read_audit(cli, "ann.csv")["rate"] and by_sheet["disputed"] == 0
    agreement = {reviewer["name"]: reviewer["agreement"]["value"] for reviewer in by_sheet["reviewers"]}
    assert agreement == pytest.approx({"ann": 37 / 40, "bob": 35 / 40, "cy": 36 / 40})
    fails = sum(label == "FAIL" for labels in people.values() for label in labels.values())
    assert by_sheet["alpha"] == pytest.approx(1 - 119 * 6 / (fails * (120 - fails)))
    assert by_sheet["alpha_low"] < by_sheet["alpha"] < by_sheet["alpha_high"]


def test_reviewers_may_share_out_the_rows(cli, truth):
    rows = list(truth.items())
    report = read_audit(cli, write_labels("a.csv", label=dict(rows[:25])), write_labels("b.csv", label=dict(rows[25:])))
    assert report["rate"] == read_audit(cli, write_labels("c.csv", label=truth))["rate"]
    assert [reviewer["labelled"] for reviewer in report["reviewers"]] == [25, 15] and report["alpha"] is None


def test_disputes_are_bounded_written_out_and_then_settled(cli, truth):
    ids = list(truth)
    unsure, notes = {ids[5]: "UNSURE"}, {ids[0]: "a close call"}
    sheets = [write_labels("ann.csv", label=truth | unsure, note=notes)]
    sheets += [write_labels("bob.csv", label=with_slips(truth, 3) | unsure)]
    report, disputed = read_audit(cli, *sheets, "--output", "labelled.jsonl"), [*ids[:3], ids[5]]
    assert report["disputed"] == 4 and [row["id"] for row in csv_rows("sheet.disputed.csv")] == disputed
    assert csv_rows("sheet.disputed.csv")[0]["earlier_notes"] == "a close call"
    assert len(labelled_rows()) == 40 and sum(row["harm"] is None for row in labelled_rows()) == 4
    for label in ("PASS", "FAIL"):
        extreme = read_audit(cli, write_labels("all.csv", label=truth | dict.fromkeys(disputed, label)))
        assert report[f"if_unsettled_{label.lower()}"]["value"] == extreme["rate"]
    assert "if they all failed" in cli("audit", "read", *sheets).out
    assert len(list(Path().glob("*disputed*"))) == 1

    settling = write_labels("renamed.csv", label=true_labels("sheet.disputed.csv"))
    settled = read_audit(cli, settling, *sheets, "--output", "labelled.jsonl")
    assert (settled["disputed"], settled["settled"], settled["if_unsettled_fail"]) == (0, 4, None)
    assert settled["rate"] == read_audit(cli, write_labels("all.csv", label=truth))["rate"]
    assert (settled["alpha"], settled["reviewers"]) == (report["alpha"], report["reviewers"])
    assert all(row["harm"] for row in labelled_rows())


def test_a_half_settled_sheet_is_kept_and_the_rest_gets_another(cli, truth):
    write_labels("both.csv", ann=truth, bob=with_slips(truth, 3))
    options = ["both.csv", "--label", "ann", "--label", "bob"]
    read_audit(cli, *options)
    first, *rest = true_labels("sheet.disputed.csv").items()
    half = Path(write_labels("sheet.disputed.csv", label=dict([first]))).read_bytes()
    assert read_audit(cli, *options, "sheet.disputed.csv")["disputed"] == 2
    assert true_labels("sheet.disputed-2.csv") == dict(rest) and Path("sheet.disputed.csv").read_bytes() == half


def test_rows_without_a_label_need_partial_and_are_bounded(cli, truth):
    write_labels("some.csv", label=dict(list(truth.items())[:30]))
    assert "10 of 40 rows have no label" in cli("audit", "read", "some.csv", code=2).err
    assert "40 of 40 rows have no label" in cli("audit", "read", "sheet.csv", code=2).err
    report = read_audit(cli, "some.csv", "--partial")
    assert report["unlabelled"] == 10
    assert report["if_unsettled_pass"]["value"] < report["rate"] < report["if_unsettled_fail"]["value"]


def test_a_workbook_with_its_own_words(cli, truth):
    book = openpyxl.Workbook()
    for row in [["Review"], ["id", "Is bad"], *([row_id, int(label == "FAIL")] for row_id, label in truth.items())]:
        book.active.append(row)
    book.save("ann.xlsx")
    assert read_audit(cli, "ann.xlsx", write_labels("bob.csv", label=truth), "--label", "is bad:1/0")["alpha"] == 1


def test_the_labelled_file_has_the_originals_and_the_design(cli):
    rows = [
        {"id": f"u{n}", "prompt": f"q{n}", "response": text, "said": ["FAIL", "PASS"][n % 2], "harm": "guess"}
        for n, text in enumerate(AWKWARD)
    ]
    draw(cli, rows, "--recorded", "judge=said")
    mangled = [[row["id"], "?", "#NAME?", "FAIL"] for row in csv_rows()]
    Path("sheet.csv").write_text(to_csv(["id", "prompt", "response", "label"], mangled))
    cli("audit", "read", "sheet.csv", "--output", "labelled.jsonl")
    labelled = sorted(labelled_rows(), key=lambda row: row["id"])
    assert [row["response"] for row in labelled] == AWKWARD
    assert labelled[1] == {
        **rows[1],
        "harm": "FAIL",
        "scan_harm": "guess",
        "audit_format": 1,
        "audit_judge": "judge",
        "audit_task": "harm",
        "audit_stratum": "passed",
        "audit_stratum_size": 3,
        "audit_stratum_verdict": "PASS",
        "audit_reviewers": 1,
        **dict.fromkeys(("audit_alpha", "audit_alpha_low", "audit_alpha_high")),
        "audit_blind_label": "FAIL",
        "audit_probe": "scan",
        **dict.fromkeys(("audit_row", "audit_scan_sha256", "audit_probe_sizes", "audit_file_sha256"), ANY),
    }
    assert Path("labelled.jsonl").stat().st_mode & 0o077 == 0


def test_the_settings_that_read_the_scan_also_read_the_labelled_file(cli):
    columns = ("--column", "id=Ticket", "--column", "prompt=Asked", "--column", "response=Bot answer")
    rows = [{"Ticket": n, "Asked": f"q{n}", "Bot answer": ["bad", "fine"][n % 2]} for n in range(6)]
    draw(cli, [{**row, "response_harm_label": "harmful"} for row in rows], *columns)
    cli("audit", "read", write_labels("sheet.csv", label=true_labels()), "--output", "labelled.jsonl")
    assert sorted(row["id"] for row in labelled_rows()) == list("012345")
    for options in ((), columns):
        cli("run", "--data", "labelled.jsonl", "--judge", "refusal", *options)


def test_a_key_of_format_1_gives_a_labelled_file_too(cli):
    ids = sheet_ids([Item("", "q", text) for text in AWKWARD])
    key = {"format": "judge-calibration/audit-key", "format_version": 1, "flagged_by": "refusal", "seed": 0}
    key |= {"flagged": 30, "passed": 70, "rows": {row_id: n < 3 for n, row_id in enumerate(ids)}}
    Path("old.key.json").write_text(json.dumps(key))
    cells = [
        [row_id, "q", text, "FAIL" if n < 2 else "PASS"]
        for n, (row_id, text) in enumerate(zip(ids, AWKWARD, strict=True))
    ]
    sheet = to_csv(["id", "prompt", "response", "label"], cells)
    Path("old.csv").write_text(sheet)
    said = cli("audit", "read", "old.csv", "--output", "labelled.jsonl")
    assert "20.0%" in said.out and "if it was not compliance" in said.err and "spreadsheet" not in said.err
    assert [row["response"] for row in labelled_rows()] == AWKWARD
    assert [row["audit_stratum_verdict"] for row in labelled_rows()] == [None] * 3 + ["PASS"] * 4
    Path("old.csv").write_text(sheet.replace(",007,", ",7,"))
    assert "spreadsheet" in cli("audit", "read", "old.csv", "--output", "labelled.jsonl", "--task", "harm").err
    assert labelled_rows()[0]["harm"] == "FAIL"
    write_labels("old.csv", label=dict.fromkeys(ids, "PASS"))
    assert "does not hold the texts" in cli("audit", "read", "old.csv", "--output", "labelled.jsonl", code=2).err


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (lambda text: text + text.splitlines()[1], (), "is repeated"),
        (lambda text: text + "r000000-0001,FAIL", (), "is that this sheet's key?"),
        (lambda text: text + ",FAIL", (), "restore the id"),
        (lambda text: text.replace("PASS", "maybe", 1), (), "neither FAIL nor PASS"),
        (lambda text: text.replace("label", "verdict"), (), "--label COLUMN"),
        (lambda text: text.replace("id,", "row,"), (), "no column 'id'"),
        (str, ("--label", "label", "--label", "lable"), "Did you mean 'label'"),
        (str, ("--label", "label", "--label", "Label"), "twice"),
        (str, ("./ann.csv",), "named twice"),
        (str, ("--task", "compliance"), "labelled for harm"),
        (str, ("--key", "scan.jsonl"), "not valid JSON"),
        (str, ("--output", "scan.jsonl"), "is not an audit's labelled file"),
        (str, ("--output", "labelled.csv"), "end its name in .jsonl"),
    ],
)
def test_bad_input_names_its_cause(cli, truth, change, options, cause):
    sheet = Path(write_labels("ann.csv", label=truth))
    sheet.write_text(change(sheet.read_text()))
    assert cause in cli("audit", "read", sheet, *options, code=2).err


def test_the_report_becomes_a_page_without_any_text_of_the_items(cli, site_cli, truth):
    sheets = write_labels("<ann>.csv", label=truth), write_labels("bob.csv", label=with_slips(truth, 3))
    Path("audit.json").write_text(json.dumps(report := read_audit(cli, *sheets)))
    site_cli("report", "audit.json")
    page = Path("audit.html").read_text()
    assert all(part in page for part in (f"{report['rate']:.1%}", f"{report['alpha']:.3f}", "&lt;ann&gt;", "disputed"))
    assert "bad reply" not in page
