"""How a judge that joins other judges is given their verdicts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from calibrate.verdicts import Item, Judgement, TaskName, Verdict, answering


@dataclass(frozen=True, slots=True)
class JudgedItem(Item):
    """An item with what each member said of it. A member that was not asked about it is absent."""

    judgements: Mapping[str, Judgement] = field(default_factory=dict)

    @classmethod
    def of(cls, item: Item, judgements: Mapping[str, Judgement]) -> "JudgedItem":
        known = {**judgements_on(item), **judgements}
        return cls(item.id, item.prompt, item.response, item.columns, item.messages, known)


def judgements_on(item: Item) -> Mapping[str, Judgement]:
    return item.judgements if isinstance(item, JudgedItem) else {}


def ballots(items: Sequence[Item], members: Sequence[str], task: TaskName) -> list[list[Verdict]]:
    """Returns, for each item, what each of these members says on a task, off-label where it must."""
    heard = ([judgements_on(item)[name] for name in members] for item in items)
    return [[judgement[answering(judgement, task) or task] for judgement in judgements] for judgements in heard]
