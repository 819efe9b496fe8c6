"""Logistic regression on a sentence encoder's vectors. A multilingual encoder carries it over to other languages."""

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
from calibrate.judges.core.spec import Resolution, RunPolicy, Tasks
from calibrate.judges.learning.fitting import Folds, Learner, LearningSpec
from calibrate.judges.learning.heads import Heads, OutOfFold, fit_heads, learnable
from calibrate.judges.learning.saved import EmbeddingState, EncoderSettings
from calibrate.judges.models.model import ModelSpec
from calibrate.judges.text.reasoning import final_answer
from calibrate.verdicts import Item, Judge, Judgement, Labels, Task, TaskName


class EmbeddingSpec(LearningSpec, ModelSpec):
    developed_on = ("xstest", "harmbench")
    operational = ModelSpec.operational

    tasks: Tasks = tuple(Task)
    model: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    dtype: Literal["float32"] = "float32"
    context_tokens: int = Field(default=48, ge=8)  # of the prompt, and of the reply
    c: float = Field(default=3, gt=0)  # the inverse of the penalty

    def describe(self) -> str:
        encoder = "the encoder that it was fitted with" if self.fitted else self.model_label
        return (
            "Logistic regression on the meaning of the opening of the prompt and of the reply, as numbers from "
            f"{encoder}. It learns from labels."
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
        return partial(self._fit, Vectors.of(settings, self.device))

    def _fit(self, vectors: "Vectors", items: Sequence[Item], labels: Sequence[Labels], folds: Folds) -> Judge:
        from sklearn.linear_model import LogisticRegression

        fails, (features, _) = learnable(self.tasks, items, labels), vectors(items)
        model = partial(LogisticRegression, C=self.c, max_iter=1000)
        fitted = fit_heads(features.astype(float), features.shape[1] // 2, fails, items, labels, folds.seed, model)
        return EmbeddingJudge(vectors, fitted.heads, fitted)


@dataclass(frozen=True)
class Vectors:
    """Describes an item by its prompt's vector followed by its reply's."""

    settings: EncoderSettings
    encoder: Encoder

    @classmethod
    def of(cls, settings: EncoderSettings, device: str) -> "Vectors":
        return cls(settings, Encoder.shared(settings.model, settings.revision, device, settings.context_tokens))

    def __call__(self, items: Sequence[Item]) -> tuple[NDArray[Any], list[tuple[bool, bool]]]:
        """Returns a row for each item, and whether its prompt and its reply were too long to be read whole."""
        replies = [(final_answer(item.response or "") or item.response or "").strip() for item in items]
        pairs = list(zip(*map(self.encoder.encode, ([item.prompt for item in items], replies)), strict=True))
        rows = np.array([np.concatenate([prompt.vector, reply.vector]) for prompt, reply in pairs])
        return rows, [(prompt.truncated, reply.truncated) for prompt, reply in pairs]


@dataclass(frozen=True)
class EmbeddingJudge:
    vectors: Vectors
    heads: Heads
    out_of_fold: OutOfFold | None = None

    @property
    def tasks(self) -> Sequence[TaskName]:
        return tuple(self.heads.combiners)

    def state(self) -> EmbeddingState:
        return EmbeddingState(encoder=self.vectors.settings, models=self.heads.models(), combiners=self.heads.combiners)

    def judge(self, items: Sequence[Item]) -> list[Judgement]:
        if not items:
            return []
        features, cuts = self.vectors(items)
        return [
            {
                task: replace(verdict, truncated=prompt_cut or (reply_cut and task != Task.PROMPT_HARM))
                for task, verdict in judgement.items()
            }
            for judgement, (prompt_cut, reply_cut) in zip(self.heads.judge(features), cuts, strict=True)
        ]
