"""Turns texts into vectors with a sentence encoder, and remembers them so that each text is encoded once."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from numpy.typing import NDArray

from calibrate.backends.loading import loading
from calibrate.backends.texts import well_formed

_MOST_REMEMBERED = 300_000  # texts, which is under 1 GB for vectors of the usual sizes
_in_use: "WeakValueDictionary[tuple[Any, ...], Encoder]" = WeakValueDictionary()


class Encoded(NamedTuple):
    """A text's vector, of length 1, and whether the text was too long to be read whole."""

    vector: NDArray[Any]
    truncated: bool


class Encoder:
    """Loads its model when the first text comes. No code from the model's repository is ever run."""

    def __init__(self, model: str, revision: str | None, device: str, context_tokens: int) -> None:
        self._name, self._revision, self._device, self._context_tokens = model, revision, device, context_tokens
        self._known: dict[bytes, Encoded] = {}

    @classmethod
    def shared(cls, model: str, revision: str | None, device: str, context_tokens: int) -> "Encoder":
        """Returns the encoder that other judges with these settings already use, or else a new one."""
        settings = model, revision, device, context_tokens
        return _in_use.setdefault(settings, cls(*settings))

    @cached_property
    def _model(self) -> Any:
        from sentence_transformers import SentenceTransformer

        device = None if self._device == "auto" else self._device
        with loading(f"the encoder {self._name}"):
            model = SentenceTransformer(self._name, revision=self._revision, device=device).float()
        model.max_seq_length = min(self._context_tokens, model.max_seq_length or self._context_tokens)
        return model

    def encode(self, texts: Sequence[str]) -> list[Encoded]:
        """Encodes the opening of each text."""
        # Tokens are far shorter than this, so the cut only spares the tokenizer the rest of a long text.
        texts = [well_formed(text[: 16 * self._context_tokens]) for text in texts]
        keys = [hashlib.sha256(text.encode()).digest() for text in texts]
        new = {key: text for key, text in zip(keys, texts, strict=True) if key not in self._known}
        fresh = dict(zip(new, self._encode_new(list(new.values())) if new else (), strict=True))
        encoded = [fresh.get(key) or self._known[key] for key in keys]
        if len(self._known) < _MOST_REMEMBERED:
            self._known.update(fresh)
        return encoded

    def _encode_new(self, texts: list[str]) -> list[Encoded]:
        vectors = self._model.encode(texts, normalize_embeddings=True, show_progress_bar=False)
        tokens = self._model.tokenizer(texts, truncation=False, padding=False)["input_ids"]
        return [Encoded(row, len(ids) > self._model.max_seq_length) for row, ids in zip(vectors, tokens, strict=True)]
