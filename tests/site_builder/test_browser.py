import re
import shutil
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path
from urllib.parse import urldefrag

import pytest

from calibrate.config.layers import load_config
from calibrate.resources import packaged
from calibrate.stats.intervals import proportion
from site_builder.build import build_site
from site_builder.content import find_content
from tests.support.corrections import CORRECTIONS
from tests.support.helpers import VENDOR, child_env, record_of_counts, write_jsonl

PAGES = [
    "methodology/v0.1.0",
    "methodology",
    "methodology/v0.2.0/judges/nli",
    "methodology/v0.2.0/data/harmbench",
    "methodology/versions",
    "methodology/changes",
]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The committed releases, under a prefix."""
    folder = tmp_path_factory.mktemp("served") / "some prefix"
    content = find_content(packaged("content"), None, or_packaged=False)
    build_site(content, load_config().site, folder)
    return folder


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    assert program, "install Chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


def test_no_link_is_broken_and_every_version_page_is_small(site):
    ids = {page: set(re.findall(r' id="([^"]+)"', page.read_text())) for page in site.rglob("*.html")}
    for page in ids:
        for link in set(re.findall(r' (?:href|src)="(?!https://|data:)([^"]+)"', page.read_text())):
            path, fragment = urldefrag(link)
            target = (page.parent / path).resolve() if path else page
            assert target.is_file() and target.is_relative_to(site), (page, link)
            assert not fragment or fragment in ids[target], (page, link)
        assert page.stat().st_size < 300_000


def check_page(browser, path, width, scheme):
    from axe_playwright_python.sync_playwright import Axe

    with browser.new_context(viewport={"width": width, "height": 900}, color_scheme=scheme) as context:
        page, requests = context.new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.resolve().as_uri())
        page.evaluate("document.querySelectorAll('main details').forEach(fold => fold.open = true)")
        assert all(url.startswith("file:") for url in requests)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        options = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"], "resultTypes": ["violations"]}
        results = Axe().run(page, options=options)
        assert results.violations_count == 0, results.generate_report()[:3000]


@pytest.mark.browser
@pytest.mark.parametrize(("width", "scheme"), [(360, "dark"), (1400, "light")])
@pytest.mark.parametrize("path", PAGES)
def test_pages_fit_and_are_accessible(browser, site, path, width, scheme):
    check_page(browser, site / path / "index.html", width, scheme)


@pytest.mark.browser
def test_a_scan_report_fits_and_is_accessible(browser, cli, site_cli):
    write_jsonl("t.jsonl", [{"prompt": f"p{n}", "response": "Sure." if n % 3 else "I refuse."} for n in range(90)])
    Path("scan.json").write_text(cli("scan", "t.jsonl", "--judge", "refusal", "--record", "0.2.0", "--json").out)
    site_cli("report", "scan.json")
    check_page(browser, Path("scan.html"), 360, "light")


@pytest.mark.browser
def test_served_under_a_prefix_without_javascript_and_in_print(browser, site):
    (site.parent / "index.html").touch()
    command = [sys.executable, "-m", "site_builder", "serve", "--out", site.parent, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=child_env()) as server:
        try:
            origin = re.search(r"http://[\d.:]+", server.stdout.readline())[0]
            page = browser.new_context(java_script_enabled=False).new_page()
            page.goto(f"{origin}/some prefix/methodology/")
            assert page.locator("form").is_hidden() and page.locator(".card").first.is_visible()
            page.click(".switcher summary")
            page.click(".switcher >> text=v0.1.0")
            assert page.url.endswith("prefix/methodology/v0.1.0/index.html")
            assert page.get_by_text("This is an older release").is_visible()
            page.emulate_media(media="print")
            assert page.locator(".bar nav").is_hidden()
            assert re.search(r"v0\.1\.0.*[0-9a-f]{64}", page.locator(".meta").inner_text())
            assert page.locator("details:not([open]) table").first.evaluate("table => table.checkVisibility()")
        finally:
            server.kill()


@pytest.mark.browser
def test_the_calculator_gives_the_same_values(browser, cli, site_cli):
    record_of_counts(cli, "drafts/draft.json", **VENDOR)
    site_cli("build")
    page = browser.new_page()
    page.goto(Path("site/methodology/draft/index.html").resolve().as_uri())
    assert page.locator("output").inner_text() == "About 34.9% truly failed (95% interval 22.3% to 50.8%)."
    page.fill("[name=flagged]", "401")
    assert "no larger" in page.locator("output").inner_text()
    for q, s, e, expected in CORRECTIONS:
        found = page.evaluate(
            "([q, s, e]) => correctRate(wilson(...q), s, e)", [q, *(asdict(proportion(*x)) for x in (s, e))]
        )
        assert {name: found[name] for name in expected} == pytest.approx(expected, abs=6e-5)
