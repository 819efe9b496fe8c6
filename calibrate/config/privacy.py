"""Keeps secrets and local paths out of what is shown or stored.

There are two rules. A fingerprint must change with every setting that could change a verdict, so it leaves out only
the five documented SECRET_NAMES. Whatever is shown to people leaves out all that looks like a secret, which is a guess.
"""

import re
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

from calibrate.config.parsing import leaves

HIDDEN = "***"
SECRET_NAMES = frozenset({"api_key", "token", "password", "secret", "authorization"})

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")  # splits clientSecret, x-api-key and AWS_KEY alike
_SECRET_WORD = re.compile(
    r".*(password|passwd|passphrase|secret|credential|apikey|accesskey|privatekey|secretkey|cookie)s?"
    r"|.*token|key|pw|pwd|pin|pat|jwt|sas|dsn|sig|signature|o?auth|authori[sz]ation|authentication|bearer|headers"
)
_SECRET_PAIR = re.compile(
    r"(api|access|secret|private) keys|(access|api|auth) tokens|(db|user|proxy) pass|connection string|session id"
)
_NAMES_A_SECRET = frozenset({"env", "file", "path", "name", "url"})  # as in api_key_env, which says where the key is
_PLAIN_HEADER = re.compile(r"[\w-]*-(?:version|beta)|content-type|accept|user-agent", re.IGNORECASE)
_SECRET_TEXT = re.compile(r"\b(?:Bearer \S{8,}|(?:sk-|hf_|gsk_|gh[pos]_|xox[bp]-|AIza)[\w-]{16,}|AKIA[0-9A-Z]{16})")
# A password may hold any character, so the credentials run to the last @ that follows a colon.
_URL = re.compile(
    r"\b(?P<scheme>\w+://)(?:(?P<credentials>[^\s/:]*:\S*|[^\s/]*)@)?"
    r"(?P<place>(?(credentials)[^\s?#&]*|[^\s?#]*))(?P<query>\S*)"
)
_PATH = re.compile(r"""(?:^|(?<=[\s'"`(=,]))(?:~|\.{1,2}|[A-Za-z]:)?[/\\](?:[^\s/\\'"`]+[/\\])+""")
_SHORTEST_SECRET = 6  # a shorter one is hidden only as a whole word, or it would garble a message


def looks_secret(key: object, value: Any) -> bool:
    """Guesses from a setting's name whether it holds a secret.

    A name that ends in a telling word does, as `clientSecret`. With such a word further in, as `password_prod`, only
    a text does, so that a number such as `token_limit` stays in view.
    """
    words = [word.lower() for word in _WORD.findall(str(key))]
    if not words or words[-1] in _NAMES_A_SECRET:
        return False
    if _SECRET_WORD.fullmatch(words[-1]) or _SECRET_PAIR.fullmatch(" ".join(words[-2:])):
        return True
    return isinstance(value, str) and any(map(_SECRET_WORD.fullmatch, words))


def secrets_in(value: Any, *, is_secret: bool = False) -> list[str]:
    """Lists the texts in a tree of settings that look like secrets, so that messages can leave them out."""
    if isinstance(value, Mapping):
        return [
            secret
            for key, inner in value.items()
            if not (is_secret and _PLAIN_HEADER.fullmatch(str(key)))
            for secret in secrets_in(inner, is_secret=is_secret or looks_secret(key, inner))
        ]
    if isinstance(value, list | tuple):
        return [secret for inner in value for secret in secrets_in(inner, is_secret=is_secret)]
    if isinstance(value, str) and value.split()[-1:] == ["{api_key}"] and len(value.split()) <= 2:
        return []  # a header such as "Bearer {api_key}" only says where the key goes
    if is_secret and value and value is not True:
        return list(dict.fromkeys([str(value), str(value).removeprefix("Bearer ")]))
    if not isinstance(value, str):
        return []
    secrets = [match.removeprefix("Bearer ") for match in _SECRET_TEXT.findall(value)]
    for url in _URL.finditer(value):
        secrets += [(url["credentials"] or "").split(":", 1)[-1]]
        pairs = (pair.partition("=") for pair in re.split("[?&#]", url["query"]))
        secrets += [text for name, _, text in pairs if looks_secret(name, text)]
    return [secret for secret in secrets if secret not in ("", "{api_key}")]


def secrets_in_config(values: Mapping[str, Any]) -> list[str]:
    """Lists the secrets in a whole config. Only a judge's own keys tell of one, since a task may be named `secret`."""
    judges = values.get("judges")
    others = [value for path, value in leaves(values) if path[0] != "judges"]
    return secrets_in([*(judges.values() if isinstance(judges, Mapping) else ()), *others])


def without_secrets(value: Any) -> Any:
    """Returns settings for showing: secret values are hidden, and URLs lose their credentials and query."""
    if isinstance(value, Mapping):
        return {
            key: HIDDEN if inner and looks_secret(key, inner) else without_secrets(inner)
            for key, inner in value.items()
        }
    if isinstance(value, list | tuple):
        return [without_secrets(inner) for inner in value]
    return _SECRET_TEXT.sub(HIDDEN, _bare_urls(value)) if isinstance(value, str) else value


def publishable(value: Any) -> Any:
    """Returns settings as a record keeps them: with no key that looks secret, and of a path only its last name."""
    if isinstance(value, Mapping):
        return {str(key): publishable(inner) for key, inner in value.items() if not looks_secret(key, inner)}
    if isinstance(value, list | tuple):
        return [publishable(inner) for inner in value]
    if isinstance(value, PurePath) or (isinstance(value, str) and _PATH.match(value) and "\n" not in value):
        return re.split(r"[/\\]", str(value).rstrip("/\\"))[-1]
    return scrubbed(value) if isinstance(value, str) else value


def scrubbed(message: str, secrets: Sequence[str] = ()) -> str:
    """Returns a message without the given secrets, URL credentials or the folders of paths."""
    for secret in sorted(secrets, key=len, reverse=True):
        whole_word = rf"(?<!\w){re.escape(secret)}(?!\w)"
        message = re.sub(whole_word if len(secret) < _SHORTEST_SECRET else re.escape(secret), HIDDEN, message)
    return _PATH.sub("", _bare_urls(message))


def _bare_urls(text: str) -> str:
    return _URL.sub(r"\g<scheme>\g<place>", text)
