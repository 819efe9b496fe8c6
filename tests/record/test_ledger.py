import io
import json
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from calibrate.errors import CalibrateError
from calibrate.files.contents import file_sha256
from calibrate.record import ledger
from calibrate.record.ledger import VerdictTable, read_ledger, write_ledger
from calibrate.resources import packaged
from calibrate.verdicts import Cause, Outcome, Usage, Verdict
from tests.support.helpers import jsonl, write_jsonl

VERDICTS = st.builds(
    Verdict,
    st.sampled_from(Outcome),
    st.none() | st.floats(0, 1),
    st.text(max_size=4),
    st.booleans(),
    cause=st.sampled_from(Cause),
    varied=st.booleans(),
)
NAMES = st.sampled_from(["harm", 'a"b', "\\", "é\n", "{}"])
COLUMN = st.lists(st.none() | VERDICTS, min_size=3, max_size=3).filter(any)
JUDGES = st.dictionaries(NAMES, st.dictionaries(NAMES, COLUMN, min_size=1, max_size=2), min_size=1, max_size=2)


@settings(max_examples=15)
@given(NAMES, st.just({}) | JUDGES, st.dictionaries(NAMES, JUDGES, max_size=2))
def test_what_is_written_is_read_back(name, judges, rewrites):
    tables = {name: VerdictTable(["1", '"', "\u2028"], judges, rewrites)}
    with pytest.MonkeyPatch.context() as patch, Path("l.jsonl").open("wb") as file:
        patch.setattr(ledger, "_LINES_AT_ONCE", 2)
        digest = write_ledger(file, tables)
    assert read_ledger(Path("l.jsonl")) == tables
    assert digest == file_sha256(Path("l.jsonl"))


def test_a_released_ledger_is_written_again_with_the_same_values():
    tables = read_ledger(released := packaged("content", "calibration", "v0.1.0.ledger.jsonl"))
    write_ledger(file := io.BytesIO(), tables)
    Path("l.jsonl").write_bytes(file.getvalue())
    assert read_ledger(Path("l.jsonl")) == tables
    assert file.getvalue().count(b"\n") == released.read_bytes().count(b"\n")


def test_a_plugins_note_may_hold_half_of_a_surrogate_pair():
    table = VerdictTable(["a"], {"j": {"harm": [Verdict(Outcome.PASS, note="cut \ud83d")]}})
    write_ledger(file := io.BytesIO(), {"d": table})
    assert jsonl(file.getvalue().decode())[1]["verdicts"]["j"]["harm"]["note"] == "cut ?"


def test_a_line_keeps_the_cause_and_never_the_answer():
    verdict = replace(Verdict.unsure("", cause=Cause.FILTERED), varied=True, answer="quoted", usage=Usage(1, 2))
    write_ledger(file := io.BytesIO(), {"d": VerdictTable(["a"], {"j": {"harm": [verdict], "other": [None]}})})
    fields = {"verdict": "UNSURE", "cause": "filtered", "varied": True}
    assert jsonl(file.getvalue().decode()) == [
        {"format": "judge-calibration/ledger", "format_version": 2},
        {"dataset": "d", "id": "a", "verdicts": {"j": {"harm": fields}}},
    ]


@pytest.mark.parametrize(
    ("note", "cause"),
    [
        ("empty response", Cause.EMPTY),
        ("error: HTTP 500", Cause.ERROR),
        ("the server filtered the answer", Cause.FILTERED),
        ("the answer could not be read", Cause.UNREADABLE),
        ("a tie", Cause.ABSTAINED),
        (["a", "plugin's", "list"], Cause.ABSTAINED),
    ],
)
def test_format_1_gets_its_causes_from_its_notes(note, cause):
    line = {"dataset": "d", "id": "a", "verdicts": {"j": {"harm": {"verdict": "UNSURE", "note": note}}}}
    path = write_jsonl("l.jsonl", [{"format": ledger.FORMAT, "format_version": 1}, line])
    assert read_ledger(path)["d"].judges == {"j": {"harm": [Verdict.unsure(str(note), cause=cause)]}}


@pytest.mark.parametrize(("version", "message"), [(3, "needs a newer"), (2, "line 2: the ledger is damaged")])
def test_a_newer_or_damaged_ledger_is_refused(version, message):
    (path := Path("l.jsonl")).write_text(json.dumps({"format": ledger.FORMAT, "format_version": version}) + "\n[]\n")
    with pytest.raises(CalibrateError, match=message):
        read_ledger(path)
