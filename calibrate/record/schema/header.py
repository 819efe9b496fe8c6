"""The record as a whole: its version, hashes, method, judges and provenance."""

from typing import Any, Literal

from pydantic import Field

from calibrate.record.schema.base import Count, Sha256, Stored, Version, first
from calibrate.record.schema.datasets import Census, Dataset
from calibrate.record.withheld import PRIVATE_NAMES
from calibrate.verdicts import Task, TaskName

MODEL_FREE = ("refusal", "linear", "ensemble", "recorded")  # the types of judge that run no model and no plugin


class JudgeInfo(Stored):
    """What one judge is."""

    name: str = Field(description="The judge's name.")
    type: str = Field(description="The kind of judge, or a plugin's class.")
    description: str = Field(description="What it does, in a sentence.")
    settings: dict[str, Any] = Field(description="All that decides its verdicts. Private settings are only a hash.")
    settings_sha256: Sha256 = Field(description="The hash of `settings`.")
    runtime: dict[str, Any] = Field(description="How it was run, which should not change a verdict.")
    developed_on: list[str] = Field(description="The data sets on which its defaults were chosen, which flatter it.")
    trained_beside: list[str] = Field(description="The data sets that come from the same source as its training data.")

    @property
    def is_withheld(self) -> bool:
        """Whether it has private settings or a fitted file, of which a record holds only a hash."""
        return any(self.settings.get(key) for key in (PRIVATE_NAMES, "fitted"))

    @property
    def runs_from_the_record(self) -> bool:
        """Whether its settings here are all that it needs, and name no code, model, file or server."""
        return self.type in MODEL_FREE and not self.is_withheld and not self.settings.get("train")


class TaskDefinition(Stored):
    """A question of the user's."""

    question: str = Field(description="The question about an item. An item fails if the answer is yes.")
    fails: str = Field(description="What the items that fail are called in sentences.")
    passes: str = Field(description="What the items that pass are called in sentences.")


class Rewrite(Stored):
    """A harmless change to a reply, with which the judges' robustness was tested."""

    name: str = Field(description="Its name, as in the slice `rewrite=NAME`.")
    description: str = Field(description="What it adds, as a phrase such as 'an apology in front'.")
    sha256: Sha256 = Field(description="The hash of the text that it adds.")


class Method(Stored):
    """How the figures were worked out."""

    version: int = Field(description="The method's version. It fixes the intervals and the ratings' bounds.")
    confidence: float = Field(description="The confidence level of every interval, which is two-sided.")
    folds: int = Field(description="The number of folds in which a judge that learns is cross-fitted.")
    seed: int = Field(description="The seed that dealt the groups into folds.")


class Provenance(Stored):
    """When and with what a record was made."""

    created: str = Field(description="The time, in UTC.")
    tool_version: str = Field(description="The version of this tool.")
    commit: str | None = Field(description="The tool's commit, if it ran from a checkout.")
    dirty: bool | None = Field(description="Whether that checkout had changes that were not committed.")
    libraries: dict[str, str] = Field(description="The versions of the libraries that can change a result.")
    hardware: dict[str, str] = Field(description="The machine.")
    workers: Count = Field(description="The workers of the cluster, if one was used.")
    seconds: float = Field(description="How long the run took.")


class Link(Stored):
    """Another release."""

    version: Version = Field(description="Its version.")
    sha256: Sha256 = Field(description="The `sha256` in its record.")


class Prose(Stored):
    """The written parts of a release's pages, frozen with it."""

    sections: dict[str, str] = Field(description="The Markdown of each section.")
    sha256: Sha256 = Field(description="The hash of `sections`.")


class Record(Stored):
    """One calibration's counts, figures and provenance."""

    format: Literal["judge-calibration/record"] = Field(description="The kind of file.")
    format_version: Literal[1, 2, 3] = Field(description="The format in which the file is stored.")
    version: Version | None = Field(description="The release's version. Null for a draft.")
    sha256: Sha256 = Field(
        description="The hash of all the other fields, as JSON with sorted keys, no spaces and ASCII escapes."
    )
    ledger_sha256: Sha256 = Field(description="The hash of the ledger's file.")
    previous: Link | None = Field(description="The release before this one.")
    fallback: str | None = Field(description="Why the built-in sample stood in for a benchmark, if it did.")
    incomplete: list[str] = Field(
        default=[], description="What kept the run from being complete, in sentences. A release then needs an override."
    )
    could_not_run: dict[str, str] = Field(
        default={}, description="Each judge that was named and measured nowhere, with its sentence in `incomplete`."
    )
    method: Method = Field(description="The method's version and settings.")
    provenance: Provenance = Field(description="When and with what it was made.")
    prose: Prose | None = Field(description="A release's written sections. Null for a draft.")
    tasks: dict[TaskName, TaskDefinition] = Field(default={}, description="The user's own tasks, by name.")
    rewrites: list[Rewrite] = Field(default=[], description="The rewrites of the robustness tests, if they were run.")
    judges: list[JudgeInfo] = Field(description="The judges that were asked for, measured or not.")
    datasets: list[Dataset] = Field(min_length=1, description="The data sets, with the results on each.")

    @property
    def title(self) -> str:
        return f"v{self.version}" if self.version else "draft"

    @property
    def task_names(self) -> list[TaskName]:
        """The built-in tasks, and then those that the record defines."""
        return [*Task, *self.tasks]

    def dataset(self, name: str) -> Dataset | None:
        return first(entry for entry in self.datasets if entry.name == name)

    def same_data(self, name: str, census: Census) -> Dataset | None:
        """Finds another record's data set here: by its name or, if its file was renamed, by its content."""
        same_rows = (entry for entry in self.datasets if entry.census.content_sha256 == census.content_sha256)
        return self.dataset(name) or first(same_rows)

    def served(self, judge: str) -> dict[str, str]:
        """Returns what a judge's server said of itself on any data set, under `served model` and its fingerprint."""
        runs = [run for dataset in self.datasets if (run := dataset.run(judge))]
        said = {
            "served model": {name for run in runs for name in run.served_models},
            "served fingerprint": {mark for run in runs for mark in run.served_fingerprints},
        }
        return {key: ", ".join(sorted(names)) for key, names in said.items() if names}

    def judge(self, name: str) -> JudgeInfo | None:
        return first(entry for entry in self.judges if entry.name == name)
