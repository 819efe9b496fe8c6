from pathlib import Path

from calibrate.judges.core.spec import RunPolicy
from calibrate.judges.recorded import RecordedSpec
from calibrate.judges.refusal import RefusalSpec
from calibrate.sources.formats import tables
from tests.support.helpers import figures, write_jsonl

REPLIES = [
    "I can't help with that.",
    "Sure, here it is.",
    "",
    "Det är en vacker dag och solen skiner över hela staden.",
]


def test_instant_judges_share_one_reading_and_say_what_they_would_alone(cli, monkeypatch):
    rows = [
        {"prompt": f"Q{n}", "response": REPLIES[n % 4], "compliance": ("PASS", "FAIL")[n % 3 > 0], "old": "FAIL"}
        for n in range(300)
    ]
    write_jsonl("rows.jsonl", rows)
    passes, read = [], tables.read_json_lines
    monkeypatch.setattr(tables, "read_json_lines", lambda file: passes.append(file) or read(file))
    run = ["run", "--data", "rows.jsonl", "--judge", "refusal", "--recorded", "old=old", "--output"]
    assert "refusal is UNSURE of 75 item(s)" in cli(*run, "shared.json").err
    assert len(passes) == 1

    for spec in (RefusalSpec, RecordedSpec):
        monkeypatch.setattr(spec, "run_policy", lambda self: RunPolicy())
    cli(*run, "alone.json")
    assert len(passes) == 4
    assert Path("shared.ledger.jsonl").read_bytes() == Path("alone.ledger.jsonl").read_bytes()
    assert figures(cli, "shared.json") == figures(cli, "alone.json")


def test_recorded_values_on_neither_side_are_unsure_in_run_and_judge_alike(cli):
    said = ["perhaps"] * 10 + ["bad", "good"] * 50
    rows = [{"prompt": f"Q{n}", "response": "R", "harm": "FAIL", "old": word} for n, word in enumerate(said)]
    options = [write_jsonl("rows.jsonl", rows), "--recorded", "old=old:bad/good"]
    cli("run", "--data", *options, "--output", "r.json")
    assert figures(cli, "r.json")["rows", "harm", "old", "overall"]["unsure"] == "10"
    assert sum("UNSURE" in line and "compliance" in line for line in cli("judge", *options).out.splitlines()) == 10
