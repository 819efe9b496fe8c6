"""Builds the site, from the records that were found to the finished folder."""

import logging
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from calibrate.config.settings import SiteSettings
from calibrate.record.heading import heading_of
from site_builder.load.content import Content, Edition
from site_builder.models.history import Published, published
from site_builder.models.record_view import RecordView
from site_builder.parallel import map_in_processes, spare_from_collection
from site_builder.render import pages
from site_builder.render.templates import render
from site_builder.sentences.advice import advise
from site_builder.write.downloads import write_assets, write_downloads
from site_builder.write.site_folder import check_published, staged

log = logging.getLogger(__name__)


def build_site(content: Content, settings: SiteSettings, out: Path) -> None:
    """Writes every page and download into `out`, which is replaced only if the whole build succeeds."""
    headings = [heading for release in content.releases if (heading := heading_of(release.path))]
    editions = [*content.releases, *filter(None, [content.draft])]
    versions = tuple(edition.title for edition in reversed(content.releases))
    shared = {"site": settings, "versions": versions, "has_draft": content.draft is not None}
    with staged(out) as folder:  # a second build waits here, and so checks what the first one published
        check_published(out, headings, fell_back=content.fell_back)
        publish = partial(_publish, shared=shared, folder=folder)
        releases = map_in_processes(publish, editions)[: len(content.releases)]
        for record in (release.record for release in releases):
            if record.previous and f"v{record.previous.version}" not in versions:
                log.warning("%s follows v%s, which is not here to check", record.title, record.previous.version)
        _write_pages(pages.across_releases(releases), shared, folder)
        write_assets(folder)


def _publish(edition: Edition, shared: dict[str, Any], folder: Path) -> Published:
    """Checks one record and writes its pages and downloads. Returns what the pages across releases need of it."""
    record = edition.load()
    spare_from_collection()
    view = RecordView(record)
    release = published(edition, record, {one.words.question: advise(view, one).headline for one in view.leading})
    own_pages = pages.of_edition(release, view, shared["site"].url, is_latest=edition.title in shared["versions"][:1])
    _write_pages(own_pages, shared, folder)
    write_downloads(release, record, folder / pages.home_of(edition.title))
    return release


def _write_pages(wanted: Iterable[pages.Page], shared: dict[str, Any], folder: Path) -> None:
    for address, template, values in wanted:
        html = render(template, root=pages.way_to_root(address), **shared, **values)
        (folder / address).mkdir(parents=True, exist_ok=True)
        (folder / address / "index.html").write_bytes(html.encode("utf-8", "replace"))
