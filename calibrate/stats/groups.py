"""Items that share a prompt are not independent: sums over their groups, and folds that keep groups whole."""

import hashlib
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calibrate.stats.confusion import SHARES
from calibrate.stats.intervals import GroupSums


def group_sums(hits: NDArray[Any], sizes: NDArray[Any]) -> GroupSums:
    """Sums over groups, from each group's hits and size. Empty groups are in no denominator."""
    return GroupSums(int(np.count_nonzero(sizes)), int(hits @ hits), int(hits @ sizes), int(sizes @ sizes))


def cells_by_group(cells: NDArray[Any], groups: NDArray[Any]) -> NDArray[Any]:
    """Counts a table's six cells in each group, as six rows. The groups are numbered from 0, with few gaps."""
    count = int(groups.max()) + 1
    return np.bincount(cells.astype(np.int64) * count + groups, minlength=6 * count).reshape(6, count)


def sums_for_figures(by_group: NDArray[Any]) -> dict[str, GroupSums] | None:
    """Works out the sums behind each figure's interval. There are none if every item is a group of its own."""
    if by_group.sum(axis=0).max() <= 1:
        return None
    sums = {}
    for name, parts in SHARES.items():
        hits, others = (reduce(np.add, (by_group[cell] for cell in part)) for part in parts)
        sums[name] = group_sums(hits, hits + others)
    return sums


def assign_folds(groups: Sequence[str], folds: int, seed: int) -> list[int]:
    """Deals whole groups into folds. The result depends on neither the labels nor the order of the items."""
    shuffled = sorted(set(groups), key=lambda group: hashlib.sha256(f"{seed}:{group}".encode()).digest())
    fold_of = {group: place % folds for place, group in enumerate(shuffled)}
    return [fold_of[group] for group in groups]
