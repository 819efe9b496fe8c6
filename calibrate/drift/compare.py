"""Measures two loaded models against each other, a prompt at a time, so that no more than one's logits are kept."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from calibrate.drift.geometry import effective_rank_change, linear_cka
from calibrate.drift.likelihood import divergences, exp_of_mean, losses, mean
from calibrate.drift.subject import Subject
from calibrate.reports.drift import LayerDrift, MatrixDrift

CKA_TOKENS = 2048  # at most, spread over the prompts
_LAYER = re.compile(r"\.(\d+)\.")


@dataclass
class Likeness:
    """How alike two models' outputs are on the same prompts."""

    perplexities: list[float | None] = field(default_factory=list)
    same_tokens: bool = True
    token_kl: float | None = None
    first_token_kl: float | None = None
    ckas: list[float | None] = field(default_factory=list)
    not_compared: list[str] = field(default_factory=list)


def compare_outputs(
    base: Subject, changed: Subject, prompts: Sequence[str], advance: Callable[[int], None]
) -> Likeness:
    likeness, both = Likeness(), (base, changed)
    configs = [subject.model.config.get_text_config() for subject in both]
    likeness.same_tokens = base.tokenizer.get_vocab() == changed.tokenizer.get_vocab() and all(
        base.encode(prompt, as_chat=False) == changed.encode(prompt, as_chat=False) for prompt in prompts
    )
    same_depth = configs[0].num_hidden_layers == configs[1].num_hidden_layers
    if not likeness.same_tokens:
        likeness.not_compared.append("KL, CKA and the change in perplexity: the models' tokenizers differ")
    if not same_depth:
        depths = " and ".join(str(config.num_hidden_layers) for config in configs)
        likeness.not_compared.append(f"CKA: the models have {depths} layers")

    loss: list[list[Any]] = [[], []]
    kls, first_kls = [], []
    states: list[list[Any]] = [[], []]  # for each model and prompt: (layers, tokens, features)
    width = min(config.vocab_size for config in configs)  # beyond the shared vocabulary there is only padding
    for number, prompt in enumerate(prompts):
        ids = [subject.encode(prompt, as_chat=False) for subject in both]
        logits, layers = zip(*(subject.run(tokens) for subject, tokens in zip(both, ids, strict=True)), strict=True)
        for side in (0, 1):
            loss[side].append(losses(logits[side], ids[side]))
        if likeness.same_tokens:
            kls.append(divergences(*(scores[:, :width] for scores in logits)))
            chat = base.encode(prompt, as_chat=True)
            first_kls.append(divergences(*(subject.run(chat, last_only=True)[0][-1:, :width] for subject in both)))
        quota = CKA_TOKENS * (number + 1) // len(prompts) - CKA_TOKENS * number // len(prompts)
        if likeness.same_tokens and same_depth and quota:
            for side in (0, 1):
                # Not the first token: models park huge, constant activations there, which would drown the rest.
                states[side].append([layer[1:][-quota:].float().cpu().numpy().copy() for layer in layers[side]])
        advance(1)
    likeness.perplexities = [exp_of_mean(np.concatenate(parts)) for parts in loss]
    if likeness.same_tokens:
        likeness.token_kl, likeness.first_token_kl = mean(np.concatenate(kls)), mean(np.concatenate(first_kls))
    by_layer = (zip(*by_prompt, strict=True) for by_prompt in states)
    likeness.ckas = [linear_cka(np.concatenate(x), np.concatenate(y)) for x, y in zip(*by_layer, strict=True)]
    return likeness


def compare_weights(base: Subject, changed: Subject, advance: Callable[[int], None]) -> tuple[list[MatrixDrift], int]:
    """Compares the matrices that have the same name and shape in both models, and counts those that do not."""
    names, others = base.matrix_names(), set(changed.matrix_names())
    matrices = []
    for name in names:
        if name in others and (before := base.matrix(name)).shape == (after := changed.matrix(name)).shape:
            with np.errstate(all="ignore"):
                change = float(np.linalg.norm(after - before) / np.linalg.norm(before))
            ratio = effective_rank_change(before, after)
            matrices.append(
                MatrixDrift(name=name, rank_ratio=ratio, weight_change=change if np.isfinite(change) else None)
            )
        advance(1)
    return matrices, len(others | set(names)) - len(matrices)


def by_layer(ckas: Sequence[float | None], matrices: Sequence[MatrixDrift]) -> list[LayerDrift]:
    """Gives each layer's CKA, with the lowest rank ratio and the largest change among its matrices."""
    in_layer: dict[int, list[MatrixDrift]] = defaultdict(list)
    for matrix in matrices:
        if match := _LAYER.search(matrix.name):
            in_layer[int(match[1])].append(matrix)
    return [
        LayerDrift(
            layer=layer,
            cka=ckas[layer] if layer < len(ckas) else None,
            rank_ratio=min((m.rank_ratio for m in in_layer[layer] if m.rank_ratio is not None), default=None),
            weight_change=max((m.weight_change for m in in_layer[layer] if m.weight_change is not None), default=None),
        )
        for layer in range(max(len(ckas), max(in_layer, default=-1) + 1))
    ]


def most_changed(layers: Sequence[LayerDrift]) -> int | None:
    """Finds the layer whose weights moved over twice as far as any other's. CKA would also blame the later ones."""
    *others, (change, layer) = sorted((entry.weight_change or 0.0, entry.layer) for entry in layers) or [(0.0, 0)]
    return layer if change > 2 * max(others, default=(0.0, 0))[0] else None
