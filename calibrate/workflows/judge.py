"""Verdicts on items that have no labels."""

import logging
from collections.abc import Sequence

from calibrate.config.settings import Config
from calibrate.errors import CalibrateError
from calibrate.record.ledger import Sheet
from calibrate.sources.resolve import open_sources
from calibrate.workflows.choice import choose_judges, recorded_columns
from calibrate.workflows.items import Data, Progress
from calibrate.workflows.lineup import Panel

log = logging.getLogger(__name__)


def judge_source(
    text: str, config: Config, recorded: Sequence[str], progress: Progress
) -> tuple[Sheet, dict[str, str]]:
    """The verdicts, and why any judge that was asked for by name could not run."""
    (source,) = open_sources([text], config)
    entries, selection = choose_judges(config, (), recorded)
    columns = recorded_columns({name: entries[name] for name in selection.names}, source.name)
    sheet, failures = Sheet([item.id for item in source.items(columns)]), {}
    data = Data(source, sheet.ids)
    with Panel(entries, config, progress) as panel:
        panel.line_up(selection.names)
        for name in selection.names:
            found = panel.result(name, data)
            if not found.run.reason:
                sheet.judges[name] = found.columns
            elif name in selection.named:
                failures[name] = found.run.reason
            else:
                log.warning("%s cannot run: %s", name, found.run.reason)
    if not sheet.judges and not failures:
        raise CalibrateError("none of the chosen judges can run; name one, as in --judge refusal")
    return sheet, failures
