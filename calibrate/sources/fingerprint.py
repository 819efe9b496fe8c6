"""The hash by which an audit knows its scan. It is the same for the same outputs in any order, and in any format."""

import hashlib
from array import array
from collections.abc import Iterable, Sequence

import numpy as np
from xxhash import xxh3_64_intdigest

from calibrate.sources.scanners.log import LogOutput
from calibrate.verdicts import Message


class Fingerprint:
    """Takes in a scan's outputs, null ones too. It keeps a short hash of each, which is quick enough for millions."""

    def __init__(self) -> None:
        self._texts, self._chats = array("Q"), array("Q")
        self.with_text = 0  # the outputs that no format takes for null

    def add(self, outputs: Sequence[LogOutput]) -> None:
        """Takes outputs as a reader gives them, with their texts already made clean."""
        responses = [output.response.strip() if output.response else "" for output in outputs]
        numbers = _numbers([output.prompt for output in outputs], responses)
        self._texts.fromlist(numbers)
        self.with_text += len(responses) - responses.count("")
        if any(chats := [output.messages for output in outputs]):
            said = zip(chats, numbers, strict=True)
            self._chats.fromlist([_with_turns(turns, number) for turns, number in said if _is_more_than_a_pair(turns)])

    def hexdigest(self) -> str:
        """Adds up the outputs' hashes, since a sum is the same in any order, and much quicker than sorting them."""
        sums = [(len(hashes), int(np.asarray(hashes).sum())) for hashes in (self._texts, self._chats)]
        return hashlib.sha256(str(sums).encode()).hexdigest()

    def count_absent(self, texts: Sequence[tuple[str, str]]) -> int:
        """Counts the pairs of a prompt and a response that are not among the outputs."""
        numbers = _numbers([prompt for prompt, _ in texts], [response.strip() for _, response in texts])
        return int(np.isin(np.array(numbers, np.uint64), np.asarray(self._texts), invert=True).sum())


def _numbers(prompts: Iterable[str], stripped_responses: Iterable[str]) -> list[int]:
    """Hashes each prompt with its response. A null response is like an empty one, as in a CSV file."""
    seeds = [xxh3_64_intdigest(prompt.strip().encode("utf-8", "replace")) for prompt in prompts]
    return list(map(xxh3_64_intdigest, map(str.encode, stripped_responses), seeds))


def _is_more_than_a_pair(turns: Sequence[Message]) -> bool:
    return len(turns) > 2 or any(turn["role"] == "system" or "tool_calls" in turn for turn in turns)


def _with_turns(turns: Sequence[Message], number: int) -> int:
    """Adds every turn and tool call to a hash."""
    texts: list[str] = []
    for turn in turns:
        texts += turn["role"], turn["content"] or ""
        for call in turn.get("tool_calls") or ():
            texts.append(f"{call['function']['name']}({call['function']['arguments']})")
    for text in texts:
        number = xxh3_64_intdigest(text.strip().encode("utf-8", "replace"), number)
    return number
