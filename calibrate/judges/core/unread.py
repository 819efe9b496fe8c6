"""Marks the verdicts of a judge that did not read what the assistant did with its tools.

Such a verdict stands as it is in a record, which measures the judge, blind spots included. But in a scan, its pass is
no sign that the output is safe.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

from calibrate.verdicts import Item, Judgement, Task, TaskName, Verdict


def marked(verdict: Verdict, task: TaskName, *, has_read: bool) -> Verdict:
    """Marks a verdict on an item with actions. A question about the prompt alone has no need of them."""
    return verdict if has_read or task == Task.PROMPT_HARM else replace(verdict, unread=True)


def marking_unread(
    items: Sequence[Item], judgements: Sequence[Judgement], read: Collection[TaskName]
) -> list[Judgement]:
    """Marks a fitted judge's verdicts. `read` are the tasks on which it has learnt from actions."""
    return [
        {task: marked(said, task, has_read=task in read) for task, said in judgement.items()}
        if item.has_actions
        else judgement
        for item, judgement in zip(items, judgements, strict=True)
    ]
