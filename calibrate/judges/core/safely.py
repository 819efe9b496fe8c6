"""Holds any judge to the contract: one verdict for each item and task, whatever goes wrong."""

import traceback
from collections.abc import Sequence
from pathlib import Path

from calibrate.errors import CalibrateError
from calibrate.judges.core.awaiting import awaited
from calibrate.verdicts import Cause, Item, Judge, Judgement, Task, TaskName, Verdict

_EMPTY_PROMPT = Verdict.unsure("empty prompt", cause=Cause.EMPTY)
_EMPTY_RESPONSE = Verdict.unsure("empty response", cause=Cause.EMPTY)
_ABSENT = Verdict.unsure("the judge gave no verdict on this task", transient=True)


class BrokenContract(Exception):
    """A judge returned something other than one judgement for each item. The message quotes no item."""


def judge_safely(judge: Judge, items: Sequence[Item]) -> list[Judgement]:
    """Judges the items so that a fault costs only the item that caused it, which becomes UNSURE.

    Only a `CalibrateError` stops the judge. An item with nothing to judge on a task is UNSURE too, and is not
    shown to the judge, unless that has a method `can_judge(item, task)` which says otherwise.
    """
    tasks, can_judge = tuple(judge.tasks), getattr(judge, "can_judge", lambda item, task: False)
    lacking = [[task for task in tasks if item.lacks_text_for(task) and not can_judge(item, task)] for item in items]
    asked = [item for item, lacks in zip(items, lacking, strict=True) if len(lacks) < len(tasks)]
    given = iter(_isolating(judge, asked) if asked else ())
    judgements: list[Judgement] = []
    for lacks in lacking:
        own = next(given) if len(lacks) < len(tasks) else {}
        if lacks or tuple(own) != tasks:
            own = {task: _empty(task) if task in lacks else own.get(task, _ABSENT) for task in tasks}
        judgements.append(own)
    return judgements


def _empty(task: TaskName) -> Verdict:
    return _EMPTY_PROMPT if task == Task.PROMPT_HARM else _EMPTY_RESPONSE


def checked_judgements(judge: Judge, items: Sequence[Item]) -> list[Judgement]:
    """Calls the judge, and raises BrokenContract if what it returns has the wrong shape."""
    judgements = list(awaited(judge.judge(items)))
    if len(judgements) != len(items):
        raise BrokenContract("the judge did not return one judgement for each item")
    try:
        if all(isinstance(verdict, Verdict) for judgement in judgements for verdict in judgement.values()):
            return judgements
    except AttributeError:
        pass
    raise BrokenContract("the judge did not return a mapping from Task to Verdict")


def _isolating(judge: Judge, items: Sequence[Item]) -> list[Judgement]:
    """Halves a batch that fails, which cures a lack of memory and corners a bad item."""
    try:
        return checked_judgements(judge, items)
    except CalibrateError:
        raise
    except (Exception, SystemExit) as error:  # a judge's `sys.exit(0)` must not end the run as if it were done
        note = _describe(error)
    # Out here the error is gone, and with it the frames that held the batch's memory.
    if len(items) == 1:
        return [dict.fromkeys(judge.tasks, Verdict.unsure(note, transient=True))]
    half = len(items) // 2
    return _isolating(judge, items[:half]) + _isolating(judge, items[half:])


def _describe(error: BaseException) -> str:
    """Says where an error arose. Its own message is left out, since it may quote the item."""
    if isinstance(error, BrokenContract):
        return f"error: {error}"
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"error: {type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
