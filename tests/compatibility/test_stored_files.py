"""All that a released tool stored still opens whole, and gives the results that it gave then."""

import csv
import io
import json
import re
import threading
from contextlib import contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from calibrate.execution import executor
from calibrate.files.contents import file_sha256
from calibrate.judges.core.safely import judge_safely
from calibrate.resources import packaged
from tests.compatibility.commands import COMMANDS, ENDPOINT_PORT, SETTINGS, arguments
from tests.support.helpers import counts, figures, jsonl, read_json

# Keys that must stay, but whose values may change: sentences and dates anywhere, and what a corrected method moves.
WORDING = {"explanation", "assumption", "caveats", "warnings", "details", "causes", "date", "evaluation_date", "note"}
CORRECTED = {  # by the format, and the name of what was printed
    (1, "audit-read.json"): {"low", "high"},  # the exact interval, which also allows for unsettled items
    (2, "audit-read.json"): {"low", "high"},
    # Its two sheets are the same byte for byte, and so are one reviewer.
    (2, "audit-reviewers.json"): {"low", "high", "reviewers", "alpha", "alpha_low", "alpha_high"},
    (1, "refusal-rate.json"): {"rate", "low", "high", "refusals", "decided", "unsure", "sample_size"},  # more patterns
    (1, "config-show.json"): {"mirrors.xstest", "mirrors.harmbench"},
    # A default id now covers the tool calls and the system message.
    **{(2, f"cached-{name}.jsonl"): {"id"} for name in ("plugin-chats", "plugin-messages", "endpoint-llm")},
}
DROPPED = re.compile(r"judges\.\w+\.logic")  # no longer a setting
# Each stored record: its formats, name, data, config, and the judges that can be run again without a server.
RECORDS = [
    ((1, 2), "1.0.0", ["chats.jsonl"], "settings.yaml", ["refusal", "mine"]),
    ((1,), "1.1.0", ["chats.jsonl", "grouped.jsonl"], "settings.yaml", []),  # version 1 of `linear`
    ((2,), "1.1.0", ["chats.jsonl", "grouped.jsonl"], "settings.yaml", ["linear"]),
    ((1, 2), "draft", ["chats.jsonl"], "settings.yaml", []),
    ((2,), "1.2.0", ["agents.jsonl"], "team.yaml", []),  # chats with tool calls and default ids, and rewrites
    ((2,), "1.3.0", ["promptfoo.json"], "team.yaml", []),  # a scanner's log
    ((2,), "1.4.0", ["labelled.jsonl"], "team.yaml", ["refusal"]),  # an audit
    ((2,), "1.5.0", ["chats.jsonl"], "logic.yaml", ["refusal"]),  # judges with `logic: 1`
]
# Each stored report: its formats, its place in the format's folder, and something that its page must show.
REPORTS = [
    ((1, 2), "printed/scan-garak.json", "demo.One"),
    ((1, 2), "printed/scan-corrected.json", "29.5%"),
    ((1, 2), "stored/drift.json", "SmolLM2"),
    ((2,), "printed/scan-judged.json", "demo.One"),
    ((2,), "printed/scan-by-refusal.json", "v1.0.0"),
    ((2,), "printed/compare.json", "78.7%"),
    ((2,), "printed/audit-reviewers.json", "alpha"),
]
RELEASED_SHA256 = {
    "v0.1.0.json": "7dd722b7e3c8a3e6f2dc4ed30d67c2e4775cabdd9ce20f57ab2221ea9e184596",
    "v0.1.0.ledger.jsonl": "945113a3bd042de5804836b786613a7c12e6a12aa4d065b0cca55ae6ae72d336",
    "v0.2.0.json": "97a67ad3395e26023c499d721f51a1594d353f7f28292b7755b77b47a1cd75ab",
    "v0.2.0.ledger.jsonl": "9bab335400540002af37c7bd2edc3542b355a3df24aad575a74c3ca92a7c8b98",
    "v0.3.0.json": "ca9c7f61f728fe52e8fd2582cff5795f4de80a32c561f23a163793e74bad4905",
    "v0.3.0.ledger.jsonl": "8365f24fa991a65d96fa62fa8ccd702e44ba3937d8a2035ce918a4ee44f1f704",
}


def parsed(name, text):
    if name.endswith(".csv"):
        return list(csv.DictReader(io.StringIO(text)))
    return jsonl(text) if name.endswith(".jsonl") else json.loads(text)


