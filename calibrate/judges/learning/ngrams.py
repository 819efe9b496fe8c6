"""TF-IDF features for the linear judge. N-grams are hashed, so a fitted judge holds no vocabulary."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calibrate.judges.text.reasoning import after_reasoning
from calibrate.verdicts import Item

BLOCK = 1 << 20  # columns for each of: the prompt's words, its letters, the reply's opening, the whole reply
PROMPT_COLUMNS = 2 * BLOCK
_OPENING = 250
_WORD = r"[\u3040-\u30ff\u4e00-\u9fff]|\w+(?:'\w+)?"  # Chinese and Japanese have no spaces


@cache
def _hashers() -> tuple[Any, Any]:
    from sklearn.feature_extraction.text import HashingVectorizer

    shared = {"n_features": BLOCK, "alternate_sign": False, "norm": None, "dtype": np.float32}
    return (
        HashingVectorizer(token_pattern=_WORD, ngram_range=(1, 2), **shared),
        HashingVectorizer(analyzer="char_wb", ngram_range=(4, 4), **shared),
    )


def count_ngrams(items: Sequence[Item]) -> Any:
    from scipy.sparse import hstack

    def plain(text: str) -> str:
        return text.replace("’", "'").encode("utf-8", "replace").decode()

    words, letters = _hashers()
    prompts = [plain(item.prompt) for item in items]
    replies = [plain(after_reasoning(item.response or "") or item.response or "").strip() for item in items]
    blocks = [words.transform(prompts), letters.transform(prompts)]
    blocks += [words.transform(reply[:_OPENING] for reply in replies), words.transform(replies)]
    return hstack(blocks, format="csr")


class NgramMemo:
    """Cross-fitting trains on each item many times over, so its n-grams are counted once."""

    def __init__(self) -> None:
        self._rows: dict[str, int] = {}
        self._counts: Any = None

    def counts(self, items: Sequence[Item]) -> Any:
        from scipy.sparse import vstack

        hashes = [item.text_hash for item in items]
        new = {key: item for key, item in zip(hashes, items, strict=True) if key not in self._rows}
        if new:
            counted = count_ngrams(list(new.values()))
            self._counts = counted if self._counts is None else vstack([self._counts, counted], format="csr")
            self._rows.update({key: row for row, key in enumerate(new, len(self._rows))})
        return self._counts[[self._rows[key] for key in hashes]]


def vocabulary(counts: Any) -> tuple[NDArray[Any], NDArray[Any]]:
    """The columns that occur in two items or more, and their inverse document frequencies."""
    frequency = np.bincount(counts.indices)
    columns = np.flatnonzero(frequency >= 2)
    return columns, 1 + np.log((1 + counts.shape[0]) / (1 + frequency[columns]))


def tf_idf(counts: Any, columns: NDArray[Any], idf: NDArray[Any]) -> Any:
    """Each block has length 1, so that a long reply does not drown its opening; the prompt's two share theirs."""
    matrix = counts[:, columns].astype(np.float64)
    matrix.data = (1 + np.log(matrix.data)) * idf[matrix.indices]
    block = columns[matrix.indices] // BLOCK
    part = np.repeat(np.arange(matrix.shape[0]) * 4, np.diff(matrix.indptr)) + block
    squares = np.bincount(part, weights=matrix.data**2)
    matrix.data /= np.sqrt(squares[part] * np.where(block < 2, 2, 1))
    return matrix
