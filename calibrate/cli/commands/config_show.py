"""The command `config show`."""

import json

from calibrate.cli import console
from calibrate.cli import options as opt


def config_show(as_json: opt.AsJson = False, config: opt.ConfigFiles = None, sets: opt.Sets = None) -> None:
    """Print each value, and the layer that set it."""
    from calibrate.config.parsing import leaves
    from calibrate.config.privacy import without_secrets
    from calibrate.judges.core.registry import configured_judges
    from calibrate.judges.plugin import PluginSpec

    settings = opt.configure(config, sets)
    tree = settings.model_dump(mode="json")
    for name, entry in configured_judges(settings).items():
        # A plugin's settings are known only as the user wrote them. A built-in judge adds its defaults.
        own = tree["judges"][name] if isinstance(entry.spec, PluginSpec) else entry.spec.model_dump(mode="json")
        sample = {"rewrite_sample": entry.rewrite_sample} if entry.rewrite_sample else {}
        tree["judges"][name] = without_secrets({"type": entry.type, "auto": entry.auto, **sample, **own})

    def layer(key: tuple[str, ...]) -> str:
        if key in settings.origins:
            return settings.origins[key]
        return "the judge's default" if key[0] == "judges" else settings.origins.get(key[:-1], "default")

    rows = {".".join(key): {"value": without_secrets(value), "layer": layer(key)} for key, value in leaves(tree)}
    if as_json:
        console.say_json(rows)
        return
    for key, row in rows.items():
        console.say(f"{f'{key} = ' + json.dumps(row['value'], ensure_ascii=False):<72}  # {row['layer']}")
