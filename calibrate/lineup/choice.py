"""Which judges a command runs."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from calibrate.config.columns import VerdictColumn, header_key
from calibrate.config.settings import OPTIONS, Config
from calibrate.judges.core.registry import Entry, Selection, build, configured_judges, select
from calibrate.sources.source import Source


def choose_judges(
    config: Config, sources: Iterable[Source], recorded: Sequence[str]
) -> tuple[dict[str, Entry], Selection]:
    """Returns every judge that could be named, with those that come with the data, and which of them are to run.

    `recorded` are the judges from --recorded. With those and no choice of judges, only they run.
    """
    entries = configured_judges(config)
    brought = _brought_judges(sources, entries)
    entries |= brought
    if recorded and config.origins.get(("run", "judges")) != OPTIONS:
        return entries, select(recorded, entries)
    return entries, select(config.run.judges, entries, [*recorded, *brought])


def _brought_judges(sources: Iterable[Source], taken: Collection[str]) -> dict[str, Entry]:
    """Returns the recorded judges that come with the data. Two of one name are one judge if their settings agree."""
    brought: dict[str, Entry] = {}
    for source in sources:
        for name, settings in source.own_judges.items():
            entry = build(name, {"type": "recorded", **settings}, {("judges", name): f"datasets.{source.name}"})
            if name not in taken and (source.is_table or _has_column(source, settings.get("column", ""))):
                key = name if brought.get(name, entry).spec == entry.spec else f"{source.name}_{name}"
                brought[key] = replace(entry, only_for=(*brought.get(key, entry).only_for, source.name))
    return brought


def _has_column(source: Source, column: str) -> bool:
    """A partial copy of a benchmark lacks some of its recorded judges."""
    if not source.columns:
        for _ in source.items():
            pass
    return header_key(column) in source.columns


def recorded_columns(entries: Mapping[str, Entry], source: str) -> dict[str, VerdictColumn]:
    """Returns the columns of verdicts that these judges read in a source, so that a first pass can check them."""
    return {
        name: column
        for name, entry in entries.items()
        if (column := entry.spec.needs().verdict_column) and entry.is_measured_on(source)
    }
