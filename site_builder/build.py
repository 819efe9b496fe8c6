"""The site's pages and files, from top to bottom."""

import shutil
from itertools import pairwise
from pathlib import Path

from calibrate.config.settings import SiteSettings
from calibrate.record.diff import diff
from calibrate.record.files import file_sha256
from calibrate.record.ledger import ledger_path
from calibrate.record.table import record_csv
from calibrate.resources import packaged
from site_builder.content import Content, Edition
from site_builder.output import staged
from site_builder.render import Renderer, slug
from site_builder.trends import trends
from site_builder.view import RecordView


def build_site(content: Content, settings: SiteSettings, out: Path) -> None:
    records = [edition.record for edition in content.releases]
    renderer = Renderer(
        settings,
        versions=[record.title for record in reversed(records)],
        latest=records[-1].title if records else None,
        has_draft=content.draft is not None,
    )
    with staged(out) as folder:

        def page(path: str, template: str, **values: object) -> None:
            _write(
                folder / path / "index.html", renderer.render(template, root="../" * len(Path(path).parts), **values)
            )

        for edition in [*content.releases, *filter(None, [content.draft])]:
            home, view = f"methodology/{edition.record.title}", RecordView(edition.record)
            page(home, "version.html", edition=edition, view=view)
            for judge in edition.record.judges:
                page(f"{home}/judges/{slug(judge.name)}", "judge.html", edition=edition, view=view, judge=judge)
            for dataset in edition.record.datasets[1:]:  # the first is in full on the version's page
                page(f"{home}/data/{slug(dataset.name)}", "data.html", edition=edition, view=view, dataset=dataset)
            _downloads(edition, folder / home)
        index = {"releases": content.releases[::-1], "draft": content.draft, "trends": trends(records)}
        page("", "versions.html", **index)
        page("methodology/versions", "versions.html", **index)
        page("methodology/changes", "changes.html", diffs=[diff(old, new) for old, new in pairwise(records)][::-1])
        if content.releases:
            page("methodology", "version.html", edition=content.releases[-1], view=RecordView(records[-1]))
        else:
            page("methodology", "versions.html", **index)
        for name in ("site.css", "calculator.js"):
            _write(folder / "assets" / name, packaged("templates", name).read_text(encoding="utf-8"))


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode("utf-8", "replace"))


def _downloads(edition: Edition, folder: Path) -> None:
    """The record and its ledger keep their bytes, and names under which `calibrate verify` finds them."""
    record = folder / f"{edition.record.title}.json"
    copies = {
        record: edition.path,
        ledger_path(record): ledger_path(edition.path),
        folder / "record.schema.json": packaged("data", "record.schema.json"),
    }
    for target, source in copies.items():
        shutil.copyfile(source, target)
    _write(table := folder / f"{edition.record.title}.csv", record_csv(edition.record))
    _write(folder / "SHA256SUMS", "".join(f"{file_sha256(path)}  {path.name}\n" for path in (*copies, table)))
