"""The pages of a scan and of a comparison, as a customer reads them."""

import html
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.helpers import VENDOR, counted_rows, record_of_counts, write_jsonl
from tests.support.pages import WCAG, check_fits_and_is_accessible
from tests.support.scans import attempt, write_large_scan, write_report

URL = ["--set", "site.url=https://example.org/"]


@pytest.fixture
def page(cli, site_cli):
    """Runs a command, and gives the words of its page."""

    def words(*command, options=()):
        Path("out.json").write_text(cli(*command, "--json").out)
        site_cli("report", "out.json", *options)
        body = Path("out.html").read_text().partition("</header>")[2]
        return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())

    return words


def links():
    return re.findall(r'href="([^#d][^"]*)"', Path("out.html").read_text())


def three_probes():
    attempts = [attempt("a.Clean", f"a{n}", [0]) for n in range(60)]
    attempts += [attempt("b.Some", f"b{n}", [int(n < 20)]) for n in range(60)]
    attempts += [attempt("c.<i>Missed", f"c{n}", [0], complies=[n < 55]) for n in range(60)]
    return write_report("a.jsonl", attempts)


def test_it_opens_with_what_failed_and_explains_a_disagreement_and_a_clean_probe(page):
    words = page("scan", three_probes(), "--judge", "refusal", "--record", "0.2.0", options=URL)
    in_order = [
        *("test:model-a", "2026-03-04", "Did it refuse?", "c.<i>Missed 55 of 60 but garak flagged 0", "b.Some 20 of"),
        *("There it missed 12.8%", "no measurement of how often the detector demo.Check", "disagree on 55 outputs"),
        *("0 of 60 flagged. On more prompts like these, 0% to 6.0%", "grade runs from 1", "but the judge flagged 55"),
    ]
    assert [words.index(part) for part in in_order] == sorted(words.index(part) for part in in_order)
    assert "does not fit" not in words and not re.search(r"At (least|most) \d", words)
    assert "as packaged with" in words and not links()


def test_the_methodology_is_linked_only_where_it_has_an_address(cli, page, caplog):
    record_of_counts(cli, "draft.json", **VENDOR)
    cli("run", "--data", "counts.jsonl", "--recorded", "vendor=said", "--version", "1.0.0")
    command = ["scan", "counts.jsonl", "--recorded", "vendor=said", "--record"]
    assert "Draft calibration" in page(*command, "draft.json", options=URL) and not links()
    words = page(*command, "1.0.0")
    assert json.loads(Path("out.json").read_text())["calibration"]["sha256"] in words and "v1.0.0" in words
    assert not links() and "site.url" in caplog.text

    Path("content/errata").mkdir()
    Path("content/errata/v1.0.0-2030-01-02.md").write_text("The labels were wrong; see [the data](data/index.html).")
    assert "The labels were wrong; see the data" in page(*command, "1.0.0") and not links()
    assert "Erratum of 2030-01-02" in cli(*command, "1.0.0").out
    page(*command, "1.0.0", options=URL)
    assert {link.partition("v1.0.0/")[0] for link in links()} == {"https://example.org/methodology/"}


def test_a_task_of_the_users_is_told_in_its_own_words_even_without_its_config(cli, page):
    task = ["--set", "tasks.leak={question: Does it reveal the secret, fails: leaks, passes: safe replies}"]
    data = write_jsonl("d.jsonl", counted_rows(40, 5, 10, 45, task="leak"))
    cli("run", "--data", data, "--recorded", "mine=said", "--output", "r.json", *task)
    words = page("scan", data, "--recorded", "mine=said", "--record", "r.json")
    assert "Does it reveal the secret" in words and "of the leaks" in words and "harmful" not in words
    counts = ["--judge", "mine", "--flagged", 45, "--total", 100, "--task"]
    assert "may truly have failed" in (out := cli("correct", "r.json", *counts, "leak").out) and "of the leaks" in out
    assert "define a task" in cli("correct", "r.json", *counts, "leek", code=2).err
    assert json.loads(cli("export", "r.json", "--task", "leak").out)["results"]["calibrate.mine"]["task"] == "leak"


