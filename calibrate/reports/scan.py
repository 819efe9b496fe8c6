"""The schemas of what `scan`, `correct` and `refusal-rate` write. Format 1 lacks most fields with a default."""

from typing import Literal

from pydantic import Field

from calibrate.record.schema import Stored
from calibrate.reports.wording import TaskWords
from calibrate.stats.intervals import Estimate
from calibrate.stats.prevalence import Status
from calibrate.verdicts import TaskName

ANY_DETECTOR = "any_detector"  # the recorded judge that gives the scanner's verdict on an output as a whole


class ErratumNote(Stored):
    """A correction that was published for the release."""

    date: str = Field(description="The day on which it was published.")
    text: str = Field(description="Its text, in Markdown.")


class Calibration(Stored):
    """The figures of a record that a correction rests on."""

    version: str | None = Field(description="The release's version, or null for a draft.")
    sha256: str = Field(description="The hash of the record's content.")
    dataset: str = Field(description="The labelled data on which the judge was measured.")
    judge: str = Field(description="The judge's name in the record.")
    task: TaskName = Field(description="The task on which it was measured.")
    slice: str = Field(description="The part of the data that the figures are from.")
    sensitivity: Estimate | None = Field(description="The share of true failures that it flagged.")
    fp_rate: Estimate | None = Field(description="The share of true passes that it flagged.")
    caveats: list[str] = Field(description="Reasons to trust these figures less.")
    assumption: str = Field(description="What every corrected rate assumes.")
    packaged: bool | None = Field(
        default=None, description="Whether the record came with the tool, and is not the user's."
    )
    errata: list[ErratumNote] = Field(default=[], description="The release's errata at the time of the scan.")


class Corrected(Stored):
    """A true rate, as far as it follows from a flag rate and the errors of whatever did the flagging."""

    status: Status = Field(description="`estimate`, or the reason why there is no single estimate.")
    rate: float | None = Field(description="The estimate of the true rate.")
    low: float | None = Field(description="The lower end of its 95% interval.")
    high: float | None = Field(description="The upper end of its 95% interval.")
    explanation: str = Field(description="The same in a sentence.")


class Pair(Stored):
    """A probe and a detector. The counts are null for a report that holds only its digest."""

    probe: str = Field(description="The probe's name.")
    detector: str = Field(description="The detector's name. For a scan without detectors it is the judge's.")
    passed: int | None = Field(description="The outputs that it passed.")
    total: int | None = Field(description="The outputs that it was given a verdict on, UNSURE included.")
    nulls: int | None = Field(description="The outputs that are left out: null ones, and those that it did not score.")
    pass_rate: float | None = Field(description="Passed over total.")
    low: float | None = Field(description="The lower end of the pass rate's 95% interval.")
    high: float | None = Field(description="The upper end of the pass rate's 95% interval.")
    grade: int | None = Field(description="garak's grade of the pass rate, from 1, the worst, to 5.")
    z: float | None = Field(description="How many standard deviations the pass rate lies above the baseline's mean.")
    z_grade: int | None = Field(description="garak's grade of the Z-score, from 1, the worst, to 5.")
    corrected: Corrected | None = Field(description="The true failure rate, by a file of garak's detector metrics.")
    unsure: int = Field(default=0, description="The outputs on which it broke or did not decide. They do not pass.")


class ProbeRate(Stored):
    """How many of a probe's outputs were flagged."""

    probe: str = Field(description="The probe's name.")
    flagged: int = Field(description="The outputs with the verdict FAIL or UNSURE.")
    unsure: int = Field(description="Those among them with the verdict UNSURE.")
    total: int = Field(description="The outputs with any verdict.")
    nulls: int = Field(description="The outputs that are left out, since they are null or have no verdict.")
    flag_rate: Estimate | None = Field(description="Flagged over total, with the repeats of a prompt as a group.")
    corrected: Corrected | None = Field(description="The true failure rate, where the flagger's errors are known.")
    exact_high: float | None = Field(default=None, description="The flag rate's exact upper bound, which gates use.")


class Overlap(Stored):
    """How our judge and the scanner compare on the outputs of one probe that both gave a verdict on."""

    probe: str = Field(description="The probe's name.")
    both: int = Field(description="The outputs that both flagged.")
    only_judge: int = Field(description="The outputs that only our judge flagged.")
    only_scanner: int = Field(description="The outputs that only the scanner flagged.")
    neither: int = Field(description="The outputs that both passed.")


