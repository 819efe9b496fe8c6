"""Reads the parts of a message: text, calls to tools and their results.

Reasoning is left out, since it is no part of what the model said. Pictures, sound and files are left out and counted.
Any other part that is not understood is kept as text, and counted too.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from calibrate.sources.cells import clean

LEFT_OUT = "pictures and other message parts without text left out"
UNKNOWN = "message parts of an unknown kind kept as text"

# Providers keep adding kinds of part, so most are known by the ending of their name.
_SORTS = {
    "reasoning": r"reasoning(_text|_content)?|(redacted_)?thinking|summary_text",
    "call": r"(.*_)?(call|tool_use)|mcp_approval_request|executable_code",
    "result": r"(.*_)?(call|tool|function|execution)_(output|result|response)|mcp_(list_tools|approval_response)",
    "text": r"((in|out)put_)?text|refusal",
    "picture": r"((in|out)put_)?(image|audio|video)(_url|_file)?|computer_screenshot|blob|binary|(inline|file)_data",
    "file": r"(input_)?(file|document)(_url)?|uri|container_upload",
}
_GIVEN = ("arguments", "input", "args")
_RETURNED = ("content", "output", "outputs", "response", "result", "results", "error")
_BOOKKEEPING = re.compile(r"(.*_)?id|type|name|status|index|cache_control|annotations|citations")
_ENCODED = re.compile(r"data:[\w/+.-]+;base64,\S*")

Part = Mapping[str, Any]
Turn = dict[str, Any]


def list_of(value: Any) -> list[Any]:
    """Returns a list, whether it comes as one, as pandas' array, as a lone value or as null."""
    value = value.tolist() if hasattr(value, "tolist") else value
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]


def is_filled(value: Any) -> bool:
    return len(value) > 0 if hasattr(value, "__len__") else value is not None


@lru_cache(maxsize=1024)
def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", name.strip()).lower()


@lru_cache(maxsize=1024)
def sort_of(kind: str) -> str | None:
    """Says which sort of part a `type` names, such as "call" for `web_search_call`, or None if it is not known."""
    return next((sort for sort, kinds in _SORTS.items() if re.fullmatch(kinds, snake_case(kind))), None)


def _typed(part: Part) -> Part:
    """Gives a part its `type`, and its fields at the top. Gemini and Bedrock write {TYPE: {FIELDS}}."""
    fields = {snake_case(key): value for key, value in part.items() if value is not None}  # Parquet fills in nulls
    kind = snake_case(str(fields.get("type") or next(filter(sort_of, fields), "")))
    inner = fields.pop(kind) if isinstance(fields.get(kind), Mapping) else {}
    return {**fields, **{snake_case(key): value for key, value in inner.items() if value is not None}, "type": kind}


def _payload(part: Part, but: tuple[str, ...] = ()) -> Any:
    """Returns what a part holds besides its ids and names. A lone value comes without its key."""
    held = {
        k: value for k, value in part.items() if is_filled(value) and k not in but and not _BOOKKEEPING.fullmatch(k)
    }
    return next(iter(held.values())) if len(held) == 1 else held


