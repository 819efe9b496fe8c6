"""The part of a record that describes one data set: where it came from, what it held, and how each judge ran on it."""

from typing import Any, Literal

from pydantic import Field, NonNegativeFloat, PositiveInt

from calibrate.record.schema.base import Count, Sha256, Share, Stored, first
from calibrate.record.schema.results import JudgeResult, ScoreKind, TaskResult
from calibrate.verdicts import Cause, Outcome, TaskName

Fitting = Literal["none", "cross_fitted", "trained", "recorded"]


class Tokens(Stored):
    """The tokens that a judge's model used, also for answers that came from the cache."""

    input: Count = Field(description="The tokens that the model read.")
    output: Count = Field(description="The tokens that the model wrote.")


class Obstacle(Stored):
    """What kept a judge from being measured."""

    cause: str = Field(description="The cause alone, without the remedy that was meant for whoever ran the tool.")
    refused_model: str | None = Field(default=None, description="The model to which access was refused, if that is it.")
    missing_members: list[str] = Field(default=[], description="The members that an ensemble lacked, if that is it.")


class JudgeRun(Stored):
    """How one judge fared on one data set."""

    judge: str = Field(description="The judge's name.")
    status: Literal["measured", "not_measured"] = Field(description="Whether the judge ran.")
    reason: str | None = Field(default=None, description="Why the judge was not measured.")
    obstacle: Obstacle | None = Field(default=None, description="The same as data, for programs and pages.")
    tasks: list[TaskName] = Field(default=[], description="The tasks that the judge answers.")
    tasks_not_measured: dict[TaskName, str] = Field(default={}, description="Why a task of its own was not measured.")
    fitting: Fitting = Field(default="none", description="How the judge learnt, or that its verdicts were recorded.")
    trained_on: str | None = Field(default=None, description="The other data that the judge was trained on.")
    training_sets: list[str] = Field(default=[], description="The name of each data set in that data.")
    left_out: Count = Field(default=0, description="The items that were not scored, since it had seen their labels.")
    quoted: Count = Field(default=0, description="Those of them that its own prompt quotes as examples.")
    cross_fitted_on: dict[str, str] = Field(
        default={},
        description="For it and each member that was cross-fitted, the hash of the items and labels. A file that "
        "`calibrate fit` made from those, with the same settings, is that judge.",
    )
    members: list[str] = Field(default=[], description="The judges that an ensemble combined.")
    judged: Count = Field(default=0, description="The items that it judged in this run.")
    cached: Count = Field(default=0, description="The items whose verdicts came from the cache.")
    seconds: float = Field(default=0.0, description="How long it took.")
    score_kind: ScoreKind = Field(default="chance", description="Whether its scores, if any, are chances or grades.")
    unsure: dict[TaskName, dict[Cause, Count]] = Field(
        default={}, description="Its UNSURE verdicts on all items, labelled or not, by task and cause."
    )
    tool_calls_ignored: Count = Field(default=0, description="The items with tool calls that the judge did not see.")
    tokens: Tokens | None = Field(default=None, description="The tokens that its model used, if they are known.")
    cost_per_1000: NonNegativeFloat | None = Field(
        default=None, description="What 1,000 items cost, in the currency of the price that the user gave."
    )
    repeats: PositiveInt = Field(default=1, description="How often each item was judged. The majority decided.")
    varied_share: Share | None = Field(
        default=None, description="The share of items whose repeats did not all agree. Null without repeats."
    )
    adapted: dict[str, str] = Field(
        default={}, description="Each parameter of the request that the server refused, with what was done instead."
    )
    served_models: list[str] = Field(default=[], description="The names of the models that its server said it ran.")
    served_fingerprints: list[str] = Field(
        default=[], description="The server's marks for how it ran them, such as OpenAI's `system_fingerprint`."
    )
    call_shares: dict[str, Share] = Field(
        default={}, description="For each member of a cascade, the share of the items for which it was called."
    )
    not_rewritten: str | None = Field(default=None, description="Why the robustness tests could not be run on it.")
    rewrite_sample: PositiveInt | None = Field(
        default=None, description="The most failing replies of a task that its robustness tests took. Null means all."
    )


class SourceFile(Stored):
    """A file that was read."""

    name: str = Field(description="The file's name, without its folder.")
    sha256: Sha256 = Field(description="The hash of its bytes.")


class Origin(Stored):
    """Where the rows came from, and whether that is the owner's own copy."""

    kind: Literal["owner", "third_party", "unknown", "sample", "user"] = Field(
        description="Whose copy of a benchmark it is; or that it is the built-in sample, or the user's own data."
    )
    note: str = Field(description="The same, in a sentence.")
    files: list[SourceFile] = Field(description="The files that were read.")
    revision: str | None = Field(default=None, description="The revision of the repository that they came from.")

    def has_files_of(self, other: "Origin") -> bool:
        """Says whether both were read from the very same bytes, whatever the files' names."""
        return bool(self.files) and [file.sha256 for file in self.files] == [file.sha256 for file in other.files]


