"""A configured judge once it is ready to run: resolved, with its members, and with whatever it has learnt."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from calibrate.errors import Unavailable
from calibrate.files.contents import json_sha256
from calibrate.judges.core.identity import published
from calibrate.judges.core.registry import Entry
from calibrate.judges.core.spec import JudgeSpec, Needs
from calibrate.judges.core.unread import marked
from calibrate.judges.learning.saved import Recipe
from calibrate.verdicts import Judge, TaskName, Verdict


@dataclass(frozen=True)
class Training:
    """A judge that was fitted on other data, with what it learnt from.

    `items` are the hashes of its training items, and `kin` those of their groups and prompts. `identity` stands in for
    its spec's, and `given` has the hash of each member whose verdicts it must be given. It holds the others itself.
    """

    judge: Judge
    data_sets: Sequence[str]
    items: frozenset[str]
    kin: frozenset[str]
    identity: dict[str, Any]
    given: Mapping[str, str]
    recipe: Recipe | None = None


@dataclass(eq=False)
class ResolvedJudge:
    """`spec` is the entry's spec with all that was `auto` decided. With a `problem`, it cannot run here.

    An ensemble that itself learns nothing can have a fitted file, from which come the members that it has `held`.
    """

    name: str
    entry: Entry
    spec: JudgeSpec
    members: Mapping[str, "ResolvedJudge"] = field(default_factory=dict)
    training: Training | None = None
    problem: Unavailable | None = None
    held: Mapping[str, "ResolvedJudge"] = field(default_factory=dict)

    @property
    def must_be_fitted(self) -> bool:
        return self.spec.needs().labels and not self.training

    @property
    def has_unfitted_part(self) -> bool:
        return self.must_be_fitted or (
            not self.training and any(one.has_unfitted_part for one in self.members.values())
        )

    @property
    def member_names(self) -> Collection[str]:
        """The members whose verdicts it is given."""
        return self.training.given if self.training else self.spec.needs().members

    def judges_needed(self) -> Iterator[str]:
        """Names the configured judges that it, or a member that it holds, needs as members."""
        for name in self.member_names:
            yield from self.held[name].judges_needed() if name in self.held else [name]

    @property
    def tasks(self) -> list[TaskName]:
        """Its tasks, as far as they are known before it runs. An ensemble without its own takes its members'."""
        own = self.training.judge.tasks if self.training else self.spec.tasks
        if own or not self.members:
            return list(dict.fromkeys(own))
        try:
            return list(self.spec.joined({name: member.tasks for name, member in self.members.items()}).tasks)
        except Unavailable:  # running it gives the reason
            return []

    def needs(self) -> Needs:
        """Returns its needs together with those of the members that it fits, since it shows them its items."""
        own = self.spec.needs()
        fitted = [member.spec.needs() for member in self.members.values() if own.labels and member.must_be_fitted]
        return replace(own, columns=(*own.columns, *(column for needs in fitted for column in needs.columns)))

    def marked(self, verdict: Verdict, task: TaskName) -> Verdict:
        """Marks its verdict on an item with actions as `unread`, if it is. This comes after the cache.

        An ensemble and a fitted judge have marked their own, and a recorded verdict stands as it is.
        """
        needs = self.spec.needs()
        if needs.members or needs.labels or self.spec.is_recorded:
            return verdict
        return marked(verdict, task, has_read=bool(needs.tool_calls) and not verdict.truncated)

    def identity(self) -> dict[str, Any]:
        """A fitted file is known by what it holds, wherever it lies."""
        if self.held:
            held = {name: member.identity() for name, member in self.held.items()}
            return {**self.spec.identity(), "fitted": json_sha256(held)}
        return self.training.identity if self.training else self.spec.identity()

    def settings(self) -> dict[str, Any]:
        """Returns its settings as a record publishes them."""
        return published(self.identity(), self.spec.hidden_settings())

    def member_hash(self) -> str:
        """Returns the hash by which a saved stack knows it as a member."""
        return json_sha256(self.identity()) if self.training or self.held else self.spec.fingerprint()
