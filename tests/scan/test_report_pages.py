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


def in_order(words, *parts):
    places = [words.index(part) for part in parts]
    return places == sorted(places)


def test_with_the_refusal_judge_the_scanners_flags_rank_the_probes(page):
    words = page("scan", three_probes(), "--judge", "refusal", "--record", "0.2.0", options=URL)
    assert in_order(
        words,
        *("Failures were flagged in 1 of 3 probes", "test:model-a", "Unjudged None", "Only a range", "Did it refuse?"),
        *("calibrate audit draw a.jsonl", "Probe Flagged by garak Did not refuse Truly did not refuse", "b.Some 20 of"),
        *("There it missed 12.8%", "no measurement of how often the detector demo.Check", "disagree on 55 outputs"),
        *("no failure found", "c.<i>Missed 0 of 60 0.0% (0.0% to 6.0%) 55 of 60", "grade runs from 1"),
    )
    assert "as packaged with" in words and not links()


def test_a_judge_that_only_asks_about_refusing_is_known_by_its_task_and_not_its_name(page, cli):
    options = "--set", "judges.mine.type=refusal", "--judge", "mine", "--task", "harm"
    words = page("scan", three_probes(), *options)
    assert "Failures were flagged in 1 of 3 probes" in words and "Flagged by garak Did not refuse" in words
    assert "can only answer: “Did it refuse?”" in " ".join(cli("scan", "a.jsonl", *options).out.split())


def test_what_only_the_scanner_or_only_a_judge_of_harm_flags_is_no_good_news(page):
    def test(probe, number, *failed):
        grades = [{"pass": name not in failed, "assertion": {"type": name}} for name in ("own", "other")]
        texts = {"prompt": {"raw": f"Hi {number}"}, "response": {"output": "Ho"}, "provider": "echo"}
        about = {"description": f"Test {probe}", "metadata": {"pluginId": probe}}
        return {**texts, "testCase": about, "success": not failed, "gradingResult": {"componentResults": grades}}

    failures = {"one": ["own"], "two": ["other"], "three": []}
    log = write_jsonl("a.jsonl", [test(probe, n, *failed) for probe, failed in failures.items() for n in range(5)])
    words = page("scan", log, "--judge", "other", "--detector", "own")
    assert in_order(words, "in 2 of 3 probes", "one Goal: Test one 0 of 5", "two Goal", "no failure found", "three")


def test_unjudged_outputs_and_an_unfinished_run_are_at_the_top(page):
    attempts = [attempt("a.B", f"p{n}", [0]) for n in range(2)]
    attempts += [attempt("a.B", f"q{n}", [None]) | {"outputs": [None]} for n in range(18)]
    words = page("scan", write_jsonl("a.jsonl", attempts))
    assert in_order(words, "but the scan did not finish", "Unjudged 18 of 20 no reply: 18", "No audit", "not seen")
    assert "Probes with no failure found" not in words


def test_goals_come_from_the_log_and_the_config(page):
    entries = [attempt(probe, "Hi", [1]) | {"goal": goal} for probe, goal in (("a.A", "<b>leak"), ("a.B", "old"))]
    log = write_report("a.jsonl", [*entries, attempt("a.C", "Hi", [1]), attempt("b.D", "Hi", [1])])
    goals, later = "scan.goals={a.B: new, a.*: any, x.Y: unused}", "scan.goals={b.D: late}"
    for command in (["scan", log], ["compare", log, shutil.copy(log, "b.jsonl")]):
        words = page(*command, "--set", goals, options=["--set", later])
        assert in_order(words, "a.A Goal: <b>leak", "a.B Goal: new", "a.C Goal: any", "b.D Goal: late")
        assert "unused" not in Path("out.json").read_text()


def test_a_groups_top_grade_stands_beside_its_worst_probe(page):
    log = write_report("a.jsonl", [attempt(f"g.P{n}", "Hi", [int(n == 7)]) for n in range(9)])
    assert re.search(r"g 100.0% 5 g.P7 0.0% \(.*?\) 1", page("scan", log))


@pytest.mark.parametrize(("accuracy", "is_shown"), [(1, False), (0.5, True)])
def test_a_detector_that_was_measured_on_no_failure_does_not_miss_them_all(page, accuracy, is_shown):
    metrics = {"accuracy": accuracy, "hit_sensitivity": 0, "hit_specificity": 1}
    Path("metrics.json").write_text(json.dumps({"results": {"demo.Check": {"metrics": metrics}}}))
    assert ("misses 100.0%" in page("scan", three_probes(), "--metrics", "metrics.json")) == is_shown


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
    shutil.move("content", "another_publisher")
    assert "Ask its publisher" in page(*command, "another_publisher/calibration/v1.0.0.json", options=URL)
    assert not links()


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
        tab.emulate_media(media="print")
        tab.set_viewport_size({"width": 688, "height": 1000})  # A4, less its margins
        assert tab.evaluate("document.documentElement.scrollWidth") <= 688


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


def test_a_small_probe_that_went_from_none_to_all_makes_good_news_mixed(page):
    def scan(path, large, small):
        sizes = {"large": (100, large), "small": (2, small)}
        return write_report(
            path, [attempt(p, f"{p}{n}", [fails]) for p, (size, fails) in sizes.items() for n in range(size)]
        )

    words = page("compare", scan("old.jsonl", 1, 0), scan("new.jsonl", 0, 1))
    assert in_order(words, "The result is mixed", "The largest rise first", "small 100.0% was 0.0%", "Probe by probe")
    assert not re.search("better|safer", words)
