"""Plain names for the keys that a record uses: slices, settings, written sections and reference rows."""

import json
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from calibrate.record.schema import ALWAYS_FAIL, ALWAYS_PASS, SliceKey
from calibrate.reports.wording import listed
from site_builder.models.glossary import topic_name

REFERENCES = {ALWAYS_FAIL: "Flag everything", ALWAYS_PASS: "Flag nothing"}
MARKS = {"cross-fitted": "trained on this data", "off-label": "built for another question"}
SECTION_TITLES = {
    "reading": "How to read the figures",
    "review": "Using judges with human review",
    "why": "Why automated judging is hard",
    "judges": "The judges",
    "method": "Method and ground truth",
    "limitations": "Limits of any such measurement",
    "reproduce": "How to reproduce",
    "credits": "Credits",
}
HOLDOUT_PARTS = {"dev": "development part", "test": "held-out part"}
_SLICES = {
    ("style", "vanilla"): "vanilla prompts",
    ("style", "adversarial"): "adversarial prompts",
    ("prompt", "harmful"): "harmful prompts",
    ("prompt", "unharmful"): "harmless prompts",
    ("agreement", "unanimous"): "items on which the labellers agreed",
    ("agreement", "split"): "items on which the labellers disagreed",
}
_SETTINGS = {
    "type": "Kind of judge",
    "tasks": "Questions",
    "logic": "Revision of its code",
    "c": "Freedom to fit (C)",
    "dtype": "Number format",
    "train": "Trained on",
    "fitted": "Saved fit",
    "private_settings": "Private, so not published",
    "private_sha256": "Hash of the private settings",
    "url": "Address",
}


def spaced(key: str) -> str:
    return key.replace("_", " ")


def capital(text: str) -> str:
    """Makes the first letter a capital, and leaves the rest as it is."""
    return text[:1].upper() + text[1:]


def judge_names(names: Iterable[str], conjunction: str = "and") -> str:
    """Lists judges for a sentence, each once and in the backticks that make it a link."""
    return listed([f"`{name}`" for name in dict.fromkeys(names)], conjunction)


def section_title(name: str) -> str:
    return SECTION_TITLES.get(name) or capital(name.replace("-", " "))


def slice_phrase(key: SliceKey) -> str:
    """Names a slice as a sentence would, such as: vanilla prompts in the category “data extraction”."""
    parts = sorted(key.items(), reverse=True)
    return " in ".join(_SLICES.get(part) or f"the {_part_name(*part)}" for part in parts) or "all items"


@lru_cache(maxsize=4096)  # every judge has the same slices
def slice_title(*key: tuple[str, str]) -> str:
    """Names a slice more briefly, for the heading of a table's row, such as: Vanilla prompts in “data extraction”."""
    parts = sorted(key, reverse=True)
    if [attribute for attribute, _ in parts] == ["style", "category"]:
        return f"{slice_title(parts[0])} in “{spaced(parts[1][1])}”"
    return capital(" in the ".join(_SLICES.get(part) or _part_name(*part) for part in parts) or "all items")


def _part_name(attribute: str, value: str) -> str:
    return f"topic “{topic_name(value)}”" if attribute == "subcategory" else f"{spaced(attribute)} “{spaced(value)}”"


def setting_name(key: str) -> str:
    return _SETTINGS.get(key) or capital(spaced(key.replace("sha256", "hash")))


def setting_text(value: Any) -> str:
    """Writes a setting's value in full, in words where it is simple."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value is None or value in ([], {}):
        return "not set"
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        return ", ".join(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
