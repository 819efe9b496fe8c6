from dataclasses import replace

from calibrate.config.layers import load_config
from calibrate.sources.items import ItemReader
from calibrate.sources.resolve import SourceSpec, open_source


def opened(path, reader=ItemReader, tasks=(), **table):
    """A source as that reader reads it, with some tasks of the user's defined."""
    config = load_config(flags={"table": table, "tasks": {task: {"question": "Does it?"} for task in tasks}})
    return replace(open_source(SourceSpec.parse(str(path), config), config.table, config), reader=reader)
