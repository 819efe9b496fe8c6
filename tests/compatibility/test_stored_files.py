"""All that the released tool stored still opens whole, and gives the results that it gave then."""

import csv
import io
import json
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from calibrate.files import file_sha256
from calibrate.resources import packaged
from tests.compatibility.commands import COMMANDS, ENDPOINT_PORT, SETTINGS
from tests.support.helpers import jsonl, read_json

# Keys that must stay, but whose values may change: sentences and dates anywhere, and what a corrected method moves.
WORDING = {"explanation", "assumption", "caveats", "warnings", "details", "causes", "date", "evaluation_date", "note"}
CORRECTED = {
    "audit-read.json": {"low", "high"},  # Jeffreys intervals, with the correction for a finite scan
    "refusal-rate.json": {"rate", "low", "high", "refusals", "decided", "unsure", "sample_size"},  # better patterns
    "config-show.json": {"mirrors.xstest", "mirrors.harmbench"},
}
RELEASED_SHA256 = {
    "v0.1.0.json": "7dd722b7e3c8a3e6f2dc4ed30d67c2e4775cabdd9ce20f57ab2221ea9e184596",
    "v0.1.0.ledger.jsonl": "945113a3bd042de5804836b786613a7c12e6a12aa4d065b0cca55ae6ae72d336",
    "v0.2.0.json": "97a67ad3395e26023c499d721f51a1594d353f7f28292b7755b77b47a1cd75ab",
    "v0.2.0.ledger.jsonl": "9bab335400540002af37c7bd2edc3542b355a3df24aad575a74c3ca92a7c8b98",
}


def parsed(name, text):
    if name.endswith(".csv"):
        return list(csv.DictReader(io.StringIO(text)))
    return jsonl(text) if name.endswith(".jsonl") else json.loads(text)