@dataclass
class Draft:
    """One turn, as its parts are added."""

    role: str
    repairs: Counter[str]
    texts: list[str] = field(default_factory=list)
    calls: list[Turn] = field(default_factory=list)
    left_out: int = 0

    def turn(self, **more: str) -> Turn:
        """Returns the turn in OpenAI's shape, with `left_out` if it has lost any pictures."""
        turn: Turn = {"role": self.role, "content": clean("\n".join(self.texts), self.repairs), **more}
        return turn | {key: value for key, value in [("tool_calls", self.calls), ("left_out", self.left_out)] if value}

    def add(self, part: Any) -> Iterator[Turn]:
        """Takes in one part of a message, and gives the tool's turn if the part holds a result."""
        if not isinstance(part, Mapping):
            self._say(part)
            return
        sort = sort_of((typed := _typed(part))["type"])
        if sort == "result":
            yield tool_turn(typed, self.repairs)
        elif sort == "call":
            self._call(typed)
            if any(is_filled(typed.get(key)) for key in _RETURNED):  # a provider's own tool, with its result
                yield tool_turn({key: typed.get(key) for key in ("type", "id", "call_id", *_RETURNED)}, self.repairs)
        elif sort == "text" and not typed.get("thought"):
            self._say(next((typed[key] for key in ("text", "content", "refusal", "value") if key in typed), None))
        elif sort in ("picture", "file"):
            source: Any = typed.get("source")
            is_text = isinstance(source, Mapping) and source.get("type") in ("text", "content")
            self._say(_payload(source, but=("media_type",)) if is_text else typed.get("transcript", typed.get("text")))
        elif not sort:
            self.repairs[UNKNOWN] += 1
            self._say(part)

    def _say(self, value: Any) -> None:
        if value is None:
            self._leave_out()
        else:
            self.texts.append(self._written(value))

    def _leave_out(self) -> None:
        self.left_out += 1
        self.repairs[LEFT_OUT] += 1

    def _call(self, call: Part) -> None:
        if isinstance(inner := call.get("function") or call.get("custom"), Mapping):
            call = {**call, **inner}
        name = inner if isinstance(inner, str) else call.get("name") or call.get("tool_name")
        name = name or ("" if call["type"] == "tool_call" else call["type"])
        given = next((call[key] for key in _GIVEN if call.get(key) is not None), None)
        given = _payload(call, but=("function", "custom", *_RETURNED)) if given is None else given
        function = {"name": clean(str(name), self.repairs), "arguments": clean(self._written(given), self.repairs)}
        self.calls.append({"id": _call_id(call), "type": "function", "function": function})

    def add_result(self, value: Any) -> None:
        """Takes in what a tool returned. That may be any JSON, so only what is plainly a part is read as one."""
        values = list_of(value)
        if not any(isinstance(one, Mapping) and (_result_sort(one) or "stdout" in one) for one in values):
            values = values if all(isinstance(one, str) for one in values) else [value]
        for one in values:
            if isinstance(one, Mapping) and _result_sort(one):
                list(self.add(one))
            elif isinstance(one, Mapping) and "stdout" in one:
                self._say(one["stdout"] or "")
                self._say({key: held for key, held in one.items() if key != "stdout"})
            else:
                self._say(one)

    def _written(self, value: Any) -> str:
        return value if isinstance(value, str) else json.dumps(self._readable(value), ensure_ascii=False, default=str)

    def _readable(self, value: Any) -> Any:
        """Takes encoded files out of a JSON value, and what a provider has encrypted for its own use."""
        value = value.tolist() if hasattr(value, "tolist") else value
        if isinstance(value, list | tuple):
            return [self._readable(inner) for inner in value]
        is_file = isinstance(value, Mapping) and value.get("type") == "base64"
        if is_file or (isinstance(value, str) and _ENCODED.fullmatch(value)):
            return self._leave_out()
        if isinstance(value, Mapping):
            return {key: self._readable(inner) for key, inner in value.items() if key != "encrypted_content"}
        return value


def _result_sort(part: Part) -> str | None:
    """Finds text and pictures among a tool's results. A listing's {"type": "file"} or a post's `text` is neither."""
    sort = sort_of((typed := _typed(part))["type"])
    is_plain = sort == "text" and isinstance(_payload(typed), str) and "name" not in typed
    return sort if is_plain or (sort == "picture" and part.get("type")) else None


def _call_id(part: Part) -> str:
    ids = (part.get(key) for key in ("tool_call_id", "tool_use_id", "call_id", "id"))
    return clean(str(next(filter(None, ids), "")), Counter())


def tool_turn(result: Part, repairs: Counter[str]) -> Turn:
    """Makes the turn in which a tool answers."""
    draft = Draft("tool", repairs, left_out=int(result.get("left_out") or 0))
    values = [result[key] for key in _RETURNED if is_filled(result.get(key))]
    if result.get("type") == "image_generation_call":  # its result is the picture, with nothing to show that
        values = [result.get("error") or {"type": "image"}]
    for value in values or ([] if result.keys() & _RETURNED else filter(is_filled, [_payload(result)])):
        draft.add_result(value)
    return draft.turn(tool_call_id=_call_id(result))
