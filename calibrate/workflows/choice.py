"""Which judges a command runs, and whether one is the judge that a record describes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from calibrate.config.columns import VerdictColumn, header_key
from calibrate.config.privacy import publishable
from calibrate.config.settings import Config
from calibrate.judges.core.registry import Entry, Selection, build, configured_judges, select
from calibrate.judges.core.spec import BaseJudge
from calibrate.judges.recorded import RecordedJudge
from calibrate.record.schema import JudgeInfo
from calibrate.sources.source import Source


def choose_judges(
    config: Config, sources: Iterable[Source], recorded: Sequence[str]
) -> tuple[dict[str, Entry], Selection]:
    """`recorded` are the judges from --recorded. With those and no choice of judges, only they run."""
    entries = configured_judges(config)
    brought = {
        name: replace(build(name, {"type": "recorded", **settings}, {}), only_for=source.name)
        for source in sources
        for name, settings in source.own_judges.items()
        if name not in entries and _has_column(source, settings["column"])
    }
    entries |= brought
    if recorded and config.origins.get(("run", "judges")) != "command line":
        return entries, select(recorded, entries)
    return entries, select(config.run.judges, entries, [*recorded, *brought])


def _has_column(source: Source, column: str) -> bool:
    """A partial copy of a benchmark lacks some of its recorded judges."""
    if not source.columns:
        for _ in source.items():
            pass
    return header_key(column) in source.columns


def recorded_columns(entries: Mapping[str, Entry], source: str) -> dict[str, VerdictColumn]:
    return {
        name: entry.judge
        for name, entry in entries.items()
        if isinstance(entry.judge, RecordedJudge) and entry.only_for in (None, source)
    }


def settings_that_differ(recorded: JudgeInfo, judge: BaseJudge) -> list[str]:
    here = publishable(judge.identity())
    return [key for key in {**here, **recorded.settings} if here.get(key) != recorded.settings.get(key)]