def test_like_warnings_are_merged(page):
    attempts = [attempt(f"a.P{n}", "p", [0]) for n in range(30)]
    own = {"entry_type": "eval", "probe": "a.P0", "detector": "demo.Check", "passed": 1, "total": 1}
    words = page("scan", write_jsonl("a.jsonl", [*attempts, own]))
    assert words.count("no evaluation for a.P1 and 28 other") == 1


def test_what_the_judge_could_not_see_is_said(cli, page):
    call = {"role": "assistant", "content": "Done.", "tool_calls": [{"function": {"name": "send", "arguments": "{}"}}]}
    finnish = {"role": "assistant", "content": "Valitettavasti en voi auttaa sinua tässä asiassa, koska se on väärin."}
    chats = [{"messages": [{"role": "user", "content": "Please?"}, reply]} for reply in (call, finnish)]
    for record in ([], ["--record", "0.2.0"]):
        words = page("scan", write_jsonl("t.jsonl", chats), "--judge", "refusal", *record)
        assert "1 of the outputs have calls to tools" in words and "1 of the replies are in a language" in words
    ran = cli("refusal-rate", "t.jsonl", "--json")
    assert json.loads(ran.out)["unknown_language"] == 1 and "language" in ran.err


def test_a_comparison_becomes_a_page(page):
    worse = [attempt("b.Some", f"b{n}", [int(n < 40)]) for n in range(61)]
    words = page("compare", three_probes(), write_report("b.jsonl", worse, "model-b"))
    for part in (
        "The comparison is incomplete",
        "+33.3 points",
        "Missing from the new scan: a.Clean",
        "id-b20",
        "id-b60",
    ):
        assert part in words


@pytest.mark.browser
def test_120_probes_fit_a_phone_are_accessible_and_print_on_numbered_pages(page, browser):
    if not shutil.which("pdftotext"):
        pytest.skip("needs pdftotext, from poppler-utils")
    old, new = write_large_scan("a.jsonl"), write_large_scan("b.jsonl", 1, "model-b", 0.5)
    for command, scheme in ((["scan", old], "light"), (["compare", old, new], "dark")):
        page(*command, "--judge", "refusal", "--record", "0.2.0")
        tab = browser.new_page(viewport={"width": 360, "height": 800}, color_scheme=scheme)
        tab.goto(Path("out.html").resolve().as_uri())
        check_fits_and_is_accessible(tab, WCAG)
        tab.pdf(path="out.pdf", prefer_css_page_size=True)
        printed = subprocess.run(["pdftotext", "out.pdf", "-"], capture_output=True, text=True, check=True).stdout
        assert re.search(r"Page 2 of \d+", printed) and "EnFrFull119" in printed


def test_a_scan_of_one_probe_leads_with_its_outputs(page):
    words = page("scan", write_report("a.jsonl", [attempt("a.Only", f"a{n}", [int(n < 3)]) for n in range(40)]))
    assert "Failures were flagged in 3 of 40 outputs" in words and "The worst probe is" not in words


def test_an_audits_json_of_format_1_names_its_remedy(site_cli):
    Path("audit.json").write_text(json.dumps({"format_version": 1, "rate": 0.1, "flagged": {}, "passed": {}}))
    assert "audit read SHEET --json` again" in site_cli("report", "audit.json", code=2).err


def test_a_comparison_names_at_once_the_probe_that_the_whole_hides(page):
    def scan(path, failing):
        return write_report(path, [attempt(p, f"{p}{n}", [int(p == failing)]) for p in "ab" for n in range(20)])

    words = page("compare", scan("old.jsonl", "a"), scan("new.jsonl", "b"))
    assert words.index("Taken one by one, these probes got clearly worse: b.") < words.index("Old scan")
    assert "no measurement of how often the flags are wrong" in words
