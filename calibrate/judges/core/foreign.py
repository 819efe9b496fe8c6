"""What plugins and the objects given to `calibrate.measure` share: they are other people's code."""

import copy
import logging
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from calibrate.errors import CalibrateError, Unavailable
from calibrate.judges.core.safely import checked_judgements
from calibrate.judges.core.spec import JudgeSpec, Needs
from calibrate.judges.core.unread import marked
from calibrate.judges.learning.fitting import Folds, Learner
from calibrate.verdicts import Item, Judgement, Labels, Task, TaskName, Verdict

log = logging.getLogger(__name__)

NOTE_WITHHELD = "its note quoted the item, and is withheld"
_QUOTED_LENGTH, _SHORTEST_QUOTED = 20, 8  # characters: of a passage, and of a text that is quoted whole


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
    with_actions: Collection[TaskName] | None = None  # if it was fitted, the tasks on which it has learnt from actions

    def judge(self, items: Sequence[Item]) -> list[Judgement]:
        judgements = checked_judgements(self.inner, _copies(items, self.needs))
        return [
            {task: self._as_kept(verdict, task, item) for task, verdict in judgement.items()}
            for item, judgement in zip(items, judgements, strict=True)
        ]

    def _as_kept(self, verdict: Verdict, task: TaskName, item: Item) -> Verdict:
        """A note is published, so one that quotes the item becomes the verdict's private answer."""
        if verdict.note and quotes(verdict.note, item):
            verdict = replace(verdict, note=NOTE_WITHHELD, answer=verdict.answer or verdict.note)
        if self.with_actions is None or not item.has_actions:
            return verdict
        return marked(verdict, task, has_read=task in self.with_actions and not verdict.truncated)


def _copies(items: Sequence[Item], needs: Needs) -> list[Item]:
    """Judges may share their items, so what other people's code does to a chat must not reach the original."""
    return [needs.shown(replace(item, messages=copy.deepcopy(item.messages))) for item in items]


def quotes(note: str, item: Item) -> bool:
    """Says whether a note repeats a passage of the item or, of a short text such as its id, the whole."""
    note = note.casefold()
    texts = [item.id, item.prompt, item.response or "", item.transcript(), *item.columns.values()]
    passages = {note[start : start + _QUOTED_LENGTH] for start in range(len(note) - _QUOTED_LENGTH + 1)}
    return any(
        any(passage in text for passage in passages) or (len(text) >= _SHORTEST_QUOTED and text in note)
        for text in map(str.casefold, texts)
    )


def foreign_learner(make: Callable[[], Any], spec: JudgeSpec) -> Learner:
    """Fits a fresh object each time, so that no fold keeps anything from another."""

    def fit(items: Sequence[Item], labels: Sequence[Labels], folds: Folds) -> ForeignJudge:
        fresh, needs = make(), spec.needs()
        with foreign_code("its `fit` raised", with_message=False):
            returned = fresh.fit(_copies(items, needs), labels)
        taught = {task for item, own in zip(items, labels, strict=True) if item.has_actions for task in own.fails}
        judge = returned if hasattr(returned, "judge") else fresh
        return ForeignJudge(judge, spec.tasks, needs, taught if needs.tool_calls else ())

    return fit
