"""Counts one task's verdicts against its labels: a slice's table, and the items on which two judges differ."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calibrate.record import derive
from calibrate.record.ledger import Columns
from calibrate.record.schema import Discordance, SliceKey, SliceResult
from calibrate.stats.confusion import UNSURE_CELLS, Table
from calibrate.stats.groups import cells_by_group, sums_for_figures
from calibrate.stats.paired import net_by_group
from calibrate.stats.weighted import StratumCounts, StratumTable
from calibrate.tally.labels import NO_LABEL, LabelTable
from calibrate.verdicts import Outcome, TaskName, answering

Mask = NDArray[Any]
_CODE = {Outcome.FAIL: 0, Outcome.PASS: 1, Outcome.UNSURE: 2}  # the order of a table's cells
_LEFT_OUT = -1


@dataclass(frozen=True)
class VerdictArrays:
    """One judge's verdicts on one task. `made_strata` says that an audit's strata came from these verdicts."""

    codes: NDArray[Any]
    truncated: Mask
    scores: NDArray[Any]  # NaN where there is none
    off_label: bool = False
    made_strata: bool = False

    @classmethod
    def constant(cls, outcome: Outcome, size: int) -> "VerdictArrays":
        return cls(np.full(size, _CODE[outcome], np.int8), np.zeros(size, bool), np.full(size, np.nan))

    @cached_property
    def given(self) -> Mask:
        """Marks the items that have a verdict."""
        return np.asarray(self.codes != _LEFT_OUT)

    @cached_property
    def decided_by_score(self) -> Mask:
        """Marks the items whose verdict another threshold could change."""
        return np.asarray(~np.isnan(self.scores) & (self.codes != _CODE[Outcome.UNSURE]))

    def at_threshold(self, threshold: float) -> "VerdictArrays":
        """Gives the verdicts that another threshold would lead to. An UNSURE stays as it is."""
        by_score = np.where(self.scores >= threshold, _CODE[Outcome.FAIL], _CODE[Outcome.PASS])
        return replace(self, codes=np.where(self.decided_by_score, by_score, self.codes), made_strata=False)


@dataclass(frozen=True)
class Subset:
    """The labelled items of a slice. `groups` numbers their groups from 0, and is None if no two share one."""

    key: SliceKey
    positions: NDArray[Any]
    groups: NDArray[Any] | None


class TaskCounter:
    """Counts verdicts on one task of one data set. After an audit it counts by stratum, and else by group."""

    def __init__(self, table: LabelTable, task: TaskName) -> None:
        self.table, self.task = table, task
        self.failing, self.labelled = table.fails[task] == 1, table.fails[task] != NO_LABEL
        self._first_cell = np.where(self.failing, 0, 3).astype(np.int8)
        self._design = table.audit.strata if table.audit else []

    def verdicts_of(self, judge: str | None, columns: Columns) -> VerdictArrays | None:
        """Turns a judge's verdicts into arrays, unless it has too few on this task for any figure."""
        if (answered := answering(columns, self.task)) is None:
            return None
        column = columns[answered]  # most judges give the same few objects again and again, so each is read once
        addresses = np.fromiter(map(id, column), np.uint64, len(column))
        _, firsts, places = np.unique(addresses, return_index=True, return_inverse=True)
        verdicts = [column[first] for first in firsts.tolist()]
        said = VerdictArrays(
            np.array([_CODE[verdict.outcome] if verdict else _LEFT_OUT for verdict in verdicts], np.int8)[places],
            np.array([verdict is not None and verdict.truncated for verdict in verdicts], bool)[places],
            np.array([verdict and verdict.score for verdict in verdicts], float)[places],
            off_label=answered != self.task,
        )
        return replace(said, made_strata=self._made_strata(judge, said)) if (said.given & self.labelled).any() else None

    def _made_strata(self, judge: str | None, said: VerdictArrays) -> bool:
        """A judge's name is not enough, since its settings may have changed. It must also repeat what it said then."""
        audit, strata = self.table.audit, self.table.strata
        if not audit or strata is None or judge is None or judge != audit.judge:
            return False
        return all(
            (said.codes[(strata == code) & said.given] == _CODE[stratum.verdict]).all()
            for code, stratum in enumerate(self._design)
            if stratum.verdict
        )

    def can_count(self, judged: Mask) -> bool:
        """Tells whether these items include a labelled one and, where figures are weighted, one from each stratum."""
        return bool((judged & self.labelled).any()) and all(self._labelled_by_stratum(judged))

    def subset(self, key: SliceKey, mask: Mask) -> Subset:
        positions, census = np.flatnonzero(mask & self.labelled), self.table.census
        if census.groups == census.items or self.table.strata is not None:
            return Subset(key, positions, None)
        distinct, groups = np.unique(self.table.groups[positions], return_inverse=True)
        return Subset(key, positions, groups if len(distinct) < len(positions) else None)

    def slice_result(self, subset: Subset, said: VerdictArrays, sample: Mask | None = None) -> SliceResult | None:
        """Counts a slice and works out its figures, unless it is empty.

        `sample` marks the items that stand for an audit's scan, which are by default all that have a verdict.
        """
        given, rules = said.given[subset.positions], self.table.rules
        if not len(positions := subset.positions[given]):
            return None
        cells = self._first_cell[positions] + said.codes[positions]
        table, sums, decided_sums, strata = _table(cells), None, None, None
        if subset.groups is not None:
            by_group = cells_by_group(cells, subset.groups[given])
            sums = sums_for_figures(by_group)
            if table.unsure:
                by_group[UNSURE_CELLS, :] = 0
                decided_sums = sums_for_figures(by_group)
        if self.table.strata is not None:
            stratum_of = self.table.strata[positions]
            labelled, verdicts = self._labelled_by_stratum(said.given if sample is None else sample), self._fixed(said)
            strata = [
                StratumTable(stratum.size, labelled[code], _table(cells[stratum_of == code]), verdicts[code])
                for code, stratum in enumerate(self._design)
            ]
        truncated = int(said.truncated[positions].sum())
        return derive.slice_result(
            rules, subset.key, table, truncated=truncated, sums=sums, decided_sums=decided_sums, strata=strata
        )

    def discordance(
        self, label: Outcome, first: VerdictArrays, second: VerdictArrays, within: Mask, sample: Mask
    ) -> Discordance:
        """Counts, among the items `within` that have this label, those that only one side got right."""
        mask = within & self.labelled & (self.failing == (label is Outcome.FAIL))
        leads = (first.codes[mask] == _CODE[label]).astype(int) - (second.codes[mask] == _CODE[label])
        groups, nets, strata = self.table.groups[mask], None, None
        if self.table.strata is not None:
            stratum_of, labelled = self.table.strata[mask], self._labelled_by_stratum(sample)
            strata = [
                StratumCounts(
                    size=stratum.size,
                    labelled=labelled[code],
                    hits=int((leads[stratum_of == code] == 1).sum()),
                    others=int((leads[stratum_of == code] == -1).sum()),
                    hits_possible=first_said in (None, label) and second_said != label,
                    others_possible=second_said in (None, label) and first_said != label,
                )
                for code, (stratum, first_said, second_said) in enumerate(
                    zip(self._design, self._fixed(first), self._fixed(second), strict=True)
                )
            ]
        elif np.bincount(groups).max(initial=0) > 1:
            nets = net_by_group(leads, groups)
        only_first, only_second = int((leads == 1).sum()), int((leads == -1).sum())
        return Discordance(
            n=len(leads), only_first=only_first, only_second=only_second, group_nets=nets, strata=strata, p=1, p_holm=1
        )

    def _labelled_by_stratum(self, sample: Mask) -> list[int]:
        if self.table.strata is None:
            return []
        return list(np.bincount(self.table.strata[sample & self.labelled], minlength=len(self._design)).tolist())

    def _fixed(self, said: VerdictArrays) -> Sequence[Outcome | None]:
        """Gives, for each stratum, the one verdict that the design allows this judge there, if there is only one."""
        return [stratum.verdict if said.made_strata else None for stratum in self._design]


def _table(cells: NDArray[Any]) -> Table:
    return Table(*np.bincount(cells, minlength=6).tolist())
