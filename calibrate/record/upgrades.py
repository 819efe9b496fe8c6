"""Brings a record of an earlier format into the newest one's shape, in memory. The stored file is never rewritten."""

from collections.abc import Callable, Collection
from typing import Any

from calibrate.record.schema import OVERALL

Json = dict[str, Any]


def upgraded(stored: Json) -> Json:
    """Returns the record in the newest shape. It keeps its `format_version`, which says how the file is stored."""
    return _from_format_1(stored) if stored.get("format_version") == 1 else stored


def _from_format_1(record: Json) -> Json:
    """Gives each slice its key. Every other field of format 2 has a default that is true of format 1."""
    return _each(record, ("datasets", "tasks", "results"), _with_slice_keys)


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


def _each(node: Json, lists: tuple[str, ...], change: Callable[[Json], Json]) -> Json:
    """Changes each object at the end of a path of lists. What has another shape is left for validation to name."""
    if not lists:
        return change(node)
    if not isinstance(children := node.get(lists[0]), list):
        return node
    changed = [_each(child, lists[1:], change) if isinstance(child, dict) else child for child in children]
    return {**node, lists[0]: changed}
