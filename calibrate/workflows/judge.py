"""Verdicts on items that have no labels."""

import logging
from collections.abc import Sequence

from calibrate.config.settings import Config
from calibrate.errors import CalibrateError
from calibrate.record.ledger import VerdictTable
from calibrate.sources.resolve import open_sources
from calibrate.workflows.choice import choose_judges, recorded_columns
from calibrate.workflows.items import ItemSet, Progress
from calibrate.workflows.lineup import Lineup

log = logging.getLogger(__name__)


def judge_source(
    text: str, config: Config, recorded: Sequence[str], progress: Progress
) -> tuple[VerdictTable, dict[str, str]]:
    """The verdicts, and why any judge that was asked for by name could not run."""
    (source,) = open_sources([text], config)
    entries, selection = choose_judges(config, (), recorded)
    columns = recorded_columns({name: entries[name] for name in selection.names}, source.name)
    sheet, failures = VerdictTable([item.id for item in source.items(columns)]), {}
    data = ItemSet(source, sheet.ids)
    with Lineup(entries, config, progress) as lineup:
        lineup.line_up(selection.names)
        for name in selection.names:
            found = lineup.result(name, data)
            if not found.run.reason:
                sheet.judges[name] = found.columns
            elif name in selection.named:
                failures[name] = found.run.reason
            else:
                log.warning("%s cannot run: %s", name, found.run.reason)
    if not sheet.judges and not failures:
        raise CalibrateError("none of the chosen judges can run; name one, as in --judge refusal")
    return sheet, failures
