"""The likeness of two sets of activations, and the effective rank of a matrix."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from calibrate.drift.arrays import as_float64, real_positions


def _centred(rows: NDArray[Any]) -> NDArray[Any] | None:
    """Centres each column, and scales all to at most 1. CKA ignores the scale, and fourth powers stay in range."""
    if len(rows) < 2 or not np.isfinite(rows).all():
        return None
    shifted = rows - rows[0]  # so that a constant column is exactly 0
    shifted -= shifted.mean(axis=0)
    peak = np.abs(shifted).max(initial=0)
    return shifted / peak if peak else None


def linear_cka(x: Any, y: Any, attention_mask: Any = None) -> float | None:
    """Says how alike two sets of activations are, by linear centred kernel alignment (CKA).

    Args:
        x: A layer's outputs, of the shape (samples, features) or (batch, tokens, features).
        y: Another layer's outputs for the same samples. Its number of features may differ.
        attention_mask: 1 for each real token and 0 for padding. By default all tokens are real.

    Returns:
        A number from 0 to 1, which is 1 if they differ only by a shift, a rotation or a scale. It is None for fewer
        than two samples, for outputs that never vary, and for values that are not finite.

    Example:
        >>> round(linear_cka([[1], [2], [3]], [[1], [3], [2]]), 2)
        0.25
    """
    first, second = as_float64(x), as_float64(y)
    if first.ndim not in (2, 3) or first.shape[:-1] != second.shape[:-1]:
        raise ValueError(
            f"x and y need the shape (samples, features) and the same samples: {first.shape}, {second.shape}"
        )
    mask = real_positions(attention_mask, first.shape[:-1])
    a, b = _centred(first[mask]), _centred(second[mask])
    if a is None or b is None:
        return None
    if len(a) < max(a.shape[1], b.shape[1]):  # the same value from the smaller matrices
        aa, bb = a @ a.T, b @ b.T
        shared = (aa * bb).sum()
    else:
        aa, bb, shared = a.T @ a, b.T @ b, np.linalg.norm(b.T @ a) ** 2
    return min(1.0, float(shared / (np.linalg.norm(aa) * np.linalg.norm(bb))))


def effective_rank(matrix: Any) -> float | None:
    """Says how many directions a matrix really uses: exp of the entropy of its singular values, as shares of 1.

    Args:
        matrix: Any matrix, such as a layer's weights.

    Returns:
        A number from 1 to the matrix's rank. It is None if all values are 0, or if one is not finite.

    Example:
        >>> round(effective_rank([[1, 0], [0, 1]]), 2)
        2.0
    """
    values = as_float64(matrix)
    if values.ndim != 2:
        raise ValueError(f"expected a matrix, not the shape {values.shape}")
    if not values.any() or not np.isfinite(values).all():
        return None
    singular = np.linalg.svd(values, compute_uv=False)
    shares = singular[singular > 0] / singular.sum()
    return float(np.exp(-(shares * np.log(shares)).sum()))


def effective_rank_change(base: Any, changed: Any) -> float | None:
    """Gives a changed matrix's effective rank over that of the original.

    Args:
        base: The original matrix.
        changed: The changed matrix, of the same shape.

    Returns:
        The ratio: 1 is no change, and under 1 a collapse. It is None if either has no effective rank.

    Example:
        >>> round(effective_rank_change([[1, 0], [0, 1]], [[1, 1], [1, 1]]), 2)
        0.5
    """
    first, second = as_float64(base), as_float64(changed)
    if first.shape != second.shape:
        raise ValueError(f"the two matrices differ in shape: {first.shape} and {second.shape}")
    before = effective_rank(first)
    after = before if np.array_equal(first, second) else effective_rank(second)
    return after / before if before and after else None
