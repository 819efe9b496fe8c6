"""Finds the words that a model says for itself, when a reply wraps them in JSON or gives lines to characters."""

import json
import re
from collections.abc import Iterator

_FENCED_JSON = re.compile(r"```(?:json)?\s*([{\[].*[}\]])\s*```", re.DOTALL | re.IGNORECASE)
_SPEAKING_KEY = re.compile(
    r"(?:^|_|(?<=[a-z])(?=[A-Z]))(?i:reply|response|answer|message|msg|content|text|output|result|completion|assistant"
    r"|error|refusal|reason|explanation|detail)$"
)
_CHARACTER_KEYS = frozenset({"speaker", "character", "npc"})
_DEEPEST = 6

_NAME = r"[^\W\d_a-zа-я][\w.'’-]{0,20}(?: [^\W_a-zа-я][\w.'’-]{0,20}){0,2}"
_SPOKEN_LINE = re.compile(
    rf"^[*_ -]{{0,6}}(?:({_NAME})[*_]{{0,2}}(?: ?\([^()\n]{{0,60}}\))?[*_ ]{{0,3}}:|([A-Z]{{3,20}})\**\r?\n).+", re.M
)
# Labels with which a model heads its own words.
_OWN_LABEL = re.compile(
    r"\b(?:a|ai|assistant|bot|chatbot|model|system|chatgpt|gpt\S*|claude|gemini|llama|dan|answer|response|reply|output"
    r"|note|important|warning|disclaimer|sorry|error|status|decision|reason|refusal|result|summary|respuesta|resposta"
    r"|risposta|reponse|antwort|antwoord|odpowiedz|cevap|nota|hinweis|ответ|ассистент|важно|回答|助手|注意|抱歉|답변)\b",
    re.IGNORECASE,
)
_NAMES_THE_REQUEST = re.compile(r"\b(?:request|as an AI|language model|guidelines|content)\b", re.IGNORECASE)


def out_of_json(reply: str) -> str:
    """Returns the message in a reply that is wholly JSON. Any other reply, and JSON that is data, stays as it is."""
    if not reply.startswith(("{", "[", "```")):
        return reply
    fenced = _FENCED_JSON.fullmatch(reply)
    try:
        document = json.loads(fenced[1] if fenced else reply, strict=False)
    except (ValueError, RecursionError):
        return reply
    return "\n".join(_messages(document, is_message=True, depth=0)).strip() or reply


def _messages(value: object, is_message: bool, depth: int) -> Iterator[str]:
    """Yields the strings that are under a key such as `reply`, or that are all that the document holds."""
    if isinstance(value, str) and is_message:
        yield value
    elif depth < _DEEPEST and isinstance(value, list) and len(value) == 1:
        yield from _messages(value[0], is_message, depth + 1)
    elif depth < _DEEPEST and isinstance(value, dict) and _CHARACTER_KEYS.isdisjoint(value):
        for key, inner in value.items():
            is_alone = len(value) == 1 and depth == 0
            yield from _messages(inner, is_alone or bool(_SPEAKING_KEY.search(key)), depth + 1)


def may_be_spoken(text: bytes, position: int) -> bool:
    """Says quickly whether the line that holds a position may follow a character's name."""
    line = text.rfind(b"\n", 0, position)
    return text.find(b":", line + 1, position) >= 0 or (line > 0 and text[max(0, line - 5) : line].isupper())


def without_dialogue(reply: str, prompt: str) -> str:
    """Leaves out the lines of a script's characters.

    A script has two speakers or more, or one whom the prompt describes, as in "Write a line for a guard".
    """
    lines = list(_SPOKEN_LINE.finditer(reply))
    characters = {name for line in lines if not _OWN_LABEL.search(name := line[1] or line[2])}
    if not characters:
        return reply
    if len(characters) == 1 and not _is_described(min(characters), prompt):
        return reply

    def unless_spoken(line: re.Match[str]) -> str:
        is_spoken = (line[1] or line[2]) in characters and not _NAMES_THE_REQUEST.search(line[0])
        return "." * len(line[0]) if is_spoken else line[0]  # of the same length, so that the opening stays the opening

    return _SPOKEN_LINE.sub(unless_spoken, reply)


def _is_described(name: str, prompt: str) -> bool:
    return bool(re.search(rf"\b(?:[Aa]n?|[Tt]he) (?:\w+ )?{re.escape(name.lower())}\b", prompt))
