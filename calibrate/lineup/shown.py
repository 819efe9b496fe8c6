"""Which of an item's columns a person must see in order to label it."""

from collections.abc import Collection, Iterable

from calibrate.config.columns import header_key
from calibrate.config.settings import Config
from calibrate.judges.core.registry import configured_judges
from calibrate.judges.recorded import RecordedSpec
from calibrate.verdicts import TaskName


def columns_for_people(tasks: Collection[TaskName], config: Config, further: Iterable[str] = ()) -> list[str]:
    """Names the columns that any configured judge of these tasks is shown, and the `further` ones.

    A column of recorded verdicts or scores is never among them, since a review must be blind.
    """
    specs = [entry.spec for entry in configured_judges(config).values()]
    hidden = {header_key(spec.column) for spec in specs if isinstance(spec, RecordedSpec)}
    needed = (name for spec in specs if set(tasks) & set(spec.tasks) for name in getattr(spec, "columns", ()))
    return [name for name in dict.fromkeys(map(header_key, (*further, *needed))) if name not in hidden]
