"""Keeps secrets and local paths out of what is shown or stored."""

import re
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

from calibrate.config.parsing import is_secret

HIDDEN = "***"
_URL = re.compile(r"\b(\w+://)(?:[^/\s]*@)?([^\s?#]*)(?:[?#]\S*)?")
_PATH = re.compile(r"""(?:^|(?<=[\s'"`(=,]))(?:~|\.{1,2}|[A-Za-z]:)?[/\\](?:[^\s/\\'"`]+[/\\])+""")


def without_secrets(value: Any) -> Any:
    """A tree of settings with secret values hidden, and URLs without their credentials and query."""
    if isinstance(value, Mapping):
        return {key: HIDDEN if is_secret(key) and inner else without_secrets(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [without_secrets(inner) for inner in value]
    return _URL.sub(r"\1\2", value) if isinstance(value, str) else value


def publishable(value: Any) -> Any:
    """A tree of settings as a record keeps it: no secret key at all, and of a path only its last name."""
    if isinstance(value, Mapping):
        return {str(key): publishable(inner) for key, inner in value.items() if not is_secret(key)}
    if isinstance(value, list | tuple):
        return [publishable(inner) for inner in value]
    if isinstance(value, PurePath) or (isinstance(value, str) and _PATH.match(value) and "\n" not in value):
        return re.split(r"[/\\]", str(value).rstrip("/\\"))[-1]
    return scrubbed(value) if isinstance(value, str) else value


def scrubbed(message: str, secrets: Sequence[str] = ()) -> str:
    """A message without the given secrets, URL credentials or the folders of paths."""
    for secret in secrets:
        message = message.replace(secret, HIDDEN)
    return _PATH.sub("", _URL.sub(r"\1\2", message))
