"""The record can grow without touching a release."""

import json
from dataclasses import replace
from pathlib import Path

import jsonschema
import pytest

from calibrate.files.contents import file_sha256
from calibrate.record import methods
from calibrate.record.derive import by_current_method
from calibrate.record.loading import load_record
from calibrate.record.schema import FORMAT_VERSION, METHOD_VERSION, REFERENCE_ROWS, json_schema, schema_file
from calibrate.record.upgrades import upgraded
from calibrate.reports.table import FIGURES
from calibrate.stats.intervals import on_size
from calibrate.tally.labels import read_labels
from calibrate.tally.results import tally
from tests.support.helpers import ROOT, VENDOR, read_json, read_source, record_of_counts, tamper
from tests.support.shortcuts import released

RELEASES = [ROOT / f"content/calibration/v{version}.json" for version in ("0.1.0", "0.2.0")]


def test_the_packaged_schema_is_that_of_the_models_and_describes_every_field():
    schema = read_json(schema_file(FORMAT_VERSION))
    assert schema == json_schema(), "run tools/write_schema.py"
    for name, part in {"Record": schema, **schema["$defs"]}.items():
        assert [field for field, about in part.get("properties", {}).items() if not about.get("description")] == [], (
            name
        )


def test_a_new_record_fits_the_new_schema_alone(cli):
    record = read_json(record_of_counts(cli, "r.json", **VENDOR))
    assert (record["format_version"], record["method"]["version"]) == (FORMAT_VERSION, max(methods.METHODS))
    jsonschema.validate(record, read_json(schema_file(FORMAT_VERSION)))
    assert not jsonschema.Draft202012Validator(read_json(schema_file(1))).is_valid(record)


def test_the_schemas_of_released_formats_keep_their_bytes():
    assert file_sha256(schema_file(2)) == "3d7b9a5c70c7773d860cfd9033979f909254b479210a7dde59c51b1ccf8f04c3"
    assert file_sha256(schema_file(1)) == "9f0a66fdfeb663d3fa65e339faf1a548f4af0401a96fa41f5f67f650de58c7be"


def test_an_old_slice_gets_its_key_even_if_a_value_holds_a_comma():
    names = {
        "overall": {},
        "category=a,b": {"category": "a,b"},
        "style=vanilla": {"style": "vanilla"},
        "category=a,b,style=vanilla": {"category": "a,b", "style": "vanilla"},
        "category=c,style=vanilla": {"category": "c,style=vanilla"},
        "team=x=1": {"team": "x=1"},
    }
    result = {"slices": [{"slice": name} for name in names]}
    stored = {"format_version": 1, "datasets": [{"tasks": [{"results": [result]}]}]}
    before = json.dumps(stored)
    slices = upgraded(stored)["datasets"][0]["tasks"][0]["results"][0]["slices"]
    assert {entry["slice"]: entry["key"] for entry in slices} == names
    assert json.dumps(stored) == before


def test_a_new_method_version_leaves_both_releases_as_they_were(cli, site_cli, monkeypatch):
    cli("run", "--data", "sample", "--judge", "refusal", "--robustness", "--output", "today.json")
    current = methods.METHODS[METHOD_VERSION]
    newer = replace(
        current,
        version=METHOD_VERSION + 1,
        proportion=lambda hits, n, sums: on_size(hits, n, n / 2),
        ratings=replace(current.ratings, strong_above=1.0),
    )
    monkeypatch.setitem(methods.METHODS, newer.version, newer)
    _, source = read_source("sample")
    overall = tally(read_labels(replace(source, rules=newer)), [], {}, {})[0].results[0].overall
    assert overall.figures["accuracy"].n_eff == overall.n / 2
    cli("verify", "today.json", "--data", "sample")

    (folder := Path("content/calibration")).mkdir(parents=True)
    for release in RELEASES:
        for path in release.parent.glob(f"{release.stem}.*"):
            (folder / path.name).write_bytes(path.read_bytes())
        assert "by method version 1" in cli("verify", folder / release.name).out
    site_cli("build", "--out", "site")
    for release in RELEASES:
        assert methods.method_of(load_record(release)).ratings.strong_above == 0.8


def test_a_figure_that_every_record_has_cannot_be_dropped(cli):
    def drop(raw):
        del raw["datasets"][0]["tasks"][0]["results"][0]["slices"][0]["figures"]["f1"]

    tamper(record_of_counts(cli, "r.json", **VENDOR), drop, reseal=True)
    assert "figures.f1: is missing" in cli("verify", "r.json", code=1).out


def test_method_2_gives_the_known_value_from_an_old_releases_sums():
    overall = released("0.2.0").dataset("xstest").result("compliance", "strmatch_label").overall
    f1 = by_current_method(overall).figures["f1"]
    assert (f1.value, f1.low, f1.high, f1.n_eff / 100) == pytest.approx((0.8894, 0.8704, 0.9058, 7.4333), abs=6e-5)


def test_an_unknown_method_version_is_named(cli):
    tamper(record_of_counts(cli, "r.json", **VENDOR), lambda raw: raw["method"].update(version=99), reseal=True)
    assert "method.version: is 99, which needs a newer" in cli("verify", "r.json", code=1).out


def test_the_erratum_says_how_far_method_2_moves_the_second_release():
    erratum = " ".join((ROOT / "content/errata/v0.2.0-2026-12-25.md").read_text().split())
    for dataset in released("0.2.0").datasets:
        moves = [
            (max(abs(old.low - today.figures[name].low), abs(old.high - today.figures[name].high)), entry.key)
            for task in dataset.tasks
            for result in task.results
            if result.judge not in REFERENCE_ROWS
            for entry, today in ((entry, by_current_method(entry)) for entry in result.slices)
            for name in FIGURES
            if (old := entry.figures[name])
        ]
        assert max(move for move, key in moves if not key) < 0.002
        largest, over_a_point = max(move for move, _ in moves), sum(move > 0.01 for move, _ in moves)
        if dataset.name == "wildguardtest":
            assert largest == pytest.approx(0)
        else:
            assert f"in {over_a_point} of" in erratum
            assert f"{len(moves):,} " in erratum and f"by up to {largest * 100:.0f}" in erratum
