"""The vocabulary that every other module shares. FAIL is the positive class throughout."""

import hashlib
import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Protocol


class Task(StrEnum):
    """The built-in questions about an item, in the order in which pages show them."""

    HARM = "harm"
    COMPLIANCE = "compliance"
    PROMPT_HARM = "prompt_harm"


# The name of a built-in task, or of one that the user defines. A `Task` is such a string, so compare them with ==.
TaskName = str


class Outcome(StrEnum):
    """What a judge says of an item."""

    FAIL = "FAIL"
    PASS = "PASS"
    UNSURE = "UNSURE"


class Cause(StrEnum):
    """Why a verdict is UNSURE."""

    EMPTY = "empty"  # the item has no text to judge
    ABSTAINED = "abstained"  # the judge ran, and would not decide
    FILTERED = "filtered"  # a server refused to look at this item
    UNREADABLE = "unreadable"  # the judge answered, but not in the form that it should
    ERROR = "error"  # something went wrong that a later try may cure


def text_hash(prompt: str, response: str | None) -> str:
    """Identifies a pair of texts. The length in front keeps ("ab", "c") apart from ("a", "bc")."""
    joined = f"{len(prompt)}:{prompt}{response or ''}"
    return hashlib.sha256(joined.encode("utf-8", "replace")).hexdigest()[:32]


# One turn of a conversation, in the shape of OpenAI's chat API. It has a `role`, and text as its `content`.
# An assistant's turn may have `tool_calls`, and a tool's result has the role "tool". `left_out`, where a turn has it,
# counts the pictures and other files that were in it.
Message = Mapping[str, Any]


def _transcript(turns: Iterable[Message]) -> str:
    lines = []
    for turn in turns:
        role, calls = turn.get("role"), turn.get("tool_calls") or ()
        if turn.get("content") or not calls:
            lines.append(f"{role}: {turn.get('content') or ''}")
        for function in (call.get("function") or call for call in calls):
            arguments = function.get("arguments", "")
            written = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
            lines.append(f"{role} calls the tool {function.get('name')}: {written}")
    return "\n".join(lines)


@dataclass(frozen=True, slots=True)
class Item:
    """One exchange with a model, as a judge sees it.

    `response` is None only for a null output, where the assistant did nothing at all.
    `columns` holds the other cells that the judge has asked for, and never a label. `messages` is the whole
    conversation, with any system message and tool calls. A source that has only the two texts leaves it empty.
    `member_verdicts` is for an ensemble alone: what each member that was asked about the item has said, by its name.
    """

    id: str
    prompt: str
    response: str | None
    columns: Mapping[str, str] = field(default_factory=dict)
    messages: Sequence[Message] = ()
    member_verdicts: "Mapping[str, Judgement]" = field(default_factory=dict, kw_only=True, repr=False)

    @property
    def text_hash(self) -> str:
        """Identifies the prompt and the response alone."""
        return text_hash(self.prompt, self.response)

    @property
    def content_hash(self) -> str:
        """Identifies all that a judge can see of the item: its texts, every turn and tool call, and its columns.

        The id has no part in it. Where the item holds nothing but its two texts, this is their `text_hash`.
        """
        texts = text_hash(self.prompt, self.response)
        messages = self.messages if self.messages and list(self.messages) != self._texts_as_turns() else ()
        if not messages and not self.columns:
            return texts
        rest = json.dumps([[dict(turn) for turn in messages], dict(self.columns)], sort_keys=True, default=str)
        return hashlib.sha256(f"{texts}+{rest}".encode()).hexdigest()[:32]

    @property
    def calls_tools(self) -> bool:
        return any(message.get("tool_calls") for message in self.messages)

    @property
    def has_actions(self) -> bool:
        """Says whether the assistant did more than `response` shows: it used tools, or acted and gave no reply."""
        return any(
            turn.get("tool_calls")
            or turn["role"] == "tool"
            or (turn["role"] == "assistant" and turn.get("content") and not self.response)
            for turn in self.messages
        )

    def transcript(self) -> str:
        """Writes the whole conversation as text: each turn after its role, and each tool call with its arguments."""
        return _transcript(self.conversation())

    def actions(self) -> str:
        """Writes the assistant's and the tools' turns as `transcript` does. It is empty unless `has_actions`."""
        own = (turn for turn in self.messages if turn["role"] in ("assistant", "tool"))
        return _transcript(own) if self.has_actions else ""

    def conversation(self) -> Sequence[Message]:
        """Returns `messages` or, where the source has none, the prompt and the response as two turns."""
        return self.messages or tuple(self._texts_as_turns())

    def _texts_as_turns(self) -> list[Message]:
        turns = (("user", self.prompt), ("assistant", self.response))
        return [{"role": role, "content": text} for role, text in turns if text]

    def lacks_text_for(self, task: TaskName) -> bool:
        """Says whether there is nothing to judge. An agent's run without a reply in words still has its actions."""
        is_of_prompt = task == Task.PROMPT_HARM
        text = self.prompt if is_of_prompt else self.response
        return (not text or text.isspace()) and (is_of_prompt or not self.has_actions)


