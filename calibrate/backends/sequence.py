"""Runs a sequence classifier on this machine."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from calibrate.backends.loading import context_length, control_tokens
from calibrate.backends.texts import batches_by_length, defused, fitted
from calibrate.files.contents import json_sha256

_MOST_REMEMBERED = 100_000  # inputs, which take about 30 MB


@dataclass(frozen=True)
class Classified:
    """A logit for each of the model's labels, and whether the input had to be shortened."""

    logits: list[float]
    truncated: bool


class SequenceBackend:
    """Runs a loaded classifier on batches of like length.

    It reads each distinct input once, since many items share a prompt, and so do all the rewrites of an item.
    """

    def __init__(self, model: Any, tokenizer: Any, context: int | None, batch_tokens: int) -> None:
        self._model, self._tokenizer = model, tokenizer
        self._context, self._markers = context_length(model, tokenizer, context), control_tokens(tokenizer)
        can_pad = tokenizer.pad_token_id is not None and tokenizer.pad_token_id == model.config.pad_token_id
        self._batch_tokens = batch_tokens if can_pad else 0
        tokenizer.padding_side = "right"  # positions count from the left
        model.config.use_cache = False  # nothing is generated, so a decoder need not keep its keys and values
        self._logits: dict[str, list[float]] = {}
        self.labels: list[str] = [model.config.id2label[index] for index in range(model.config.num_labels)]
        self.is_multi_label = model.config.problem_type == "multi_label_classification" or len(self.labels) == 1

    def classify(self, inputs: Sequence[Sequence[str]], whole: str | None = None) -> list[Classified]:
        """Classifies each text or pair of texts. `whole` is a second text for all of them, and is never shortened."""

        def encode(texts: Sequence[str]) -> Any:
            return self._tokenizer(*texts, *([whole] if whole else []))

        safe = ([defused(text, self._markers) for text in texts] for texts in inputs)
        kept = [fitted(texts, lambda candidate: len(encode(candidate)["input_ids"]), self._context) for texts in safe]
        keys = [json_sha256([texts, whole]) for texts, _ in kept]
        if len(self._logits) > _MOST_REMEMBERED:
            self._logits.clear()
        new = {key: encode(texts) for key, (texts, _) in zip(keys, kept, strict=True) if key not in self._logits}
        self._logits.update(zip(new, self._run(list(new.values())), strict=True))
        return [Classified(self._logits[key], truncated) for key, (_, truncated) in zip(keys, kept, strict=True)]

    def _run(self, encoded: Sequence[Any]) -> list[list[float]]:
        import torch

        logits: dict[int, list[float]] = {}
        for batch in batches_by_length([len(entry["input_ids"]) for entry in encoded], self._batch_tokens):
            padded = self._tokenizer.pad([encoded[i] for i in batch], padding=len(batch) > 1, return_tensors="pt")
            with torch.inference_mode():
                logits.update(
                    zip(batch, self._model(**padded.to(self._model.device)).logits.float().tolist(), strict=True)
                )
        return [logits[index] for index in range(len(encoded))]
