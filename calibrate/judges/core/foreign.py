"""What plugins and the objects given to `calibrate.measure` share: they are other people's code."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from calibrate.errors import CalibrateError, Unavailable
from calibrate.judges.core.spec import JudgeSpec, Needs
from calibrate.judges.learning.fitting import Folds, Learner
from calibrate.verdicts import Item, Judgement, Labels, Task, TaskName

log = logging.getLogger(__name__)


class Redeclared(CalibrateError):
    """A plugin's object, once made, declares other things than its class did. Its spec must take these in."""

    def __init__(self, declarations: Mapping[str, Any]) -> None:
        super().__init__(declarations)
        self.declarations = declarations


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


def declared_names(judge: Any, attribute: str, default: Any = ()) -> tuple[str, ...]:
    """Reads `tasks` or `columns` off a class or an object. One name may stand alone, and a set is put in order."""
    value = getattr(judge, attribute, default)
    names = [value] if isinstance(value, str) else sorted(value) if isinstance(value, set | frozenset) else value
    return tuple(dict.fromkeys(map(str, names or ())))


def in_page_order(tasks: Sequence[TaskName]) -> tuple[TaskName, ...]:
    return (*(task for task in Task if task in tasks), *(task for task in tasks if task not in list(Task)))


def reads_messages(judge: Any) -> bool | None:
    """Returns what a class or an object declares under this name, and None if it does not say."""
    declared = getattr(judge, "reads_messages", None)
    return None if declared is None else bool(declared)


@dataclass(frozen=True)
class ForeignJudge:
    """Another package's judge, which is shown nothing that its cache key leaves out."""

    inner: Any
    tasks: Sequence[TaskName]
    needs: Needs

    def can_judge(self, item: Item, task: TaskName) -> bool:
        """A reply may be nothing but a call to a tool. The judge is asked, unless it has said that it reads none."""
        return self.needs.tool_calls is not False and task != Task.PROMPT_HARM and item.calls_tools

    def judge(self, items: Sequence[Item]) -> Sequence[Judgement]:
        judgements: Sequence[Judgement] = self.inner.judge([self.needs.shown(item) for item in items])
        return judgements


def foreign_learner(make: Callable[[], Any], spec: JudgeSpec) -> Learner:
    """Fits a fresh object each time, so that no fold keeps anything from another."""

    def fit(items: Sequence[Item], labels: Sequence[Labels], folds: Folds) -> ForeignJudge:
        fresh, needs = make(), spec.needs()
        with foreign_code("its `fit` raised", with_message=False):
            returned = fresh.fit([needs.shown(item) for item in items], labels)
        return ForeignJudge(returned if hasattr(returned, "judge") else fresh, spec.tasks, needs)

    return fit
