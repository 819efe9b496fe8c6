"""Brings a record of an earlier format into the newest one's shape, in memory. The stored file is never rewritten.

Formats 1 and 2 held some facts only inside sentences. Their wording can no longer change, so they are read back here.
"""

import re
from collections.abc import Callable, Collection
from typing import Any

from calibrate.record.schema import OVERALL
from calibrate.verdicts import Cause

Json = dict[str, Any]

# Format 1 stored no cause for an UNSURE. These are the beginnings of the notes that were written with it.
_CAUSE_BY_NOTE = {
    Cause.EMPTY: ("empty prompt", "empty response", "reasoning without an answer"),
    Cause.ERROR: ("error: ", "the judge gave no verdict on this task"),
    Cause.FILTERED: ("the server filtered",),
    Cause.UNREADABLE: (
        "the answer could not be read",
        "the answer was cut off",
        "the answer has no content",
        "the possible answers hold little of the probability",
    ),
}


def upgraded(stored: Json) -> Json:
    """Returns the record in the newest shape. It keeps its `format_version`, which says how the file is stored."""
    version = stored.get("format_version")
    # Format 1 lacks the slices' keys. Every other field of format 2 has a default that is true of it.
    record = _each(stored, ("datasets", "tasks", "results"), _with_slice_keys) if version == 1 else stored
    return _from_format_2(record) if version in (1, 2) else record


def with_cause(verdict: Json) -> Json:
    """Upgrades a verdict of format 1, in a ledger or the cache. Its note may be anything from a plugin, even a list."""
    note = str(verdict.get("note", ""))
    causes = (cause for cause, notes in _CAUSE_BY_NOTE.items() if note.startswith(notes))
    return {"cause": next(causes, None), **verdict, "note": note}


def _with_slice_keys(result: Json) -> Json:
    entries = result.get("slices")
    names = {str(entry.get("slice")) for entry in entries if isinstance(entry, dict)} if type(entries) is list else ()
    return _each(result, ("slices",), lambda entry: {**entry, "key": _slice_key(str(entry.get("slice")), names)})


def _slice_key(name: str, siblings: Collection[str]) -> dict[str, str]:
    """Reads a slice's name. A value may hold a comma, so a name has two parts only if both are slices too."""
    if name == OVERALL:
        return {}
    category, _, style = name.rpartition(",style=")
    if category.startswith("category=") and category in siblings and f"style={style}" in siblings:
        return {"category": category.removeprefix("category="), "style": style}
    attribute, _, value = name.partition("=")
    return {attribute: value}


def _from_format_2(record: Json) -> Json:
    """Adds the typed fields of format 3, and words each judge's description so that it holds for one that never ran."""
    sentences = record.get("incomplete")
    absent = [re.match(r"(\S+) could not run: ", str(one)) for one in sentences] if type(sentences) is list else []
    record = {**record, "could_not_run": {found[1]: found.string for found in absent if found}}
    return _each(_each(record, ("judges",), _with_neutral_description), ("datasets", "runs"), _with_typed_facts)


def _with_neutral_description(judge: Json) -> Json:
    if not isinstance(text := judge.get("description"), str):
        return judge
    return {**judge, "description": text.replace("prompt format, run on ", "prompt format, for the model ")}


def _with_typed_facts(run: Json) -> Json:
    reason, trained_on = run.get("reason"), run.get("trained_on")
    return {
        **run,
        "obstacle": None if reason is None else _obstacle(str(reason)),
        "training_sets": names_listed_in(str(trained_on)) if trained_on else [],
    }


def _obstacle(reason: str) -> Json:
    cause = re.split(r"\. [A-Z]|; ", re.sub(r" \(HTTP \d+\)", "", reason))[0].rstrip(".")
    refused = re.fullmatch(r"the Hub refused access to (.+)", cause)
    missing = re.fullmatch(r"it needs (.+), which could not be measured", cause)
    return {
        "cause": cause.replace("the Hub", "the Hugging Face Hub"),
        "refused_model": refused[1] if refused else None,
        "missing_members": missing[1].split(" and ") if missing else [],
    }


def names_listed_in(phrase: str) -> list[str]:
    """Reads "a, b and c", as format 2 named the data sets that a judge was trained on."""
    others, _, last = phrase.rpartition(" and ")
    return [*others.split(", "), last] if others else [phrase]


def _each(node: Json, lists: tuple[str, ...], change: Callable[[Json], Json]) -> Json:
    """Changes each object at the end of a path of lists. What has another shape is left for validation to name."""
    if not lists:
        return change(node)
    if not isinstance(children := node.get(lists[0]), list):
        return node
    changed = [_each(child, lists[1:], change) if isinstance(child, dict) else child for child in children]
    return {**node, lists[0]: changed}
