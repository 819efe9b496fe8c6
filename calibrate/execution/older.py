"""Finds and upgrades what the releases up to 0.3.0 left in the cache. They wrote to the same file, under other keys."""

import hashlib
from typing import Any

from calibrate.files.contents import json_sha256
from calibrate.judges.core.spec import Needs
from calibrate.record.upgrades import Json, with_cause
from calibrate.verdicts import Cause, Item, Judgement

_MAYBE_AN_OUTAGE = "the server filtered the request"  # as they kept it, also for a 503. Today's words name the status


def verdict_key(fingerprint: str, item: Item, needs: Needs) -> bytes:
    """It leaves the conversation out only for a judge that is not shown any."""
    columns, messages = needs.shown(item).columns, item.messages if needs.conversation else ()
    more = f":{json_sha256([columns, messages])}" if columns or messages else ""
    return hashlib.sha256(f"{fingerprint}:{item.text_hash}{more}".encode()).digest()


def answers_key(settings_sha256: str, item: Item) -> list[str]:
    return [settings_sha256, item.id, item.text_hash]


def if_asked(judgement: Judgement, item: Item) -> Judgement:
    """They kept "empty response" for an agent's run that they did not ask about."""
    return {} if item.has_actions and any(one.cause is Cause.EMPTY for one in judgement.values()) else judgement


def upgraded_verdict(stored: Json) -> Any:
    return with_outage_typed(with_cause(stored)) if "note" in stored else stored


def with_outage_typed(stored: Any) -> Any:
    """Makes an error of a stored verdict or answer that may have been an outage, so that it is asked for again."""
    is_in_doubt = isinstance(stored, dict) and _MAYBE_AN_OUTAGE in (stored.get("note"), stored.get("fault"))
    return stored | {"cause": Cause.ERROR} if is_in_doubt else stored
