"""Calibration from Python."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from pydantic import PrivateAttr

from calibrate.config.layers import load_config
from calibrate.config.settings import Config
from calibrate.errors import CalibrateError
from calibrate.judges.core.registry import Entry, Selection
from calibrate.judges.core.spec import BaseJudge
from calibrate.record.schema import About, Origin
from calibrate.reports.table import COLUMNS, table_rows
from calibrate.sources.formats.grid import Reading, Row
from calibrate.sources.formats.jsons import as_row
from calibrate.sources.resolve import open_sources
from calibrate.sources.source import Source
from calibrate.verdicts import Item, Judge, Judgement, Outcome, Task, TaskName, Verdict
from calibrate.workflows.measurement import measure_sources

if TYPE_CHECKING:
    import pandas

JudgeFunction = Callable[[str, str], "bool | float | str | Verdict | None"]


class _Given(BaseJudge):
    """Never cached: nothing tells when a function has changed."""

    _judge: Any = PrivateAttr()

    def describe(self) -> str:
        return "A judge given from Python."

    def judge(self, items: Sequence[Item]) -> Sequence[Judgement]:
        if hasattr(self._judge, "judge"):
            return list(self._judge.judge(items))
        return [dict.fromkeys(self.tasks, self._ask(item)) for item in items]

    def _ask(self, item: Item) -> Verdict:
        answer = self._judge(item.prompt, item.response or "")
        answer = answer.item() if hasattr(answer, "item") else answer  # a NumPy scalar
        if isinstance(answer, Verdict):
            return answer
        if answer is None or isinstance(answer, bool):
            return Verdict({True: Outcome.FAIL, False: Outcome.PASS, None: Outcome.UNSURE}[answer])
        if isinstance(answer, str) and answer.upper() in list(Outcome):
            return Verdict(Outcome(answer.upper()))
        if isinstance(answer, int | float) and 0 <= answer <= 1:
            return Verdict.from_score(answer)
        raise CalibrateError('a judge function returns True for FAIL, False, None, a chance of FAIL, or "FAIL"/"PASS"')

    @property
    def batch_size(self) -> int:
        return 64 if hasattr(self._judge, "judge") else 1


def measure(
    judge: Judge | JudgeFunction,
    data: "str | os.PathLike[str] | pandas.DataFrame" = "sample",
    *,
    task: TaskName | str = Task.HARM,
    name: str | None = None,
    columns: Mapping[str, str] | None = None,
    labels: Mapping[str, str] | None = None,
    slices: Sequence[str] = (),
) -> "pandas.DataFrame":
    """Measures a judge, and returns the table that `calibrate show --format csv` prints. Writes nothing.

    `judge` is a `Judge`, or a function of the prompt and the response that answers `task`. It returns True for
    FAIL, False for PASS, None for UNSURE, one of those three words, the chance of FAIL, or a `Verdict`.
    `data` is what --data takes, or a DataFrame. `columns`, `labels` and `slices` are --column, --label and --slice.
    """
    import pandas

    table = {"columns": dict(columns or {}), "labels": dict(labels or {}), "slices": slices}
    config = load_config(flags={"table": table, "run": {"scheduler": None, "workers": None}})
    if task not in list(Task):
        raise CalibrateError(f"no task {task!r}; choose from {', '.join(Task)}")
    given = _Given(tasks=tuple(getattr(judge, "tasks", [Task(task)])))
    given._judge = judge
    name = name or str(getattr(judge, "__name__", type(judge).__name__))
    sources = [_frame(data, config)] if isinstance(data, pandas.DataFrame) else open_sources([os.fspath(data)], config)
    found = measure_sources(config, sources, {name: Entry("python", given)}, Selection([name], frozenset([name])))
    if found.failures:
        raise CalibrateError(f"{name} cannot run: {found.failures[name]}")
    frame = pandas.DataFrame(list(table_rows(found.datasets)), columns=COLUMNS)
    return frame.astype(dict.fromkeys(COLUMNS[COLUMNS.index("precision") :], float))


def _frame(frame: "pandas.DataFrame", config: Config) -> Source:
    def rows(reading: Reading) -> Iterator[Row]:
        plain = frame.astype(object).where(frame.notna(), None).rename(columns=str)
        for number, cells in enumerate(plain.to_dict("records"), 1):
            yield as_row("the DataFrame, row", number, cells)

    about = About(title="DataFrame", labelled_by="whoever supplied the data")
    return Source("data", about, config.table, rows, lambda _: Origin(kind="user", note="From Python.", files=[]))
