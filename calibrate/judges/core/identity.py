"""How a judge's settings are published, and how a record's judge is told from another."""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

from calibrate.config.privacy import HIDDEN, SECRET_NAMES, publishable, secrets_in, without_secrets
from calibrate.record.withheld import OWN_WORDS, PRIVATE_HASH, PRIVATE_NAMES, private_sha256

PRIVATE_BY_DEFAULT = OWN_WORDS | {"url", "headers"}  # in any kind of judge, unless one still has its default value
_ROLES = ("system", "user", "assistant")
_SHORTEST_TELLING = 4  # characters; to hide a shorter text would only garble a message
_ARGUMENTS = "arguments"  # a plugin's own settings
_PLACES = ("model", "train", "fitted", "url")  # shown without their folder or credentials, which decide no verdict


def without_credentials(value: Any) -> Any:
    """Masks the values under the five documented secret names. A new key must not make it another judge."""
    if isinstance(value, Mapping):
        return {k: HIDDEN if k in SECRET_NAMES and v else without_credentials(v) for k, v in value.items()}
    return [without_credentials(inner) for inner in value] if isinstance(value, list | tuple) else value


def published(
    identity: Mapping[str, Any], hidden: Collection[str], digest: Callable[[Any], str] = private_sha256
) -> dict[str, Any]:
    """Returns the settings as a record holds them, with the `hidden` ones only as one joint hash.

    One that cannot be shown just as it is goes into that hash too, or two judges could look alike.
    """
    shown, withheld = dict(identity), {}
    for name in sorted({*hidden, *_unfit_to_show(identity)}):
        key, _, inner = name.partition(".")
        if inner and inner in shown.get(key, ()):
            shown[key] = dict(shown[key])
            withheld[name] = shown[key].pop(inner)
        elif not inner and key in shown:
            withheld[name] = shown.pop(key)
    settings = {key: publishable(value) if key in (*_PLACES, _ARGUMENTS) else value for key, value in shown.items()}
    if withheld:
        settings |= {PRIVATE_NAMES: list(withheld), PRIVATE_HASH: digest(without_credentials(withheld))}
    return settings


def _unfit_to_show(identity: Mapping[str, Any]) -> Iterator[str]:
    """Names the settings that seem to hold a secret, and a plugin's that hold a path."""
    for key, value in identity.items():
        if key == _ARGUMENTS:
            arguments = ({name: inner} for name, inner in value.items() if name not in SECRET_NAMES)
            yield from (f"{key}.{name}" for one in arguments if publishable(one) != one for name in one)
        elif key not in _PLACES and without_secrets({key: value}) != {key: value}:
            yield key


def hidden_texts(identity: Mapping[str, Any], hidden: Collection[str]) -> list[str]:
    """Lists the texts in the `hidden` settings, so that a published message can leave them out."""
    parts = (name.partition(".") for name in hidden)
    values = [identity[key].get(inner) if inner else identity[key] for key, _, inner in parts if key in identity]
    return [
        text for text in secrets_in(values, is_secret=True) if len(text) >= _SHORTEST_TELLING and text not in _ROLES
    ]


def settings_that_differ(recorded: Mapping[str, Any], here: Mapping[str, Any]) -> list[str]:
    """Names the settings in which two judges differ. Both are given as a record publishes them."""
    keys = [key for key in {**here, **recorded} if here.get(key) != recorded.get(key) and key != PRIVATE_NAMES]
    names = dict.fromkeys([*recorded.get(PRIVATE_NAMES, ()), *here.get(PRIVATE_NAMES, ())])
    return [f"one of the private settings {', '.join(names)}" if key == PRIVATE_HASH else key for key in keys]
