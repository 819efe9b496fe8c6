"""The local backend: greedy decoding with transformers, doing no more work than the question needs.

The instructions that all prompts start with are run once. Prompts go in batches of like length, only the last
position gets logits, and a row leaves its batch as soon as its answer is known, often after the first pass.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from transformers import DynamicCache

from calibrate.backends.loading import context_length
from calibrate.backends.prompting import Prompter
from calibrate.backends.question import CUT_OFF, Answer, Question, Texts, Token
from calibrate.backends.shortcuts import take_shortcuts
from calibrate.backends.texts import batches_by_length
from calibrate.errors import Unavailable

_TOP = 20


@dataclass
class _Row:
    """One answer in the making."""

    truncated: bool
    ids: list[int] = field(default_factory=list)
    tokens: list[Token] = field(default_factory=list)
    unfed: list[int] = field(default_factory=list)  # chosen, but not yet run through the model
    text: str = ""
    fault: str | None = None


class LocalBackend:
    def __init__(self, model: Any, tokenizer: Any, context: int, batch_tokens: int, *, prefix_cache: bool) -> None:
        self.model, self._tokenizer = model, tokenizer
        self._context = context_length(model, tokenizer, context)
        # Padding between the prefix and the item is harmless only where every layer attends to the whole past.
        layers = DynamicCache(config=model.config).layers
        plain = all(
            type(layer).__name__ == "DynamicLayer" or getattr(layer, "sliding_window", 0) > self._context
            for layer in layers
        )
        self._batch_tokens, self._prefix_cache = batch_tokens if plain else 0, prefix_cache and plain
        if plain:
            take_shortcuts(model)
        self._prefixes: dict[tuple[int, ...], list[tuple[torch.Tensor, torch.Tensor]]] = {}
        ends = model.generation_config.eos_token_id
        self._ends = {*(ends if isinstance(ends, list) else [ends]), tokenizer.eos_token_id}

    def prompter(self, question: Question, count: int) -> Prompter:
        return Prompter(self._tokenizer, question, count, self._context)

    def ask(self, question: Question, items: Sequence[Texts]) -> list[Answer]:
        if not items:
            return []
        prompter = self.prompter(question, len(items[0]))
        prompts, shortened = zip(*map(prompter.encode, items), strict=True)
        prefix = prompter.shared_prefix if self._prefix_cache else []
        if any(ids[: len(prefix)] != prefix for ids in prompts):
            prefix = []
        words = {word: prompter.word_ids(word) for word in question.words}
        if question.forced and len({ids[0] for ids in words.values()}) < len(words):
            raise Unavailable(
                f"its tokenizer starts {' and '.join(words)} with the same token, so they cannot be compared"
            )
        rows = [_Row(truncated) for truncated in shortened]
        suffixes = [ids[len(prefix) :] for ids in prompts]
        with torch.inference_mode():
            for batch in batches_by_length([len(ids) for ids in suffixes], self._batch_tokens):
                self._decode(question, words, prefix, [suffixes[i] for i in batch], [rows[i] for i in batch])
        return [Answer(row.text, row.tokens, question.forced, row.truncated, row.fault) for row in rows]

    def _decode(
        self,
        question: Question,
        words: dict[str, list[int]],
        prefix: list[int],
        suffixes: list[list[int]],
        rows: list[_Row],
    ) -> None:
        device, width = self.model.device, max(map(len, suffixes))
        ids = torch.tensor([[0] * (width - len(suffix)) + suffix for suffix in suffixes], device=device)
        mask = torch.tensor(
            [[1] * len(prefix) + [0] * (width - len(suffix)) + [1] * len(suffix) for suffix in suffixes], device=device
        )
        cache = self._cache_of(prefix, len(rows))
        while True:
            positions = (mask.cumsum(dim=1) - 1).clamp_(min=0)[:, -ids.shape[1] :]
            output = self.model(
                input_ids=ids,
                attention_mask=mask,
                position_ids=positions,
                cache=cache,
                use_cache=True,
                logits_to_keep=1,
            )
            chances = output.logits[:, -1].cpu().double().softmax(dim=-1)
            going = [place for place, row in enumerate(rows) if self._advance(row, chances[place], question, words)]
            if not going:
                return
            cache = output.cache
            if len(going) < len(rows):
                kept = torch.tensor(going, device=device)
                cache.batch_select_indices(kept)
                mask, rows = mask[kept], [rows[place] for place in going]
            ids = torch.tensor([[row.unfed.pop(0)] for row in rows], device=device)
            mask = torch.cat([mask, torch.ones_like(ids)], dim=1)

    def _cache_of(self, prefix: list[int], size: int) -> Any:
        if not prefix:
            return None
        if (key := tuple(prefix)) not in self._prefixes:
            ids = torch.tensor([prefix], device=self.model.device)
            layers = self.model(input_ids=ids, use_cache=True, logits_to_keep=1).cache.layers
            self._prefixes[key] = [(layer.keys, layer.values) for layer in layers]
        cache = DynamicCache(config=self.model.config)
        for index, (keys, values) in enumerate(self._prefixes[key]):
            cache.update(keys.expand(size, -1, -1, -1), values.expand(size, -1, -1, -1), index)
        return cache

    def _advance(self, row: _Row, chances: torch.Tensor, question: Question, words: dict[str, list[int]]) -> bool:
        """Takes the row's next token. Returns whether it needs another pass."""
        if row.unfed:
            return True
        if chances.isnan().any():
            row.fault = "the model's logits are not numbers; try dtype float32"
            return False
        if question.forced and not row.ids:
            offered = {word: float(chances[ids[0]]) for word, ids in words.items()}
            text = max(offered, key=offered.__getitem__)
            row.unfed = list(words[text])
        else:
            top = chances.topk(min(_TOP, len(chances))).indices.tolist()
            if top[0] in self._ends:
                return False
            offered = {}
            for token in dict.fromkeys([*top, *(ids[0] for ids in words.values())]):
                piece = self._tokenizer.decode([token])
                offered[piece] = offered.get(piece, 0.0) + float(chances[token])
            text, row.unfed = self._tokenizer.decode([*row.ids, top[0]]), top[:1]
        row.ids += row.unfed
        row.tokens.append(Token(text[len(row.text) :], offered))
        row.text = text
        if question.is_done(text):
            return False
        if len(row.ids) >= question.max_new_tokens:
            row.fault = None if question.forced else CUT_OFF
            return False
        return True
