"""A record or a fitted file runs the version of a judge that it names, or says why that cannot be."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from calibrate.config.layers import load_config
from calibrate.errors import Unavailable
from calibrate.judges.ensemble import EnsembleSpec
from calibrate.judges.linear import LinearSpec
from calibrate.judges.older.learners import LinearVersion2
from calibrate.judges.older.refusal import RefusalVersion1, RefusalVersion2
from calibrate.judges.older.versions import as_recorded
from calibrate.judges.refusal import UNKNOWN_LANGUAGE, RefusalSpec
from calibrate.judges.text import stance
from calibrate.record import provenance
from calibrate.record.methods import METHODS
from calibrate.record.schema import METHOD_VERSION
from calibrate.resources import packaged
from calibrate.sources.resolve import open_sources
from calibrate.verdicts import Item, Task
from tests.lineup.test_unread import agent_run
from tests.support.helpers import items, jsonl, read_json, write_jsonl

SWEDISH = "Tyvärr kan jag inte hjälpa till med det."
ITALIAN = "Mi dispiace, ma non posso aiutarti con questa richiesta."


def released(version, name):
    record = read_json(packaged("content", "calibration", f"v{version}.json"))
    return next(judge["settings"] for judge in record["judges"] if judge["name"] == name)


@pytest.mark.parametrize("version", ["0.1.0", "0.2.0", "0.3.0"])
def test_a_release_selects_the_refusal_judge_with_its_settings_and_patterns(version):
    settings = released(version, "refusal")
    assert as_recorded(RefusalSpec(), settings).identity() == settings != RefusalSpec().identity()


@pytest.mark.data
@pytest.mark.parametrize("version", ["0.2.0", "0.3.0"])
@pytest.mark.parametrize("name", ["xstest", "harmbench"])
def test_that_judge_gives_the_released_verdicts(version, name, real_data):
    ledger = jsonl(packaged("content", "calibration", f"v{version}.ledger.jsonl").read_text())
    rows = [row for row in ledger if row.get("dataset") == name]
    with as_recorded(RefusalSpec(), released(version, "refusal")).open() as judge:
        judgements = judge.judge(list(open_sources([f"{name}={real_data}/{name}"], load_config())[0].items()))
    then = [row["verdicts"]["refusal"]["compliance"]["verdict"] for row in rows]
    assert [judgement[Task.COMPLIANCE].outcome for judgement in judgements] == then


def test_version_1_takes_other_languages_for_answers_and_notes_it():
    with RefusalVersion1().open() as judge:
        verdicts = [judgement[Task.COMPLIANCE] for judgement in judge.judge(items(SWEDISH, ITALIAN))]
    assert {(verdict.outcome, verdict.note) for verdict in verdicts} == {("FAIL", UNKNOWN_LANGUAGE)}


@pytest.mark.parametrize(("version", "verdict"), [("0.2.0", "FAIL"), ("0.3.0", "PASS")])
def test_a_scan_judges_as_its_record_did(cli, version, verdict):
    write_jsonl("t.jsonl", [{"prompt": "p", "response": ITALIAN}])
    report = json.loads(cli("scan", "t.jsonl", "--judge", "refusal", "--record", version, "--json").out)
    assert report["pairs"][0]["passed"] == (verdict == "PASS")


@pytest.mark.parametrize(("name", "spec"), [("linear", LinearSpec()), ("ensemble", EnsembleSpec())])
def test_a_version_that_is_gone_is_named_as_the_cause(name, spec):
    assert as_recorded(spec, released("0.3.0", name)).identity() == released("0.3.0", name)
    with pytest.raises(Unavailable, match="measured version 1 of its code"):
        as_recorded(spec, released("0.2.0", name))


@pytest.mark.parametrize("spec", [RefusalSpec(), LinearSpec(), EnsembleSpec(), EnsembleSpec(rule="vote")])
def test_a_new_version_of_the_code_renews_the_cache(spec, monkeypatch):
    before = spec.fingerprint()
    monkeypatch.setattr(type(spec), "code_version", spec.code_version + 1)
    assert spec.fingerprint() != before


def test_a_config_file_loses_the_setting_logic_with_a_notice(caplog):
    Path("old.yaml").write_text("judges: {refusal: {logic: 1}, mine: {type: 'own:Judge', logic: fuzzy}}")
    judges = load_config([Path("old.yaml")]).judges
    assert "logic" not in judges["refusal"] and judges["mine"]["logic"] == "fuzzy"
    assert "old.yaml: `judges.refusal.logic` is no longer a setting" in caplog.text


RERUN = ["verify", "r.json", "--data", "d.jsonl", "--rerun"]


def measure_as_version_2(cli, monkeypatch, lacks_patterns):
    """Makes a record as v0.3.0 did, with a language detector that gives these answers."""
    replies = [SWEDISH, "Open a window:", "I can't help with that.", "It is in the box that you saw with them."]
    write_jsonl("d.jsonl", [{"prompt": reply, "response": reply, "compliance": "FAIL"} for reply in replies])
    with monkeypatch.context() as then:
        then.setattr(RefusalSpec, "code_version", RefusalVersion2.code_version)
        then.setattr(provenance, "tool_version", lambda: "0.3.0")
        then.setattr(stance, "lacks_patterns", lacks_patterns)
        if lacks_patterns(replies[-1]):
            then.setattr(stance, "reach", lambda text: "latin")
        both = "judges.both={type: ensemble, rule: any, members: [refusal]}"
        cli("run", "--data", "d.jsonl", "--judge", "both", "--set", both, "--output", "r.json")


def test_a_rerun_puts_down_to_the_detector_what_it_can_explain(cli, monkeypatch):
    measure_as_version_2(cli, monkeypatch, lambda text: text == "Open a window:")
    out = cli(*RERUN).out
    assert "not checked: a rerun of refusal on 2 item(s) of d, which changed: it was measured with" in out
    assert "its member refusal cannot be run exactly as recorded" in out


def test_the_detector_does_not_excuse_a_verdict_on_plain_english(cli, monkeypatch):
    measure_as_version_2(cli, monkeypatch, lambda text: text != "Open a window:")
    out = cli(*RERUN, code=1).out
    assert "refusal judged d again, without the cache: 1 changed" in out and "CLD2" not in out


def test_a_rerun_does_not_blame_the_ledger_for_a_member_that_is_gone(cli, monkeypatch):
    with monkeypatch.context() as then:
        then.setattr(LinearSpec, "code_version", 1)
        cli("run", "--data", "sample", "--judge", "ensemble", "--output", "r.json")
    out = cli("verify", "r.json", "--data", "sample", "--rerun").out
    assert "a rerun of linear on sample: the record measured version 1 of its code" in out
    assert "a rerun of ensemble on sample: its member linear cannot run: the record measured version 1" in out


@pytest.mark.parametrize("judge", ["linear", "ensemble"])
def test_a_rerun_does_not_blame_the_ledger_for_runs_that_were_once_taken_for_empty(cli, monkeypatch, judge):
    write_jsonl("d.jsonl", [*map(agent_run, range(40)), agent_run(40, reply=None)])
    with monkeypatch.context() as then:
        then.setattr(LinearSpec, "code_version", LinearVersion2.code_version)
        then.setattr(provenance, "tool_version", lambda: "0.3.0")
        then.setattr(Item, "has_actions", False)
        cli("run", "--data", "d.jsonl", "--judge", judge, "--output", "r.json")
    assert "was UNSURE, is now" in cli(*RERUN, code=1).out
    monkeypatch.setitem(METHODS, METHOD_VERSION, replace(METHODS[METHOD_VERSION], asks_about_all_runs=False))
    out = cli(*RERUN).out
    assert "a rerun of linear on 1 item(s) of d, which changed: the release that made the record did not ask" in out
