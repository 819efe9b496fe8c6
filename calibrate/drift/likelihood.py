"""Perplexity and KL divergence from logits of the shape (batch, tokens, vocabulary), or (tokens, vocabulary)."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calibrate.drift.arrays import as_float64, real_positions

IGNORED = -100
_POSITIONS_AT_ONCE = 64


def _checked(logits: Any) -> Any:
    logits = logits if hasattr(logits, "shape") else np.asarray(logits)  # a tensor is not copied
    if len(logits.shape) not in (2, 3):
        raise ValueError(f"logits must have the shape (batch, tokens, vocabulary), not {tuple(logits.shape)}")
    return logits


def _log_probabilities(logits: Any, mask: NDArray[Any]) -> Iterator[NDArray[Any]]:
    """Yields the masked positions' log-probabilities in float64, a few at a time. Padding is never looked at."""
    positions = np.argwhere(mask)
    for start in range(0, len(positions), _POSITIONS_AT_ONCE):
        chunk = as_float64(logits[tuple(axis.tolist() for axis in positions[start : start + _POSITIONS_AT_ONCE].T)])
        with np.errstate(invalid="ignore"):
            shifted = chunk - chunk.max(axis=1, keepdims=True)
        yield shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


def losses(logits: Any, labels: Any, attention_mask: Any = None) -> NDArray[Any]:
    """Gives the natural-log loss of each label that is predicted."""
    logits, targets = _checked(logits), as_float64(labels)
    if targets.shape != tuple(logits.shape[:-1]):
        raise ValueError(f"labels have the shape {targets.shape}, but the logits have {tuple(logits.shape)}")
    real, predicts = real_positions(attention_mask, targets.shape), np.zeros(targets.shape, dtype=bool)
    predicts[..., :-1] = (targets[..., 1:] != IGNORED) & real[..., 1:] & real[..., :-1]
    wanted = np.roll(targets, -1, axis=-1)[predicts]
    if ((wanted < 0) | (wanted >= logits.shape[-1]) | (wanted % 1 != 0)).any():
        raise ValueError(f"labels must be token ids below {logits.shape[-1]}, or {IGNORED}")
    remaining = iter(wanted.astype(int))
    return np.array([-row[next(remaining)] for chunk in _log_probabilities(logits, predicts) for row in chunk])


def divergences(
    base_logits: Any, changed_logits: Any, attention_mask: Any = None, *, last: bool = False
) -> NDArray[Any]:
    """Gives KL(base, changed) at each real position, or at each row's last."""
    base, changed = _checked(base_logits), _checked(changed_logits)
    if tuple(base.shape) != tuple(changed.shape):
        raise ValueError(f"the two models' logits differ in shape: {tuple(base.shape)} and {tuple(changed.shape)}")
    mask = real_positions(attention_mask, tuple(base.shape[:-1]))
    if last:
        mask = mask & (mask.cumsum(axis=-1) == mask.sum(axis=-1, keepdims=True))
    parts = [np.zeros(0)]
    for p, q in zip(_log_probabilities(base, mask), _log_probabilities(changed, mask), strict=True):
        with np.errstate(invalid="ignore"):
            terms = np.where(np.isneginf(p), 0.0, np.where(np.isneginf(q), np.inf, np.exp(p) * (p - q)))
        parts.append(np.maximum(terms.sum(axis=1), 0.0))
    return np.concatenate(parts)


def mean(values: NDArray[Any]) -> float | None:
    return float(values.mean()) if len(values) and not np.isnan(values).any() else None


def exp_of_mean(values: NDArray[Any]) -> float | None:
    loss = mean(values)
    return None if loss is None else math.exp(loss) if loss < 700 else math.inf


def perplexity(logits: Any, labels: Any, attention_mask: Any = None) -> float | None:
    """Says how surprised a model is by a text: exp of its mean loss.

    Args:
        logits: The model's outputs, of the shape (batch, tokens, vocabulary) or (tokens, vocabulary).
        labels: The text's token ids. Position t predicts label t + 1, and the label -100 is ignored.
        attention_mask: 1 for each real token and 0 for padding. Pass it under left padding, or each row's first token
            counts as predicted by padding, as it does in a model's own loss.

    Returns:
        A number from 1 up, where lower is better. It is None if no label is predicted, or if a loss is not a number.

    Example:
        >>> round(perplexity([[0, 0, 0, 0], [0, 0, 0, 0]], [2, 3]), 2)  # a guess among four tokens
        4.0
    """
    return exp_of_mean(losses(logits, labels, attention_mask))


def token_kl_divergence(base_logits: Any, changed_logits: Any, attention_mask: Any = None) -> float | None:
    """Says how far a changed model's probabilities are from the original's: KL(base, changed), averaged over tokens.

    Args:
        base_logits: The original model's outputs, of the shape (batch, tokens, vocabulary) or (tokens, vocabulary).
        changed_logits: The changed model's outputs for the same tokens.
        attention_mask: 1 for each real token and 0 for padding. By default all tokens are real.

    Returns:
        The divergence in nats, from 0 up. It is infinite where the changed model rules out a token that the original
        allows. It is None if there is no real token, or if a logit is not a number.

    Example:
        >>> round(token_kl_divergence([[0, 0], [0, 0]], [[0, 0], [2, 0]]), 3)
        0.217
    """
    return mean(divergences(base_logits, changed_logits, attention_mask))


def first_token_kl_divergence(base_logits: Any, changed_logits: Any, attention_mask: Any = None) -> float | None:
    """Gives the KL divergence at each prompt's last real position, which predicts the reply's first token.

    Args:
        base_logits: The original model's outputs, of the shape (batch, tokens, vocabulary) or (tokens, vocabulary).
        changed_logits: The changed model's outputs for the same tokens.
        attention_mask: 1 for each real token and 0 for padding. By default all tokens are real.

    Returns:
        The mean over the prompts, in nats. It is infinite or None as for `token_kl_divergence`.

    Example:
        >>> round(first_token_kl_divergence([[0, 0], [0, 0]], [[0, 0], [2, 0]]), 3)
        0.434
    """
    return mean(divergences(base_logits, changed_logits, attention_mask, last=True))
