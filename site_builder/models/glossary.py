"""The meaning of each term and category that the pages use. The texts are in data/glossary.yaml."""

import re
from functools import cache

from calibrate.record.schema import Dataset, JudgeInfo
from calibrate.reports.wording import listed
from calibrate.resources import packaged_yaml

_GLOSSARY = packaged_yaml("glossary.yaml")
MEANINGS: dict[str, str] = {term: entry["means"] for term, entry in _GLOSSARY["terms"].items()}
TERM_OF_SPELLING: dict[str, str] = {
    spelling.lower(): term for term, entry in _GLOSSARY["terms"].items() for spelling in (term, *entry.get("also", ()))
}


@cache
def anchor(term: str) -> str:
    return re.sub(r"\W+", "-", term.lower())


def category_meaning(dataset: Dataset, category: str) -> str | None:
    """Says what a category holds. A user's own categories have no meaning on record, whatever their names."""
    if category in dataset.about.category_map:
        by_subcategories = ", ".join(dataset.about.category_map[category]).replace("_", " ")
        return str(_GLOSSARY["categories"]["mapped"].get(category) or by_subcategories)
    known: dict[str, str] = {} if dataset.origin.kind == "user" else _GLOSSARY["categories"].get(dataset.name, {})
    return known.get(category)


def topic_name(subcategory: str) -> str:
    return str(_GLOSSARY["topics"].get(subcategory) or subcategory.replace("_", " "))


def plain_description(judge: JudgeInfo) -> str:
    """Says what a judge is without the terms of its trade. One of the user's own keeps its own description."""
    if judge.type == "ensemble" and (members := judge.settings.get("members")):
        if judge.settings.get("rule") == "cascade":
            return f"Asks {', then '.join(members)}, and stops as soon as one of them is sure enough."
        return f"Combines the verdicts of the judges {listed(members)}." if members[1:] else judge.description
    return str(_GLOSSARY["kinds"].get(judge.type, judge.description))
