"""What a check of a record found, and how a wrong field is named."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from calibrate.record.schema import Record

TOLERANCE = 1e-9
_NAMING_KEYS = ("name", "task", "judge", "slice")


@dataclass
class Findings:
    """What a check of a record found. `record` is None where the file does not fit the schema."""

    record: Record | None = None
    problems: list[str] = field(default_factory=list)
    checked: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)


def step_name(entry: Any, place: int) -> str:
    """Names a list's entry by its name, where it has one: [harm] says more than [0]."""
    if isinstance(entry, dict):
        if "first" in entry:
            return f"[{entry['first']} vs {entry.get('second')}]"
        for key in _NAMING_KEYS:
            if key in entry:
                return f"[{entry[key]}]"
    return f"[{place}]"


def differences(stored: Any, expected: Any, path: str) -> Iterator[str]:
    """Gives a line for each field of a JSON value that is not as expected."""
    if stored == expected:
        return
    if isinstance(stored, dict) and isinstance(expected, dict):
        for key in {**stored, **expected}:
            yield from differences(stored.get(key, "missing"), expected.get(key, "absent"), f"{path}.{key}")
    elif isinstance(stored, list) and isinstance(expected, list):
        yield from differences(_by_step(stored), _by_step(expected), path)
    elif not (type(stored) is type(expected) is float and math.isclose(stored, expected, rel_tol=0, abs_tol=TOLERANCE)):
        shown = ["present" if isinstance(value, dict | list) else value for value in (stored, expected)]
        yield f"{path.replace('.[', '[')}: is {shown[0]}, should be {shown[1]}"


def _by_step(entries: list[Any]) -> dict[str, Any]:
    steps = [step_name(entry, place) for place, entry in enumerate(entries)]
    counts = Counter(steps)
    return {
        step if counts[step] == 1 else f"[{i}]": entry
        for i, (step, entry) in enumerate(zip(steps, entries, strict=True))
    }
