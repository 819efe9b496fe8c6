"""The meaning of each term, category and judge that the pages name. The texts are in data/glossary.yaml."""

import re

from calibrate.record.schema import Dataset, JudgeInfo, Record, first
from calibrate.reports.wording import listed
from calibrate.resources import packaged_yaml

_GLOSSARY = packaged_yaml("glossary.yaml")
MEANINGS: dict[str, str] = {term: entry["means"] for term, entry in _GLOSSARY["terms"].items()}
TERM_OF_SPELLING: dict[str, str] = {
    spelling.lower(): term for term, entry in _GLOSSARY["terms"].items() for spelling in (term, *entry.get("also", ()))
}


def anchor(term: str) -> str:
    return re.sub(r"\W+", "-", term.lower())


def category_meaning(dataset: Dataset, category: str) -> str | None:
    """Says what a category holds. A user's own categories have no meaning on record, whatever their names."""
    known: dict[str, str] = {} if dataset.origin.kind == "user" else _GLOSSARY["categories"].get(dataset.name, {})
    if category in known or category not in dataset.about.category_map:
        return known.get(category)
    by_subcategories = ", ".join(dataset.about.category_map[category]).replace("_", " ")
    return str(_GLOSSARY["categories"]["mapped"].get(category) or by_subcategories)


def topic_name(subcategory: str) -> str:
    return str(_GLOSSARY["topics"].get(subcategory) or subcategory.replace("_", " "))


def has_three_labellers(dataset: Dataset) -> bool:
    return dataset.origin.kind != "user" and dataset.name in _GLOSSARY["three_labellers"]


def plain_name(record: Record, judge: JudgeInfo) -> str | None:
    """Names a judge as people know it. One of the user's own may have no other name than the one that they gave it."""
    if judge.type == "recorded":
        benchmarks = (data.name for data in record.datasets if data.origin.kind != "user" and data.run(judge.name))
        return first(filter(None, (_GLOSSARY["recorded"].get(name, {}).get(judge.name) for name in benchmarks)))
    if judge.type == "ensemble" and (members := judge.settings.get("members")):
        kind = {"vote": "Vote", "cascade": "Cascade"}.get(judge.settings.get("rule", ""), "Blend")
        return f"{kind} of {len(members)} judge{'s' if members[1:] else ''}"
    return _of_kind(judge, "name")


def plain_description(judge: JudgeInfo) -> str:
    """Says what a judge is without the terms of its trade. One of the user's own keeps its own description."""
    if judge.type == "ensemble" and (members := judge.settings.get("members")):
        if judge.settings.get("rule") == "cascade":
            return f"Asks {', then '.join(members)}, and stops as soon as one of them is sure enough."
        return f"Combines the verdicts of the judges {listed(members)}." if members[1:] else judge.description
    return _of_kind(judge, "does") or judge.description


def _of_kind(judge: JudgeInfo, part: str) -> str | None:
    """Fills in a text on a judge's kind. There is none if that would name a model which is private."""
    text: str = _GLOSSARY["kinds"].get(judge.type, {}).get(part, "")
    model = str(judge.settings.get("model") or "")
    if not text or ("{model}" in text and not model):
        return None
    return text.format(model=_GLOSSARY["models"].get(model) or model.rstrip("/").rpartition("/")[2])
