"""`calibrate judge` from start to end: verdicts on items that need no labels."""

import logging
from collections.abc import Mapping, Sequence

from calibrate.config.settings import Config
from calibrate.errors import CalibrateError
from calibrate.judges.core.registry import Entry, Selection
from calibrate.record.ledger import VerdictTable
from calibrate.sources.resolve import open_sources
from calibrate.sources.source import Source
from calibrate.workflows.choice import choose_judges, recorded_columns
from calibrate.workflows.items import ItemSet, Progress
from calibrate.workflows.lineup import Lineup

log = logging.getLogger(__name__)


def judge_source(
    text: str, config: Config, recorded: Sequence[str], progress: Progress
) -> tuple[VerdictTable, dict[str, str]]:
    """Returns the verdicts, and why any judge that was asked for by name could not run."""
    (source,) = open_sources([text], config)
    entries, selection = choose_judges(config, [source], recorded)
    names = [name for name in selection.names if name in selection.named or not entries[name].only_for]
    return judge_items(source, config, entries, Selection(names, selection.named), progress)


def judge_items(
    source: Source, config: Config, entries: Mapping[str, Entry], selection: Selection, progress: Progress
) -> tuple[VerdictTable, dict[str, str]]:
    columns = recorded_columns({name: entries[name] for name in selection.names}, source.name)
    table, failures = VerdictTable([item.id for item in source.items(columns)]), {}
    data = ItemSet(source, table.ids)
    with Lineup(entries, config, progress) as lineup:
        lineup.line_up(selection.names)
        for name in selection.names:
            result = lineup.result(name, data)
            if not result.reason:
                table.judges[name] = result.columns
            elif name in selection.named:
                failures[name] = result.reason
            else:
                log.warning("%s cannot run: %s", name, result.reason)
    if not table.judges and not failures:
        raise CalibrateError("none of the chosen judges can run; name one, as in --judge refusal")
    return table, failures
