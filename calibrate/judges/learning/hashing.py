"""Counts the n-grams of texts by their hashes, in a sparse matrix with a row for each text.

Each n-gram gets the column that scikit-learn's `HashingVectorizer` gives it, and fitted files depend on that. But that
class makes a Python string of each n-gram. Here they are spans of one run of bytes, and are hashed all at once.
A matrix's `width` is a power of two.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_SHORT = 64  # bytes; a longer span is rare, and would keep the loop over all spans going


def count_words_and_pairs(texts: Sequence[Sequence[str]], width: int) -> Any:
    """Each text is a list of words without spaces. A pair is two neighbours with a space between them."""
    data = "".join(f"{' '.join(words)} " for words in texts if words).encode("utf-8", "replace")
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord(" "))
    starts, rows = np.append(0, ends + 1)[:-1], _rows(texts)
    firsts = np.flatnonzero(rows[:-1] == rows[1:])
    hashes = _murmur(data, np.append(starts, starts[firsts]), np.append(ends, ends[firsts + 1]))
    return _counted(np.append(rows, rows[firsts]), hashes, (len(texts), width))


def count_runs(texts: Sequence[Sequence[str]], length: int, width: int) -> Any:
    """Each text is a list of pieces, within which the runs of characters lie. A shorter piece is one run."""
    pieces = [piece for text in texts for piece in text]
    data, sizes = "".join(pieces).encode("utf-8", "replace"), np.fromiter(map(len, pieces), int)
    offsets = np.flatnonzero(np.frombuffer(data + b" ", np.uint8) >> 6 != 0b10)  # where each character starts
    lengths = np.minimum(sizes, length)
    counts, tails = sizes - lengths + 1, lengths - 1  # no run starts in a piece's tail
    firsts = np.arange(counts.sum()) + np.repeat(np.cumsum(tails) - tails, counts)
    hashes = _murmur(data, offsets[firsts], offsets[firsts + np.repeat(lengths, counts)])
    return _counted(np.repeat(_rows(texts), counts), hashes, (len(texts), width))


def texts_per_column(counts: Any) -> NDArray[Any]:
    """Says, for each column, how many texts have it. The array is vast, so its numbers are as narrow as can be."""
    kind = np.min_scalar_type(counts.shape[0])
    frequency = np.zeros(counts.shape[1], kind)
    # Unlike bincount, this makes no 64-bit copy of the indices. With a plain 1 it would be many times as slow.
    np.add.at(frequency, counts.indices, kind.type(1))
    return frequency


def _rows(texts: Sequence[Sequence[str]]) -> NDArray[Any]:
    return np.repeat(np.arange(len(texts)), np.fromiter(map(len, texts), int))


def _counted(rows: NDArray[Any], hashes: NDArray[Any], shape: tuple[int, int]) -> Any:
    from scipy.sparse import csr_matrix

    height, width = shape
    cells = rows * width + (np.abs(hashes) & (width - 1))
    cells, counts = np.unique(cells.astype(np.min_scalar_type(-height * width)), return_counts=True)  # for a quick sort
    return csr_matrix((counts, cells & (width - 1), np.searchsorted(cells, np.arange(height + 1) * width)), shape)


def _murmur(data: bytes, starts: NDArray[Any], ends: NDArray[Any]) -> NDArray[Any]:
    """Gives the signed 32-bit MurmurHash3, with seed 0, of each span of the bytes."""
    # For each place, the four bytes from there on as one number.
    blocks: NDArray[Any] = np.ndarray(len(data) + 1, "<u4", data + bytes(4), strides=1).copy()
    sizes = (ends - starts).astype(np.uint32)
    hashes, going = np.zeros(len(sizes), np.uint32), np.arange(len(sizes))
    for done in range(0, _SHORT, 4):
        if not len(going := going[sizes[going] >= done + 4]):
            break
        hashes[going] = _rotated(hashes[going] ^ _scrambled(blocks[starts[going] + done]), 13) * 5 + 0xE6546B64
    rest = sizes & 3
    hashes ^= _scrambled(blocks[ends - rest] & ((1 << (8 * rest)) - 1)) ^ sizes
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
        hashes = (hashes ^ (hashes >> shift)) * factor
    for place in np.flatnonzero(sizes > _SHORT):
        from sklearn.utils import murmurhash3_32

        hashes[place] = murmurhash3_32(data[starts[place] : ends[place]], positive=True)
    return hashes.view(np.int32)


def _scrambled(blocks: Any) -> Any:
    return _rotated(blocks * 0xCC9E2D51, 15) * 0x1B873593


def _rotated(numbers: Any, bits: int) -> Any:
    return (numbers << bits) | (numbers >> (32 - bits))
