"""A record's figures as one flat table."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from calibrate.files import to_csv
from calibrate.record.schema import Dataset, Record

FIGURES = (
    *("precision", "recall", "f1", "fn_rate", "fp_rate", "accuracy"),
    *("pass_precision", "pass_recall", "pass_f1"),
)
COLUMNS = [
    *("dataset", "task", "judge", "slice", "n", "tp", "fp", "fn", "tn", "unsure"),
    *(f"{name}{end}" for name in FIGURES for end in ("", "_low", "_high")),
    "mcc",
]


def table_columns(datasets: Iterable[Dataset]) -> list[str]:
    """Names the columns. After an audit a last one, `weighted`, marks figures that do not follow from the counts."""
    return [*COLUMNS, "weighted"] if any(dataset.audit for dataset in datasets) else COLUMNS


def table_rows(datasets: Sequence[Dataset]) -> Iterator[list[Any]]:
    """Gives a row for each data set, task, judge and slice."""
    width = len(table_columns(datasets))
    for dataset in datasets:
        for task in dataset.tasks:
            for result in task.results:
                for entry in result.all_slices:
                    row: list[Any] = [dataset.name, task.task, result.judge, entry.slice]
                    row += [entry.n, entry.tp, entry.fp, entry.fn, entry.tn, entry.unsure]
                    for figure in map(entry.figures.__getitem__, FIGURES):
                        row += [figure.value, figure.low, figure.high] if figure else [None] * 3
                    yield [*row, entry.mcc, entry.weighted][:width]


def record_csv(record: Record) -> str:
    return to_csv(table_columns(record.datasets), table_rows(record.datasets))
