"""The one hash that stands for the settings of a judge that a record withholds."""

import hashlib
from collections.abc import Mapping
from functools import cache
from typing import Any

from calibrate.files.contents import json_sha256

# Among a judge's settings: the names of those that are withheld, and the one hash of their values.
PRIVATE_NAMES, PRIVATE_HASH = "private_settings", "private_sha256"
# The settings that may hold the user's own words or examples. Formats 1 and 2 showed them by default.
OWN_WORDS = frozenset({"messages", "rubric", "hypotheses", "categories", "request", "body"})


def private_sha256(withheld: Mapping[str, Any], hash_of_others: str | None = None) -> str:
    """Hashes withheld settings so that each guess at them costs 32 MB and about a tenth of a second.

    Those that are not OWN_WORDS go in as their plain hash, which is what format 2 stored. So `withheld_as` can work
    this hash out for an older record.
    """
    words = {name: value for name, value in withheld.items() if name in OWN_WORDS}
    others = {name: value for name, value in withheld.items() if name not in OWN_WORDS}
    return _slow_hash(json_sha256([json_sha256(others) if others else hash_of_others, words]))


@cache
def _slow_hash(text: str) -> str:
    """The salt is fixed, since `diff` must be able to tell that two records have the same private settings."""
    salt = b"judge-calibration/private"
    return hashlib.scrypt(text.encode(), salt=salt, n=2**15, r=8, p=1, maxmem=2**26, dklen=32).hex()


def withheld_as(settings: Mapping[str, Any], format_version: int, names: list[str]) -> dict[str, Any] | None:
    """Gives a record's settings of a judge as today's format would hold them, if it withheld just these names.

    It is None where the record does not say enough for that.
    """
    own, further = set(settings.get(PRIVATE_NAMES, ())), set(names) - set(settings.get(PRIVATE_NAMES, ()))
    if own == set(names) and (format_version > 2 or not own):
        return dict(settings)
    can_be_extended = format_version == 2 and not own & OWN_WORDS and further <= OWN_WORDS
    if not own <= set(names) or (own and not can_be_extended):
        return None
    digest = private_sha256({name: settings.get(name) for name in further}, settings.get(PRIVATE_HASH))
    shown = {name: value for name, value in settings.items() if name not in further}
    return shown | {PRIVATE_NAMES: names, PRIVATE_HASH: digest}
