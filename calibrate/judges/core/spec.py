"""A judge's first stage: its frozen settings, and what it needs in order to run.

A spec is cheap to make and holds no state. `resolve` decides whatever was left to `auto`, and `open` then gives the
judge itself, which may hold a model. A spec that learns from labels gives a learner instead; see learning/fitting.py.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Generic, Protocol, Self, TypeVar

from pydantic import Field, model_validator

from calibrate.config.columns import Commas, Frozen, VerdictColumn, Words, header_key
from calibrate.errors import suggest
from calibrate.files.contents import json_sha256
from calibrate.judges.core.identity import PRIVATE_BY_DEFAULT, without_credentials
from calibrate.verdicts import Item, Judge, Judgement, TaskName, Usage

Tasks = Annotated[tuple[TaskName, ...], Commas]
Chance = Annotated[float, Field(ge=0, le=1)]
# Gives None for an item that was never asked about, and no verdict for one that must be asked about again.
Recall = Callable[[Item], Judgement | None]
_Spec = TypeVar("_Spec", covariant=True)


class Price(Frozen):
    """What a million tokens cost, in any currency."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)

    def of(self, usage: Usage) -> float:
        return (usage.input_tokens * self.input + usage.output_tokens * self.output) / 1e6


@dataclass(frozen=True)
class Needs:
    """What a judge must be given besides an item's prompt and response."""

    columns: tuple[str, ...] = ()
    verdict_column: VerdictColumn | None = None  # a column of recorded verdicts, which is checked as it is read
    conversation: bool = False  # it is shown `Item.messages`
    tool_calls: bool | None = False  # it looks at the tool calls in them; None where another package does not say
    members: tuple[str, ...] = ()  # the judges whose verdicts it joins
    members_in_turn: bool = False  # each member sees only the items that those before it left unsettled
    labels: bool = False  # it learns, from the sources in `train`, from the file `fitted`, or else by cross-fitting
    train: tuple[str, ...] = ()
    fitted: Path | None = None

    def shown(self, item: Item) -> Item:
        """Returns the whole item as the judge may see it: with its conversation, and the columns that it asked for."""
        columns = {name: item.columns.get(header_key(name), "") for name in self.columns}
        return Item(item.id, item.prompt, item.response, columns, item.conversation())


@dataclass(frozen=True)
class RunPolicy:
    """How a judge may be run. None of this decides a verdict."""

    cacheable: bool = False
    portable: bool = True  # it may be sent to a worker
    served: bool = False  # a server answers, which may fail for a while, or put another model behind a name
    instant: bool = False  # it opens at once, and judges an item about as fast as that is read from a file
    batch_size: int = 1024  # verdicts reach the cache after each batch
    concurrency: int = 1  # this many batches are judged at once, on threads
    price: Price | None = None
    budget: float | None = None


@dataclass(frozen=True)
class Resolution(Generic[_Spec]):
    """A spec with all that was `auto` decided, and how much must be downloaded before it can be opened."""

    spec: _Spec
    download_bytes: int = 0


class AnswerStore(Protocol):
    """The private cache of what models have said. Keys and values are JSON, and threads may share it."""

    def get(self, key: Any) -> Any | None: ...

    def put(self, key: Any, value: Any) -> None: ...


