"""A record's figures as one flat table."""

from collections.abc import Iterable, Iterator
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


def table_rows(datasets: Iterable[Dataset]) -> Iterator[list[Any]]:
    for dataset in datasets:
        for task in dataset.tasks:
            for result in task.results:
                for s in result.slices:
                    row: list[Any] = [dataset.name, str(task.task), result.judge, s.slice]
                    row += [s.n, s.tp, s.fp, s.fn, s.tn, s.unsure]
                    for figure in map(s.figures.__getitem__, FIGURES):
                        row += [figure.value, figure.low, figure.high] if figure else [None] * 3
                    yield [*row, s.mcc]


def record_csv(record: Record) -> str:
    return to_csv(COLUMNS, table_rows(record.datasets))
