"""Takes NumPy arrays, lists and torch tensors of any precision alike."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def as_float64(values: Any) -> NDArray[np.float64]:
    return np.asarray(values.detach().cpu().double() if hasattr(values, "detach") else values, dtype=np.float64)


def real_positions(attention_mask: Any, shape: tuple[int, ...]) -> NDArray[np.bool_]:
    if attention_mask is None:
        return np.ones(shape, dtype=bool)
    mask = as_float64(attention_mask)
    if mask.shape != shape:
        raise ValueError(f"attention_mask has the shape {mask.shape}, but the tokens have {shape}")
    if not np.isin(mask, (0, 1)).all():
        raise ValueError("attention_mask must hold 1 for a real token and 0 for padding")
    return np.asarray(mask == 1)
