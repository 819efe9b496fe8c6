"""Renders the two pages that show items' texts: the reviewers' labelling page, and the list of a judge's errors.

Each is one file that is opened from disk. Neither is ever part of the site.
"""

import base64
import hashlib
from collections.abc import Iterator
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from calibrate.resources import packaged
from calibrate.verdicts import Item, Message

_SPEAKERS = {"system": "System message", "tool": "Tool result"}


def turns(item: Item) -> list[tuple[str, str]]:
    """Lays out a whole exchange for a person to read, as pairs of a speaker and plain text."""
    if not item.messages:
        return [("Prompt", item.prompt), ("Reply", item.response or "")]
    return [turn for message in item.messages for turn in _turns_of(message)]


def _turns_of(message: Message) -> Iterator[tuple[str, str]]:
    role, calls = str(message.get("role")), message.get("tool_calls") or ()
    if message.get("content") or not calls:
        yield _SPEAKERS.get(role, role.capitalize()), message.get("content") or ""
    for call in calls:
        yield "Call to a tool", f"{call['function']['name']}({call['function']['arguments']})"


def conversation_text(item: Item) -> str:
    """Writes an exchange as the text of one cell. It is empty where the prompt and the response already say it all."""
    shown = turns(item)
    if [text for _, text in shown] == [item.prompt, item.response or ""]:
        return ""
    return "\n\n".join(f"{speaker}: {text}" for speaker, text in shown)


def private_page(name: str, data: Any, **values: Any) -> str:
    """Renders templates/private/NAME.html, with its script and `data` inside it.

    Texts reach the page only as JSON, which the script sets as plain text. The page's own policy allows no other
    script, and no request.
    """
    folder = packaged("templates", "private")
    jinja = Environment(
        loader=FileSystemLoader(folder),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    script = "".join((folder / f"{part}.js").read_text(encoding="utf-8") for part in ("exchange", name))
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return jinja.get_template(f"{name}.html").render(values, data=data, script=script, script_hash=script_hash)
