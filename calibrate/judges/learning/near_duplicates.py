"""Finds prompts that are near-copies of each other, so that cross-fitting can keep them in one fold.

Two prompts are near-copies if they share most of their runs of five characters (their Jaccard similarity). MinHash with
locality-sensitive hashing proposes the pairs in time linear in the data, and each proposal is then checked exactly.
"""

import hashlib
import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calibrate.sources.grouping import normalised

log = logging.getLogger(__name__)

SIMILAR_FROM = 0.7
_RUN_LENGTH = 5
_BANDS, _ROWS = 20, 4  # a pair at the threshold agrees in at least one band of the signature 99.6% of the time
_COLUMNS = 1 << 24
# Text that many prompts share, such as a preamble, is passed over. The search runs once for each of these shares: the
# small one finds one request in several templates, and the large one a big family of one template.
_COMMON_SHARES, _COMMON_COUNT = (0.05, 0.2), 30
_PROMPTS_AT_ONCE = 2048


def groups_for_folds(prompts: Sequence[str], groups: Sequence[str]) -> list[str]:
    """Joins the groups that hold near-copies of each other, and returns each item's group after that.

    A joined group takes the name of its largest part. None grows past half of the items, or no fold could be fitted.
    """
    groups_of: dict[str, set[str]] = {}
    for prompt, group in zip(prompts, groups, strict=True):
        groups_of.setdefault(normalised(prompt), set()).add(group)
    texts = sorted(groups_of.keys() - {""})
    links = [(min(groups_of[text]), group) for text in texts for group in sorted(groups_of[text])]
    links += [(min(groups_of[texts[a]]), min(groups_of[texts[b]])) for a, b in _similar_pairs(texts)]

    sizes, joined_to, refused = Counter(groups), dict[str, str](), False

    def root(group: str) -> str:
        while group in joined_to:
            group = joined_to[group]
        return group

    for link in links:
        larger, smaller = sorted(map(root, link), key=lambda group: (-sizes[group], group))
        if larger != smaller and 2 * (sizes[larger] + sizes[smaller]) > len(groups):
            refused = True
        elif larger != smaller:
            joined_to[smaller] = larger
            sizes[larger] += sizes[smaller]
    if refused:
        log.warning("most prompts are near-copies and cannot share one fold, so cross-fitted figures may be too good")
    return [root(group) for group in groups]


def _similar_pairs(texts: Sequence[str]) -> Iterator[tuple[int, int]]:
    if len(texts) < 2:
        return
    runs, frequency = _runs(texts), np.zeros(_COLUMNS, np.int32)
    np.add.at(frequency, runs.indices, 1)
    for most in sorted({max(_COMMON_COUNT, share * len(texts)) for share in _COMMON_SHARES}):
        telling = runs.copy()
        telling.data = (frequency <= most)[runs.indices]
        telling.eliminate_zeros()
        yield from _similar_rows(telling)


def _similar_rows(runs: Any) -> list[tuple[int, int]]:
    places = np.flatnonzero(np.diff(runs.indptr))
    runs = runs[places]
    proposed = np.unique(np.vstack([np.empty((0, 2), int), *_proposals(runs)]), axis=0)
    sizes, pairs = np.diff(runs.indptr), []
    for start in range(0, len(proposed), _PROMPTS_AT_ONCE):
        some = proposed[start : start + _PROMPTS_AT_ONCE]
        shared = np.diff(runs[some[:, 0]].multiply(runs[some[:, 1]]).tocsr().indptr)
        pairs += places[some[shared >= SIMILAR_FROM * (sizes[some].sum(axis=1) - shared)]].tolist()
    return pairs


def _runs(texts: Sequence[str]) -> Any:
    """Returns a sparse matrix of which text has which run of characters."""
    from scipy.sparse import vstack
    from sklearn.feature_extraction.text import HashingVectorizer

    hasher = HashingVectorizer(
        analyzer="char", ngram_range=(_RUN_LENGTH, _RUN_LENGTH), n_features=_COLUMNS, binary=True, norm=None
    )
    parts = (texts[start : start + _PROMPTS_AT_ONCE] for start in range(0, len(texts), _PROMPTS_AT_ONCE))
    return vstack([hasher.transform(part).astype(bool) for part in parts], format="csr")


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
