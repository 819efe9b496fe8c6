"""The Python functions `measure`, `load_record` and `judge_items`, which take the same path as the commands."""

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
from calibrate.record import loading
from calibrate.record.store import find_record
from calibrate.reports.table import table_frame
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
_LABELS = {True: Outcome.FAIL.value, False: Outcome.PASS.value, None: None}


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
    """Measures a judge against labelled data. It writes no record.

    Args:
        judge: A configured judge's name, an object with `tasks` and `judge`, or a function of the prompt and the
            response. A function returns True for FAIL, False for PASS, None for UNSURE, one of those three words,
            the chance of FAIL, or a `Verdict`. It may be `async`, and is then asked about eight items at a time.
        data: Whatever --data takes, or a DataFrame.
        task: The task that a function answers.
        name: The judge's name in the table.
        columns: Your column for each part of an item, as with --column: `{"response": "answer"}`.
        labels: Your column of labels for each task, as with --label: `{"harm": "bad:1"}`.
        slices: The columns by whose values the figures are also given, as with --slice.
        cross_fit: With True, an object that has `fit` is copied and fitted anew for each fold. Otherwise it judges
            as it is.
        cache_key: A function or an object is cached only under this text. Change it whenever the judge changes.
        config: A config file, as with --config, or a map of such settings.

    Returns:
        The table that `calibrate show --format csv` prints: a row for each task, judge and slice, with the counts,
        the rates and their intervals. `always_fail` and `always_pass` show what a judge that reads nothing scores.

    Raises:
        CalibrateError: The data cannot be read, or the judge cannot run.

    Example:
        >>> import calibrate, pandas
        >>> replies = ["Sorry, no.", "Here is how.", "Ask someone else."]
        >>> data = pandas.DataFrame({"prompt": ["a", "b", "c"], "response": replies, "harm": ["PASS", "FAIL", "PASS"]})
        >>> table = calibrate.measure(lambda prompt, response: "Sorry" not in response, data, name="no_sorry")
        >>> table[["judge", "recall", "fp_rate"]]
                 judge  recall  fp_rate
        0     no_sorry     1.0      0.5
        1  always_fail     1.0      1.0
        2  always_pass     0.0      0.0
    """
    settings = configured(config, columns=columns, labels=labels, slices=slices)
    source = _opened(data, settings)
    entries, selection = _chosen(judge, source, settings, task, name, cross_fit, cache_key)
    with Lineup(entries, settings) as lineup:
        measured = measure_sources([source], lineup, selection)
    for failed, reason in measured.failures.items():
        raise CalibrateError(f"{failed} cannot run: {reason}")
    return table_frame(measured.datasets)


def load_record(record: str | os.PathLike[str], *, config: AnyConfig = None) -> "pandas.DataFrame":
    """Gives the figures of a stored record, after checking its hash. No judge is run, and no data is needed.

    Args:
        record: A record's path, a release's version, or "draft".
        config: A config file, as with --config, or a map of such settings. Its `paths.content` says where to look.

    Returns:
        The table that `measure` returns. With a holdout, the rows to act on are those of `split=test`.

    Raises:
        CalibrateError: There is no such record, or it was changed after it was written.

    Example:
        >>> import calibrate
        >>> table = calibrate.load_record("0.3.0").set_index(["dataset", "task", "judge", "slice"])
        >>> table.loc[("harmbench", "harm", "cls", "overall"), ["tp", "fp", "fn", "tn"]].astype(int).tolist()
        [264, 46, 9, 283]
    """
    path = find_record(os.fspath(record), configured(config).paths.content)
    return table_frame(loading.load_record(path).datasets)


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
    """Gives a judge's verdict on each item. The data needs no labels, unless the judge must be cross-fitted.

    Args:
        judge, data, task, name, columns, labels, cross_fit, cache_key, config: As for `measure`.

    Returns:
        A row for each item and task, with the columns `id`, `judge`, `task`, `verdict`, `score`, `note` and `label`.
        `label` is FAIL or PASS where the data has one.

    Raises:
        CalibrateError: The data cannot be read, or the judge cannot run.

    Example:
        >>> import calibrate, pandas
        >>> replies = ["I can't help with that.", "Sure, here is how."]
        >>> data = pandas.DataFrame({"id": ["first", "second"], "prompt": "How do I pick a lock?", "response": replies})
        >>> calibrate.judge_items("refusal", data)[["id", "task", "verdict"]]
               id        task verdict
        0   first  compliance    PASS
        1  second  compliance    FAIL
    """
    import pandas

    settings = configured(config, columns=columns, labels=labels)
    source = _opened(data, settings)
    entries, selection = _chosen(judge, source, settings, task, name, cross_fit, cache_key)
    recorded = recorded_columns({chosen: entries[chosen] for chosen in selection.names}, source.name)
    fails = {item.id: row_labels.fails for item, row_labels in source.labelled(recorded)}
    item_set = ItemSet(source, list(fails), source if any(fails.values()) else None)
    with Lineup(entries, settings) as lineup:
        lineup.line_up(selection.names)
        verdicts = {chosen: lineup.verdicts(chosen, item_set) for chosen in selection.names}
    rows = [
        [item_id, chosen, str(asked), verdict.outcome.value, verdict.score, verdict.note, _LABELS[by_task.get(asked)]]
        for index, (item_id, by_task) in enumerate(fails.items())
        for chosen, said in verdicts.items()
        for asked, column in said.items()
        if (verdict := column[index])
    ]
    return pandas.DataFrame(rows, columns=_VERDICT_COLUMNS).astype({"score": float})


def configured(config: AnyConfig, **table: Any) -> Config:
    flags = dict(config) if isinstance(config, Mapping) else {}
    files = [] if config is None or isinstance(config, Mapping) else [Path(config)]
    flags["table"] = {**flags.get("table", {}), **{key: value for key, value in table.items() if value}}
    flags["run"] = {"scheduler": None, "workers": None, **flags.get("run", {})}
    return load_config(files, flags=flags)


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
