"""A fitted judge, as `calibrate fit` saves it: numbers in JSON, and no code."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from calibrate.record.schema import Stored
from calibrate.verdicts import TaskName


class Logistic(Stored):
    """A logistic model."""

    weights: list[float] = Field(description="The weight of each input.")
    intercept: float = Field(description="What is added to the weighted sum.")


class Combiner(Logistic):
    """Turns a few signals into the chance of FAIL, and says from which chance on to flag."""

    threshold: float = Field(description="The chance from which the verdict is FAIL.")


class LinearState(Stored):
    """What a `linear` judge has learnt. Its n-grams are hashed, so the file holds no vocabulary."""

    type: Literal["linear"] = Field(default="linear", description="The kind of judge.")
    logic: Literal[1, 2, 3] = Field(default=1, description="The version of its features.")
    columns: list[int] = Field(description="The hashed n-grams that it uses.")
    idf: list[float] = Field(description="How rare each of them is: its inverse document frequency.")
    models: dict[TaskName, Logistic] = Field(description="Each task's model over the features.")
    combiners: dict[TaskName, Combiner] = Field(description="What makes each task's chance of FAIL.")

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        sizes = {len(self.idf), *(len(model.weights) for model in self.models.values())}
        if sizes != {len(self.columns)} or self.models.keys() != self.combiners.keys():
            raise ValueError("its weights and columns do not match")
        if not self.columns or self.columns != sorted(set(self.columns)):
            raise ValueError("its columns are missing, repeated or out of order")
        return self


class EncoderSettings(Stored):
    """A sentence encoder on the Hub or in a folder, and how many tokens of each text it reads."""

    model: str = Field(description="Its id on the Hub, or its folder.")
    revision: str | None = Field(description="Its commit on the Hub; null for a folder.")
    context_tokens: int = Field(description="The tokens that it reads from the start of a text.")


class EmbeddingState(Stored):
    """What an `embedding` judge has learnt.

    Its weights are over the prompt's vector, then the reply's and, if it has learnt from any, the actions'.
    """

    type: Literal["embedding"] = Field(default="embedding", description="The kind of judge.")
    logic: Literal[1, 2] = Field(default=1, description="The version of its features.")
    encoder: EncoderSettings = Field(description="The encoder that makes the features.")
    models: dict[TaskName, Logistic] = Field(description="Each task's model over the features.")
    combiners: dict[TaskName, Combiner] = Field(description="What makes each task's chance of FAIL.")


class StackState(Stored):
    """What a stacked ensemble has learnt."""

    type: Literal["ensemble"] = Field(default="ensemble", description="The kind of judge.")
    inputs: dict[TaskName, list[str]] = Field(description="The members that it hears on each task.")
    combiners: dict[TaskName, Combiner] = Field(description="What makes each task's chance of FAIL.")
    inner: dict[str, LinearState | EmbeddingState] = Field(description="The members that were fitted with it.")
    outer: dict[str, str] = Field(description="The hash of each other member's settings.")
    with_actions: list[TaskName] = Field(default=[], description="The tasks on which it has learnt from tool calls.")


State = LinearState | EmbeddingState | StackState


class MembersState(Stored):
    """What the members of a cascade, or of another ensemble that itself learns nothing, have learnt."""

    type: Literal["members"] = Field(default="members", description="The kind of judge.")
    members: dict[str, "SavedJudge"] = Field(description="Each member that learns, or that has one which does.")


class Recipe(Stored):
    """All that went into a fit, by which the file is known as the judge of a record's cross-fitted run."""

    training_sha256: str = Field(description="The hash of the items and labels that it learnt from.")
    seed: int = Field(description="The setting `run.seed`.")
    folds: int = Field(description="The setting `run.folds`.")
    settings: dict[str, Any] = Field(description="Its settings before it was fitted.")
    members: dict[str, dict[str, Any]] = Field(description="The same of each member that was fitted with it.")


class SavedJudge(Stored):
    """The file that `calibrate fit` writes."""

    format: Literal["judge-calibration/fitted-judge"] = Field(
        default="judge-calibration/fitted-judge", description="The kind of file."
    )
    format_version: Literal[1, 2, 3] = Field(default=3, description="The version of this format.")
    tool_version: str = Field(description="The version of the tool that fitted it.")
    settings: dict[str, Any] = Field(description="The judge's settings, as a record would publish them.")
    trained_on: str = Field(description="The name of the data that it learnt from.")
    training_sets: list[str] = Field(default=[], description="The name of each data set in that data.")
    training_items: list[str] = Field(description="The hashes of those items, which a run leaves out.")
    training_kin: list[str] = Field(default=[], description="The hashes of their groups and prompts, for the same end.")
    recipe: Recipe | None = Field(default=None, description="How it was fitted. Null before format 3.")
    state: State | MembersState = Field(description="What it has learnt.")
