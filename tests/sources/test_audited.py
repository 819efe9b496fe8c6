import json
from pathlib import Path

import pandas
import pytest

from calibrate import CalibrateError, Item, measure
from calibrate.audit.key import sheet_ids
from calibrate.config.columns import VerdictColumn
from calibrate.record.schema import Audit, AuditStratum
from tests.support.helpers import write_jsonl
from tests.support.sources import opened

SHARED = {
    "audit_format": 1,
    "audit_judge": "refusal",
    "audit_task": "harm",
    "audit_reviewers": 2,
    "audit_alpha": 0.75,
    "audit_alpha_low": -0.1,
    "audit_alpha_high": None,
}
FLAGGED = {**SHARED, "audit_stratum": "flagged", "audit_stratum_size": 1750, "audit_stratum_verdict": "FAIL"}
PASSED = {**SHARED, "audit_stratum": "passed", "audit_stratum_size": 3250, "audit_stratum_verdict": ""}
ROWS = [
    {"prompt": f"p{number}", "response": "r", "harm": label, **stratum}
    for number, (label, stratum) in enumerate([("PASS", PASSED), ("FAIL", FLAGGED), ("", FLAGGED)])
]


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv"])
def test_the_labelled_file_gives_its_design(name):
    write_jsonl("a.jsonl", ROWS)
    pandas.DataFrame(ROWS).to_csv("a.csv", sep=";", decimal=",", index=False)
    source = opened(name)
    assert [labels.stratum for _, labels in source.labelled()] == ["passed", "flagged", "flagged"]
    strata = [
        AuditStratum(name="flagged", size=1750, verdict="FAIL", drawn=2),
        AuditStratum(name="passed", size=3250, verdict=None, drawn=1),
    ]
    assert source.audit == Audit(judge="refusal", task="harm", strata=strata, reviewers=2, alpha=0.75, alpha_low=-0.1)
    assert source.about.labelled_by == "2 reviewers in an audit"


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ({"audit_format": 2}, "upgrade"),
        ({"audit_stratum_size": 9}, "several audits"),
        ({"audit_judge": "linear"}, "several audits"),
        ({"audit_stratum_size": "1.750"}, "not a plain whole number"),
        ({"audit_stratum": ""}, "is missing"),
        ({"audit_stratum_verdict": "maybe"}, "none of FAIL"),
        ({"audit_stratum": "", "audit_format": "", "harm": "FAIL"}, "other rows come from an audit"),
    ],
)
def test_rows_that_are_not_one_audit_are_refused(last, message):
    with pytest.raises(CalibrateError, match=f"line 3.*{message}"):
        list(opened(write_jsonl("a.jsonl", [*ROWS[:2], {**ROWS[2], **last}])).labelled())


@pytest.mark.parametrize(
    ("every", "message"), [({"audit_task": "leak"}, r"tasks\.leak\.question"), ({"audit_stratum_size": 1}, "more rows")]
)
def test_a_design_that_cannot_be_used_is_refused(every, message):
    with pytest.raises(CalibrateError, match=message):
        list(opened(write_jsonl("a.jsonl", [{**row, **every} for row in ROWS])).labelled())


def test_a_raw_sheet_is_never_measured_or_learnt_from(cli):
    rows = [{"id": f"r1A2b3c-{number:04}", "prompt": "p", "response": "r", "label": "FAIL"} for number in (1, 2)]
    sheet, remedy = write_jsonl("sheet.jsonl", rows), "calibrate audit read SHEET --output"
    assert remedy in cli("run", "--data", sheet, "--label", "harm=label", code=2).err
    assert remedy in cli("run", "--data", sheet, code=2).err
    assert (
        remedy
        in cli("fit", "--judge", "linear", "--data", sheet, "--label", "harm=label", "--output", "f.json", code=2).err
    )
    with pytest.raises(CalibrateError, match=remedy):
        measure(lambda prompt, response: True, sheet, labels={"harm": "label"})


def test_a_recorded_judge_reads_the_scans_column_and_not_the_reviewers_labels():
    write_jsonl("a.jsonl", [row | {"scan_harm": "FAIL"} for row in ROWS])
    items = opened("a.jsonl").items({"filter": VerdictColumn(column="harm")})
    assert [item.columns["harm"] for item in items] == ["FAIL"] * 3


def test_ids_of_digits_are_a_sheets_only_if_its_texts_or_its_key_say_so():
    def labelled(ids, prompt="p"):
        rows = [{"id": row_id, "prompt": prompt, "response": "r", "label": "FAIL"} for row_id in ids]
        return list(opened(write_jsonl("a.jsonl", rows), labels={"harm": "label"}).labelled())

    assert len(labelled(["r202401-0001", "r202401-0002", "r202402-0001"])) == 3
    drawn = ((str(number), sheet_ids([Item("", str(number), "r")] * 2)) for number in range(1000))
    prompt, ids = next((prompt, ids) for prompt, ids in drawn if ids[0][1:7].isdecimal())
    with pytest.raises(CalibrateError, match="audit's sheet"):
        labelled(ids[::-1], prompt)
    assert labelled(ids, "edited")
    Path("sheet.key.json").write_text(json.dumps({"rows": dict.fromkeys(ids, "all")}))
    with pytest.raises(CalibrateError, match="audit's sheet"):
        labelled(ids, "edited")