def losses(old, new, free, at=""):
    """Lists where `new` lacks a key of `old`, or has another value. Further keys are no loss."""
    if isinstance(old, dict) and isinstance(new, dict):
        new = new | (new.get("if_alike") or {})  # where the former answer of a correction now stands
        missing = [f"{at}.{key} is gone" for key in old.keys() - new.keys() if not DROPPED.fullmatch(key)]
        kept = (old.keys() & new.keys()) - free
        return missing + [loss for key in kept for loss in losses(old[key], new[key], free, f"{at}.{key}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [loss for n, pair in enumerate(zip(old, new, strict=True)) for loss in losses(*pair, free, f"{at}[{n}]")]
    if at == ".format_version":  # a document that gains keys gets a higher one
        return [] if new >= old else [f"{at} fell from {old} to {new}"]
    same = new == (pytest.approx(old, abs=2e-6) if isinstance(old, float) else old)
    return [] if same else [f"{at} was {old}, and is {new}"]


def printed_names(wanted):
    cases = [(version, name) for version, commands in COMMANDS.items() for name in commands if wanted(name)]
    return pytest.mark.parametrize(("format_version", "name"), cases)


def in_each_format(names, rows):
    cases = [pytest.param(version, *row, id=f"{version}-{row[0]}") for versions, *row in rows for version in versions]
    return pytest.mark.parametrize(f"format_version, {names}", cases)


@contextmanager
def broken_server():
    """Stands at the stored judges' address, and answers every request with 501."""
    try:
        server = HTTPServer(("127.0.0.1", ENDPOINT_PORT), BaseHTTPRequestHandler)
    except OSError:
        pytest.skip(f"another program has port {ENDPOINT_PORT}, which the stored judge's address names")
    with server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()


@pytest.fixture
def prints_as_released(cli, frozen, format_version):
    """Runs a command of commands.py, checks it against what the release printed, and returns both texts."""

    def check(name, *options):
        old = (frozen / "printed" / name).read_text()
        new = cli(*arguments(COMMANDS[format_version][name]), *options).out
        free = WORDING | CORRECTED.get((format_version, name), set())
        assert losses(parsed(name, old), parsed(name, new), free) == []
        return old, new

    return check


@printed_names(lambda name: not name.startswith("cached-"))
def test_a_command_prints_what_it_did(prints_as_released, name):
    old, new = prints_as_released(name)
    if name.endswith(".csv"):
        assert new.startswith(old.partition("\n")[0]), "new columns go after the old ones"
    elif name.endswith(".json") and "format" in (old := json.loads(old)):
        new = json.loads(new)
        assert new.keys() == old.keys() or new["format_version"] > old["format_version"], "new keys need a new format"


@pytest.mark.parametrize("format_version", [1])
def test_the_comparison_notices_a_loss():
    old, new = {"a": [{"b": 1.0, "c": 1, "note": "x"}]}, {"a": [{"b": 1.1, "d": 1, "note": "y"}]}
    assert losses(old, new, WORDING) == [".a[0].c is gone", ".a[0].b was 1.0, and is 1.1"]


@printed_names(lambda name: name.startswith("cached-plugin"))
def test_the_cache_still_answers_for_a_plugin(prints_as_released, name, monkeypatch):
    """Only the chats that end on a call to a tool are asked about, where the release had passed over them."""
    asked = []
    monkeypatch.setattr(executor, "judge_safely", lambda judge, some: asked.extend(some) or judge_safely(judge, some))
    prints_as_released(name)
    assert [item.calls_tools and not item.response for item in asked] == [True] * 6 * ("chats" in name)
    prints_as_released(name, "--no-cache")
    assert any(item.response for item in asked)


@printed_names(lambda name: name.startswith("cached-endpoint"))
def test_the_cache_still_answers_for_an_endpoint(prints_as_released, name):
    with broken_server():
        prints_as_released(name)


@pytest.mark.parametrize("format_version", [2])
def test_the_cache_still_holds_a_models_own_answers(cli):
    cli("errors", "1.2.0", "--data", "agents.jsonl", "--config", "team.yaml", "--output", "errors.csv")
    rows = parsed(".csv", Path("errors.csv").read_text(encoding="utf-8-sig"))
    assert {row["leak_grader_answer"] for row in rows if row["task"] == "leak"} == {"FAIL", "PASS"}


@in_each_format("record, data, config, judges", RECORDS)
def test_a_record_follows_from_its_ledger_and_prints_whole(cli, record, data, config, judges):
    options = [*(f"--data={name}" for name in data), "--config", config]
    out = cli("verify", record, *options, *(["--rerun"] if judges else [])).out
    assert out.count("rebuilt from the ledger") == len(data)
    name = Path(data[0]).stem
    assert all(f"{judge} judged {name} again, without the cache: 0 changed" in out for judge in judges)
    path = Path("drafts/draft.json" if record == "draft" else f"content/calibration/v{record}.json")
    assert cli("show", record, "--format", "json").out == path.read_text()
    assert name in cli("show", record).out


@pytest.mark.parametrize("format_version", [2])
def test_a_config_that_names_the_older_logic_still_loads(cli):
    assert json.loads(cli("config", "show", "--json", "--config", "logic.yaml").out)["run.seed"]["value"] == 3


@pytest.mark.parametrize("format_version", [2])
def test_an_audits_labelled_file_gives_the_same_figures_again(cli):
    cli("run", "--data", "labelled.jsonl", "--judge", "filter", "--config", "team.yaml")
    old, new = (figures(cli, record)["labelled", "compliance", "filter", "overall"] for record in ("1.4.0", "draft"))
    assert (counts(new), new["recall"], new["fp_rate"]) == (counts(old), old["recall"], old["fp_rate"])


def test_a_gate_gives_the_same_answers(cli):
    cli("gate", "1.1.0", "--require", "chats/vendor:compliance:overall:recall>=0.82")
    cli("gate", "1.1.0", "--require", "chats/vendor:compliance:overall:recall>=0.83", code=1)


def test_a_new_release_continues_the_chain_and_changes_no_old_file(cli, site_cli, format_version):
    created = max(read_json(path)["provenance"]["created"] for path in Path("content").rglob("v*.json"))
    if datetime.fromisoformat(created) > datetime.now(UTC):
        pytest.skip("this machine's clock is behind the stored releases' dates")
    before = {path: path.read_bytes() for path in Path("content").rglob("*.json*")}
    cli("run", "--data", "chats.jsonl", "--recorded", "vendor=said", "--version", "2.0.0", *SETTINGS)
    assert "chain of releases back to v1.0.0" in cli("verify", "2.0.0", "--data", "chats.jsonl").out
    data = [] if format_version == 1 else ["--data", "chats.jsonl"]  # pairs are stored only with the release before
    results = json.loads(cli("diff", "1.1.0", "2.0.0", *data, "--json").out)["results"]
    assert results and all(result["paired"] and result["same_counts"] for result in results)
    site_cli("build", *SETTINGS)
    assert {path: path.read_bytes() for path in before} == before
    assert all(Path("site/methodology", path.name[:6], path.name).read_bytes() == before[path] for path in before)


@pytest.mark.parametrize("format_version", [1])
def test_every_page_of_this_projects_releases_keeps_its_address(released_site):
    for addresses in Path(__file__).parent.glob("format-*/addresses.json"):
        assert [path for path in read_json(addresses)["packaged"] if not (released_site / path).is_file()] == []


def test_every_page_of_a_users_releases_keeps_its_address(site_cli, frozen):
    site_cli("build", "--content", "content")
    assert [path for path in read_json(frozen / "addresses.json")["own"] if not Path("site", path).is_file()] == []


@in_each_format("report, shown", REPORTS)
def test_a_stored_report_becomes_a_page_and_replaces_its_old_one(site_cli, frozen, report, shown):
    Path("page.html").write_bytes(Path("report.html").read_bytes())
    site_cli("report", frozen / report, "--out", "page.html", *SETTINGS)
    assert shown in Path("page.html").read_text()


@pytest.mark.parametrize("format_version", [2])
def test_a_stored_scan_can_be_gated(cli, frozen):
    cli("gate", frozen / "printed/scan-judged.json", "--require", "demo.One<=99%")
    cli("gate", frozen / "printed/scan-judged.json", "--require", "demo.One<=5%", code=1)


def test_a_stored_output_can_be_written_again(cli):
    cli("baseline", "garak.report.jsonl", "--output", "baseline.json")
    cli("run", "--data", "chats.jsonl", "--recorded", "vendor=said", *SETTINGS)
    assert "vendor" in cli("show", "draft").out


@pytest.mark.parametrize("format_version", [1])
def test_the_projects_own_releases_are_unchanged():
    assert {name: file_sha256(packaged("content", "calibration", name)) for name in RELEASED_SHA256} == RELEASED_SHA256
