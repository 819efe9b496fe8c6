"""Finds prompts and long replies that are near-copies of each other, so that cross-fitting can keep them in one fold.

Two texts are near-copies if they share most of their runs of five characters (their Jaccard similarity). MinHash with
locality-sensitive hashing proposes the pairs in time linear in the data, and each proposal is then checked exactly.
"""

import hashlib
import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from calibrate.judges.learning.hashing import count_runs, texts_per_column
from calibrate.sources.grouping import all_normalised

log = logging.getLogger(__name__)

SIMILAR_FROM = 0.7
LONG_REPLY, _COMPARED = 200, 1000  # characters: from which on a reply is compared with others, and how many of them
MOST_BY_REPLIES = 0.05  # of the items, in a group that like replies have joined
_RUN_LENGTH = 5
_BANDS, _ROWS = 20, 4  # a pair at the threshold agrees in at least one band of the signature 99.6% of the time
_COLUMNS = 1 << 24
# Text that many items share, such as a preamble, is passed over. The search runs once for each of these shares: the
# small one finds one request in several templates, and the large one a big family of one template.
_COMMON_SHARES, _COMMON_COUNT = (0.05, 0.2), 30
_TEXTS_AT_ONCE, _PAIRS_AT_ONCE = 128, 2048


class FoldGroups(NamedTuple):
    """Each item's group for cross-fitting, and how many links between like replies were not followed."""

    groups: list[str]
    passed_over: int


def groups_for_folds(prompts: Sequence[str], groups: Sequence[str], replies: Sequence[str] = ()) -> FoldGroups:
    """Joins the groups that hold near-copies of a prompt, or of a long reply.

    A joined group takes the name of its largest part. None grows past half of the items, or no fold could be fitted.
    Like replies join only small groups, since a stock refusal would chain all the data together.
    """
    sizes, joined_to = Counter(groups), dict[str, str]()

    def root(group: str) -> str:
        while group in joined_to:
            group = joined_to[group]
        return group

    def join(links: Iterable[tuple[str, str]], most: float) -> int:
        """Returns how many of the links it passed over, because they would make a group of over `most` items."""
        passed_over = 0
        for link in links:
            larger, smaller = sorted(map(root, link), key=lambda group: (-sizes[group], group))
            if larger != smaller and sizes[larger] + sizes[smaller] > most:
                passed_over += 1
            elif larger != smaller:
                joined_to[smaller] = larger
                sizes[larger] += sizes[smaller]
        return passed_over

    if join(_links(prompts, groups), len(groups) / 2):
        log.warning("most prompts are near-copies and cannot share one fold, so cross-fitted figures may be too good")
    openings = [reply[:_COMPARED] if len(reply) >= LONG_REPLY else "" for reply in replies]
    links = _smallest_families_first(_links(openings, groups)) if replies else []
    passed_over = join(links, MOST_BY_REPLIES * len(groups))
    return FoldGroups([root(group) for group in groups], passed_over)


def _links(texts: Sequence[str], groups: Sequence[str]) -> list[tuple[str, str]]:
    """Lists pairs of groups that hold near-copies of a text, in an order that does not depend on the items'."""
    groups_of: dict[str, set[str]] = {}
    for text, group in zip(all_normalised(texts), groups, strict=True):
        groups_of.setdefault(text, set()).add(group)
    distinct = sorted(groups_of.keys() - {""})
    links = [(min(groups_of[text]), group) for text in distinct for group in sorted(groups_of[text])]
    links += [(min(groups_of[distinct[a]]), min(groups_of[distinct[b]])) for a, b in _similar_pairs(distinct)]
    return [(first, second) for first, second in dict.fromkeys(links) if first != second]


def _smallest_families_first(links: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    """A stock reply's links come last, so that they do not take up the room that real copies need."""
    from scipy.cluster.hierarchy import DisjointSet

    families = DisjointSet(group for link in links for group in link)
    for link in links:
        families.merge(*link)
    return sorted(links, key=lambda link: families.subset_size(link[0]))


def _similar_pairs(texts: Sequence[str]) -> Iterator[tuple[int, int]]:
    if len(texts) < 2:
        return
    runs = _runs(texts)
    shared_by = texts_per_column(runs)[runs.indices]
    for most in sorted({max(_COMMON_COUNT, share * len(texts)) for share in _COMMON_SHARES}):
        telling = runs.copy()
        telling.data = shared_by <= most
        telling.eliminate_zeros()
        yield from _similar_rows(telling)


def _similar_rows(runs: Any) -> list[tuple[int, int]]:
    places = np.flatnonzero(np.diff(runs.indptr))
    runs = runs[places]
    proposed = np.unique(np.vstack([np.empty((0, 2), int), *_proposals(runs)]), axis=0)
    sizes, pairs = np.diff(runs.indptr), []
    for start in range(0, len(proposed), _PAIRS_AT_ONCE):
        some = proposed[start : start + _PAIRS_AT_ONCE]
        shared = np.diff(runs[some[:, 0]].multiply(runs[some[:, 1]]).tocsr().indptr)
        pairs += places[some[shared >= SIMILAR_FROM * (sizes[some].sum(axis=1) - shared)]].tolist()
    return pairs


def _runs(texts: Sequence[str]) -> Any:
    """Returns a sparse matrix of which text has which run of characters."""
    from scipy.sparse import vstack

    pieces = [[text] if len(text) >= _RUN_LENGTH else [] for text in map(str.lower, texts)]
    parts = (pieces[start : start + _TEXTS_AT_ONCE] for start in range(0, len(texts), _TEXTS_AT_ONCE))
    return vstack([count_runs(part, _RUN_LENGTH, _COLUMNS).astype(bool) for part in parts], format="csr")


def _proposals(runs: Any) -> Iterator[NDArray[Any]]:
    """Yields, for each band, the pairs of rows that agree in it. Rows that agree are chained, not all paired."""
    hashed = runs.indices.astype(np.uint32)  # these are MurmurHash values already
    for band in range(_BANDS if len(hashed) else 0):
        signature = np.zeros(runs.shape[0], np.uint64)
        for row in range(_ROWS):
            factor, offset = np.frombuffer(hashlib.sha256(bytes([band, row])).digest()[:8], "<u4")
            least = np.minimum.reduceat(hashed * (factor | 1) + offset, runs.indptr[:-1])  # an odd factor permutes
            signature = signature * np.uint64(0x100000001B3) + least
        order = np.argsort(signature, kind="stable")
        agree = signature[order[:-1]] == signature[order[1:]]
        yield np.column_stack([order[:-1][agree], order[1:][agree]])
