"""The command `config show`."""

import json

from calibrate.cli import console
from calibrate.cli import options as opt


@opt.with_settings()
def config_show(settings: opt.Settings, as_json: opt.AsJson = False) -> None:
    """Print each setting in force, and where it comes from."""
    from calibrate.workflows.settings import settings_in_force

    rows = settings_in_force(settings)
    if as_json:
        console.say_json(rows)
        return
    for key, row in rows.items():
        console.say(f"{f'{key} = ' + json.dumps(row['value'], ensure_ascii=False):<72}  # {row['layer']}")
