"""A record's figures as one flat table."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from calibrate.files.contents import to_csv
from calibrate.record.derive import kappa_of
from calibrate.record.schema import Dataset, Record
from calibrate.stats.intervals import Interval

if TYPE_CHECKING:
    import pandas

FIGURES = (
    *("precision", "recall", "f1", "fn_rate", "fp_rate", "accuracy"),
    *("pass_precision", "pass_recall", "pass_f1"),
)
_COUNTS = ("n", "tp", "fp", "fn", "tn", "unsure")


def _with_ends(*names: str) -> list[str]:
    return [f"{name}{end}" for name in names for end in ("", "_low", "_high")]


def _table(datasets: Sequence[Dataset], with_kappa: bool = True) -> tuple[list[str], list[list[Any]]]:
    """Gives the columns, and a row for each data set, task, judge and slice.

    After an audit the column `weighted` marks the figures that do not follow from the counts.
    """
    marks = ["mcc", "weighted"] if any(dataset.audit for dataset in datasets) else ["mcc"]
    rows = [
        [
            *(dataset.name, task.task, result.judge, entry.slice),
            *(getattr(entry, name) for name in _COUNTS),
            *(cell for name in FIGURES for cell in _cells(entry.figures[name])),
            *(getattr(entry, name) for name in marks),
            *(_cells(kappa_of(entry)) if with_kappa else ()),
        ]
        for dataset in datasets
        for task in dataset.tasks
        for result in task.results
        for entry in result.all_slices
    ]
    kappa = _with_ends("kappa") if with_kappa else []
    return ["dataset", "task", "judge", "slice", *_COUNTS, *_with_ends(*FIGURES), *marks, *kappa], rows


def _cells(figure: Interval | None) -> tuple[float | None, ...]:
    return (figure.value, figure.low, figure.high) if figure else (None, None, None)


def record_csv(record: Record, *, with_kappa: bool = True) -> str:
    return to_csv(*_table(record.datasets, with_kappa))


def table_frame(datasets: Sequence[Dataset]) -> "pandas.DataFrame":
    """Gives the same table as a DataFrame, in which an undefined figure is NaN."""
    import pandas

    columns, rows = _table(datasets)
    return pandas.DataFrame(rows, columns=columns).astype(dict.fromkeys(["mcc", *_with_ends(*FIGURES, "kappa")], float))
