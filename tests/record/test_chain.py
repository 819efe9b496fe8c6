"""Releases form one line. A run refuses to break it, and `verify` and the build report where it is broken."""

import shutil
from pathlib import Path

import pytest

from tests.support.helpers import ROOT, read_json, tamper
from tests.support.releases import FOLDER, release, release_unaware_of, snapshot


@pytest.fixture
def chain(cli):
    for version in ("1.0.0", "2.0.0"):
        release(cli, version)


@pytest.fixture
def format_1_chain():
    shutil.copytree(ROOT / "tests/compatibility/format-1/stored/content", "content")


def dated(created):
    return lambda raw: raw["provenance"].update(created=created)


def copy_release(version, name, change):
    for suffix in (".json", ".ledger.jsonl"):
        shutil.copy(FOLDER / f"v{version}{suffix}", FOLDER / f"{name}{suffix}")
    tamper(FOLDER / f"{name}.json", change, reseal=True)


def remove(version):
    for path in list(FOLDER.glob(f"v{version}.*")):
        path.unlink()


def test_a_run_refuses_an_earlier_version_and_an_earlier_date(cli, chain):
    tamper(FOLDER / "v2.0.0.json", dated("2999-01-01T00:00:00Z"), reseal=True)
    before = snapshot("content")
    assert "choose a version above 2.0.0" in release(cli, "1.5.0", code=2).err
    assert "clock" in release(cli, "3.0.0", code=2).err
    assert snapshot("content") == before


def test_a_release_under_another_name_is_part_of_the_chain(cli, site_cli):
    release(cli, "1.0.0", "--output", FOLDER / "first.json")
    assert "already exists" in release(cli, "1.0.0", code=2).err
    release(cli, "1.1.0")
    assert "chain of releases back to v1.0.0" in cli("verify", "1.1.0").out
    site_cli("build")


def test_a_fork_is_reported(cli, site_cli, chain):
    release_unaware_of(cli, "1.5.0", "2.0.0")
    release(cli, "3.0.0")
    for version in ("1.5.0", "2.0.0", "3.0.0"):
        assert (
            "WRONG: the chain has a fork: v2.0.0 follows v1.0.0, and not v1.5.0" in cli("verify", version, code=1).out
        )
    assert "fork" in cli("verify", "1.0.0").err
    assert "fork" in site_cli("build", code=2).err


def test_a_gap_is_reported_but_a_lone_download_passes(cli, site_cli, chain):
    release(cli, "3.0.0")
    remove("2.0.0")
    assert "gap: v3.0.0 follows v2.0.0" in cli("verify", "3.0.0", code=1).out
    assert "gap" in site_cli("build", code=2).err
    remove("1.0.0")
    assert "not checked: the chain from v2.0.0 back" in cli("verify", "3.0.0").out


@pytest.mark.parametrize("name", ["first", "v1.0.0-final", "V1.0.0"])
def test_a_release_that_was_sealed_again_under_another_name_is_caught(cli, site_cli, chain, name):
    copy_release("1.0.0", name, lambda raw: raw["provenance"].update(workers=99))
    assert "both claim to be v1.0.0" in cli("verify", FOLDER / f"{name}.json", code=1).out
    site_cli("build", code=2)
    remove("1.0.0")
    for path in (FOLDER / f"{name}.json", FOLDER / "v2.0.0.json"):
        assert "previous.sha256" in cli("verify", path, code=1).out
    assert "previous.sha256" in site_cli("build", code=2).err


def test_a_release_that_was_given_another_version_stops_even_a_format_1_build(site_cli, format_1_chain):
    copy_release("1.0.0", "v1.0.1", lambda raw: raw.update(version="1.0.1"))
    remove("1.0.0")
    assert "v1.0.0 is missing" in site_cli("build", code=2).err


def test_a_duplicate_key_is_reported(cli, site_cli, chain):
    path = FOLDER / "v1.0.0.json"
    path.write_text(path.read_text().replace('"tp":', '"tp":999,"tp":', 1))
    for version in ("1.0.0", "2.0.0"):
        assert 'duplicate key "tp"' in cli("verify", version, code=1).out
    assert "duplicate key" in site_cli("build", code=2).err and "duplicate key" in cli("show", "1.0.0", code=2).err


@pytest.mark.parametrize(("created", "message"), [("2001-01-01T00:00:00Z", "before its predecessor"), ("x", "no date")])
def test_a_date_out_of_order_is_reported(cli, site_cli, chain, created, message):
    tamper(FOLDER / "v2.0.0.json", dated(created), reseal=True)
    assert message in cli("verify", "2.0.0", code=1).out
    assert message in site_cli("build", code=2).err


def test_in_format_1_a_fork_or_a_date_only_warns_the_build(cli, site_cli, format_1_chain, caplog):
    copy_release("1.1.0", "v1.0.5", lambda raw: raw.update(version="1.0.5"))
    tamper(FOLDER / "v1.1.0.json", dated("2001-01-01T00:00:00Z"), reseal=True)
    out = cli("verify", "1.1.0", code=1).out
    warnings = site_cli("build").err + caplog.text
    assert all("fork" in text and "before its predecessor" in text for text in (out, warnings))
    assert Path("site/methodology/v1.0.5/index.html").exists()
    release(cli, "1.2.0")
    assert read_json(FOLDER / "v1.2.0.json")["previous"]["version"] == "1.1.0"
    assert "fork" in cli("verify", "1.2.0").err


def test_a_release_cannot_hide_from_the_chain_under_a_name_without_a_suffix(cli):
    options = ["--data", "sample", "--judge", "refusal", "--version", "1.0.0"]
    assert "end its name in .json" in cli("run", *options, "--output", "content/calibration/v1.0.0", code=2).err
