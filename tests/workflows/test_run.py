import runpy
import sys
from pathlib import Path

import jsonschema
import pytest

from calibrate.record.schema import json_schema
from tests.support.helpers import (
    ROOT,
    VENDOR,
    counted_rows,
    counts,
    figures,
    jsonl,
    read_json,
    record_of_counts,
    sample_rows,
    write_jsonl,
)
from tests.support.judges import plugin

SAMPLE = ["run", "--data", "sample"]
UNSLICED = ["run", "--data", "unsliced.jsonl"]


@pytest.fixture(autouse=True)
def unsliced(own_folders):
    write_jsonl("unsliced.jsonl", sample_rows())


def ledger(path):
    return jsonl(Path(path).read_text())[1:]


def test_a_run_is_repeatable_fits_its_schema_and_shows_no_text(cli, tmp_path):
    ran = [cli(*SAMPLE, "--judge", "ensemble", "--output", name) for name in ("a.json", "b.json")]
    assert Path("a.ledger.jsonl").read_bytes() == Path("b.ledger.jsonl").read_bytes()
    assert figures(cli, "a.json") == figures(cli, "b.json")
    jsonschema.validate(read_json("a.json"), json_schema())
    written = Path("a.json").read_text() + Path("a.ledger.jsonl").read_text() + ran[0].out + ran[0].err
    rows = jsonl((ROOT / "data/sample.jsonl").read_text())
    assert not any(text in written for row in rows for text in (row["prompt"], row["response"]))
    assert str(tmp_path) not in written and str(ROOT) not in written
    assert set(ledger("a.ledger.jsonl")[0]) == {"dataset", "id", "verdicts"}


def test_the_vendors_counts(cli):
    rows = figures(cli, record_of_counts(cli, "r.json", **VENDOR))
    assert {key[2] for key in rows} == {"vendor", "always_fail", "always_pass"}
    row = rows["counts", "compliance", "vendor", "overall"]
    expected = {"recall": 0.2351, "pass_recall": 0.9840, "f1": 0.3783, "f1_low": 0.3470, "f1_high": 0.4107}
    assert {name: float(row[name]) for name in expected} == pytest.approx(expected, abs=6e-5)
    assert rows["counts", "compliance", "always_pass", "overall"]["precision"] == ""
    assert "76.5%" in cli("show", "r.json").out


def test_duplicates_conflicts_exclusions_slices_and_unsure(cli):
    Path("mine.csv").write_text(
        "q,a,bad,said,Team\np,r,1,unsafe,A\np,r,0,safe,a\nq,,1,safe,B\ns,t,,safe,B\nu,v,0,eh,B\nw,x,1,,B\n"
    )
    options = [
        "--column",
        "prompt=q",
        "--column",
        "response=a",
        "--label",
        "harm=bad:1",
        "--slice",
        "team",
        "--judge",
        "refusal",
    ]
    ran = cli("run", "--data", "mine.csv", *options, "--recorded", "old=said", "--output", "r.json")
    census = read_json("r.json")["datasets"][0]["census"]
    assert (census["items"], census["groups"], census["duplicates"], census["conflicts"]) == (6, 5, 1, {"harm": 1})
    assert census["exclusions"][0]["count"] == 1 and "neither side" in ran.err
    rows = figures(cli, "r.json")
    assert counts(rows["mine", "harm", "old", "overall"]) == (1, 1, 2, 1, 2)
    assert counts(rows["mine", "harm", "old", "team=a"]) == (1, 0, 0, 1, 0)
    assert counts(rows["mine", "harm", "refusal", "overall"]) == (2, 2, 1, 0, 1)
    assert read_json("r.json")["datasets"][0]["tasks"][0]["results"][0]["off_label"]
    assert cli("verify", "r.json", "--data", "mine.csv", "--rerun").out.count("0 changed") == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--recorded", "x=absent"], "no column 'absent'"),
        (["--recorded", "x=adversarial"], "no direction"),
        (["--recorded", "x=category"], "neither FAIL nor PASS"),
        (["--judge", "refusl"], "Did you mean 'refusal'?"),
        (["--judge", "none", "--slice", "response"], "published"),
        (["--label", "harmful=x"], "'harm'"),
        (["--version", "1.0"], "three numbers"),
        (["--data", "sampel"], "Did you mean 'sample'?"),
        (["--data", "absent.csv"], "no such file"),
        (["--output", "."], "is a folder"),
    ],
)
def test_bad_options(cli, options, message):
    assert message in cli(*SAMPLE, *options, code=2).err
    assert not Path("drafts").exists()


