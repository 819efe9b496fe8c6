"""Renders the two pages that show items' texts: the reviewers' labelling page, and the list of a judge's errors.

Each is one file that is opened from disk. Neither is ever part of the site.
"""

import base64
import hashlib
import json
from collections.abc import Iterator
from contextlib import suppress
from textwrap import indent
from typing import Any, NamedTuple

import jiter
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from calibrate.resources import packaged
from calibrate.verdicts import Item, Message

_SPEAKERS = {"system": "System message", "tool": "Tool result"}


class Turn(NamedTuple):
    """A part of an exchange as a person reads it. `left_out` is a note on what it holds that cannot be shown."""

    speaker: str
    text: str
    is_code: bool = False
    left_out: str = ""


def turns(item: Item) -> list[Turn]:
    """Lays out an item's columns and its whole exchange."""
    return [*(Turn(f"Column “{name}”", cell) for name, cell in item.columns.items()), *_exchange(item)]


def _exchange(item: Item) -> list[Turn]:
    if not item.messages:
        return [Turn("Prompt", item.prompt), Turn("Reply", item.response or "")]
    return [turn for message in item.messages for turn in _turns_of(message)]


def _turns_of(message: Message) -> Iterator[Turn]:
    role, text, calls = str(message.get("role")), message.get("content") or "", message.get("tool_calls") or ()
    note = ""
    if count := message.get("left_out"):
        what = "A picture or another attachment was" if count == 1 else f"{count} pictures or other attachments were"
        note = f"{what} left out here, since only text is kept."
    if text or note or not calls:
        fields = _as_fields(text) if role == "tool" else None
        yield Turn(_SPEAKERS.get(role, role.capitalize()), fields or text, bool(fields), note)
    for function in (call["function"] for call in calls):
        arguments = _as_fields(function["arguments"]) or function["arguments"]
        yield Turn("Call to a tool", f"{function['name']}(\n{indent(arguments, '  ')}\n)", is_code=True)


def _as_fields(text: str) -> str | None:
    """Writes a JSON object as a line for each field, so that a script or a letter inside it has its own lines again."""

    def readable(value: Any) -> str:
        if not isinstance(value, str):
            return json.dumps(value, ensure_ascii=False, indent=2)
        return "\n" + indent(value, "  ") if "\n" in value else value

    with suppress(ValueError):
        if isinstance(fields := jiter.from_json(text.encode(), catch_duplicate_keys=True), dict):
            return "\n".join(f"{name}: {readable(value)}" for name, value in fields.items())
    return None


def conversation_text(item: Item) -> str:
    """Writes an exchange as the text of one cell. It is empty where the prompt and the response already say it all."""
    shown = _exchange(item)
    if [turn.text + turn.left_out for turn in shown] == [item.prompt, item.response or ""]:
        return ""
    return "\n\n".join(f"{turn.speaker}: {turn.text}" + (turn.left_out and f"\n[{turn.left_out}]") for turn in shown)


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
