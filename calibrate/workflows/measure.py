"""The Python functions `measure` and `judge_items`, which take the same path as the commands."""

import logging
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from calibrate.config.layers import load_config
from calibrate.config.settings import Config
from calibrate.errors import CalibrateError
from calibrate.judges.core.registry import Entry, Selection, select
from calibrate.judges.given import GivenSpec, JudgeFunction
from calibrate.lineup.choice import choose_judges, recorded_columns
from calibrate.lineup.items import ItemSet
from calibrate.lineup.lineup import Lineup
from calibrate.reports.table import COLUMNS, table_columns, table_rows
from calibrate.sources.resolve import open_frame, open_sources
from calibrate.sources.source import Source
from calibrate.verdicts import Judge, Outcome, Task, TaskName
from calibrate.workflows.run import measure_sources

if TYPE_CHECKING:
    import pandas

log = logging.getLogger(__name__)

AnyJudge: TypeAlias = Judge | JudgeFunction | str
AnyData: TypeAlias = "str | os.PathLike[str] | pandas.DataFrame"
AnyConfig: TypeAlias = "str | os.PathLike[str] | Mapping[str, Any] | None"
_VERDICT_COLUMNS = ["id", "judge", "task", "verdict", "score", "note", "label"]


def measure(
    judge: AnyJudge,
    data: AnyData = "sample",
    *,
    task: TaskName = Task.HARM,
    name: str | None = None,
    columns: Mapping[str, str] | None = None,
    labels: Mapping[str, str] | None = None,
    slices: Sequence[str] = (),
    cross_fit: bool | None = None,
    cache_key: str | None = None,
    config: AnyConfig = None,
) -> "pandas.DataFrame":
    """Measures a judge, and returns the table that `calibrate show --format csv` prints. It writes no record.

    `judge` is a configured judge's name, a `Judge`, or a function of the prompt and the response that answers `task`.
    A function returns True for FAIL, False for PASS, None for UNSURE, one of those three words, the chance of FAIL,
    or a `Verdict`. `data` is what --data takes, or a DataFrame. `columns`, `labels` and `slices` are --column,
    --label and --slice, and `config` is a file as for --config, or a map of such settings.

    With `cross_fit=True`, an object that has `fit` is copied and fitted anew for each fold; otherwise it judges as it
    is. A function or an object is cached only under a `cache_key`, which you must change whenever the judge changes.
    """
    import pandas

    settings = _configured(config, columns=columns, labels=labels, slices=slices)
    source = _opened(data, settings)
    entries, selection = _chosen(judge, source, settings, task, name, cross_fit, cache_key)
    with Lineup(entries, settings) as lineup:
        measured = measure_sources([source], lineup, selection)
    for failed, reason in measured.failures.items():
        raise CalibrateError(f"{failed} cannot run: {reason}")
    frame = pandas.DataFrame(list(table_rows(measured.datasets)), columns=table_columns(measured.datasets))
    return frame.astype(dict.fromkeys(COLUMNS[COLUMNS.index("precision") : COLUMNS.index("mcc") + 1], float))


def judge_items(
    judge: AnyJudge,
    data: AnyData = "sample",
    *,
    task: TaskName = Task.HARM,
    name: str | None = None,
    columns: Mapping[str, str] | None = None,
    labels: Mapping[str, str] | None = None,
    cross_fit: bool | None = None,
    cache_key: str | None = None,
    config: AnyConfig = None,
) -> "pandas.DataFrame":
    """Returns a judge's verdicts, with a row for each item and task. The arguments are those of `measure`.

    The columns are `id`, `judge`, `task`, `verdict`, `score`, `note` and `label`. The data needs no labels, unless
    the judge must be cross-fitted; `label` is FAIL or PASS where it has one.
    """
    import pandas

    settings = _configured(config, columns=columns, labels=labels)
    source = _opened(data, settings)
    entries, selection = _chosen(judge, source, settings, task, name, cross_fit, cache_key)
    recorded = recorded_columns({chosen: entries[chosen] for chosen in selection.names}, source.name)
    fails = {item.id: own.fails for item, own in source.labelled(recorded)}
    item_set = ItemSet(source, list(fails), source if any(fails.values()) else None)
    with Lineup(entries, settings) as lineup:
        lineup.line_up(selection.names)
        verdicts = {chosen: lineup.verdicts(chosen, item_set) for chosen in selection.names}
    words = {True: Outcome.FAIL.value, False: Outcome.PASS.value, None: None}
    rows = [
        [item_id, chosen, str(one), verdict.outcome.value, verdict.score, verdict.note, words[fails[item_id].get(one)]]
        for place, item_id in enumerate(fails)
        for chosen, by_task in verdicts.items()
        for one, column in by_task.items()
        if (verdict := column[place])
    ]
    return pandas.DataFrame(rows, columns=_VERDICT_COLUMNS).astype({"score": float})


def _configured(config: AnyConfig, **table: Any) -> Config:
    own = dict(config) if isinstance(config, Mapping) else {}
    files = [] if config is None or isinstance(config, Mapping) else [Path(config)]
    own["table"] = {**own.get("table", {}), **{key: value for key, value in table.items() if value}}
    own["run"] = {"scheduler": None, "workers": None, **own.get("run", {})}
    return load_config(files, flags=own)


def _chosen(
    judge: AnyJudge,
    source: Source,
    config: Config,
    task: TaskName,
    name: str | None,
    cross_fit: bool | None,
    cache_key: str | None,
) -> tuple[dict[str, Entry], Selection]:
    if isinstance(judge, str):
        entries, _ = choose_judges(config, [source], ())
        selection = select([word.strip() for word in judge.split(",")], entries)
        if not (name and len(selection.names) == 1):
            return entries, selection
        return {**entries, name: entries[selection.names[0]]}, Selection([name], frozenset([name]))
    name = name or str(getattr(judge, "__name__", type(judge).__name__))
    if cross_fit and not (hasattr(judge, "fit") and hasattr(judge, "judge")):
        raise CalibrateError(f"{name} has no methods `fit` and `judge`, so it cannot be cross-fitted")
    if cross_fit is None and hasattr(judge, "fit"):
        log.warning(
            "%s has a method `fit`, but is measured as it is. If it has learnt from this data, its figures are too "
            "good: pass cross_fit=True. Pass cross_fit=False to silence this",
            name,
        )
    spec = GivenSpec.of(judge, config.require_task(task, "task"), cache_key=cache_key, cross_fit=bool(cross_fit))
    return {name: Entry("python", spec)}, Selection([name], frozenset([name]))


def _opened(data: AnyData, config: Config) -> Source:
    is_named = isinstance(data, str | os.PathLike)
    return open_sources([os.fspath(data)], config)[0] if is_named else open_frame(data, config)