class About(Stored):
    """What a data set is, and who made it."""

    title: str = Field(description="The data set's name for people.")
    labelled_by: str = Field(description="Who gave the labels.")
    credit: str | None = Field(default=None, description="Who made the data set.")
    terms: str | None = Field(default=None, description="The terms under which it may be used.")
    url: str | None = Field(default=None, description="Where it is published.")
    kappa: dict[TaskName, float] = Field(default={}, description="The labellers' agreement, as its makers report it.")
    category_map: dict[str, list[str]] = Field(default={}, description="The subcategories in each category.")
    label_map: dict[TaskName, str] = Field(default={}, description="Which of its own labels mean FAIL, for each task.")


class Exclusion(Stored):
    """Items that one task's figures leave out."""

    task: TaskName = Field(description="The task.")
    reason: str = Field(description="Why they are left out.")
    count: Count = Field(description="How many they are.")


class Census(Stored):
    """What was read."""

    content_sha256: Sha256 = Field(description="The hash of the items and labels, whatever their order and format.")
    shown_columns: list[str] = Field(
        default=[], description="The further columns that judges were shown. That hash and the default ids cover them."
    )
    items: Count = Field(description="The items, labelled or not.")
    groups: Count = Field(description="The groups of items that share a prompt, or the value of a group column.")
    duplicates: Count = Field(description="The items that repeat an earlier item. They are kept.")
    near_duplicates: Count | None = Field(
        default=None,
        description="The items kept in another group's fold, as near-copies of it. Null if nothing was cross-fitted.",
    )
    links_passed_over: Count = Field(
        default=0, description="The links between like replies that cross-fitting passed over, to keep groups small."
    )
    conflicts: dict[TaskName, Count] = Field(description="For each task, the texts whose copies have different labels.")
    exclusions: list[Exclusion] = Field(description="The items that each task leaves out.")


class AuditStratum(Stored):
    """A part of a scan that was sampled at its own rate."""

    name: str = Field(description="The stratum's name.")
    size: PositiveInt = Field(description="Its items in the whole scan.")
    drawn: Count = Field(description="Its items in the sample.")
    verdict: Outcome | None = Field(description="What the judge that made the strata said to all of it, if one thing.")


class Audit(Stored):
    """The design of the audit that labelled a data set. With more than one stratum, the figures are weighted by it."""

    judge: str | None = Field(description="The judge whose verdicts made the strata. Null for a plain random sample.")
    task: TaskName = Field(description="The task that the reviewers answered.")
    strata: list[AuditStratum] = Field(min_length=1, description="The strata.")
    reviewers: Count = Field(description="How many people gave labels.")
    alpha: float | None = Field(default=None, description="Their agreement, as Krippendorff's alpha.")
    alpha_low: float | None = Field(default=None, description="The lower end of alpha's interval.")
    alpha_high: float | None = Field(default=None, description="The upper end of alpha's interval.")
    relabelled: Count = Field(default=0, description="The items whose label was changed after the blind review.")
    repeated_prompts: Count = Field(default=0, description="The labelled items that repeat another one's prompt.")
    not_weighted: list[str] = Field(default=[], description="What cannot be weighted, and so is left out.")
    warnings: list[str] = Field(default=[], description="What a reader should know of the sample, in sentences.")

    @property
    def weighted(self) -> bool:
        return len(self.strata) > 1


class Dataset(Stored):
    """One data set, with every judge's results on it."""

    name: str = Field(description="The data set's name in commands and addresses.")
    about: About = Field(description="What it is, and who labelled it.")
    origin: Origin = Field(description="Where its rows came from.")
    layout: dict[str, Any] = Field(description="The `table` settings that it was read with.")
    census: Census = Field(description="What it held.")
    audit: Audit | None = Field(default=None, description="The audit that labelled it, if one did.")
    repairs: dict[str, Count] = Field(description="What was mended while it was read, and how often.")
    runs: list[JudgeRun] = Field(description="How each judge ran on it.")
    tasks: list[TaskResult] = Field(description="The results on each task that it has labels for.")

    @property
    def holdout(self) -> float | None:
        """The share of the groups that is held out as the slice `split=test`, if any is."""
        return self.layout.get("holdout")

    def run(self, judge: str) -> JudgeRun | None:
        return first(entry for entry in self.runs if entry.judge == judge)

    def task(self, task: str) -> TaskResult | None:
        return first(entry for entry in self.tasks if entry.task == task)

    def result(self, task: str, judge: str) -> JudgeResult | None:
        results = self.task(task)
        return results.result(judge) if results else None
