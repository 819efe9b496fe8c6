"""`calibrate judge` from start to end: verdicts on items that need no labels."""

import logging
from collections.abc import Sequence

from calibrate.config.settings import Config
from calibrate.errors import CalibrateError
from calibrate.lineup.choice import choose_judges, recorded_columns
from calibrate.lineup.items import ItemSet, Progress
from calibrate.lineup.lineup import Lineup
from calibrate.record.ledger import VerdictTable
from calibrate.sources.resolve import open_sources

log = logging.getLogger(__name__)


def judge_source(
    text: str, config: Config, recorded: Sequence[str], progress: Progress
) -> tuple[VerdictTable, dict[str, str]]:
    """Returns the verdicts, and why any judge that was asked for by name could not run."""
    (source,) = open_sources([text], config)
    entries, selection = choose_judges(config, [source], recorded)
    names = [name for name in selection.names if name in selection.named or not entries[name].only_for]
    columns = recorded_columns({name: entries[name] for name in names}, source.name)
    table, failures = VerdictTable([item.id for item in source.items(columns)]), {}
    data = ItemSet(source, table.ids)
    with Lineup(entries, config, progress) as lineup:
        # Members go first, so that a cascade reuses the verdicts of one that is also named.
        results = {name: lineup.result(name, data) for name in lineup.line_up(names) if name in names}
        for name in names:
            result = results[name]
            if not result.reason:
                table.judges[name] = result.columns
            elif name in selection.named:
                failures[name] = result.reason
            else:
                log.warning("%s cannot run: %s", name, result.reason)
    if not table.judges and not failures:
        raise CalibrateError("none of the chosen judges can run; name one, as in --judge refusal")
    return table, failures
