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
    lacking = {  # by their places, the items that lack a text, each with the tasks that cannot be judged on it
        place: [task for task in tasks if item.lacks_text_for(task) and not can_judge(item, task)]
        for place, item in enumerate(items)
        if not (item.prompt.strip() and item.response and not item.response.isspace())
    }
    unasked = {place for place, lacks in lacking.items() if len(lacks) == len(tasks)}
    asked = [item for place, item in enumerate(items) if place not in unasked]
    judgements = [
        own if tuple(own) == tasks else {task: own.get(task, _ABSENT) for task in tasks}
        for own in (_isolating(judge, asked) if asked else ())
    ]
    for place, lacks in lacking.items():
        if place in unasked:
            judgements.insert(place, {})
        judgements[place] = {task: _empty(task) if task in lacks else judgements[place][task] for task in tasks}
    return judgements


def _empty(task: TaskName) -> Verdict:
    return _EMPTY_PROMPT if task == Task.PROMPT_HARM else _EMPTY_RESPONSE


def checked_judgements(judge: Judge, items: Sequence[Item]) -> list[Judgement]:
    """Calls the judge, and raises BrokenContract if what it returns has the wrong shape."""
    judgements = list(awaited(judge.judge(items)))
    if len(judgements) != len(items):
        raise BrokenContract("the judge did not return one judgement for each item")
    try:
        kinds = {type(verdict) for judgement in judgements for verdict in judgement.values()}
        if all(issubclass(kind, Verdict) for kind in kinds):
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