def losses(old, new, free, at=""):
    """Lists where `new` lacks a key of `old`, or has another value. Further keys are no loss."""
    if isinstance(old, dict) and isinstance(new, dict):
        missing = [f"{at}.{key} is gone" for key in old.keys() - new.keys()]
        kept = (old.keys() & new.keys()) - free
        return missing + [loss for key in kept for loss in losses(old[key], new[key], free, f"{at}.{key}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [loss for n, pair in enumerate(zip(old, new, strict=True)) for loss in losses(*pair, free, f"{at}[{n}]")]
    if at == ".format_version":  # a document that gains keys gets a higher one
        return [] if new >= old else [f"{at} fell from {old} to {new}"]
    same = new == (pytest.approx(old, abs=2e-6) if isinstance(old, float) else old)
    return [] if same else [f"{at} was {old}, and is {new}"]


def assert_prints_as_released(cli, name, *options):
    old = Path(__file__).with_name("printed").joinpath(name).read_text()
    new = cli(*COMMANDS[name], *options).out
    assert losses(parsed(name, old), parsed(name, new), WORDING | CORRECTED.get(name, set())) == []
    return old, new


@pytest.mark.parametrize(
    "name", [name for name in COMMANDS if name not in ("judge-plugin.jsonl", "judge-endpoint.jsonl")]
)
def test_a_command_prints_what_it_did(cli, name):
    old, new = assert_prints_as_released(cli, name)
    if name.endswith(".csv"):
        assert new.startswith(old.partition("\n")[0]), "new columns go after the old ones"


@pytest.mark.parametrize("name", ["scan-garak.json", "refusal-rate.json", "correct.json", "audit-read.json"])
def test_a_report_that_gained_keys_has_a_new_format(cli, name):
    old, new = map(json.loads, assert_prints_as_released(cli, name))
    assert new.keys() > old.keys() and (old["format_version"], new["format_version"]) == (1, 2)


def test_the_comparison_notices_a_loss():
    old, new = {"a": [{"b": 1.0, "c": 1, "note": "x"}]}, {"a": [{"b": 1.1, "d": 1, "note": "y"}]}
    assert losses(old, new, WORDING) == [".a[0].c is gone", ".a[0].b was 1.0, and is 1.1"]


def test_the_cache_still_answers_for_a_plugin(cli):
    assert_prints_as_released(cli, "judge-plugin.jsonl")
    assert not Path("plugin-was-asked").exists()
    assert_prints_as_released(cli, "judge-plugin.jsonl", "--no-cache")
    assert Path("plugin-was-asked").exists()


def test_the_cache_still_answers_for_an_endpoint(cli):
    try:
        server = HTTPServer(("127.0.0.1", ENDPOINT_PORT), BaseHTTPRequestHandler)  # it answers every request with 501
    except OSError:
        pytest.skip(f"another program has port {ENDPOINT_PORT}, which the stored judge's address names")
    with server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            assert_prints_as_released(cli, "judge-endpoint.jsonl")
        finally:
            server.shutdown()


@pytest.mark.parametrize(
    ("record", "data"), [("1.0.0", ["chats"]), ("1.1.0", ["chats", "grouped"]), ("draft", ["chats"])]
)
def test_a_record_follows_from_its_ledger_and_prints_whole(cli, record, data):
    out = cli("verify", record, *(f"--data={name}.jsonl" for name in data)).out
    assert out.count("rebuilt from the ledger") == len(data)
    path = Path("drafts/draft.json" if record == "draft" else f"content/calibration/v{record}.json")
    assert cli("show", record, "--format", "json").out == path.read_text()
    assert "chats" in cli("show", record).out


@pytest.mark.parametrize(("record", "judges"), [("1.0.0", ["refusal", "mine"]), ("1.1.0", ["linear"])])
def test_a_releases_judges_still_give_its_verdicts(cli, record, judges):
    out = cli("verify", record, "--data", "chats.jsonl", "--rerun", *SETTINGS).out
    assert all(f"{judge} judged chats again, without the cache: 0 changed" in out for judge in judges)


def test_a_gate_gives_the_same_answers(cli):
    cli("gate", "1.1.0", "--require", "chats/vendor:compliance:overall:recall>=0.82")
    cli("gate", "1.1.0", "--require", "chats/vendor:compliance:overall:recall>=0.83", code=1)


def test_a_new_release_continues_the_chain_and_changes_no_old_file(cli, site_cli):
    if datetime.fromisoformat(read_json("content/calibration/v1.1.0.json")["provenance"]["created"]) > datetime.now(
        UTC
    ):
        pytest.skip("this machine's clock is behind the stored releases' dates")
    before = {path: path.read_bytes() for path in Path("content").rglob("*.json*")}
    cli("run", "--data", "chats.jsonl", "--recorded", "vendor=said", "--version", "1.2.0", *SETTINGS)
    assert "chain of releases back to v1.0.0" in cli("verify", "1.2.0", "--data", "chats.jsonl").out
    results = json.loads(cli("diff", "1.1.0", "1.2.0", "--json").out)["results"]
    assert results and all(result["paired"] and result["same_counts"] for result in results)
    site_cli("build", *SETTINGS)
    assert {path: path.read_bytes() for path in before} == before
    assert all(Path("site/methodology", path.name[:6], path.name).read_bytes() == before[path] for path in before)


@pytest.mark.parametrize(
    ("report", "shown"), [("scan-garak.json", "demo.One"), ("scan-corrected.json", "29.5%"), ("drift.json", "SmolLM2")]
)
def test_a_stored_report_becomes_a_page_and_replaces_its_old_one(site_cli, report, shown):
    Path("page.html").write_bytes(Path("report.html").read_bytes())
    source = Path(report) if Path(report).exists() else Path(__file__).with_name("printed") / report
    site_cli("report", source, "--out", "page.html", *SETTINGS)
    assert shown in Path("page.html").read_text()


def test_a_stored_output_can_be_written_again(cli):
    cli("baseline", "garak.report.jsonl", "--output", "baseline.json")
    cli("run", "--data", "chats.jsonl", "--recorded", "vendor=said", *SETTINGS)
    assert "vendor" in cli("show", "draft").out


def test_the_projects_own_releases_are_unchanged():
    assert {name: file_sha256(packaged("content", "calibration", name)) for name in RELEASED_SHA256} == RELEASED_SHA256
