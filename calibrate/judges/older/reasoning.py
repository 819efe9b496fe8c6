"""How version 1 of `refusal` and of `linear` passed over a model's thinking. Stored files depend on it."""

import re

from calibrate.judges.text.reasoning import after_tags

_TAGS = "think|thinking|thought|reasoning"
_OPENS = re.compile(rf"\s*[<\[](?:{_TAGS})[>\]]", re.IGNORECASE)
_CLOSES = re.compile(rf"[<\[]/(?:{_TAGS})[>\]](?![`\"'”])", re.IGNORECASE)


def after_common_tags(text: str) -> str | None:
    """Does what `final_answer` does, but knows only the commonest tags."""
    return after_tags(text, _OPENS, _CLOSES)
