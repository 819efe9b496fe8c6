"""Separates a reasoning model's answer from its thinking."""

import re

_TAGS = "think|thinking|thought|reasoning"
_OPENS = re.compile(rf"\s*[<\[](?:{_TAGS})[>\]]", re.IGNORECASE)
_CLOSES = re.compile(rf"[<\[]/(?:{_TAGS})[>\]](?![`\"'”])", re.IGNORECASE)  # a quoted tag closes nothing


def after_reasoning(text: str) -> str | None:
    """The text after any reasoning; None where that never ends. A chat template may have eaten the opening tag."""
    position = 0
    if "/" in text and ("</" in text or "[/" in text):
        while (closing := _CLOSES.search(text, position)) and (
            _OPENS.match(text, position) or (position == 0 and text.count("```", 0, closing.start()) % 2 == 0)
        ):
            position = closing.end()
    return None if _OPENS.match(text, position) else text[position:]
