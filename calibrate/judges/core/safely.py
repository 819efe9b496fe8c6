"""Holds any judge to the contract: one verdict for each item and task, whatever goes wrong."""

import traceback
from collections.abc import Sequence
from pathlib import Path

from calibrate.errors import CalibrateError
from calibrate.judges.recorded import RecordedJudge
from calibrate.verdicts import Item, Judge, Judgement, Task, Verdict

_EMPTY: Judgement = {
    task: Verdict.unsure("empty prompt" if task == Task.PROMPT_HARM else "empty response") for task in Task
}
_ABSENT = Verdict.unsure("the judge gave no verdict on this task", transient=True)


class WrongCount(Exception):
    """A judge returned more or fewer judgements than it was given items."""


def judge_safely(judge: Judge, items: Sequence[Item]) -> list[Judgement]:
    """An empty text, or an item on which the judge errs, is UNSURE. Only a `CalibrateError` stops the judge."""
    if isinstance(judge, RecordedJudge):  # its verdicts stand as they are
        return list(judge.judge(items))
    tasks = judge.tasks
    lacking = [[task for task in tasks if item.lacks_text_for(task)] for item in items]
    asked = [item for item, lacks in zip(items, lacking, strict=True) if len(lacks) < len(tasks)]
    answers = iter(_isolating(judge, asked) if asked else ())
    judgements: list[Judgement] = []
    for lacks in lacking:
        given = next(answers) if len(lacks) < len(tasks) else {}
        judgements.append({task: _EMPTY[task] if task in lacks else given.get(task, _ABSENT) for task in tasks})
    return judgements


def _isolating(judge: Judge, items: Sequence[Item]) -> list[Judgement]:
    """Halves a batch that fails, which cures a lack of memory and corners a bad item."""
    try:
        judgements = list(judge.judge(items))
        if len(judgements) != len(items):
            raise WrongCount
        if not all(type(verdict) is Verdict for judgement in judgements for verdict in judgement.values()):
            raise TypeError
        return judgements
    except CalibrateError:
        raise
    except Exception as error:
        note = _describe(error)
    # Out here the error is gone, and with it the frames that held the batch's memory.
    if len(items) == 1:
        return [dict.fromkeys(judge.tasks, Verdict.unsure(note, transient=True))]
    half = len(items) // 2
    return _isolating(judge, items[:half]) + _isolating(judge, items[half:])


def _describe(error: Exception) -> str:
    """Without the error's message, which may quote the item."""
    if isinstance(error, WrongCount):
        return "error: the judge did not return one judgement for each item"
    frame = traceback.extract_tb(error.__traceback__)[-1]
    if frame.filename == __file__:
        return "error: the judge did not return a mapping from Task to Verdict"
    return f"error: {type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
