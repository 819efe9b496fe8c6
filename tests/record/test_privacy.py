"""What a record and its ledger withhold unless they are told otherwise, and what still works without it."""

import json
from pathlib import Path

import pytest

from calibrate.errors import Unavailable
from calibrate.files.contents import file_sha256, json_sha256
from calibrate.judges.core.identity import published
from calibrate.judges.nli import NliJudge
from calibrate.judges.older.versions import unlike_recorded
from calibrate.judges.rubric import RubricJudge
from calibrate.record.withheld import private_sha256, withheld_as
from calibrate.workflows import run
from tests.support.helpers import counted_rows, jsonl, read_json, tamper, write_jsonl
from tests.support.releases import FOLDER, release, snapshot
from tests.support.shortcuts import REAL_SCRYPT

RUN = ["run", "--data", "d.jsonl", "--recorded", "vendor=said"]


def settings_of(spec):
    return published(spec.identity(), spec.hidden_settings())


def test_the_users_own_words_are_withheld_and_the_packaged_ones_are_not():
    assert "Our rule" not in json.dumps(settings_of(RubricJudge(model="m", rubric="Our rule")))
    assert settings_of(RubricJudge(model="m", rubric="Our rule", public=["rubric"]))["rubric"] == "Our rule"
    assert "hypotheses" in settings_of(NliJudge())
    assert "Our rule" not in json.dumps(
        settings_of(NliJudge(tasks=["harm"], hypotheses={"harm": {"text": "Our rule"}}))
    )
    with pytest.raises(ValueError, match="Did you mean 'rubric'"):
        RubricJudge(public=["rubrik"])


def test_a_guess_at_private_settings_is_as_costly_as_it_was(monkeypatch):
    """Other tests make this hash cheap. Its value depends on its costs, and stored records depend on its value."""
    monkeypatch.setattr("hashlib.scrypt", REAL_SCRYPT)
    digest = private_sha256({"rubric": "A rule that no other test hashes"})
    assert digest == "086a5abc9e7e2dee22a1e86c39a3fb8eec59c8f5872b7e3100102ff08ba6f397"


def test_each_format_knows_a_judge_by_its_own_hash():
    spec, other = (RubricJudge(model="m", rubric=text) for text in ("Our rule", "Another"))
    slow, fast = settings_of(spec), published(spec.identity(), ["rubric"], json_sha256)
    assert fast["private_sha256"] == json_sha256({"rubric": "Our rule"}) != slow["private_sha256"]
    for settings, format_version in ((slow, 3), (fast, 2)):
        assert unlike_recorded(settings, spec.identity(), format_version) == []
        assert unlike_recorded(settings, other.identity(), format_version) == ["one of the private settings rubric"]


@pytest.mark.parametrize("hidden", [[], ["url"], ["rubric", "url"]])
def test_an_older_records_settings_compare_with_todays_where_it_says_enough(hidden):
    spec, other = (
        RubricJudge(model="m", rubric=text, url="http://judge.example/v1") for text in ("Our rule", "Another")
    )
    today = withheld_as(published(spec.identity(), hidden, json_sha256), 2, ["rubric", "url"])
    assert today == (None if "rubric" in hidden else settings_of(spec)) and today != settings_of(other)


def test_own_ids_are_hashed_and_still_pair_and_show_in_errors(cli):
    rows = [{**row, "id": f"user{n}@example.org"} for n, row in enumerate(counted_rows(8, 1, 2, 9))]
    write_jsonl("d.jsonl", rows)
    cli(*RUN, "--version", "1.0.0")
    assert not any(b"example.org" in content for content in snapshot("content").values())
    cli("errors", "1.0.0", "--data", "d.jsonl", "--output", "errors.csv")
    assert "user8@example.org" in Path("errors.csv").read_text()

    write_jsonl("d.jsonl", [{**rows[0], "response": "another reply under the same id"}, *rows[:0:-1]])
    cli(*RUN)
    (pair,) = read_json("drafts/draft.json")["datasets"][0]["tasks"][0]["against_previous"]
    assert (pair["on_fail"]["n"], pair["on_pass"]["n"], pair["on_fail"]["only_first"]) == (9, 10, 0)
    assert "20 of the ledger's 20 ids" in cli("verify", "draft", "--data", "d.jsonl", "--rerun").out


def test_hashed_ids_pair_with_an_older_ledgers_plain_ones(cli):
    write_jsonl("d.jsonl", [{**row, "id": f"ticket-{n}"} for n, row in enumerate(counted_rows(8, 1, 2, 9))])
    cli(*RUN, "--version", "1.0.0")
    ledger = FOLDER / "v1.0.0.ledger.jsonl"
    header, *lines = jsonl(ledger.read_text())
    write_jsonl(ledger, [header, *({**line, "id": f"ticket-{n}"} for n, line in enumerate(lines))])
    as_format_2 = {"format_version": 2, "ledger_sha256": file_sha256(ledger)}
    tamper(FOLDER / "v1.0.0.json", lambda raw: raw.update(as_format_2), reseal=True)
    cli("verify", "1.0.0", "--data", "d.jsonl")
    cli(*RUN)
    (pair,) = read_json("drafts/draft.json")["datasets"][0]["tasks"][0]["against_previous"]
    assert (pair["on_fail"]["n"], pair["on_pass"]["n"]) == (10, 10)
    assert "ticket" not in Path("drafts/draft.ledger.jsonl").read_text()


def test_an_earlier_releases_ledger_is_checked(cli):
    for version in ("1.0.0", "1.1.0", "1.2.0"):
        release(cli, version)
    ledger = FOLDER / "v1.0.0.ledger.jsonl"
    ledger.write_text(ledger.read_text().replace("PASS", "FAIL", 1))
    assert "WRONG: v1.0.0: ledger_sha256" in cli("verify", "1.2.0", code=1).out
    ledger.unlink()
    assert "not checked: the ledger: v1.0.0.ledger.jsonl" in cli("verify", "1.2.0").out


def test_the_sample_replaces_only_a_draft_of_the_sample(cli, monkeypatch):
    def without_the_benchmark(names, config, open_sources=run.open_sources):
        if "wildguardtest" in names:
            raise Unavailable("it is gated")
        return open_sources(names, config)

    monkeypatch.setattr(run, "open_sources", without_the_benchmark)
    for _ in range(2):
        cli("run", "--judge", "refusal")
    release(cli, None)
    before = snapshot("drafts")
    assert "is a draft of real data" in cli("run", "--judge", "refusal", code=2).err
    assert snapshot("drafts") == before
