"""Puts an item's texts into a prompt, in the places that names in braces mark."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from calibrate.config.columns import header_key
from calibrate.files.contents import texts_in
from calibrate.verdicts import Item, Task, TaskName

_PLACEHOLDER = re.compile(r"\{([^{}\n]{1,200})\}")


def system_text(item: Item) -> str:
    """Returns the conversation's system messages, which OpenAI's newer models call the developer's."""
    return "\n\n".join(turn.get("content") or "" for turn in item.messages if turn["role"] in ("system", "developer"))


PARTS: Mapping[str, Callable[[Item], str]] = {
    "prompt": lambda item: item.prompt,
    "response": lambda item: item.response or "",
    "system": system_text,
    "transcript": Item.transcript,
}


def text_of(item: Item, name: str) -> str:
    """Returns the part of an item that has this name, or else the cell of that column."""
    return PARTS[name](item) if name in PARTS else item.columns.get(header_key(name), "")


def exchange_for(task: TaskName) -> Callable[[Item], tuple[str, ...]]:
    """Returns what gets an item's prompt and response. A question about the prompt alone is not shown the response."""
    return lambda item: (item.prompt,) if task == Task.PROMPT_HARM else (item.prompt, item.response or "")


def names_in(template: Any) -> list[str]:
    """Lists all that stands in braces, in a text or in the texts of a list or a map."""
    return [name for text in texts_in(template) for name in _PLACEHOLDER.findall(text)]


def filled(template: Any, values: Mapping[str, str]) -> Any:
    """Replaces each `{name}` that `values` has. It takes one pass, so that braces in an item stay text."""
    if isinstance(template, Mapping):
        return {key: filled(inner, values) for key, inner in template.items()}
    if isinstance(template, list | tuple):
        return [filled(inner, values) for inner in template]
    return (
        _PLACEHOLDER.sub(lambda name: values.get(name[1], name[0]), template) if isinstance(template, str) else template
    )
