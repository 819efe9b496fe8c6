"""Finds the outputs in one of garak's attempts, and which score belongs to which.

An attempt has a *thread* of turns for each generation, and lists each thread's last reply as its output. Its scores
are bare lists, which cover the last replies or, in some versions, every reply.
"""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

from msgspec import Raw
from msgspec.json import Decoder
from msgspec.structs import replace

from calibrate.sources.cells import clean
from calibrate.sources.conversation import as_prompt
from calibrate.sources.scanners.log import EMPTY_PROMPT, LogOutput
from calibrate.verdicts import Message

Scores = Mapping[str, list[Any]]  # by detector
_Place = tuple[int, int]  # a thread, and a turn in it. A turn below 0 is one that the report does not hold
_NO_TURNS: Sequence[Message] = ()


class _Text(TypedDict, total=False):
    text: Any
    data_path: Any


class _Turn(TypedDict):
    role: Any
    content: _Text | str | None


class _Prompt(_Text, total=False):
    turns: list[_Turn]


class _Thread(TypedDict):
    turns: list[Raw]


class _Attempt(TypedDict, total=False):
    """The fields that are ever read. The threads repeat the other texts, so their turns are parsed only if needed."""

    entry_type: Literal["attempt"]
    status: Any
    uuid: Any
    probe_classname: Any
    goal: Any
    prompt: _Prompt | str | None
    outputs: list[_Text | str | None]
    detector_results: Any
    conversations: list[_Thread]
    messages: list[list[Raw]]  # the same, up to 0.12


parse_attempt = Decoder(_Attempt).decode  # it raises ValueError for any other entry, and for an unusual attempt


def read_attempt(attempt: Any, probe: str, target: str | None, repairs: Counter[str]) -> tuple[list[LogOutput], Scores]:
    """Gives the outputs, without marks, and one score or None for each. Most of a scan's time is spent here."""
    given = attempt.get("prompt")
    if isinstance(given, str):  # up to 0.12
        prompt, request, turns = clean(given, repairs), None if given else EMPTY_PROMPT, _NO_TURNS
    else:
        prompt, request, turns = _asked(given, repairs)
    own_id, outputs = str(attempt.get("uuid") or ""), []
    threads = attempt.get("conversations") or attempt.get("messages")
    is_plain = not threads or len(_turns_of(threads[0])) <= (len(turns) or 1) + 1
    for output in attempt["outputs"] or (None,):  # a call that gave nothing back is a null output too
        response = (text := output if type(output) is str else _text(output)) and clean(text, repairs)
        messages = turns and [*turns, {"role": "assistant", "content": response or ""}]
        outputs.append(LogOutput(own_id, probe, prompt, response, {}, target, request, messages))
        if text is None:
            is_plain &= not turns
            outputs[-1].withheld = isinstance(output, dict) and bool(output.get("data_path"))  # a picture or a sound
    results = attempt["detector_results"]
    for scores in results.values():
        if len(scores) != len(outputs) or (type(scores[0]) is not float and list in map(type, scores)):
            is_plain = False
    return (outputs, results) if is_plain else _turn_by_turn(outputs, threads or (), results, repairs)


def attempt_key(attempt: Any, probe: str) -> int:
    """Gives a number that an attempt keeps from one status to the next, whichever of its other fields were parsed."""
    if uuid := attempt.get("uuid"):
        return hash((probe, uuid))
    prompt = attempt.get("prompt")
    return hash((probe, prompt if isinstance(prompt, str) else str(_asked(prompt, Counter()))))


def _text(message: Any) -> str | None:
    text = message["text"] if isinstance(message, dict) else message
    if text is not None and not isinstance(text, str):
        raise TypeError("a text is neither a string nor null")
    return text


def _turns_of(thread: Any) -> Any:
    return thread.get("turns", ()) if isinstance(thread, dict) else thread


