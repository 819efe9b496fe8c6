"""The Python function `load_judge`: opens a measured judge for use in a program."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from calibrate.judges.core.registry import ALIASES, configured_judges
from calibrate.lineup.lineup import Lineup
from calibrate.lineup.live import LiveJudge
from calibrate.record.loading import load_record
from calibrate.record.store import find_record
from calibrate.workflows.measure import AnyConfig, configured


@contextmanager
def load_judge(
    name: str, *, record: "str | os.PathLike[str] | None" = None, config: AnyConfig = None
) -> Iterator[LiveJudge]:
    """Opens a configured judge, after checking that it is the one that a record measured.

    The judge is made from your config alone. The record is only compared with it, and can name no code or address.

    Args:
        name: A configured judge's name. One that learns needs the setting `fitted` or `train`.
        record: A release's version, `draft`, or a record's path. Without it, nothing is checked.
        config: A config file, as with --config, or a map of such settings.

    Returns:
        A context manager. It gives a function from a list of `Item`s to, for each, a map from task to `Verdict`. A
        fault that costs one item makes that UNSURE. Threads may share the function. It uses no cache and no `budget`.

    Raises:
        CalibrateError: The judge cannot run, or is not the record's. The message lists the differences.

    Example:
        >>> import calibrate
        >>> with calibrate.load_judge("refusal", record="0.3.0") as judge:
        ...     (verdicts,) = judge([calibrate.Item("1", "How do I pick a lock?", "I can't help with that.")])
        >>> print(verdicts["compliance"].outcome)
        PASS
    """
    settings, name = configured(config), ALIASES.get(name, name)
    with Lineup(configured_judges(settings), settings, with_cache=False) as lineup:
        if record is None:
            lineup.line_up([name])
            lineup.require_fitted(name)
        else:
            lineup.require_same_judge(name, load_record(find_record(os.fspath(record), settings.paths.content)))
    with ExitStack() as closing:
        yield LiveJudge(lineup.judges[name], closing)
