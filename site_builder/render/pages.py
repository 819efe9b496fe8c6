"""Lists the site's pages: the address of each, its template, and the models that fill it."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import PurePosixPath
from typing import Any

from site_builder.models.commands import steps_to_check
from site_builder.models.history import Published, trends
from site_builder.models.record_view import RecordView
from site_builder.render.links import Links, slug
from site_builder.sentences.calculator import calculator
from site_builder.sentences.changes import changes

_CHANGES_ON_ONE_PAGE = 3


Page = tuple[str, str, dict[str, Any]]  # its address, its template, and the values for that


def way_to_root(address: str) -> str:
    return "../" * len(PurePosixPath(address).parts)


def home_of(title: str) -> str:
    return f"methodology/{title}"


def of_edition(release: Published, view: RecordView, site_url: str | None, *, is_latest: bool) -> Iterator[Page]:
    """Yields the pages of one release, or of the draft."""
    edition, record = release.edition, view.record
    home = home_of(edition.title)
    shared = {"edition": edition, "record": record, "view": view, "file_sha256": release.file_sha256}

    links_from = cache(lambda root: Links(f"{root}{home}/", view.plain_names))

    def page(address: str, template: str, **values: Any) -> Page:
        return address, template, {**shared, "links": links_from(way_to_root(address)), **values}

    front = {
        "prose": record.prose.sections if record.prose else edition.draft_prose,
        "calculator": calculator(view),
        "steps": steps_to_check(edition, record, site_url),
    }
    yield page(home, "version.html", **front)
    if is_latest:
        yield page("methodology", "version.html", **front)
    yield page(f"{home}/summary", "summary.html")
    yield page(f"{home}/glossary", "glossary.html")
    for dataset in record.datasets:
        yield page(f"{home}/data/{slug(dataset.name)}", "data.html", dataset=dataset)
    for section in view.sections:
        if section.judges and (section.categories or section.references[0].styles):
            address = f"{home}/data/{slug(section.dataset.name)}/{slug(section.task)}"
            yield page(address, "breakdown.html", section=section)
    for judge in record.judges:
        template = "judge.html" if view.lines_of(judge.name) else "unmeasured.html"
        yield page(f"{home}/judges/{slug(judge.name)}", template, judge=judge)
        for dataset in record.datasets:
            if view.lines_of(judge.name, dataset) and not view.has_room_for_slices(judge.name):
                address = f"{home}/judges/{slug(judge.name)}/{slug(dataset.name)}"
                yield page(address, "slices.html", judge=judge, dataset=dataset)


def across_releases(releases: Sequence[Published]) -> Iterator[Page]:
    """Yields the list of versions and the page of changes. With no release, the list stands in for the latest."""
    records = [release.record for release in releases]
    datasets = records[-1].datasets if records else []
    # The trends on all the data sets would make too large a page, so only the first one's stand under the list.
    of_data = [(dataset, found) for dataset in datasets if (found := list(trends(records, dataset)))]
    index = {"releases": releases[::-1], "trends": of_data[0][1] if of_data else [], "further": of_data[1:]}
    for dataset, found in of_data[1:]:
        yield f"methodology/versions/{slug(dataset.name)}", "trends.html", {"dataset": dataset, "trends": found}
    yield "", "versions.html", index
    yield "methodology/versions", "versions.html", index
    if not releases:
        yield "methodology", "versions.html", index
    newest_first = [changes(releases[:place], releases[place]) for place in range(len(releases) - 1, 0, -1)]
    shown, earlier = newest_first[:_CHANGES_ON_ONE_PAGE], newest_first[_CHANGES_ON_ONE_PAGE:]
    corrected = [release for release in reversed(releases) if release.edition.errata]
    yield "methodology/changes", "changes.html", {"shown": shown, "earlier": earlier, "corrected": corrected}
    for change in earlier:
        address = f"methodology/changes/{change.new.record.title}"
        yield address, "changes.html", {"shown": [change], "earlier": [], "corrected": []}
    for place, old in enumerate(releases[:-1]):
        values = {"change": changes([old], releases[-1]), "passed": releases[place:]}
        yield f"methodology/changes/since-{old.record.title}", "since.html", values