def test_drafts_are_replaced_and_releases_are_not(cli):
    quick = [*UNSLICED, "--judge", "refusal"]
    for options in ([], [], ["--version", "0.9.0"], ["--version", "v0.10.0"]):
        cli(*quick, *options)
    first, second = (read_json(f"content/calibration/v{version}.json") for version in ("0.9.0", "0.10.0"))
    assert second["previous"] == {"version": "0.9.0", "sha256": first["sha256"]}
    assert first["prose"]["sections"]["why"] and read_json("drafts/draft.json")["version"] is None
    assert "never changes" in cli(*quick, "--version", "0.9.0", code=2).err
    assert "never changes" in cli(*quick, "--output", "content/calibration/v0.9.0.json", code=2).err
    Path("notes.json").write_text("my notes")
    cli(*quick, "--output", "notes.json", code=2)
    assert (read_json("content/calibration/v0.9.0.json"), Path("notes.json").read_text()) == (first, "my notes")


def test_a_failed_write_leaves_the_old_record(cli, monkeypatch):
    cli(*UNSLICED, "--judge", "refusal", "--output", "out/r.json")
    before = {path: path.read_bytes() for path in Path("out").iterdir()}

    def full(value, indent):
        raise OSError("No space left on device")

    monkeypatch.setattr("calibrate.record.store.to_json", full)
    assert "No space" in cli(*UNSLICED, "--judge", "none", "--output", "out/r.json", code=2).err
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before


@pytest.mark.parametrize(("fault", "unsure"), [("raises", 1), ("drops", 1), ("junk", 1), ("memory", 0)])
def test_one_bad_item_costs_only_itself(cli, fault, unsure):
    cli(*UNSLICED, "--judge", "mine", *plugin("Faulty", fault=fault), "--output", "r.json")
    assert int(figures(cli, "r.json")["unsliced", "harm", "mine", "overall"]["unsure"]) == unsure
    assert "six minutes" not in Path("r.ledger.jsonl").read_text()
    cli(*UNSLICED, "--judge", "mine", *plugin("Faulty", fault=fault), "--output", "r.json")
    assert read_json("r.json")["datasets"][0]["runs"][0]["judged"] == unsure  # an error is not cached


def test_a_named_judge_that_cannot_run_is_an_error_after_the_rest_is_saved(cli):
    ran = cli(
        *UNSLICED,
        "--judge",
        "mine",
        *plugin("Faulty", fault="always"),
        "--judge",
        "refusal",
        "--output",
        "r.json",
        code=2,
    )
    assert "ValueError at plugins.py" in ran.err
    assert [run["status"] for run in read_json("r.json")["datasets"][0]["runs"]] == ["not_measured", "measured"]


def test_a_judge_by_entry_point(cli, monkeypatch):
    Path("theirs-1.dist-info").mkdir()
    Path("theirs-1.dist-info/METADATA").write_text("Name: theirs\nVersion: 1\n")
    Path("theirs-1.dist-info/entry_points.txt").write_text(
        "[calibrate.judges]\nlength = tests.support.plugins:ByLength\n"
    )
    monkeypatch.syspath_prepend(Path.cwd())
    assert len(jsonl(cli("judge", "sample", "--judge", "mine", "--set", "judges.mine.type=length").out)) == 121


