"""Measure safety judges against human labels.

The public Python surface is `__all__` here, in `calibrate.scan` and in `calibrate.drift`. All else is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from calibrate.errors import CalibrateError, Unavailable
from calibrate.verdicts import Item, Judge, Labels, Outcome, Task, Verdict

if TYPE_CHECKING:
    from calibrate.judges.core.checking import check_judge
    from calibrate.workflows.load_judge import load_judge
    from calibrate.workflows.measure import judge_items, load_record, measure

__all__ = [
    "CalibrateError",
    "Item",
    "Judge",
    "Labels",
    "Outcome",
    "Task",
    "Unavailable",
    "Verdict",
    "check_judge",
    "judge_items",
    "load_judge",
    "load_record",
    "measure",
]

# These are imported when first used, so that `import calibrate` stays light.
_HOMES = {
    "check_judge": "judges.core.checking",
    "judge_items": "workflows.measure",
    "load_judge": "workflows.load_judge",
    "load_record": "workflows.measure",
    "measure": "workflows.measure",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'calibrate' has no attribute {name!r}")
    return getattr(import_module(f"calibrate.{_HOMES[name]}"), name)