class JudgeSpec(Frozen):
    """The settings of one judge. Each kind of judge is a subclass, whose fields are the keys of its config."""

    # Raised whenever a change of code changes verdicts, which also renews the cache. Records show it as `logic`.
    code_version: ClassVar[int] = 1
    answers: ClassVar[tuple[TaskName, ...] | None] = None  # the tasks that it can answer; None means any
    operational: ClassVar[frozenset[str]] = frozenset()  # settings that do not decide a verdict
    developed_on: ClassVar[tuple[str, ...]] = ()  # the named data sets on which its defaults were chosen
    is_recorded: ClassVar[bool] = False  # it repeats verdicts given elsewhere, and so cannot judge a new text
    notable: ClassVar[tuple[str, ...]] = ()  # notes of UNSURE verdicts, which a command counts and warns of
    cache_name: ClassVar[str] = ""  # its name in cache keys. A kind that has been released never changes it

    tasks: Tasks
    private: Words = ()  # further settings that are published only as a hash
    public: Words = Field(default=(), exclude=True)  # settings that are published although they are private by default

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        if self.answers and (extra := set(self.tasks) - set(self.answers)):
            raise ValueError(f"this judge cannot answer {min(extra)}; its tasks are {', '.join(self.answers)}")
        for key, names in (("private", self.private), ("public", self.public)):
            if unknown := set(names) - set(self.setting_names()):
                raise ValueError(
                    f"`{key}` names no setting {min(unknown)!r}. {suggest(min(unknown), self.setting_names())}"
                )
        if both := set(self.private) & set(self.public):
            raise ValueError(f"{min(both)!r} is listed as both `private` and `public`; take it out of one")
        return self

    # What it is

    def describe(self) -> str:
        """Says in a sentence or two, for the pages, what the judge is. It must not show a private setting."""
        raise NotImplementedError

    def setting_names(self) -> Collection[str]:
        return type(self).model_fields.keys()

    def version(self) -> int:
        """Returns the version of the code that runs with these settings."""
        return self.code_version

    def identity(self) -> dict[str, Any]:
        """Returns all that decides its verdicts, with the real values."""
        return {"logic": self.version(), **self.model_dump(mode="json", exclude={*self.operational, "private"})}

    def runtime(self) -> dict[str, Any]:
        """Returns the settings that say how it is run, and should not decide a verdict."""
        return self.model_dump(mode="json", include=set(self.operational) - set(self.private))

    def hidden_settings(self) -> Collection[str]:
        """Names the keys of `identity` that a record holds only as a hash. A dot leads into a map."""
        fields = type(self).model_fields
        own = {name for name in PRIVATE_BY_DEFAULT & fields.keys() if getattr(self, name) != fields[name].default}
        return {*self.private, *own} - set(self.public)

    def fingerprint(self) -> str:
        """Hashes all that decides a verdict, which is what the cache knows the judge by."""
        return json_sha256([self.cache_name or type(self).__name__, without_credentials(self.identity())])

    def scores_are_chances(self) -> bool:
        """Says whether a score is the chance of FAIL. A grade is only an order."""
        return True

    def trained_beside(self) -> list[str]:
        """Names the data sets that are another split of its training data."""
        return []

    # What it needs

    def missing_setting(self) -> str | None:
        """Names a setting without which it cannot run."""
        return None

    def needs(self) -> Needs:
        return Needs()

    def needs_prompt(self) -> bool | None:
        """Says whether its verdicts would mean something else on replies without their prompts, or None if unknown."""
        return False

    def run_policy(self) -> RunPolicy:
        return RunPolicy()

    def joined(self, members: Mapping[str, Sequence[TaskName]]) -> Self:
        """Returns the spec over those of its members that could run, which are given with their tasks."""
        return self

    def is_settled(self, member: str, judgement: Judgement) -> bool:
        """Says whether a member's judgement of an item makes it needless to ask the later members."""
        return False

    # Its later stages

    def resolve(self, *, may_download: bool = True) -> Resolution[Self]:
        """Checks that it can run here, or raises Unavailable. It may ask the Hub, but loads nothing."""
        return Resolution(self)

    def open(self, answers: AnswerStore | None = None) -> AbstractContextManager[Judge]:
        """Makes the judge from a resolved spec. Leaving the context lets go of any model."""
        raise NotImplementedError

    def for_a_spot_check(self) -> Self:
        """Returns the spec that makes one request of an item, and no other."""
        return self

    def recall(self, answers: AnswerStore) -> Recall | None:
        """For a judge that keeps a model's own answers: returns what judges an item by those alone."""
        return None
