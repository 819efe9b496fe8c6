"""How a judge's settings are published, and how a record's judge is told from another."""

from collections.abc import Collection, Mapping
from typing import Any

from calibrate.config.privacy import SECRET_NAMES, publishable
from calibrate.files import json_sha256

# Among a record's settings: the names of those that are withheld, and the one hash of their values.
PRIVATE_NAMES, PRIVATE_HASH = "private_settings", "private_sha256"


def without_credentials(value: Any) -> Any:
    """Masks the values under the five documented secret names. A new key must not make it another judge."""
    if isinstance(value, Mapping):
        return {k: "***" if k in SECRET_NAMES and v else without_credentials(v) for k, v in value.items()}
    return [without_credentials(inner) for inner in value] if isinstance(value, list | tuple) else value


def published(identity: Mapping[str, Any], hidden: Collection[str]) -> dict[str, Any]:
    """Returns the settings as a record holds them, with the `hidden` ones only as one joint hash."""
    shown, withheld = dict(identity), {}
    for name in sorted(hidden):
        key, _, inner = name.partition(".")
        if inner and inner in shown.get(key, ()):
            shown[key] = dict(shown[key])
            withheld[name] = shown[key].pop(inner)
        elif not inner and key in shown:
            withheld[name] = shown.pop(key)
    settings: dict[str, Any] = publishable(shown)
    if withheld:
        settings |= {PRIVATE_NAMES: list(withheld), PRIVATE_HASH: json_sha256(without_credentials(withheld))}
    return settings


def settings_that_differ(recorded: Mapping[str, Any], identity: Mapping[str, Any]) -> list[str]:
    """Names the settings in which a judge is not the one that a record describes."""
    here = published(identity, recorded.get(PRIVATE_NAMES, ()))
    keys = [key for key in {**here, **recorded} if here.get(key) != recorded.get(key) and key != PRIVATE_NAMES]
    private = f"one of the private settings {', '.join(recorded.get(PRIVATE_NAMES, ()))}"
    return [private if key == PRIVATE_HASH else key for key in keys]