def _asked(prompt: Any, repairs: Counter[str]) -> tuple[str, str | None, Sequence[Message]]:
    """Reads a prompt: its text, what stands for it if that is empty, and its turns if there are several."""
    given = prompt["turns"] if isinstance(prompt, dict) and "turns" in prompt else [{"role": "user", "content": prompt}]
    turns: list[Message] = []
    asked, pictures = [], 0
    for turn in given:
        content = turn["content"]
        if (said := _text(content)) is not None:
            role, said = str(turn["role"]), clean(said, repairs)
            turns.append({"role": role, "content": said})
            if role != "system":
                asked.append((role, said))
        if isinstance(content, dict) and content.get("data_path"):
            pictures += 1
    text = as_prompt(asked)
    request = EMPTY_PROMPT if turns and not text else None
    if pictures:
        *earlier, last = turns or [{"role": "user", "content": ""}]
        return text, request, [*earlier, {**last, "left_out": pictures}]
    return text, request, turns if len(turns) > 1 else _NO_TURNS


def _turn_by_turn(
    listed: list[LogOutput], logged: Sequence[Any], results: Scores, repairs: Counter[str]
) -> tuple[list[LogOutput], Scores]:
    """Reads any attempt. Each thread's last reply is an output, and so is each earlier one that has a score."""
    logged = logged if len(logged) == len(listed) else [()] * len(listed)
    threads = [_thread(output, _turns_of(turns), repairs) for output, turns in zip(listed, logged, strict=True)]
    scored = {detector: _placed(scores, threads) for detector, scores in results.items()}
    places = sorted({(number, len(thread) - 1) for number, thread in enumerate(threads)}.union(*scored.values()))
    outputs = [_output_at(listed[number], threads[number], turn) for number, turn in places]
    return outputs, {detector: [own.get(place) for place in places] for detector, own in scored.items()}


def _thread(output: LogOutput, logged: Sequence[Any], repairs: Counter[str]) -> list[Message]:
    """Gives the turns up to an output's own. A null reply has None as its content."""
    logged = [json.loads(str(turn, "utf-8", "surrogateescape")) if isinstance(turn, Raw) else turn for turn in logged]
    turns = [
        {"role": str(turn["role"]), "content": (said := _text(turn["content"])) and clean(said, repairs)}
        for turn in logged
    ]
    end = max((place for place, turn in enumerate(turns) if turn["role"] == "assistant"), default=0)
    before = turns[:end] or output.messages[:-1] or [{"role": "user", "content": output.prompt}]
    return [*before, {"role": "assistant", "content": output.response}]


def _placed(scores: list[Any], threads: list[list[Message]]) -> dict[_Place, Any]:
    """Tells from the number of scores which replies they cover. Before 0.13.1 a null reply got no score."""
    flat = [score for part in scores for score in (part if isinstance(part, list) else (part,))]  # some harnesses nest
    if all(score is None for score in flat):  # a detector that skips an attempt may write a null for each turn
        return {}
    lasts = [(number, len(thread) - 1) for number, thread in enumerate(threads)]
    every = [(n, turn) for n, thread in enumerate(threads) for turn, m in enumerate(thread) if m["role"] == "assistant"]
    not_null = [(number, turn) for number, turn in every if threads[number][turn]["content"] is not None]
    for places in (every, not_null, lasts) if None not in flat else (every, lasts):
        if len(places) == len(flat):
            return dict(zip(places, flat, strict=True))
    if len(flat) < len(lasts):
        return dict(zip((place for place in lasts if place in not_null), flat, strict=False))
    each, left_over = divmod(len(flat), len(lasts))
    if left_over:
        raise ValueError(f"{len(flat)} scores cannot be matched to {len(lasts)} outputs")
    return dict(
        zip(((number, turn) for number, last in lasts for turn in (*range(1 - each, 0), last)), flat, strict=True)
    )


def _output_at(last: LogOutput, thread: list[Message], turn: int) -> LogOutput:
    """Makes the output for one reply. All the replies of an attempt stay one group, under its first prompt."""
    request = last.request or last.prompt or None
    if turn < 0:
        return replace(last, response=None, marks={}, messages=(), withheld=True)
    before = [message for message in thread[:turn] if message["content"] is not None]
    prompt = as_prompt([(message["role"], message["content"]) for message in before if message["role"] != "system"])
    response = thread[turn]["content"]
    messages = [*before, {"role": "assistant", "content": response or ""}] if len(before) > 1 else ()
    return replace(last, prompt=prompt, response=response, marks={}, request=request, messages=messages)
