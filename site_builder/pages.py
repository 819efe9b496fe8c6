"""Lists the site's pages: the address of each, its template, and the models that fill it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import PurePosixPath
from typing import Any

from calibrate.record.schema import Record
from calibrate.reports.diff import diff
from site_builder.content import Edition
from site_builder.history import Published, trends
from site_builder.render import slug
from site_builder.view import RecordView


@dataclass(frozen=True)
class Page:
    address: str
    template: str
    values: dict[str, Any]

    @property
    def root(self) -> str:
        """The way from this page up to the site's folder."""
        return "../" * len(PurePosixPath(self.address).parts)


def home_of(title: str) -> str:
    return f"methodology/{title}"


def of_edition(edition: Edition, record: Record, *, is_latest: bool) -> Iterator[Page]:
    home = home_of(edition.title)
    prose = record.prose.sections if record.prose else edition.draft_prose
    values = {"record": record, "view": RecordView(record), "prose": prose, "errata": edition.errata}
    yield Page(home, "version.html", values)
    if is_latest:
        yield Page("methodology", "version.html", values)
    for judge in record.judges:
        yield Page(f"{home}/judges/{slug(judge.name)}", "judge.html", {"judge": judge, **values})
    for dataset in record.datasets[1:]:
        yield Page(f"{home}/data/{slug(dataset.name)}", "data.html", {"dataset": dataset, **values})


def across_releases(releases: Sequence[Published]) -> Iterator[Page]:
    records = [release.record for release in releases]
    index = {"releases": [(one.edition, one.record) for one in reversed(releases)], "trends": trends(records)}
    yield Page("", "versions.html", index)
    yield Page("methodology/versions", "versions.html", index)
    if not releases:
        yield Page("methodology", "versions.html", index)
    yield Page("methodology/changes", "changes.html", {"diffs": [diff(*pair) for pair in pairwise(records)][::-1]})
