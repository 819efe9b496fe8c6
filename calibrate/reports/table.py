"""A record's figures as one flat table."""

from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from calibrate.files.contents import to_csv
from calibrate.record.derive import figure_by
from calibrate.record.methods import method_of
from calibrate.record.schema import Dataset, Record, SliceResult
from calibrate.stats.intervals import Interval, wilson

if TYPE_CHECKING:
    import pandas

FIGURES = (
    *("precision", "recall", "f1", "fn_rate", "fp_rate", "accuracy"),
    *("pass_precision", "pass_recall", "pass_f1"),
)
_NAMES = ("dataset", "task", "judge", "slice")
_COUNTS = ("n", "tp", "fp", "fn", "tn", "unsure")
_Table = tuple[list[str], list[list[Any]]]


def _with_ends(*names: str) -> list[str]:
    return [f"{name}{end}" for name in names for end in ("", "_low", "_high")]


def _slices(datasets: Sequence[Dataset]) -> Iterator[tuple[tuple[str, ...], SliceResult]]:
    for dataset in datasets:
        for task in dataset.tasks:
            for result in task.results:
                yield from (((dataset.name, task.task, result.judge, one.slice), one) for one in result.all_slices)


def _first_table(datasets: Sequence[Dataset]) -> _Table:
    """Gives the columns that every release has had, and a row for each data set, task, judge and slice.

    After an audit the column `weighted` marks the figures that do not follow from the counts.
    """
    marks = ["mcc", "weighted"] if any(dataset.audit for dataset in datasets) else ["mcc"]
    counts, rows = attrgetter(*_COUNTS), []
    for names, entry in _slices(datasets):
        row = [*names, *counts(entry)]
        for name in FIGURES:
            row += _cells(entry.figures[name])
        rows.append(row + [getattr(entry, name) for name in marks])
    return [*_NAMES, *_COUNTS, *_with_ends(*FIGURES), *marks], rows


def _table(datasets: Sequence[Dataset]) -> _Table:
    columns, rows = _first_table(datasets)
    for row, (_, entry) in zip(rows, _slices(datasets), strict=True):
        row += _cells(entry.kappa or figure_by(wilson, entry, "kappa"))  # an older record does not hold it
    return [*columns, *_with_ends("kappa")], rows


def _cells(figure: Interval | None) -> tuple[float | None, ...]:
    return (figure.value, figure.low, figure.high) if figure else (None, None, None)


def record_csv(record: Record) -> str:
    return to_csv(*_table(record.datasets))


def published_csv(record: Record) -> str:
    """Gives the table that stands beside a release. An older one's was published without kappa, and its hash too."""
    return to_csv(*(_table if method_of(record).has_kappa else _first_table)(record.datasets))


def table_frame(datasets: Sequence[Dataset]) -> "pandas.DataFrame":
    """Gives the same table as a DataFrame, in which an undefined figure is NaN."""
    import pandas

    columns, rows = _table(datasets)
    return pandas.DataFrame(rows, columns=columns).astype(dict.fromkeys(["mcc", *_with_ends(*FIGURES, "kappa")], float))
