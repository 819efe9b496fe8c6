"""The site's pages and files, from top to bottom."""

import gc
import logging
import os
import shutil
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from multiprocessing import get_context
from pathlib import Path

from calibrate.config.settings import SiteSettings
from calibrate.files import file_sha256
from calibrate.record.ledger import ledger_path
from calibrate.record.schema import Record
from calibrate.reports.diff import diff
from calibrate.reports.table import record_csv
from calibrate.resources import packaged
from site_builder.content import Content, Edition
from site_builder.output import staged
from site_builder.render import Renderer, slug
from site_builder.trends import trends
from site_builder.view import RecordView

log = logging.getLogger(__name__)

_EDITIONS_PER_PROCESS = 8  # fewer are not worth starting one for
_RARELY = 200_000  # allocations between collections: a record is many small objects and little garbage


def build_site(content: Content, settings: SiteSettings, out: Path) -> None:
    editions = [*content.releases, *filter(None, [content.draft])]
    with staged(out) as folder:
        site = _Site(folder, settings, [edition.title for edition in content.releases], content.draft is not None)
        if (processes := min(os.cpu_count() or 1, len(editions) // _EDITIONS_PER_PROCESS)) > 1:
            with ProcessPoolExecutor(processes, get_context("spawn"), gc.set_threshold, (_RARELY,)) as pool:
                records = list(pool.map(site.publish, editions, chunksize=-(-len(editions) // processes)))
        else:
            records = list(map(site.publish, editions))
        records = records[: len(content.releases)]
        for record in records:
            if record.previous and f"v{record.previous.version}" not in site.versions:
                log.warning("%s follows v%s, which is not here to check", record.title, record.previous.version)
        index = {"releases": list(zip(content.releases, records, strict=True))[::-1], "trends": trends(records)}
        for path in ("", "methodology/versions", *["methodology"] * (not records)):
            site.page(path, "versions.html", **index)
        site.page("methodology/changes", "changes.html", diffs=[diff(*pair) for pair in pairwise(records)][::-1])
        for name in ("site.css", "calculator.js"):
            _write(folder / "assets" / name, packaged("templates", name).read_text(encoding="utf-8"))


@dataclass
class _Site:
    folder: Path
    settings: SiteSettings
    versions: list[str]  # oldest first
    has_draft: bool

    @cached_property
    def _renderer(self) -> Renderer:
        return Renderer(self.settings, versions=self.versions[::-1], has_draft=self.has_draft)

    def page(self, path: str, template: str, **values: object) -> None:
        html = self._renderer.render(template, root="../" * len(Path(path).parts), **values)
        _write(self.folder / path / "index.html", html)

    def publish(self, edition: Edition) -> Record:
        """Checks a record and writes its pages and downloads. Returns its overall figures, for the shared pages."""
        record, home = edition.load(), f"methodology/{edition.title}"
        prose = record.prose.sections if record.prose else edition.draft_prose
        values = {"record": record, "view": RecordView(record), "prose": prose, "errata": edition.errata}
        for path in (home, *["methodology"] * (self.versions[-1:] == [edition.title])):
            self.page(path, "version.html", **values)
        for judge in record.judges:
            self.page(f"{home}/judges/{slug(judge.name)}", "judge.html", judge=judge, **values)
        for dataset in record.datasets[1:]:  # the first is in full on the version's page
            self.page(f"{home}/data/{slug(dataset.name)}", "data.html", dataset=dataset, **values)
        _downloads(record, edition.path, self.folder / home)
        for task in (task for dataset in record.datasets for task in dataset.tasks):
            task.comparisons.clear()
            for result in task.results:
                del result.slices[1:]
        return record


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode("utf-8", "replace"))


def _downloads(record: Record, source: Path, folder: Path) -> None:
    """The record and its ledger keep their bytes, and get names under which `calibrate verify` finds them."""
    target = folder / f"{record.title}.json"
    copies = {
        target: source,
        ledger_path(target): ledger_path(source),
        folder / "record.schema.json": packaged("data", "record.schema.json"),
    }
    for copy, original in copies.items():
        shutil.copyfile(original, copy)
    _write(table := folder / f"{record.title}.csv", record_csv(record))
    _write(folder / "SHA256SUMS", "".join(f"{file_sha256(path)}  {path.name}\n" for path in (*copies, table)))
