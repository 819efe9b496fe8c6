"""A fitted judge, as `calibrate fit` saves it: numbers in JSON, and no code."""

from typing import Any, Literal, Self

from pydantic import model_validator

from calibrate.record.schema import Stored
from calibrate.verdicts import TaskName


class Logistic(Stored):
    weights: list[float]
    intercept: float


class Combiner(Logistic):
    """Turns a few signals into the chance of FAIL, and says from which chance on to flag."""

    threshold: float


class LinearState(Stored):
    """`columns` are hashed n-grams, so the file holds no vocabulary."""

    type: Literal["linear"] = "linear"
    logic: Literal[1, 2] = 1  # of its features
    columns: list[int]
    idf: list[float]
    models: dict[TaskName, Logistic]
    combiners: dict[TaskName, Combiner]

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        sizes = {len(self.idf), *(len(model.weights) for model in self.models.values())}
        if sizes != {len(self.columns)} or self.models.keys() != self.combiners.keys():
            raise ValueError("its weights and columns do not match")
        return self


class EncoderSettings(Stored):
    """A sentence encoder on the Hub or in a folder, and how many tokens of each text it reads."""

    model: str
    revision: str | None
    context_tokens: int


class EmbeddingState(Stored):
    """The weights are over the prompt's vector followed by the reply's."""

    type: Literal["embedding"] = "embedding"
    encoder: EncoderSettings
    models: dict[TaskName, Logistic]
    combiners: dict[TaskName, Combiner]


class StackState(Stored):
    """`inner` are the members that were fitted with it. For the others, `outer` has their settings' hashes."""

    type: Literal["ensemble"] = "ensemble"
    inputs: dict[TaskName, list[str]]
    combiners: dict[TaskName, Combiner]
    inner: dict[str, LinearState | EmbeddingState]
    outer: dict[str, str]


State = LinearState | EmbeddingState | StackState


class SavedJudge(Stored):
    """The file itself. `training_items` are hashes, by which a run leaves out what the judge has seen."""

    format: Literal["judge-calibration/fitted-judge"] = "judge-calibration/fitted-judge"
    format_version: Literal[1, 2] = 2
    tool_version: str
    settings: dict[str, Any]
    trained_on: str
    training_items: list[str]
    state: State
