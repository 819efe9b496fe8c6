"""Measure safety judges against human labels.

The public Python surface is `__all__` here, in `calibrate.scan` and in `calibrate.drift`. All else is internal.
"""

from typing import TYPE_CHECKING, Any

from calibrate.errors import CalibrateError, Unavailable
from calibrate.verdicts import Item, Judge, Labels, Outcome, Task, Verdict

if TYPE_CHECKING:
    from calibrate.workflows.measure import measure

__all__ = ["CalibrateError", "Item", "Judge", "Labels", "Outcome", "Task", "Unavailable", "Verdict", "measure"]


def __getattr__(name: str) -> Any:
    if name == "measure":  # imported late, so that `import calibrate` stays light
        from calibrate.workflows.measure import measure

        return measure
    raise AttributeError(f"module 'calibrate' has no attribute {name!r}")
