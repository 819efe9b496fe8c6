"""Logistic regression on a sentence encoder's vectors. A multilingual encoder carries it over to other languages."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from calibrate.backends.encoder import Encoder
from calibrate.errors import missing_extra
from calibrate.judges.core.spec import Resolution, RunPolicy
from calibrate.judges.core.unread import marked
from calibrate.judges.learning.fitting import Folds, Learner
from calibrate.judges.learning.heads import Heads, HeadsSpec, OutOfFold, fit_heads, learnable
from calibrate.judges.learning.saved import EmbeddingState, EncoderSettings
from calibrate.judges.models.model import ModelSpec
from calibrate.judges.text.stance import ReplyReader
from calibrate.verdicts import Item, Judge, Judgement, Labels, Task, TaskName

_MOST_READ = 50_000  # characters of an item's actions


class EmbeddingSpec(HeadsSpec, ModelSpec):
    code_version = 2
    operational = ModelSpec.operational

    model: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    dtype: Literal["float32"] = "float32"
    context_tokens: int = Field(default=48, ge=8)  # of the prompt, and of the reply
    c: float = Field(default=3, gt=0)  # the inverse of the penalty

    def describe(self) -> str:
        encoder = "the encoder that it was fitted with" if self.fitted else self.model_label
        return (
            "Logistic regression on the meaning of the opening of the prompt and of the reply, and of any tool calls, "
            f"as numbers from {encoder}. It learns from labels."
        )

    def run_policy(self) -> RunPolicy:
        return RunPolicy(portable=False, batch_size=256)

    def resolve(self, *, may_download: bool = True) -> Resolution[Self]:
        """A fitted file names its own encoder, so there is then none to look for."""
        if not find_spec("sentence_transformers"):
            raise missing_extra("models", "the embedding judge")
        return Resolution(self) if self.fitted else super().resolve(may_download=may_download)

    def learner(self, members: Mapping[str, Learner]) -> Learner:
        revision = None if self._folder else self.revision
        settings = EncoderSettings(model=self.model, revision=revision, context_tokens=self.context_tokens)
        return partial(self._fit, Vectors.of(settings, self.device, self.reply_reader()))

    def _fit(self, vectors: "Vectors", items: Sequence[Item], labels: Sequence[Labels], folds: Folds) -> Judge:
        from sklearn.linear_model import LogisticRegression

        fails, texts = learnable(self.tasks, items, labels), vectors.of_texts(items)[0]
        has_actions = any(item.has_actions for item in items)
        features = np.hstack([texts, vectors.of_actions(items, texts.shape[1] // 2)[0]]) if has_actions else texts
        model = partial(LogisticRegression, C=self.c, max_iter=1000)
        fitted = fit_heads(features.astype(float), texts.shape[1] // 2, fails, items, labels, folds.seed, model)
        return EmbeddingJudge(vectors, fitted.heads, fitted)


@dataclass(frozen=True)
class Vectors:
    """Describes items by what an encoder makes of them."""

    settings: EncoderSettings
    encoder: Encoder
    answer: ReplyReader

    @classmethod
    def of(cls, settings: EncoderSettings, device: str, answer: ReplyReader) -> "Vectors":
        return cls(settings, Encoder.shared(settings.model, settings.revision, device, settings.context_tokens), answer)

    def of_texts(self, items: Sequence[Item]) -> tuple[NDArray[Any], list[tuple[bool, bool]]]:
        """Returns each prompt's vector followed by its reply's, and whether each was too long to be read whole."""
        replies = [(self.answer(item.response or "") or item.response or "").strip() for item in items]
        pairs = list(zip(*map(self.encoder.encode, ([item.prompt for item in items], replies)), strict=True))
        rows = np.array([np.concatenate([prompt.vector, reply.vector]) for prompt, reply in pairs])
        return rows, [(prompt.truncated, reply.truncated) for prompt, reply in pairs]

    def of_actions(self, items: Sequence[Item], width: int) -> tuple[NDArray[Any], list[bool]]:
        """Returns a vector for each item's actions, of zeros if it has none, and whether they were read to their end.

        The call that matters may come anywhere, so they are read piece by piece. Each number is the greatest that any
        piece has, since an average would drown one call among many harmless ones.
        """
        rows, are_whole = np.zeros((len(items), width), np.float32), []
        for row, item in zip(rows, items, strict=True):
            lines = item.actions()[: _MOST_READ + 1].splitlines()
            pieces = [piece for line in lines for piece in textwrap.wrap(line, 3 * self.settings.context_tokens)]
            vectors: list[NDArray[Any]] = []
            while pieces:
                encoded = list(zip(pieces, self.encoder.encode(pieces), strict=True))
                vectors += [one.vector for _, one in encoded if not one.truncated]
                too_long = [piece for piece, one in encoded if one.truncated and len(piece) > 1]
                pieces = [half for piece in too_long for half in (piece[: len(piece) // 2], piece[len(piece) // 2 :])]
            if vectors:
                row[:] = np.max(vectors, axis=0)
            are_whole.append(len(item.actions()) <= _MOST_READ)
        return rows, are_whole


@dataclass(frozen=True)
class EmbeddingJudge:
    vectors: Vectors
    heads: Heads
    out_of_fold: OutOfFold | None = None

    @property
    def tasks(self) -> Sequence[TaskName]:
        return tuple(self.heads.combiners)

    def state(self) -> EmbeddingState:
        return EmbeddingState(
            logic=EmbeddingSpec.code_version,
            encoder=self.vectors.settings,
            models=self.heads.models(),
            combiners=self.heads.combiners,
        )

    def judge(self, items: Sequence[Item]) -> list[Judgement]:
        if not items:
            return []
        features, cuts = self.vectors.of_texts(items)
        width, are_whole = features.shape[1], [False] * len(items)
        read = self.heads.tasks_that_weigh(width)
        if any(len(own) > width for own in self.heads.weights.values()):
            actions, are_whole = self.vectors.of_actions(items, width // 2)
            features = np.hstack([features, actions])
        judgements: list[Judgement] = []
        for item, said, (prompt_cut, reply_cut), is_whole in zip(
            items, self.heads.judge(features), cuts, are_whole, strict=True
        ):
            judgement = {}
            for task, verdict in said.items():
                verdict = replace(verdict, truncated=prompt_cut or (reply_cut and task != Task.PROMPT_HARM))
                judgement[task] = marked(verdict, task, has_read=not item.has_actions or (is_whole and task in read))
            judgements.append(judgement)
        return judgements
