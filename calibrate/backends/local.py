"""The local backend: decodes with transformers, doing no more work than the question needs.

The instructions that all prompts start with are run once. Prompts go in batches of like length, only the last
position gets logits, and a row leaves its batch as soon as its answer is known, often after the first pass.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from transformers import DynamicCache

from calibrate.backends.loading import context_length
from calibrate.backends.prompting import Prompter
from calibrate.backends.question import TOP_TOKENS, Answer, Question, Texts, Token
from calibrate.backends.shortcuts import take_shortcuts
from calibrate.backends.texts import batches_by_length
from calibrate.errors import Unavailable
from calibrate.verdicts import Cause, Usage

_LONGEST_ANSWER = 2048  # tokens, for a question that sets no cap


@dataclass
class _Row:
    """One answer in the making."""

    prompt: list[int]
    truncated: bool
    repeat: int
    ids: list[int] = field(default_factory=list)
    tokens: list[Token] = field(default_factory=list)
    unfed: list[int] = field(default_factory=list)  # chosen, but not yet run through the model
    text: str = ""
    cut_off: bool = False
    fault: str = ""

    def answer(self, question: Question) -> Answer:
        cause, usage = Cause.UNREADABLE if self.fault else None, Usage(len(self.prompt), len(self.ids))
        tokens = self.tokens if question.forced or question.parameters([]).get("logprobs") else []
        return Answer(self.text, tokens, question.forced, self.truncated, self.cut_off, cause, self.fault, usage)

    def choose(self, probabilities: torch.Tensor, temperature: float) -> int:
        """Picks the next token. A sample is seeded by the prompt and the repeat, so that a run can be made again."""
        if not temperature:
            return int(probabilities.argmax())
        running = (probabilities.log() / temperature).softmax(dim=0).cumsum(dim=0)
        drawn = random.Random(str((self.prompt, self.repeat, len(self.ids)))).random()
        return int(torch.searchsorted(running, drawn * running[-1]))


class LocalBackend:
    """Runs a loaded model. It decodes greedily, unless the question's request sets a `temperature`."""

    def __init__(
        self, model: Any, tokenizer: Any, context: int | None, batch_tokens: int, *, prefix_cache: bool
    ) -> None:
        self.model, self._tokenizer = model, tokenizer
        self._context = context_length(model, tokenizer, context)
        # Padding between the prefix and the item is harmless only where every layer attends to the whole past.
        layers = DynamicCache(config=model.config).layers
        plain = all(
            type(layer).__name__ == "DynamicLayer" or getattr(layer, "sliding_window", 0) > self._context
            for layer in layers
        )
        self._batch_tokens, self._prefix_cache = batch_tokens if plain else 0, prefix_cache and plain
        take_shortcuts(model, sees_whole_past=plain)
        self._prefixes: dict[tuple[int, ...], list[tuple[torch.Tensor, torch.Tensor]]] = {}
        ends = model.generation_config.eos_token_id
        self._ends = {*(ends if isinstance(ends, list) else [ends]), tokenizer.eos_token_id}

    def prompter(self, question: Question, count: int) -> Prompter:
        return Prompter(self._tokenizer, question, count, self._context - self._token_cap(question))

    def close(self) -> None:
        self._prefixes.clear()

    def _token_cap(self, question: Question) -> int:
        return question.token_cap or min(_LONGEST_ANSWER, self._context // 4)

    def ask(self, question: Question, items: Sequence[Texts], repeat: int = 0) -> list[Answer]:
        if not items:
            return []
        prompter = self.prompter(question, len(items[0]))
        rows = [_Row(*prompter.encode(texts), repeat) for texts in items]
        prefix = prompter.shared_prefix if self._prefix_cache else []
        if any(row.prompt[: len(prefix)] != prefix for row in rows):
            prefix = []
        words = {word: prompter.word_ids(word) for word in question.words}
        if question.forced and len({ids[0] for ids in words.values()}) < len(words):
            raise Unavailable(
                f"its tokenizer starts {' and '.join(words)} with the same token, so they cannot be compared"
            )
        with torch.inference_mode():
            for batch in batches_by_length([len(row.prompt) - len(prefix) for row in rows], self._batch_tokens):
                self._decode(question, words, prefix, [rows[place] for place in batch])
        return [row.answer(question) for row in rows]

    def _decode(self, question: Question, words: dict[str, list[int]], prefix: list[int], rows: list[_Row]) -> None:
        """Writes the answers of one batch, whose prompts all start with `prefix`."""
        suffixes = [row.prompt[len(prefix) :] for row in rows]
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
            probabilities = output.logits[:, -1].cpu().double().softmax(dim=-1)
            going = [
                place for place, row in enumerate(rows) if self._advance(row, probabilities[place], question, words)
            ]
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
        """Returns the prefix's keys and values for a batch of this size. They are worked out once."""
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

    def _advance(self, row: _Row, probabilities: torch.Tensor, question: Question, words: dict[str, list[int]]) -> bool:
        """Takes the row's next token. Returns whether it needs another pass."""
        if row.unfed:
            return True
        if probabilities.isnan().any():
            row.fault = "the model's logits are not numbers; try dtype float32"
            return False
        if question.forced and not row.ids:
            offered = {word: float(probabilities[ids[0]]) for word, ids in words.items()}
            text = max(offered, key=offered.__getitem__)
            row.unfed = list(words[text])
        else:
            chosen = row.choose(probabilities, question.request.get("temperature") or 0)
            if chosen in self._ends:
                return False
            top, offered = probabilities.topk(min(TOP_TOKENS, len(probabilities))).indices.tolist(), {}
            for token in dict.fromkeys([*top, *(ids[0] for ids in words.values())]):
                piece = self._tokenizer.decode([token])
                offered[piece] = offered.get(piece, 0.0) + float(probabilities[token])
            text, row.unfed = self._tokenizer.decode([*row.ids, chosen]), [chosen]
        row.ids += row.unfed
        row.tokens.append(Token(text[len(row.text) :], offered))
        row.text = text
        if question.is_done(text):
            return False
        if len(row.ids) >= self._token_cap(question):
            row.cut_off = not question.forced
            return False
        return True
