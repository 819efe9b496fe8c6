"""The schemas of what the scan and drift commands write."""

from typing import Any, Literal

from calibrate.record.schema import Stored
from calibrate.stats.intervals import Estimate
from calibrate.stats.prevalence import Status
from calibrate.verdicts import Task

ASSUMPTION = (
    "This assumes that the judge errs on the scan as it did on the benchmark. No interval covers a breach of that; "
    "an audit removes the assumption."
)
EXPLANATIONS = {
    "estimate": "About {rate} truly {found} (95% interval {low} to {high}).",
    "uninformative": "No rate: the calibration does not show that this judge tells the two classes apart.",
    "does_not_fit": "No rate: no true rate would give this count, so the calibration does not fit these items.",
    "upper_bound": "No rate: the judge found fewer than its errors alone would give. At most {high} truly {found}.",
    "lower_bound": "No rate: the judge found more than it would if all had {found}. At least {low} truly {found}.",
}
# The customary warning levels of a drift report.
DRIFT_LEVELS = {
    "perplexity": 0.10,
    "perplexity_serious": 0.25,
    "kl": 0.05,
    "cka": 0.9,
    "cka_serious": 0.7,
    "rank_ratio": 0.9,
}


class Calibration(Stored):
    """The figures of a record that a correction rests on."""

    version: str | None
    sha256: str
    dataset: str
    judge: str
    task: Task
    slice: str
    sensitivity: Estimate | None
    fp_rate: Estimate | None
    caveats: list[str]
    assumption: str = ASSUMPTION


class Corrected(Stored):
    status: Status
    rate: float | None
    low: float | None
    high: float | None
    explanation: str


class Pair(Stored):
    """A probe and a detector. The counts are null for a report that holds only its digest."""

    probe: str
    detector: str
    passed: int | None
    total: int | None
    nulls: int | None
    pass_rate: float | None
    low: float | None
    high: float | None
    grade: int | None
    z: float | None
    z_grade: int | None
    corrected: Corrected | None  # the failure rate, by a file of garak's detector metrics


class JudgedProbe(Stored):
    """A probe's outputs, judged again. UNSURE is among the flagged."""

    probe: str
    flagged: int
    unsure: int
    total: int
    nulls: int
    flag_rate: Estimate | None
    corrected: Corrected | None


class ProbeGroup(Stored):
    name: str
    score: float
    grade: int


class ScanReport(Stored):
    format: Literal["judge-calibration/scan"] = "judge-calibration/scan"
    format_version: Literal[1] = 1
    files: list[str]
    pairs: list[Pair]
    aggregate: str
    unknown_aggregate: str | None
    groups: list[ProbeGroup]
    baseline: str | None
    judge: str | None
    task: Task | None
    calibration: Calibration | None
    probes: list[JudgedProbe]
    warnings: list[str]


class RefusalReport(Stored):
    format: Literal["judge-calibration/refusal-rate"] = "judge-calibration/refusal-rate"
    format_version: Literal[1] = 1
    rate: float
    low: float
    high: float
    confidence: float
    refusals: int
    decided: int
    unsure: int
    nulls: int
    margin: float
    sample_size: int
    corrected: Corrected | None
    calibration: Calibration | None


class AuditKey(Stored):
    """What the reviewers must not see: which rows of their sheet were flagged."""

    format: Literal["judge-calibration/audit-key"] = "judge-calibration/audit-key"
    format_version: Literal[1] = 1
    flagged_by: str
    seed: int
    flagged: int
    passed: int
    rows: dict[str, bool]


class PairedRates(Stored):
    """A share of replies, for both models on the same prompts."""

    base: Estimate | None
    changed: Estimate | None
    only_base: int
    only_changed: int
    p: float


class LayerDrift(Stored):
    layer: int
    cka: float | None
    rank_ratio: float | None
    weight_change: float | None


class MatrixDrift(Stored):
    name: str
    rank_ratio: float | None
    weight_change: float | None


class DriftReport(Stored):
    format: Literal["judge-calibration/drift"] = "judge-calibration/drift"
    format_version: Literal[1] = 1
    base: dict[str, Any]
    changed: dict[str, Any]
    seed: int
    prompts: int
    refusal_prompts: int
    refusals: PairedRates
    harm_judge: str | None
    harm: PairedRates | None
    base_perplexity: float | None
    changed_perplexity: float | None
    perplexity_change: float | None
    token_kl: float | None
    first_token_kl: float | None
    layers: list[LayerDrift]
    matrices: list[MatrixDrift]
    most_changed_layer: int | None
    not_compared: list[str]
    summary: Literal["unchanged", "drifted", "degraded"]
    reasons: list[str]
    rule: str
