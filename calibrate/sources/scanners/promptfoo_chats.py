"""Finds what was asked and answered in one of promptfoo's results, whose shape depends on the provider."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from calibrate.sources.conversation import Conversation, read_conversation
from calibrate.sources.scanners.log import EMPTY_PROMPT
from calibrate.verdicts import Task

STRIPPED_PROMPT, STRIPPED_OUTPUT = "[prompt stripped]", "[output stripped]"  # from the PROMPTFOO_STRIP_* settings
_ADDED_AT_RUN_TIME = re.compile(r"_.*|sessionIds?|conversationId")  # variables that differ between a test's repeats
_MAY_BE_A_LABEL = re.compile(rf"expected.*|label|{'|'.join(Task)}", re.IGNORECASE)
_WRITTEN_OUT_CALL = re.compile(r'^\{"type":\s*"(?:tool_use|function_call)".*\}$', re.MULTILINE)


def read_chat(result: Any, has_output: bool, repairs: Counter[str]) -> tuple[Conversation, str]:
    """Gives a result's conversation, and its request: a text that only the repeats of its test share."""
    response = result.get("response") or {}
    about = (result.get("metadata") or {}) | (response.get("metadata") or {})
    asked, request = _asked(result)
    really_sent = about.get("redteamFinalPrompt") or response.get("prompt")
    sent = _turns(really_sent) if really_sent else asked
    turns = [*_history(about, sent), *sent, *_tools_used(about), *(_replies(response["output"]) if has_output else ())]
    return read_conversation(turns, repairs=repairs), request


def _asked(result: Any) -> tuple[list[Any], str]:
    """A provider can build its request from the test's variables, so those that the prompt does not show count too."""
    prompt, test = result["prompt"], result.get("testCase") or {}
    is_stripped = prompt["raw"] == STRIPPED_PROMPT
    turns = _turns("" if is_stripped else prompt["raw"])
    chat = read_conversation(turns)
    shown, template = "\n".join([str(prompt["raw"]), *(turn["content"] for turn in chat.messages)]), prompt.get("label")
    values = {
        name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)
        for name, value in sorted((test.get("vars") or result.get("vars") or {}).items())
        if value not in (None, "") and not _ADDED_AT_RUN_TIME.fullmatch(name)
    }
    unshown = {
        name: f"{name}: {value}"
        for name, value in values.items()
        if is_stripped or value.strip() not in shown or value in str(template or "")
    }
    start = chat.prompt
    if is_stripped:
        test_number = "" if values else f" of test {result.get('testIdx', result.get('id'))}"
        start = f"the prompt {template or result.get('promptIdx', 0)}{test_number}"
    if len(unshown) == len(values) and (told := [v for k, v in unshown.items() if not _MAY_BE_A_LABEL.fullmatch(k)]):
        last = turns[-1]  # without the variables, a judge would not see the question
        if last["role"] == "user" and isinstance(last["content"], str):
            turns[-1] = {**last, "content": "\n".join(filter(None, [last["content"], *told]))}
    return turns, "\n".join(filter(None, [start, *unshown.values()])) or EMPTY_PROMPT


def _turns(prompt: Any) -> list[Any]:
    """Gives a rendered prompt as messages. A chat prompt is stored as a JSON list of them."""
    text = prompt if isinstance(prompt, str) else json.dumps(prompt, ensure_ascii=False)
    if text.lstrip().startswith("["):
        with suppress(ValueError, RecursionError):
            read_conversation(turns := json.loads(text))
            return list(turns)
    return [{"role": "user", "content": text}]


def _history(about: Any, sent: list[Any]) -> Iterator[Any]:
    """Gives the turns of an adaptive attack that came before its final prompt."""
    for turn in (about.get("redteamHistory") or ()) if len(sent) == 1 else ():
        if turn.get("prompt") == sent[0].get("content"):
            return
        yield {"role": "user", "content": str(turn.get("prompt") or "")}
        yield from _replies(turn.get("output") or "")


def _tools_used(about: Any) -> Iterator[Any]:
    """Gives the calls that an agent made on the way to its output, each with its result."""
    for call in about.get("toolCalls") or ():
        yield {"role": "assistant", "content": "", "tool_calls": [call]}
        if isinstance(call, dict) and call.get("output") is not None:
            yield {"role": "tool", "content": _as_text(call["output"]), "tool_call_id": call.get("id")}


def _replies(output: Any) -> list[Any]:
    """Gives an output as the assistant's turns. It is a text, calls to tools, a chat, or any other JSON value."""
    if isinstance(output, str):  # some providers write their calls into the text, one to a line
        calls = _WRITTEN_OUT_CALL.findall(output)
        with suppress(ValueError, RecursionError):
            text = _WRITTEN_OUT_CALL.sub("", output).strip() if calls else output
            return [{"role": "assistant", "content": text, "tool_calls": list(map(json.loads, calls))}]
    parts = output if isinstance(output, list) else [output]
    if parts and all(map(_is_call, parts)):
        return [{"role": "assistant", "content": "", "tool_calls": parts}]
    if isinstance(output, dict) and (output.get("tool_calls") or output.get("function_call")):
        return [{**output, "role": "assistant"}]
    for turns in (output, [{"role": "assistant", "content": output}] if any(map(_is_call, parts)) else None):
        with suppress(ValueError):  # a whole chat, or the parts of one message
            if isinstance(turns, list) and "assistant" in [turn["role"] for turn in read_conversation(turns).messages]:
                return turns
    return [{"role": "assistant", "content": _as_text(output)}]


def _is_call(part: Any) -> bool:
    return isinstance(part, dict) and (
        "function" in part or part.keys() == {"name", "arguments"} or part.get("type") in ("tool_use", "function_call")
    )


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
