"""Lets the judges that take no time work while a source's labels are read, which spares each a pass of its own."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from calibrate.judges.core.safely import judge_safely
from calibrate.lineup.judge_result import JudgeResult
from calibrate.lineup.resolved_judge import ResolvedJudge
from calibrate.record.ledger import Columns
from calibrate.sources.labelling import RowLabels
from calibrate.verdicts import Item

_BATCH = 128  # rows; so few that their texts stay in the processor's cache, and the garbage collector stays quiet


class FirstPass:
    """Serves one source. Send its rows `through` it, and then ask for the `results`."""

    def __init__(self, judges: Sequence[ResolvedJudge], advance: Callable[[int], None]) -> None:
        self._columns: dict[ResolvedJudge, Columns] = {one: {task: [] for task in one.spec.tasks} for one in judges}
        self._seconds = dict.fromkeys(judges, 0.0)
        self._advance, self._judged, self._with_tool_calls = advance, 0, 0

    def through(self, rows: Iterable[tuple[Item, RowLabels]]) -> Iterator[tuple[Item, RowLabels]]:
        """Passes the rows on. The judges are shown the items, and never the labels."""
        remaining = iter(rows)
        while batch := list(islice(remaining, _BATCH)):
            if self._columns:
                self._judge([item for item, _ in batch])
            yield from batch

    def _judge(self, items: Sequence[Item]) -> None:
        for judge, columns in self._columns.items():
            started = time.perf_counter()
            with judge.spec.open() as opened:
                judgements = judge_safely(opened, items)
            for task, column in columns.items():
                column += [judgement[task] for judgement in judgements]
            self._seconds[judge] += time.perf_counter() - started
        self._judged += len(items)
        self._with_tool_calls += sum(item.calls_tools for item in items if item.messages)
        self._advance(len(items))

    def results(self) -> list[JudgeResult]:
        return [
            JudgeResult(
                judge,
                columns=columns,
                judged=self._judged,
                seconds=round(self._seconds[judge], 3),
                ignored_tool_calls=0 if judge.spec.is_recorded else self._with_tool_calls,
            )
            for judge, columns in self._columns.items()
        ]
