"""The command `config show`."""

import json

from calibrate.cli import console
from calibrate.cli import options as opt


def config_show(as_json: opt.AsJson = False, config: opt.ConfigFiles = None, sets: opt.Sets = None) -> None:
    """Print each setting in force, and where it comes from."""
    from calibrate.workflows.settings import settings_in_force

    rows = settings_in_force(opt.configure(config, sets))
    if as_json:
        console.say_json(rows)
        return
    for key, row in rows.items():
        console.say(f"{f'{key} = ' + json.dumps(row['value'], ensure_ascii=False):<72}  # {row['layer']}")