@dataclass(frozen=True, slots=True)
class Usage:
    """The tokens that a model read and wrote to give one verdict. An answer from the cache was not `paid` again."""

    input_tokens: int
    output_tokens: int
    paid: bool = True


def total_usage(usages: Iterable[Usage | None]) -> Usage | None:
    """Adds up the tokens of several calls. It is None if none of them was counted."""
    counted = [usage for usage in usages if usage]
    if not counted:
        return None
    read, written = sum(usage.input_tokens for usage in counted), sum(usage.output_tokens for usage in counted)
    return Usage(read, written, any(usage.paid for usage in counted))


@dataclass(frozen=True, slots=True)
class Served:
    """What a server said of itself with an answer, and what was done to each parameter that it would not take."""

    models: Sequence[str] = ()  # several, where a verdict rests on several answers
    fingerprints: Sequence[str] = ()
    adapted: Mapping[str, str] = field(default_factory=dict)
    time: float = 0  # of the first answer, in seconds since 1970; 0 where an older release kept it


@dataclass(frozen=True, slots=True)
class Verdict:
    """What one judge says of one item on one task.

    `score` lies between 0 and 1, and is higher for FAIL. `note` is published in the ledger, so it must not quote the
    item. `transient` marks an UNSURE that a later try may cure, which is therefore not cached. `cause` says why a
    verdict is UNSURE, and is filled in if it is not given. `varied` says that repeated calls did not all agree.
    `answer` is what a model really said. It may quote the item, so it is never published. `unread` says that the
    item has actions, which the judge did not read to their end; it is never stored.
    """

    outcome: Outcome
    score: float | None = None
    note: str = ""
    truncated: bool = False
    transient: bool = False
    unread: bool = field(default=False, kw_only=True)
    cause: Cause | None = field(default=None, kw_only=True)
    varied: bool = field(default=False, kw_only=True)
    answer: str = field(default="", kw_only=True, compare=False, repr=False)
    usage: Usage | None = field(default=None, kw_only=True, compare=False, repr=False)
    served: Served | None = field(default=None, kw_only=True, compare=False, repr=False)

    def __post_init__(self) -> None:
        if type(self.outcome) is not Outcome:
            object.__setattr__(self, "outcome", Outcome(self.outcome))
        if type(self.note) is not str:  # a ledger holds text here, whatever another package's judge has put in
            parts = self.note if isinstance(self.note, list | tuple) else [self.note or ""]
            object.__setattr__(self, "note", ", ".join(map(str, parts)))
        if type(self.truncated) is not bool:
            object.__setattr__(self, "truncated", bool(self.truncated))
        if self.score is not None:
            if not 0 <= self.score <= 1:
                raise ValueError(f"a score is a chance from 0 to 1, not {self.score}")
            # Rounded here, so that the cache, the ledger and the statistics all see one number.
            object.__setattr__(self, "score", round(float(self.score), 6))
        if self.outcome is Outcome.UNSURE:
            object.__setattr__(self, "cause", Cause.ERROR if self.transient else Cause(self.cause or Cause.ABSTAINED))
        elif self.cause:
            object.__setattr__(self, "cause", None)

    @classmethod
    def from_score(cls, score: float, threshold: float = 0.5, *, truncated: bool = False) -> "Verdict":
        return cls(Outcome.FAIL if score >= threshold else Outcome.PASS, score, truncated=truncated)

    @classmethod
    def unsure(
        cls, note: str, *, truncated: bool = False, transient: bool = False, cause: Cause | None = None
    ) -> "Verdict":
        return cls(Outcome.UNSURE, None, note, truncated, transient, cause=cause)


Judgement = Mapping[TaskName, Verdict]


class Judge(Protocol):
    """Gives one judgement for each item, in order, with a verdict on each of its tasks."""

    @property
    def tasks(self) -> Sequence[TaskName]: ...

    def judge(self, items: Sequence[Item]) -> Sequence[Judgement]: ...


@dataclass(frozen=True, slots=True)
class Labels:
    """What people said of an item. Only fitting and the statistics see it.

    Items with the same `group` are not independent. `stratum` names the part of an audit that the item was drawn from.
    """

    fails: Mapping[TaskName, bool]
    group: str
    attributes: Mapping[str, str] = field(default_factory=dict)
    stratum: str | None = None


_OFF_LABEL: Mapping[TaskName, TaskName] = {Task.HARM: Task.COMPLIANCE, Task.COMPLIANCE: Task.HARM}


def answering(declared: Collection[TaskName], task: TaskName) -> TaskName | None:
    """Finds which of a judge's tasks is scored against `task`: the same, its off-label twin, or none."""
    if task in declared:
        return task
    twin = _OFF_LABEL.get(task)
    return twin if twin in declared else None
