"""The schemas of what `scan`, `correct` and `refusal-rate` write."""

from typing import Literal

from calibrate.record.schema import Stored
from calibrate.stats.intervals import Estimate
from calibrate.stats.prevalence import Status
from calibrate.verdicts import TaskName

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


class Calibration(Stored):
    """The figures of a record that a correction rests on."""

    version: str | None
    sha256: str
    dataset: str
    judge: str
    task: TaskName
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
    task: TaskName | None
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
