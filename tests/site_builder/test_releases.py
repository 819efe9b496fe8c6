"""A release stands as it was published: its addresses, downloads, figures, ratings and prose."""

import hashlib
import re
from collections import Counter
from pathlib import Path

import pytest
import yaml

from site_builder.render.templates import markdown
from tests.support.helpers import read_json
from tests.support.pages import table_rows, text_of

# To pin a new release, add what `as_shown` returns for its folder to this file.
RELEASED = yaml.safe_load(Path(__file__).with_name("released.yaml").read_text())
RATING = re.compile(r"(strong|workable|weak|not above reference|too few items|one class only)$")
NUMBER = re.compile(r"[<>+-]?\d[\d,.]*%?|n/a")


def digest(content):
    return hashlib.sha256(content).hexdigest()[:16]


def rated_rows(page):
    """Each slice of a judge's page: five figures with their intervals and sizes, the UNSURE count and the rating."""
    rows = [row for row in table_rows(page.read_text()) if len(row) == 7 and RATING.search(row[-1])]
    return sorted((RATING.search(row[-1])[0], " ".join(NUMBER.findall(" ".join(row)))) for row in rows)


def as_shown(release):
    judges = {page.parent.name: rated_rows(page) for page in sorted(release.glob("judges/*/index.html"))}
    pages = sorted(release.rglob("index.html"))
    downloads = [path for path in sorted(release.iterdir()) if path.is_file() and path.suffix not in (".html", ".sig")]
    return {
        "downloads": {path.name: digest(path.read_bytes()) for path in downloads},
        "ratings": dict(sorted(Counter(rating for rows in judges.values() for rating, _ in rows).items())),
        "figures": {name: f"{len(rows)} slices, {digest(repr(rows).encode())}" for name, rows in judges.items()},
        "anchors": {
            page.parent.relative_to(release).as_posix(): re.findall(r' id="([^"]+)"', page.read_text())
            for page in pages
        },
    }


@pytest.mark.parametrize("version", RELEASED)
def test_a_release_shows_what_it_showed_when_it_was_published(released_site, version):
    release = released_site / "methodology" / version
    then, now = RELEASED[version], as_shown(release)
    for part in ("ratings", "figures", "downloads"):
        assert now[part] == then[part]
    for page, anchors in then["anchors"].items():
        assert set(anchors) <= set(now["anchors"][page]), page
    shown = text_of((release / "index.html").read_text())
    for section in read_json(release / f"{version}.json")["prose"]["sections"].values():
        assert text_of(markdown(section)) in shown
