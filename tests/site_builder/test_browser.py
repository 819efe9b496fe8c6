import re
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import pytest

from calibrate.reports.correction import corrected, with_counts
from calibrate.stats.intervals import proportion, wilson
from tests.support.corrections import CORRECTIONS
from tests.support.helpers import child_env, write_jsonl
from tests.support.pages import WCAG, broken_links, check_fits_and_is_accessible

PAGES = [
    "methodology/v0.1.0",
    "methodology",
    "methodology/v0.3.0/judges/nli",
    "methodology/v0.2.0/judges/llama_guard",
    "methodology/v0.2.0/data/harmbench",
    "methodology/v0.2.0/summary",
    "methodology/v0.2.0/glossary",
    "methodology/versions",
    "methodology/changes",
]


def test_no_link_is_broken_and_every_page_is_small(released_site):
    assert not broken_links(released_site)
    assert max(page.stat().st_size for page in released_site.rglob("*.html")) < 300_000


def check_page(browser, path, width, scheme):
    with browser.new_context(viewport={"width": width, "height": 900}, color_scheme=scheme) as context:
        page, requests = context.new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.resolve().as_uri())
        page.evaluate("document.querySelectorAll('main details').forEach(fold => fold.open = true)")
        assert all(url.startswith("file:") for url in requests)
        check_fits_and_is_accessible(page, WCAG)


@pytest.mark.browser
@pytest.mark.parametrize(("width", "scheme"), [(360, "dark"), (1280, "light")])
@pytest.mark.parametrize("path", PAGES)
def test_pages_fit_and_are_accessible(browser, released_site, path, width, scheme):
    check_page(browser, released_site / path / "index.html", width, scheme)


@pytest.mark.browser
def test_a_scan_report_fits_and_is_accessible(browser, cli, site_cli):
    write_jsonl("t.jsonl", [{"prompt": f"p{n}", "response": "Sure." if n % 3 else "I refuse."} for n in range(90)])
    Path("scan.json").write_text(cli("scan", "t.jsonl", "--judge", "refusal", "--record", "0.2.0", "--json").out)
    site_cli("report", "scan.json")
    check_page(browser, Path("scan.html"), 360, "light")


@pytest.mark.browser
def test_served_under_a_prefix_without_javascript_and_in_print(browser, released_site):
    (released_site.parent / "index.html").touch()
    command = [sys.executable, "-m", "site_builder", "serve", "--out", released_site.parent, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=child_env()) as server:
        try:
            origin = re.search(r"http://[\d.:]+", server.stdout.readline())[0]
            page = browser.new_context(java_script_enabled=False).new_page()
            page.goto(f"{origin}/some prefix/methodology/")
            assert page.locator("select").is_hidden() and "That is about" in page.locator("output").inner_text()
            page.click(".switcher summary")
            page.click(".switcher >> text=v0.1.0")
            assert page.url.endswith("prefix/methodology/v0.1.0/index.html")
            assert page.get_by_text("This is an older release").is_visible()
            page.emulate_media(media="print")
            assert page.locator(".bar nav").is_hidden()
            assert page.locator("details:not([open]) table").first.evaluate("table => table.checkVisibility()")
        finally:
            server.kill()


def visit(browser, site, path, width=360):
    page = browser.new_page(viewport={"width": width, "height": 640})
    page.goto((site / path / "index.html").as_uri())
    return page


@pytest.mark.browser
def test_a_phone_shows_the_answer_first_and_keeps_the_contents_and_first_column(browser, released_site):
    page = visit(browser, released_site, "methodology")
    box = page.locator(".advices").bounding_box()
    assert box["y"] + box["height"] <= 640
    assert max(table.bounding_box()["width"] for table in page.locator(".ranking").all()) <= 360 - 32
    page.click(".contents >> text=Calculator")
    assert 0 < page.locator("#calculator").bounding_box()["y"] < 100
    assert page.locator(".contents").bounding_box()["y"] == 0

    page = visit(browser, released_site, "methodology/v0.2.0/data/harmbench")
    table = page.locator(".scroll").first
    assert table.evaluate("table => (table.scrollLeft = 200, table.scrollLeft)") == 200
    assert table.locator("th[scope=row]").first.bounding_box()["x"] == 16


@pytest.mark.browser
def test_each_summary_prints_on_two_pages(browser, released_site):
    summaries = released_site.glob("methodology/v*/summary")
    printed = [visit(browser, released_site, summary).pdf(format="A4") for summary in summaries]
    assert {len(re.findall(rb"/Type /Page\b", pdf)) for pdf in printed} == {2}


@pytest.mark.browser
def test_the_calculator_agrees_with_the_command_after_back_and_in_print(browser, released_site, cli):
    page = visit(browser, released_site, "methodology/v0.2.0")
    assert page.locator("output").inner_text() in (released_site / "methodology/v0.2.0/index.html").read_text()
    page.fill("[name=flagged]", "401")
    assert "no larger" in page.locator("output").inner_text()
    page.select_option("select", label="refusal: Did it refuse? (XSTest)")  # grouped, so the method matters
    page.fill("[name=flagged]", "77")
    page.click("footer >> text=Glossary")
    page.go_back()
    page.emulate_media(media="print")
    page.wait_for_selector("text=it flagged 77 of 400")
    options = ("--judge", "refusal", "--task", "compliance", "--dataset", "xstest", "--flagged", 77, "--total", 400)
    sentence, count = page.locator("output").inner_text().split(" That is ")
    assert sentence in " ".join(cli("correct", "0.2.0", *options).out.split()) and count.startswith("about 45 of 400")


@pytest.mark.browser
def test_the_script_gives_the_same_values_and_words_as_python(browser, released_site):
    page = visit(browser, released_site, "methodology")
    script = """([q, s, e]) => {
        const wordings = JSON.parse(document.forms[0].dataset.wordings);
        return [correctRate(wilson(...q), s, e), answerInWords(wilson(...q), s, e, q[1], wordings)];
    }"""
    too_few = ((37, 400), (9, 9), (9, 563), {"status": "uninformative"})
    for q, s, e, expected in [*CORRECTIONS, too_few]:
        rates = proportion(*s), proportion(*e)
        result, text = page.evaluate(script, [q, *({**asdict(rate), "size": rate.n} for rate in rates)])
        assert {name: result[name] for name in expected} == pytest.approx(expected, abs=6e-5)
        assert text == with_counts(corrected(wilson(q[0] / q[1], q[1]), *rates), q[1])
