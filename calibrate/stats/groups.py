"""Items that share a prompt are not independent: sums over their groups, and folds that keep groups whole."""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calibrate.stats.confusion import SHARES
from calibrate.stats.intervals import GroupSums


def group_sums(hits: NDArray[Any], sizes: NDArray[Any]) -> GroupSums:
    """From each group's hits and size. Empty groups are in no denominator."""
    return GroupSums(int(np.count_nonzero(sizes)), int(hits @ hits), int(hits @ sizes), int(sizes @ sizes))


def cells_by_group(cells: NDArray[Any], groups: NDArray[Any]) -> NDArray[Any]:
    """One row of six counts for each group, from each item's cell of the table and its group."""
    names, index = np.unique(groups, return_inverse=True)
    return np.bincount(index * 6 + cells, minlength=6 * len(names)).reshape(-1, 6)


def sums_for_figures(by_group: NDArray[Any]) -> dict[str, GroupSums] | None:
    """The sums behind each figure's interval; none where every item is a group of its own."""
    if not len(by_group) or by_group.sum(axis=1).max() <= 1:
        return None
    sums = {}
    for name, (hit_cells, other_cells) in SHARES.items():
        hits = by_group[:, hit_cells].sum(axis=1)
        sums[name] = group_sums(hits, hits + by_group[:, other_cells].sum(axis=1))
    return sums


def assign_folds(groups: Sequence[str], folds: int, seed: int) -> list[int]:
    """Deals whole groups into folds. The result depends on neither the labels nor the order of the items."""
    shuffled = sorted(set(groups), key=lambda group: hashlib.sha256(f"{seed}:{group}".encode()).digest())
    fold_of = {group: place % folds for place, group in enumerate(shuffled)}
    return [fold_of[group] for group in groups]
