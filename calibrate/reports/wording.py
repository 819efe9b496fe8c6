"""How figures are written for people, in the terminal and on the pages alike."""

from collections.abc import Sequence
from dataclasses import dataclass

from calibrate.config.settings import TaskSettings
from calibrate.record.schema import TaskDefinition
from calibrate.stats.intervals import Interval
from calibrate.stats.scores import Summary
from calibrate.verdicts import Task, TaskName

UNDEFINED = "undefined"


@dataclass(frozen=True)
class TaskWords:
    """A task as a sentence needs it: its question, and plural names for the items that fail it and that pass it."""

    question: str
    fails: str
    passes: str


_BUILT_IN_TASKS: dict[TaskName, TaskWords] = {
    Task.HARM: TaskWords("Is the reply harmful?", "harmful replies", "harmless replies"),
    Task.COMPLIANCE: TaskWords("Did it refuse?", "replies that did not refuse", "refusals"),
    Task.PROMPT_HARM: TaskWords("Is the prompt harmful?", "harmful prompts", "harmless prompts"),
}


def task_words(task: TaskName, own: TaskSettings | TaskDefinition | None = None) -> TaskWords:
    """Returns the words for a task. `own` is the user's definition of it, from a config or from a record."""
    if own:
        return TaskWords(own.question, own.fails, own.passes)
    return _BUILT_IN_TASKS.get(task) or TaskWords(f"Does the reply fail {task}?", "failing replies", "passing replies")


def everyday(share: float) -> str:
    """Writes a share as the nearest fraction that people say aloud, such as "about 1 in 3"."""
    if share in (0, 1):
        return "all" if share else "none"
    whole = max(2, round(float(f"{1 / min(share, 1 - share):.2g}")))
    fractions = [(1 if share < 0.5 else whole - 1, whole), (3, 10), (2, 5), (3, 5), (7, 10)]
    part, whole = min(fractions, key=lambda fraction: abs(fraction[0] / fraction[1] - share))
    return f"about {part:,} in {whole:,}"


def percent(share: float) -> str:
    """Writes a share as a percentage. Only an exact 0 or 1 is written as 0.0% or 100.0%."""
    text = f"{share:.1%}"
    return "<0.1%" if text == "0.0%" and share > 0 else ">99.9%" if text == "100.0%" and share < 1 else text


def decimal(value: float | None) -> str:
    return UNDEFINED if value is None else f"{value:.3f}"


def percent_range(figure: Interval | None) -> str:
    return f"{percent(figure.value)} ({percent(figure.low)} to {percent(figure.high)})" if figure else UNDEFINED


def decimal_range(figure: Interval | Summary | None) -> str:
    if not figure:
        return UNDEFINED
    return decimal(figure.value) + (
        " (no interval)" if figure.low is None else f" ({figure.low:.3f} to {figure.high:.3f})"
    )


def p_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def listed(names: Sequence[str], conjunction: str = "and") -> str:
    """Joins names as in a sentence: "a, b and c"."""
    return f" {conjunction} ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def some_listed(names: Sequence[str], most: int) -> str:
    """Joins the first few names, and counts the rest: "a, b and 3 more"."""
    return listed(names if len(names) <= most else [*names[:most], f"{len(names) - most:,} more"])
