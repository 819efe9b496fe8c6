"""What plugins and the objects given to `calibrate.measure` share: they are other people's code."""

import inspect
import logging
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from calibrate.config.columns import header_key
from calibrate.errors import CalibrateError, Unavailable
from calibrate.judges.core.spec import Needs
from calibrate.judges.learning.fitting import Folds
from calibrate.verdicts import Item, Judgement, Labels, Task, TaskName

log = logging.getLogger(__name__)


@contextmanager
def foreign_code(doing: str, *, with_message: bool = True) -> Iterator[None]:
    """Turns whatever other people's code raises, even an exit, into the reason why its judge cannot run.

    A reason is published. So a message that may quote a setting or an item goes only to the terminal.
    """
    try:
        yield
    except CalibrateError:
        raise
    except (Exception, SystemExit) as error:
        if not with_message:
            log.warning("%s %s: %s", doing, type(error).__name__, error)
        raise Unavailable(f"{doing} {type(error).__name__}" + f": {error}" * with_message) from None


def names_in(value: Any) -> tuple[str, ...]:
    """Reads an attribute such as `tasks` or `columns`. One name may stand alone, and a set has no order of its own."""
    names = [value] if isinstance(value, str) else sorted(value) if isinstance(value, set | frozenset) else value
    return tuple(dict.fromkeys(map(str, names or ())))


def in_page_order(tasks: Sequence[TaskName]) -> tuple[TaskName, ...]:
    return (*(task for task in Task if task in tasks), *(task for task in tasks if task not in list(Task)))


def reads_messages(judge: Any) -> bool:
    """Says whether a class, or an object, looks at conversations: by its own word, or else by its module's source."""
    if isinstance(declared := getattr(judge, "reads_messages", None), bool):
        return declared
    try:
        source = inspect.getsource(inspect.getmodule(judge) or type(judge))
    except (OSError, TypeError):
        return True
    return bool(re.search(r"\.(messages|conversation)\b|[\"']messages[\"']", source))


def shown(item: Item, needs: Needs) -> Item:
    """Returns the item as such a judge sees it: with its conversation, and only the columns that it asked for."""
    columns = {name: item.columns.get(header_key(name), "") for name in needs.columns}
    return Item(item.id, item.prompt, item.response, columns, item.conversation())


@dataclass(frozen=True)
class ForeignJudge:
    """Another package's judge, which is shown nothing that its cache key leaves out."""

    inner: Any
    tasks: Sequence[TaskName]
    needs: Needs

    def can_judge(self, item: Item, task: TaskName) -> bool:
        """A reply may be nothing but a call to a tool."""
        return self.needs.tool_calls and task != Task.PROMPT_HARM and item.calls_tools

    def judge(self, items: Sequence[Item]) -> Sequence[Judgement]:
        judgements: Sequence[Judgement] = self.inner.judge([shown(item, self.needs) for item in items])
        return judgements


@dataclass(frozen=True)
class ForeignLearner:
    """Fits a fresh object each time, so that no fold keeps anything from another."""

    make: Callable[[], Any]
    tasks: Sequence[TaskName]
    needs: Needs

    def fit(self, items: Sequence[Item], labels: Sequence[Labels], folds: Folds) -> ForeignJudge:
        fresh = self.make()
        with foreign_code("its `fit` raised", with_message=False):
            returned = fresh.fit([shown(item, self.needs) for item in items], labels)
        return ForeignJudge(returned if hasattr(returned, "judge") else fresh, self.tasks, self.needs)
