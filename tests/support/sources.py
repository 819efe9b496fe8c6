from calibrate.config.layers import load_config
from calibrate.sources.resolve import SourceSpec, open_source


def opened(path, method=2, tasks=(), **table):
    """A source as a record of that method version reads it, with some tasks of the user's defined."""
    config = load_config(flags={"table": table, "tasks": {task: {"question": "Does it?"} for task in tasks}})
    return open_source(SourceSpec.parse(str(path)), config.table, config, method=method)
