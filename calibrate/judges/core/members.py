"""How a judge that joins other judges is given their verdicts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from calibrate.verdicts import Item, Judgement, TaskName, Verdict, answering


def with_verdicts(item: Item, by_member: Mapping[str, Judgement]) -> Item:
    return replace(item, member_verdicts={**item.member_verdicts, **by_member})


def ballots(items: Sequence[Item], members: Sequence[str], task: TaskName) -> list[list[Verdict]]:
    """Returns, for each item, what each of these members says on a task, off-label where it must."""
    heard = ([item.member_verdicts[name] for name in members] for item in items)
    return [[judgement[answering(judgement, task) or task] for judgement in judgements] for judgements in heard]