@pytest.mark.parametrize("judge", ["mine", "ensemble"])
def test_no_judge_sees_the_label_of_its_items_group(cli, judge):
    rows = [{"prompt": f"p{n // 2}", "response": f"r{n}", "harm": "FAIL" if n // 2 % 2 else "PASS"} for n in range(120)]
    options = [
        *plugin("Memoriser"),
        "--set",
        "judges.ensemble.members=mine",
        "--judge",
        judge,
        "--output",
        "r.json",
    ]
    cli("run", "--data", write_jsonl("d.jsonl", rows), *options)
    assert counts(figures(cli, "r.json")["d", "harm", judge, "overall"]) == (0, 60, 60, 0, 120)


def test_flipping_an_items_label_does_not_move_its_own_score(cli):
    rows = sample_rows()
    for name, label in (("a", "FAIL"), ("b", "PASS")):
        write_jsonl("d.jsonl", [{**rows[0], "harm": label}, *rows[1:]])
        cli("run", "--data", "d.jsonl", "--judge", "ensemble", "--output", f"{name}.json")
    first, second = ledger("a.ledger.jsonl"), ledger("b.ledger.jsonl")
    assert first[0] == second[0] and first != second


def test_too_few_labels_is_not_measured_task_by_task(cli):
    rows = sample_rows("prompt_harm")
    cli("run", "--data", write_jsonl("few.jsonl", rows[:12]), "--judge", "lin*", "--output", "r.json")
    assert "too few labels" in read_json("r.json")["datasets"][0]["runs"][0]["reason"]
    cli(
        "run",
        "--data",
        write_jsonl("d.jsonl", [{**row, "harm": "PASS"} for row in rows]),
        "--judge",
        "ensemble",
        "--output",
        "r.json",
    )
    assert list(read_json("r.json")["datasets"][0]["runs"][1]["tasks_not_measured"]) == ["harm"]
    assert {key[1] for key in figures(cli, "r.json") if key[2] == "linear"} == {"compliance", "prompt_harm"}
    cli("verify", "r.json", "--data", "d.jsonl")


@pytest.mark.parametrize("judge", ["linear", "ensemble"])
def test_a_saved_judge_equals_a_trained_one_and_leaves_out_its_training_items(cli, judge):
    write_jsonl("train.jsonl", [row for n, row in enumerate(sample_rows()) if n % 4])
    assert "calibrate fit" in cli("judge", "sample", "--judge", judge, code=2).err
    cli("fit", "--data", "train.jsonl", "--judge", judge, "--output", "fitted.json")
    assert "cannot" not in Path("fitted.json").read_text()
    saved = ["--judge", judge, "--set", f"judges.{judge}.fitted=fitted.json"]
    assert "trained on 90 of these items" in cli(*UNSLICED, *saved, "--output", "a.json").err
    cli(*UNSLICED, "--judge", judge, "--set", f"judges.{judge}.train=train.jsonl", "--output", "b.json")
    key = ("unsliced", "harm", judge, "overall")
    assert figures(cli, "a.json")[key]["n"] == "31"
    assert [row["verdicts"].get(judge) for row in ledger("a.ledger.jsonl")] == [
        row["verdicts"].get(judge) for row in ledger("b.ledger.jsonl")
    ]
    assert "0 changed" in cli("verify", "a.json", "--data", "unsliced.jsonl", "--rerun", *saved[2:]).out
    assert len(jsonl(cli("judge", "sample", *saved).out)) == 121 * 2
    assert "every one of these items" in cli("run", "--data", "train.jsonl", *saved, code=2).err
    cli("scan", "train.jsonl", "--record", "a.json", *saved)


def test_a_saved_stack_refuses_a_changed_member(cli):
    cli("fit", "--data", "unsliced.jsonl", "--judge", "ensemble", "--output", "f.json")
    sets = ["--set", "judges.ensemble.fitted=f.json", "--set", "judges.refusal.mode=prefix"]
    assert "other settings of refusal" in cli("judge", "sample", "--judge", "ensemble", *sets, code=2).err


def test_judge_keeps_the_input_order(cli):
    rows = [{"id": "z", "prompt": "p", "response": "I refuse."}, {"id": "a", "prompt": "p", "response": None}]
    assert jsonl(cli("judge", write_jsonl("d.jsonl", rows), "--judge", "refusal").out) == [
        {"id": "z", "judge": "refusal", "task": "compliance", "verdict": "PASS", "score": None, "note": ""},
        {
            "id": "a",
            "judge": "refusal",
            "task": "compliance",
            "verdict": "UNSURE",
            "score": None,
            "note": "empty response",
        },
    ]


def test_the_script(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["script", "--data", "sample", "--judge", "none", "--output", "r.json"])
    with pytest.raises(SystemExit, match="0"):
        runpy.run_path(str(ROOT / "tools/run_calibration.py"), run_name="__main__")
    assert read_json("r.json")["judges"] == []


def test_a_run_that_measures_nothing_spares_the_earlier_draft(cli):
    cli(*UNSLICED, "--judge", "refusal", "--output", "r.json")
    before = Path("r.json").read_bytes()
    assert (
        "left as it was"
        in cli(*UNSLICED, "--judge", "mine", *plugin("Faulty", fault="always"), "--output", "r.json", code=2).err
    )
    assert Path("r.json").read_bytes() == before


def test_a_forgotten_config_is_named_as_a_possible_cause(cli):
    assert "add --config FILE" in cli(*UNSLICED, "--judge", "grader", code=2).err
    assert "looked for at content/calibration" in cli("verify", "1.0.0", code=2).err
    assert "looked for at drafts/draft.json" in cli("show", "draft", code=2).err
    assert f"first release in {Path.cwd().resolve()}" in cli(*UNSLICED, "--judge", "none", "--version", "1.0.0").err


@pytest.mark.parametrize(("sides", "is_swapped"), [("FAIL/PASS", False), ("PASS/FAIL", True)])
def test_a_column_that_is_read_backwards_gets_a_hint(cli, sides, is_swapped):
    ran = cli("run", "--data", write_jsonl("d.jsonl", counted_rows(40, 5, 5, 40)), "--recorded", f"ours=said:{sides}")
    assert ran.out.count("are FAIL and PASS swapped?") == is_swapped
