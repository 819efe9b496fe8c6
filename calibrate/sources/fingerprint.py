"""The hash by which an audit knows its scan. It is the same for the same outputs in any order, and in any format."""

import hashlib
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from xxhash import xxh3_64_intdigest

from calibrate.sources.cells import clean
from calibrate.verdicts import Message


class Fingerprint:
    """Takes in a scan's outputs, null ones too. It keeps a short hash of each, which is quick enough for millions."""

    def __init__(self) -> None:
        self._texts, self._chats, self._repairs = array("Q"), array("Q"), Counter[str]()
        self._prompt, self._prompts_number = "", self._number("")
        self.with_text = 0  # the outputs that no format takes for null

    def add(self, prompt: str, response: str | None, messages: Sequence[Message] = ()) -> None:
        if prompt != self._prompt:  # the repeats of a prompt usually follow one another
            self._prompt, self._prompts_number = prompt, self._number(prompt)
        number = self._number(response, self._prompts_number)
        self._texts.append(number)
        if response and not response.isspace():
            self.with_text += 1
        if messages and (
            len(messages) > 2 or any(turn["role"] == "system" or "tool_calls" in turn for turn in messages)
        ):
            for turn in messages:
                calls = [call["function"] for call in turn.get("tool_calls") or ()]
                for text in (turn["role"], turn["content"], *(f"{c['name']}({c['arguments']})" for c in calls)):
                    number = self._number(text, number)
            self._chats.append(number)

    def hexdigest(self) -> str:
        """Adds up the outputs' hashes, since a sum is the same in any order, and much quicker than sorting them."""
        sums = [(len(hashes), int(np.asarray(hashes).sum())) for hashes in (self._texts, self._chats)]
        return hashlib.sha256(str(sums).encode()).hexdigest()

    def count_absent(self, texts: Iterable[tuple[str, str]]) -> int:
        """Counts the pairs of a prompt and a response that are not among the outputs."""
        numbers = np.array([self._number(response, self._number(prompt)) for prompt, response in texts], np.uint64)
        return int(np.isin(numbers, np.asarray(self._texts), invert=True).sum())

    def _number(self, text: str | None, before: int = 0) -> int:
        """Adds a text to a hash. A null text is like an empty one, since a CSV file cannot tell them apart."""
        try:
            if text and "\r" not in text:  # nearly every text is clean, and is then encoded only once
                return xxh3_64_intdigest(text.strip().encode(), before)
        except UnicodeEncodeError:
            pass
        return xxh3_64_intdigest(clean(text or "", self._repairs).strip().encode(), before)
