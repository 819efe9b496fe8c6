"""The hash by which an audit knows its scan. It is the same for the same outputs in any order, and in any format."""

import hashlib
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from xxhash import xxh3_64_intdigest

from calibrate.sources.cells import clean
from calibrate.sources.scanners.log import LogOutput

_UNCOUNTED = Counter[str]()


class Fingerprint:
    """Takes in a scan's outputs, null ones too. It keeps a short hash of each, which is quick enough for millions."""

    def __init__(self) -> None:
        self._texts, self._chats = array("Q"), array("Q")
        self.with_text = 0  # the outputs that no format takes for null

    def add(self, outputs: Sequence[LogOutput]) -> None:
        """Takes outputs as a reader gives them, with their prompts and responses already made clean."""
        responses = [output.response.strip() if output.response else "" for output in outputs]
        numbers = _numbers([output.prompt for output in outputs], responses)
        self._texts.fromlist(numbers)
        self.with_text += len(responses) - responses.count("")
        for output, number in zip(outputs, numbers, strict=True):
            if (turns := output.messages) and (
                len(turns) > 2 or any(turn["role"] == "system" or "tool_calls" in turn for turn in turns)
            ):
                for turn in turns:
                    calls = [call["function"] for call in turn.get("tool_calls") or ()]
                    for text in (turn["role"], turn["content"], *(f"{c['name']}({c['arguments']})" for c in calls)):
                        number = xxh3_64_intdigest(clean(text or "", _UNCOUNTED).strip().encode(), number)
                self._chats.append(number)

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
