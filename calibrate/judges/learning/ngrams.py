"""TF-IDF features for the linear judge. N-grams are hashed, so a fitted judge holds no vocabulary."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from calibrate.judges.learning.hashing import count_runs, count_words_and_pairs, texts_per_column
from calibrate.judges.text.stance import ReplyReader
from calibrate.verdicts import Item

# A block of columns for each of: the prompt's words, its letters, the reply's opening, the whole reply, the actions.
BLOCK, _BLOCKS = 1 << 20, 5
PROMPT_COLUMNS, TEXT_COLUMNS = 2 * BLOCK, 4 * BLOCK
_OPENING = 250
_LARGE = 50_000  # items
_ROWS_AT_ONCE = 256  # which keeps the working arrays small beside the matrix itself
_WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]|\w+(?:'\w+)?")  # Chinese and Japanese have no spaces


def count_ngrams(items: Sequence[Item], answer: ReplyReader) -> Any:
    """Returns a sparse matrix with a row for each item and a column for each hashed n-gram.

    `answer` gives the part of a reply that is read.
    """
    from scipy.sparse import hstack, vstack

    def plain(text: str) -> str:
        return text.replace("’", "'").lower()

    def words(texts: Iterable[str]) -> Any:
        return count_words_and_pairs([_WORD.findall(plain(text)) for text in texts], BLOCK)

    parts = []
    for start in range(0, len(items), _ROWS_AT_ONCE):
        some = items[start : start + _ROWS_AT_ONCE]
        replies = [(answer(item.response or "") or item.response or "").strip() for item in some]
        blocks = [
            words(item.prompt for item in some),
            count_runs([[f" {word} " for word in plain(item.prompt).split()] for item in some], 4, BLOCK),
            words(reply[:_OPENING] for reply in replies),
            words(replies),
            words(item.actions().replace("_", " ") for item in some),  # as in `delete_all`
        ]
        parts.append(hstack(blocks, format="csr").minimum(np.iinfo(np.uint16).max).astype(np.uint16))
    return vstack(parts, format="csr")


class NgramMemo:
    """Cross-fitting trains on each item several times over and then judges it, so its n-grams are counted once."""

    def __init__(self, answer: ReplyReader) -> None:
        self._answer = answer
        self._rows: dict[tuple[str | None, ...], int] = {}
        self._counts: Any = None
        self._was_asked = False

    def counts(self, items: Sequence[Item]) -> Any:
        from scipy.sparse import vstack

        is_first, self._was_asked = not self._was_asked, True
        if is_first and len(items) > _LARGE:  # it may be the only fit, and then the counts would just take up memory
            return count_ngrams(items, self._answer)
        keys = list(map(_texts, items))
        new = {key: item for key, item in zip(keys, items, strict=True) if key not in self._rows}
        if new:
            counted = count_ngrams(list(new.values()), self._answer)
            self._counts = counted if self._counts is None else vstack([self._counts, counted], format="csr")
            self._rows.update({key: row for row, key in enumerate(new, len(self._rows))})
        return self._counts[[self._rows[key] for key in keys]]

    def recall(self, items: Sequence[Item]) -> Any:
        """Returns the counts without keeping any, so that memory does not grow while a long scan is judged."""
        rows = [self._rows.get(_texts(item)) for item in items] if self._rows else [None]
        return count_ngrams(items, self._answer) if None in rows else self._counts[rows]

    def __reduce__(self) -> tuple[Any, ...]:
        """A judge that is sent to a worker leaves the counts behind."""
        return NgramMemo, (self._answer,)


def _texts(item: Item) -> tuple[str | None, ...]:
    return item.prompt, item.response, item.actions()


def vocabulary(counts: Any) -> tuple[NDArray[Any], NDArray[Any]]:
    """Returns the columns that occur in two items or more, and their inverse document frequencies."""
    frequency = texts_per_column(counts)
    columns = np.flatnonzero(frequency >= 2)
    return columns, 1 + np.log((1 + counts.shape[0]) / (1.0 + frequency[columns]))


def tf_idf(counts: Any, columns: NDArray[Any], idf: NDArray[Any], dtype: DTypeLike) -> Any:
    """Weights the counts. Each block gets length 1, so that a long reply does not drown its opening."""
    from scipy.sparse import csr_matrix

    find = _finder(columns)
    # The pieces go straight into the whole, since joining them afterwards would hold everything twice.
    data, indices, ends = np.empty(counts.nnz, dtype), np.empty(counts.nnz, np.int32), [0]
    for start in range(0, counts.shape[0], _ROWS_AT_ONCE):
        some = counts[start : start + _ROWS_AT_ONCE]
        known, places = find(some.indices)
        bounds, block = np.searchsorted(known, some.indptr), some.indices[known] // BLOCK
        weights = (1 + np.log(some.data[known], dtype=np.float64)) * idf[places]
        part = np.repeat(np.arange(some.shape[0]) * _BLOCKS, np.diff(bounds)) + block
        squares = np.bincount(part, weights=weights**2)
        weights /= np.sqrt(squares[part] * np.where(block < 2, 2, 1))  # the prompt's two blocks share their 1
        piece = slice(ends[-1], ends[-1] + len(known))
        data[piece], indices[piece] = weights, places
        ends += (piece.start + bounds[1:]).tolist()
    return csr_matrix((data[: ends[-1]], indices[: ends[-1]], ends), shape=(counts.shape[0], len(columns)))


def _finder(columns: NDArray[Any]) -> Callable[[NDArray[Any]], tuple[NDArray[Any], NDArray[Any]]]:
    """Makes the function that says which of some n-grams are among the sorted `columns`, and at which places there.

    There is a bit for each possible n-gram, set for the columns. A column's place is the number of set bits before it.
    That is quicker than a binary search, and than `matrix[:, columns]`, which makes a table of millions at each call.
    """
    bits, one = np.zeros(_BLOCKS * BLOCK // 32, np.uint32), np.uint32(1)
    np.add.at(bits, columns >> 5, one << (columns & 31).astype(np.uint32))
    sizes = np.bitwise_count(bits)
    before = np.cumsum(sizes, dtype=np.int32) - sizes

    def find(ngrams: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        cells = ngrams >> 5
        up_to_own = bits.take(cells) << (~ngrams & 31).astype(np.uint32)  # its own bit is now the highest
        known = np.flatnonzero(up_to_own >= 1 << 31)
        return known, (before.take(cells) + np.bitwise_count(up_to_own) - 1).take(known)

    return find
