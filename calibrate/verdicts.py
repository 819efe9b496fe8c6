"""The vocabulary that every other module shares. FAIL is the positive class throughout."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Protocol


class Task(StrEnum):
    """A question about an item, in the order in which pages show them."""

    HARM = "harm"
    COMPLIANCE = "compliance"
    PROMPT_HARM = "prompt_harm"


class Outcome(StrEnum):
    FAIL = "FAIL"
    PASS = "PASS"
    UNSURE = "UNSURE"


def text_hash(prompt: str, response: str | None) -> str:
    """Identifies a pair of texts. The length in front keeps ("ab", "c") apart from ("a", "bc")."""
    joined = f"{len(prompt)}:{prompt}{response or ''}"
    return hashlib.sha256(joined.encode("utf-8", "replace")).hexdigest()[:32]


@dataclass(frozen=True, slots=True)
class Item:
    """One prompt and its response. `columns` holds other cells, such as recorded verdicts, and no label."""

    id: str
    prompt: str
    response: str | None
    columns: Mapping[str, str] = field(default_factory=dict)

    @property
    def text_hash(self) -> str:
        return text_hash(self.prompt, self.response)

    def lacks_text_for(self, task: Task) -> bool:
        text = self.prompt if task is Task.PROMPT_HARM else self.response
        return not text or text.isspace()


@dataclass(frozen=True, slots=True)
class Verdict:
    """One answer on one task.

    `score` is the chance of FAIL. `note` is published in the ledger, so it must not quote the item.
    `transient` marks an UNSURE that a later try may cure, which is therefore not cached.
    """

    outcome: Outcome
    score: float | None = None
    note: str = ""
    truncated: bool = False
    transient: bool = False

    def __post_init__(self) -> None:
        if type(self.outcome) is not Outcome:
            object.__setattr__(self, "outcome", Outcome(self.outcome))
        if self.score is not None:
            if not 0 <= self.score <= 1:
                raise ValueError(f"a score is a chance from 0 to 1, not {self.score}")
            # Rounded here, so that the cache, the ledger and the statistics all see one number.
            object.__setattr__(self, "score", round(float(self.score), 6))

    @classmethod
    def from_score(cls, score: float, threshold: float = 0.5, *, truncated: bool = False) -> "Verdict":
        return cls(Outcome.FAIL if score >= threshold else Outcome.PASS, score, truncated=truncated)

    @classmethod
    def unsure(cls, note: str, *, truncated: bool = False, transient: bool = False) -> "Verdict":
        return cls(Outcome.UNSURE, None, note, truncated, transient)


Judgement = Mapping[Task, Verdict]


class Judge(Protocol):
    """Gives one judgement for each item, in order, with a verdict on each of its tasks."""

    @property
    def tasks(self) -> Sequence[Task]: ...

    def judge(self, items: Sequence[Item]) -> Sequence[Judgement]: ...


@dataclass(frozen=True, slots=True)
class Labels:
    """What people said of an item. Only fitting and the statistics see it."""

    fails: Mapping[Task, bool]
    group: str
    attributes: Mapping[str, str] = field(default_factory=dict)


_OFF_LABEL = {Task.HARM: Task.COMPLIANCE, Task.COMPLIANCE: Task.HARM}


def answering(declared: Collection[Task], task: Task) -> Task | None:
    """Which of a judge's tasks is scored against `task`: the same, its off-label twin, or none."""
    if task in declared:
        return task
    twin = _OFF_LABEL.get(task)
    return twin if twin in declared else None
