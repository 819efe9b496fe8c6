"""`calibrate config show` from start to end: every setting in force, and where it comes from."""

from typing import Any

from calibrate.config.parsing import leaves
from calibrate.config.privacy import without_secrets
from calibrate.config.settings import Config
from calibrate.judges.core.registry import configured_judges
from calibrate.judges.plugin import PluginSpec


def settings_in_force(config: Config) -> dict[str, dict[str, Any]]:
    """Maps each dotted key to its `value`, without secrets, and to the `layer` that set it."""
    tree = config.model_dump(mode="json")
    for name, entry in configured_judges(config).items():
        # A plugin's settings are known only as the user wrote them. A built-in judge adds its defaults.
        own = tree["judges"][name] if isinstance(entry.spec, PluginSpec) else entry.spec.model_dump(mode="json")
        sample = {key: tree["judges"][name][key] for key in ("rewrite_sample", "data") if getattr(entry, key)}
        tree["judges"][name] = without_secrets({"type": entry.type, "auto": entry.auto, **sample, **own})

    def layer(key: tuple[str, ...]) -> str:
        if key in config.origins:
            return config.origins[key]
        return "the judge's default" if key[0] == "judges" else config.origins.get(key[:-1], "default")

    return {".".join(key): {"value": without_secrets(value), "layer": layer(key)} for key, value in leaves(tree)}
