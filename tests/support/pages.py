"""Reads built pages as a visitor sees them."""

import html
import os
import re
from pathlib import Path
from urllib.parse import urldefrag

WCAG = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"]


def text_of(markup):
    """Returns the words of some HTML. Tags that stand inside a sentence leave no gap."""
    joined = re.sub(r"</?(?:a|b|em|strong|code|span)\b[^>]*>", "", re.sub(r"(?s)<style.*?</style>", "", markup))
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", joined)).split())


def words(path, site="site"):
    return text_of(Path(site, path, "index.html").read_text())


def table_rows(markup):
    """Returns each table row as the texts of its data cells, without its heading."""
    rows = re.findall(r"(?s)<tr[ >].*?</tr>", markup)
    return [[text_of(cell) for cell in re.findall(r"(?s)<td[ >].*?</td>", row)] for row in rows]


def broken_links(site):
    """Lists each link that leads out of the site's folder, to no file, or to no id in its page."""
    markup = {page.resolve(): page.read_text() for page in site.rglob("*.html")}
    ids = {page: set(re.findall(r' id="([^"]+)"', text)) for page, text in markup.items()}
    broken = []
    for page, text in markup.items():
        for link in set(re.findall(r' (?:href|src)="(?!https://|data:)([^"]+)"', text)):
            path, fragment = urldefrag(link)
            target = Path(os.path.normpath(page.parent / path)) if path else page
            leads_to_a_file = target.is_relative_to(site.resolve()) and target.is_file()
            if not leads_to_a_file or (fragment and fragment not in ids[target]):
                broken.append((page, link))
    return broken


def check_fits_and_is_accessible(page, rules=None):
    """Checks a page that a browser has open, against the named sets of axe's rules or else against all of them."""
    from axe_playwright_python.sync_playwright import Axe

    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    results = Axe().run(page, options={"resultTypes": ["violations"]} | ({"runOnly": rules} if rules else {}))
    assert results.violations_count == 0, results.generate_report()[:3000]
