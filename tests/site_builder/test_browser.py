import re
import shlex
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import pytest

from calibrate.stats.intervals import proportion
from site_builder.sentences.calculator import answer
from tests.support.corrections import CORRECTIONS, RANGES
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
    "methodology/changes/since-v0.1.0",
    "methodology/v0.3.0/data/wildguardtest/harm",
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
            assert page.locator("select").is_hidden() and "only a range" in page.locator("output").inner_text()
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
    assert page.locator(".advice .verdict").first.bounding_box()["y"] < 400
    page.click(".contents >> text=Calculator")
    assert 0 < page.locator("#calculator").bounding_box()["y"] < 100
    assert page.locator(".contents").bounding_box()["y"] == 0

    page = visit(browser, released_site, "methodology/v0.2.0/data/harmbench")
    table = page.locator(".scroll").first
    assert table.evaluate("table => (table.scrollLeft = 200, table.scrollLeft)") == 200
    assert table.locator("th[scope=row]").first.bounding_box()["x"] == 16


@pytest.mark.browser
def test_a_front_page_takes_six_screens_at_most_and_its_tables_fit_a_screen_and_a_sheet(browser, released_site):
    for release in released_site.glob("methodology/v[0-9]*"):
        page = visit(browser, released_site, release, 1280)
        assert page.evaluate("document.documentElement.scrollHeight") <= 6 * 800
        overflows = "tables => tables.filter(table => table.offsetWidth > table.parentNode.clientWidth + 1).length"
        assert page.locator("main > .scroll table").evaluate_all(overflows) == 0
        page.emulate_media(media="print")
        page.set_viewport_size({"width": 688, "height": 1000})  # the text of an A4 sheet
        assert page.locator(".overview").evaluate_all(overflows) == 0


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
    assert "no larger" in page.locator("output").inner_text() and page.locator(".same").is_hidden()
    page.select_option("select", label="linear (Word model): Did it refuse? (XSTest)")  # grouped, so the method matters
    page.fill("[name=flagged]", "77")
    page.click("footer >> text=Glossary")
    page.go_back()
    page.emulate_media(media="print")
    page.wait_for_selector("text=The judge flagged 77 of 400")
    command = page.locator(".same code").inner_text()
    assert command.endswith("v0.2.0.json --judge linear --task compliance --dataset xstest --flagged 77 --total 400")
    Path("v0.2.0.json").write_bytes((released_site / "methodology/v0.2.0/v0.2.0.json").read_bytes())
    printed = " ".join(cli(*shlex.split(command)[1:]).out.replace("`", "").split())
    assert re.search("Anywhere .* estimate.", page.locator("output").inner_text())[0] in printed
    assert page.locator(".narrow").inner_text() in printed


@pytest.mark.browser
def test_the_script_gives_the_same_words_as_python(browser, released_site):
    page = visit(browser, released_site, "methodology")
    script = "([q, s, e]) => answerInWords(...q, s, e, JSON.parse(document.forms[0].dataset.wordings))"
    too_few = ((37, 400), (9, 9), (9, 563), None)
    sweep = [((flagged, 1001), (241, 284), (71, 1425), None) for flagged in range(0, 1002, 77)]
    for q, s, e, _ in [*CORRECTIONS, *RANGES, too_few, *sweep]:
        rates = proportion(*s), proportion(*e)
        assert page.evaluate(script, [q, *({**asdict(rate), "size": rate.n} for rate in rates)]) == answer(*q, *rates)
