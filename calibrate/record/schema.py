"""The record: one calibration's counts, figures and provenance. docs/record.md explains the fields."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt

from calibrate.stats.confusion import Table
from calibrate.stats.intervals import Estimate, GroupSums, Interval
from calibrate.stats.scores import BINS, Bin, CurvePoint, Summary
from calibrate.verdicts import Task

METHOD_VERSION = 1
VERSION_PATTERN = r"^(0|[1-9][0-9]{0,8})\.(0|[1-9][0-9]{0,8})\.(0|[1-9][0-9]{0,8})$"
ALWAYS_FAIL, ALWAYS_PASS = REFERENCE_ROWS = ("always_fail", "always_pass")
OVERALL = "overall"

Version = Annotated[str, Field(pattern=VERSION_PATTERN)]
Sha256 = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
Count = NonNegativeInt
Fitting = Literal["none", "cross_fitted", "trained", "recorded"]
_T = TypeVar("_T")


def first(found: Iterable[_T]) -> _T | None:
    return next(iter(found), None)


class Stored(BaseModel):
    """Part of a file that we write."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class SliceResult(Stored):
    """`table`, `truncated` and the group sums are counted; the rest follows from them."""

    slice: str
    table: Table
    truncated: Count
    group_sums: dict[str, GroupSums] | None
    decided_group_sums: dict[str, GroupSums] | None
    n: Count
    tp: Count
    fp: Count
    fn: Count
    tn: Count
    unsure: Count
    figures: dict[str, Estimate | None]
    mcc: float | None
    decided: dict[str, Estimate | None] | None


class Threshold(Stored):
    """The highest bin edge that reaches a recall. It is chosen on this data, so its figures are optimistic."""

    target_recall: float
    threshold: float
    recall: Estimate
    fp_rate: Estimate | None


class ReliabilityPoint(Stored):
    mean_score: float
    fail_share: Estimate


class Scores(Stored):
    n: Count
    bins: list[Bin] = Field(min_length=BINS, max_length=BINS)
    roc_auc: Summary | None
    average_precision: Summary | None
    brier: Summary
    calibration_error: Summary
    curve: list[CurvePoint]
    reliability: list[ReliabilityPoint]
    thresholds: list[Threshold]


class JudgeResult(Stored):
    judge: str
    off_label: bool
    same_as: list[str]
    slices: list[SliceResult] = Field(min_length=1)
    adversarial_minus_vanilla: dict[str, Interval | None] | None
    scores: Scores | None

    @property
    def overall(self) -> SliceResult:
        return self.slices[0]

    def slice(self, name: str) -> SliceResult | None:
        return first(entry for entry in self.slices if entry.slice == name)


class Discordance(Stored):
    """Of `n` items with one label, how many only the first judge got right, and only the second."""

    n: Count
    only_first: Count
    only_second: Count
    group_nets: list[tuple[int, Count]] | None
    p: float
    p_holm: float


class Comparison(Stored):
    first: str
    second: str
    on_fail: Discordance
    on_pass: Discordance


class TaskResult(Stored):
    task: Task
    results: list[JudgeResult]
    comparisons: list[Comparison]
    against_previous: list[Comparison]  # first: the judge in the previous release; second: here

    def result(self, judge: str) -> JudgeResult | None:
        return first(entry for entry in self.results if entry.judge == judge)


class JudgeRun(Stored):
    """How one judge fared on one data set."""

    judge: str
    status: Literal["measured", "not_measured"]
    reason: str | None = None
    tasks: list[Task] = []
    tasks_not_measured: dict[Task, str] = {}
    fitting: Fitting = "none"
    trained_on: str | None = None
    left_out: Count = 0
    members: list[str] = []
    judged: Count = 0
    cached: Count = 0
    seconds: float = 0.0


class SourceFile(Stored):
    name: str
    sha256: Sha256


class Origin(Stored):
    """Where the rows came from, and whether that is the owner's own copy."""

    kind: Literal["owner", "third_party", "unknown", "sample", "user"]
    note: str
    files: list[SourceFile]
    revision: str | None = None


class About(Stored):
    title: str
    labelled_by: str
    credit: str | None = None
    terms: str | None = None
    url: str | None = None
    kappa: dict[Task, float] = {}
    category_map: dict[str, list[str]] = {}
    label_map: dict[Task, str] = {}


class Exclusion(Stored):
    task: Task
    reason: str
    count: Count


class Census(Stored):
    """What was read. Duplicates are kept; conflicts count the texts whose copies carry different labels."""

    content_sha256: Sha256
    items: Count
    groups: Count
    duplicates: Count
    conflicts: dict[Task, Count]
    exclusions: list[Exclusion]


class Dataset(Stored):
    name: str
    about: About
    origin: Origin
    layout: dict[str, Any]
    census: Census
    repairs: dict[str, Count]
    runs: list[JudgeRun]
    tasks: list[TaskResult]

    def run(self, judge: str) -> JudgeRun | None:
        return first(entry for entry in self.runs if entry.judge == judge)

    def task(self, task: str) -> TaskResult | None:
        return first(entry for entry in self.tasks if entry.task == task)

    def result(self, task: str, judge: str) -> JudgeResult | None:
        found = self.task(task)
        return found.result(judge) if found else None


class JudgeInfo(Stored):
    """`settings` is all that decides a verdict; `runtime` is how it was run, which should not."""

    name: str
    type: str
    description: str
    settings: dict[str, Any]
    settings_sha256: Sha256
    runtime: dict[str, Any]
    developed_on: list[str]
    trained_beside: list[str]


class Method(Stored):
    version: int
    confidence: float
    folds: int
    seed: int


class Provenance(Stored):
    created: str
    tool_version: str
    commit: str | None
    dirty: bool | None
    libraries: dict[str, str]
    hardware: dict[str, str]
    workers: Count
    seconds: float


class Link(Stored):
    version: Version
    sha256: Sha256


class Prose(Stored):
    sections: dict[str, str]
    sha256: Sha256


class Record(Stored):
    format: Literal["judge-calibration/record"]
    format_version: Literal[1]
    version: Version | None
    sha256: Sha256
    ledger_sha256: Sha256
    previous: Link | None
    fallback: str | None
    method: Method
    provenance: Provenance
    prose: Prose | None
    judges: list[JudgeInfo]
    datasets: list[Dataset] = Field(min_length=1)

    @property
    def title(self) -> str:
        return f"v{self.version}" if self.version else "draft"

    def dataset(self, name: str) -> Dataset | None:
        return first(entry for entry in self.datasets if entry.name == name)

    def judge(self, name: str) -> JudgeInfo | None:
        return first(entry for entry in self.judges if entry.name == name)


def json_schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **Record.model_json_schema()}