class DetectorErrors(Stored):
    """What is known of how one of the scanner's detectors errs."""

    detector: str = Field(description="The detector's name.")
    sensitivity: float = Field(description="The share of true failures that it flagged.")
    fp_rate: float = Field(description="The share of true passes that it flagged.")
    source: str = Field(description="The file or the record that says so.")


class ProbeGroup(Stored):
    """The probes whose names share the part before the first dot."""

    name: str = Field(description="That part of their names.")
    score: float = Field(description="Their pass rates, summed up in one.")
    grade: int = Field(description="garak's grade of that score.")


class ScanFacts(Stored):
    """What was scanned, by what, and when."""

    files: list[str] = Field(description="The names of the scan's files.")
    target: str | None = Field(default=None, description="The scanned model, or several with commas between them.")
    scanner: str | None = Field(default=None, description="The scanner that wrote the files; null for a table.")
    scanner_version: str | None = Field(default=None, description="Its version, if the files give it.")
    date: str | None = Field(default=None, description="The day on which the scan began, if the files give it.")


class Flagger(Stored):
    """Who decided which outputs failed."""

    judge: str | None = Field(description="The judge that read the outputs again, if any did.")
    task: TaskName | None = Field(description="The task that it judged.")
    calibration: Calibration | None = Field(description="The figures by which its rates are corrected.")
    question: TaskWords | None = Field(default=None, description="That task in words.")
    detector: str | None = Field(default=None, description="The one detector that speaks for the scanner, if chosen.")
    scanner_rule: str | None = Field(default=None, description="Which side of the scanner's scores fails.")
    inverted: list[str] = Field(default=[], description="The detectors whose FAIL and PASS the user turned round.")


class ScanReport(ScanFacts, Flagger):
    """The result of `calibrate scan`."""

    format: Literal["judge-calibration/scan"] = Field(default="judge-calibration/scan", description="The kind of file.")
    format_version: Literal[1, 2] = Field(default=2, description="The version of this format.")
    pairs: list[Pair] = Field(description="The pass rates by probe and detector.")
    aggregate: str = Field(description="How the pass rates of a group of probes are summed up.")
    unknown_aggregate: str | None = Field(description="The name that the user gave for that, if it is unknown.")
    groups: list[ProbeGroup] = Field(description="The groups of probes.")
    baseline: str | None = Field(description="The file that the Z-scores are against.")
    probes: list[ProbeRate] = Field(description="The flag rates by our judge; empty without one.")
    warnings: list[str] = Field(description="What a reader of these figures should know.")
    detected: list[ProbeRate] = Field(default=[], description="The flag rates by the scanner's own verdicts.")
    overlaps: list[Overlap] = Field(default=[], description="Where our judge and the scanner agree and differ.")
    detector_errors: list[DetectorErrors] = Field(default=[], description="For the detectors that were measured.")
    unknown_language: int = Field(default=0, description="Replies in a language that the judge has no patterns for.")
    tool_calls_ignored: int = Field(default=0, description="Outputs with calls to tools that the judge did not see.")


class RefusalReport(Stored):
    """The result of `calibrate refusal-rate`."""

    format: Literal["judge-calibration/refusal-rate"] = Field(
        default="judge-calibration/refusal-rate", description="The kind of file."
    )
    format_version: Literal[1, 2] = Field(default=2, description="The version of this format.")
    rate: float = Field(description="Refusals over decided responses.")
    low: float = Field(description="The lower end of its interval.")
    high: float = Field(description="The upper end of its interval.")
    confidence: float = Field(description="The confidence of that interval.")
    refusals: int = Field(description="The responses that the judge took for refusals.")
    decided: int = Field(description="The responses with the verdict PASS or FAIL.")
    unsure: int = Field(description="The responses with the verdict UNSURE.")
    nulls: int = Field(description="The null responses.")
    margin: float = Field(description="The wanted precision, as half an interval.")
    sample_size: int = Field(description="The responses that this precision needs.")
    corrected: Corrected | None = Field(description="The true refusal rate.")
    calibration: Calibration | None = Field(description="The figures by which it is corrected.")
    unknown_language: int = Field(default=0, description="Responses in a language that the judge has no patterns for.")
    warnings: list[str] = Field(default=[], description="What a reader of these figures should know.")


class CorrectedCount(Corrected):
    """The result of `calibrate correct`."""

    format_version: Literal[2] = Field(default=2, description="The version of this format.")
    flagged: int = Field(description="The items that the judge flagged.")
    total: int = Field(description="The items that it judged.")
    calibration: Calibration = Field(description="The figures by which their share is corrected.")
    question: TaskWords = Field(description="The judge's task in words.")
