"""One judge's verdicts on some items, with how they came about."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from calibrate.errors import Unavailable
from calibrate.lineup.items import ItemSet
from calibrate.lineup.resolved_judge import ResolvedJudge
from calibrate.lineup.seen import Seen
from calibrate.record.ledger import Columns
from calibrate.record.schema import Fitting
from calibrate.verdicts import Cause, Item, Judgement, Served, Verdict


@dataclass(frozen=True)
class JudgeResult:
    """With an `error`, the judge gave no verdicts."""

    judge: ResolvedJudge
    error: Unavailable | None = None
    broke_off: bool = False  # it had begun to judge, so the fault may pass
    columns: Columns = field(default_factory=dict)
    members: Mapping[str, "JudgeResult"] = field(default_factory=dict)  # those that could run
    seen: Seen = field(default_factory=Seen)  # the items whose labels it, or a member, has seen
    judged: int = 0
    cached: int = 0
    seconds: float = 0.0
    ignored_tool_calls: int = 0  # the items on which its verdict is `unread`
    served_in_check: Sequence[Served] = ()  # how its server answered the spot-check of its cached answers
    not_checked: str | None = None  # why those were used without one

    @property
    def reason(self) -> str | None:
        return str(self.error) if self.error else None

    @property
    def fitting(self) -> Fitting:
        """An ensemble is as fitted as its most fitted member."""
        kinds = {member.fitting for member in self.members.values()}
        if self.judge.must_be_fitted or ("cross_fitted" in kinds and not self.judge.training):
            return "cross_fitted"
        if self.judge.training or "trained" in kinds:
            return "trained"
        return "recorded" if self.judge.spec.is_recorded else "none"

    def judgement(self, place: int) -> Judgement:
        """Returns its verdicts on one item, of which there are none if that was left out."""
        return {task: verdict for task, column in self.columns.items() if (verdict := column[place])}

    def places(self) -> list[int]:
        """Returns the places of the items that it judged."""
        return [place for place, verdict in enumerate(next(iter(self.columns.values()), ())) if verdict]

    @cached_property
    def _distinct(self) -> list[Verdict]:
        return list({id(one): one for column in self.columns.values() for one in column if one}.values())

    def verdicts(self) -> Iterator[Verdict]:
        """Gives each object among its verdicts once. Most judges give the same few again and again."""
        return iter(self._distinct)

    def served(self) -> list[Served]:
        """Lists how servers answered it and its members, which in a cascade may have no run of their own."""
        own = [verdict.served for verdict in self.verdicts() if verdict.served]
        return [
            *own,
            *self.served_in_check,
            *(served for member in self.members.values() for served in member.served()),
        ]

    def first_error(self) -> Verdict | None:
        return next((verdict for verdict in self.verdicts() if verdict.cause is Cause.ERROR), None)

    def within(self, part: ItemSet) -> "JudgeResult":
        """Returns the same result with only its verdicts on a part of the items."""
        columns = part.masked(self.columns)
        return replace(self, columns=columns, members={name: one.within(part) for name, one in self.members.items()})


def with_judgements(item: Item, index: int, members: Mapping[str, JudgeResult]) -> Item:
    heard = {name: said for name, result in members.items() if (said := result.judgement(index))}
    return replace(item, member_verdicts=heard)
