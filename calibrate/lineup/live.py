"""A judge at work in somebody's program: open for as long as that needs it, and asked about a few items at a time."""

import threading
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from calibrate.config.columns import header_key
from calibrate.errors import CalibrateError, Unavailable
from calibrate.judges.core.foreign import Redeclared
from calibrate.judges.core.safely import judge_safely
from calibrate.lineup.resolved_judge import ResolvedJudge
from calibrate.sources.conversation import NotAConversation, read_conversation
from calibrate.verdicts import Item, Judge, Judgement, TaskName


class LiveJudge:
    """Call it with a list of items. It keeps nothing of them, and threads may share it.

    It and all its members stay open until `closing` closes, so that no call waits for a model to load.
    """

    def __init__(self, judge: ResolvedJudge, closing: ExitStack) -> None:
        if judge.problem:
            raise Unavailable(f"{judge.name} cannot run: {judge.problem}")
        self._resolved, self._policy, self._is_open = judge, judge.spec.run_policy(), True
        self._members = {name: LiveJudge(member, closing) for name, member in judge.members.items()}
        self._spec = judge.spec if judge.training else judge.spec.joined({n: m.tasks for n, m in self._members.items()})
        self._judge = judge.training.judge if judge.training else self._opened(closing)
        self._turn, self._pool = threading.Lock(), closing.enter_context(ThreadPoolExecutor(self._policy.concurrency))
        closing.callback(setattr, self, "_is_open", False)
        self.tasks: tuple[TaskName, ...] = tuple(self._judge.tasks)

    def _opened(self, closing: ExitStack) -> Judge:
        try:
            return closing.enter_context(self._spec.open())
        except Redeclared as plugin:
            self._spec = self._resolved.spec = self._spec.model_copy(update=plugin.declarations)
            return self._opened(closing)

    def __call__(self, items: Iterable[Item]) -> list[Judgement]:
        """Returns, for each item in order, a map from task to `Verdict`."""
        if not self._is_open:
            raise CalibrateError(f"{self._resolved.name} is closed; call it inside the `with` block of `load_judge`")
        if isinstance(items, Item):
            raise CalibrateError("a loaded judge takes a list of items; put this one in a list")
        return self._verdicts([_as_in_a_table(item) for item in items])

    def _verdicts(self, items: Sequence[Item]) -> list[Judgement]:
        for column in self._resolved.needs().columns:  # without one, it would judge other texts than it was measured on
            if any(header_key(column) not in item.columns for item in items):
                raise CalibrateError(f"{self._resolved.name} is shown the column {column!r}; add it to `Item.columns`")
        heard = self._with_members(items)
        marked = self._resolved.marked
        return [
            {task: marked(verdict, task) if item.has_actions else verdict for task, verdict in judgement.items()}
            for item, judgement in zip(heard, self._judged(heard), strict=True)
        ]

    def _with_members(self, items: Sequence[Item]) -> list[Item]:
        """A cascade's later members are asked only about what is still unsettled."""
        heard, places = [dict[str, Judgement]() for _ in items], list(range(len(items)))
        for name, member in self._members.items():
            for place, judgement in zip(places, member._verdicts([items[place] for place in places]), strict=True):
                heard[place][name] = judgement
            if self._spec.needs().members_in_turn:
                places = [place for place in places if not self._spec.is_settled(name, heard[place][name])]
        return [replace(item, member_verdicts=own) if own else item for item, own in zip(items, heard, strict=True)]

    def _judged(self, items: Sequence[Item]) -> list[Judgement]:
        size, ask = self._policy.batch_size, partial(judge_safely, self._judge)
        batches = [items[start : start + size] for start in range(0, len(items), size)]
        if self._policy.concurrency > 1:
            return [judgement for batch in self._pool.map(ask, batches) for judgement in batch]
        with self._turn:  # in the caller's own thread, since a plugin may be tied to that
            return [judgement for batch in batches for judgement in ask(batch)]


def _as_in_a_table(item: Item) -> Item:
    """Reads an item as a row of data is read, so that the judge sees what it saw when it was measured."""
    if not isinstance(item, Item):
        raise CalibrateError(f"a loaded judge takes a list of `calibrate.Item`, not of {type(item).__name__}")
    columns = {header_key(name): "" if cell is None else str(cell) for name, cell in item.columns.items()}
    if not item.messages:
        return Item(item.id, item.prompt, item.response, columns)
    try:
        chat = read_conversation(item.messages, response=item.response or None)
    except NotAConversation:
        raise CalibrateError(f"the `messages` of item {item.id!r} are no chat; each needs a role and content") from None
    return Item(item.id, item.prompt or chat.prompt, chat.response, columns, chat.messages)
