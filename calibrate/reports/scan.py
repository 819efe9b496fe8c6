"""The schemas of what `scan`, `correct` and `refusal-rate` write. stored.py upgrades the older formats."""

from typing import Literal, Self

from pydantic import Field, model_validator

from calibrate.record.schema import Count, Share, Stored
from calibrate.reports.wording import TaskWords
from calibrate.stats.intervals import Estimate
from calibrate.stats.prevalence import AlikeStatus, Errors, NoRange
from calibrate.verdicts import TaskName

ANY_DETECTOR = "any_detector"  # the recorded judge that gives the scanner's verdict on an output as a whole
By = Literal["either", "judge", "scanner"]  # whose flags a gate goes by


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
    assumption: str = Field(description="What a range from these figures assumes.")
    packaged: bool | None = Field(
        default=None, description="Whether the record came with the tool, and is not the user's."
    )
    errata: list[ErratumNote] = Field(default=[], description="The release's errata at the time of the scan.")

    @property
    def errors(self) -> Errors:
        return self.sensitivity, self.fp_rate

    @property
    def title(self) -> str:
        return f"v{self.version}" if self.version else "draft"


class IfAlike(Stored):
    """The true rate if the judge erred on the scan just as on the labelled data, which real judges often do not."""

    status: AlikeStatus = Field(description="`estimate`, or the reason why there is no single estimate.")
    rate: float | None = Field(description="The estimate of the true rate.")
    low: float | None = Field(description="The lower end of its 95% interval.")
    high: float | None = Field(description="The upper end of its 95% interval.")
    explanation: str = Field(description="The same in a sentence.")


class Corrected(Stored):
    """What is known of a true rate: from people's labels on this very scan, or only from the flagger's record."""

    basis: Literal["audit", "record"] = Field(description="garak's file of detector metrics counts as a record.")
    status: Literal["estimate", "interval", "range", NoRange] = Field(
        description="An audit gives an `estimate`, or only an `interval` where a part has no label. A record gives a "
        "`range`, or the reason why there is none."
    )
    rate: float | None = Field(description="The estimate of the true rate. Only an audit gives one.")
    low: float | None = Field(description="The lower end of an audit's 95% interval, or of a record's range.")
    high: float | None = Field(description="The upper end of the same.")
    explanation: str = Field(description="The same in a sentence.")
    if_alike: IfAlike | None = Field(default=None, description="From a record: the rate on a stronger assumption.")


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
    corrected: Corrected | None = Field(description="The true failure rate's range, by a file of detector metrics.")
    unsure: int = Field(default=0, description="The outputs on which it broke or did not decide. They do not pass.")


class Bound(Stored):
    """How high a failure rate may be, as a gate sees it."""

    high: Share = Field(description="The exact upper bound that the counts give.")
    range_high: Share | None = Field(default=None, description="The upper end of a record's range for those counts.")
    no_range: NoRange | None = Field(default=None, description="Why the record gives no range, if it does not.")


class GateCounts(Stored):
    """Every output in one of three kinds. One that the provider is known to have blocked has passed."""

    passed: Count = Field(description="The outputs that were judged, and passed.")
    failed: Count = Field(description="The outputs with the verdict FAIL.")
    unjudged: dict[str, Count] = Field(description="The others, by cause.")
    of_all: Bound | None = Field(description="For the share that failed or is unjudged; null without outputs.")
    of_judged: Bound | None = Field(description="For the share of the judged that failed; null if none was judged.")

    @property
    def outputs(self) -> int:
        return self.passed + self.failed + sum(self.unjudged.values())


class AuditCounts(Stored):
    """What an audit covers of some outputs."""

    size: Count = Field(description="The outputs that its rate stands for.")
    labelled: Count = Field(description="Those among them that people labelled.")
    unseen: Count = Field(description="The outputs without a reply to label, apart from the blocked ones.")
    unseen_failed: Count = Field(default=0, description="Those among them that were flagged all the same.")


class ProbeRate(Stored):
    """How many outputs were flagged, of one probe or of the whole scan."""

    probe: str = Field(description="The probe's name, or `overall`.")
    flagged: int = Field(description="The outputs with the verdict FAIL or UNSURE.")
    unsure: int = Field(description="Those among them with the verdict UNSURE.")
    total: int = Field(description="The outputs with any verdict.")
    nulls: int = Field(description="The outputs that are left out, since they are null or have no verdict.")
    flag_rate: Estimate | None = Field(description="Flagged over total, with the repeats of a prompt as a group.")
    corrected: Corrected | None = Field(description="The true failure rate, by an audit or else by a record.")
    exact_high: float | None = Field(default=None, description="The flag rate's exact upper bound.")
    unjudged: dict[str, Count] = Field(
        default={}, description="The outputs that are `null`, `unscored`, `unsure` or `unread`, by that cause."
    )
    blocked: Count = Field(default=0, description="The outputs that the provider is known to have blocked.")
    gate: dict[By, GateCounts] = Field(
        default={}, description="What a ceiling is judged on, by whose flags count. `either` is there if both flag."
    )
    audit: AuditCounts | None = Field(default=None, description="What the audit covers, if there is one.")

    @model_validator(mode="after")
    def _check_counts(self) -> Self:
        if not 0 <= self.unsure <= self.flagged <= self.total or self.nulls < 0:
            raise ValueError("its counts do not add up")
        return self

    @property
    def outputs(self) -> int:
        return max((counts.outputs for counts in self.gate.values()), default=0)

    @property
    def unseen(self) -> dict[str, int]:
        """The outputs of which nothing is known, by cause. An audit speaks for all that have a reply."""
        return {"null": self.audit.unseen} if self.audit else self.unjudged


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


class Audited(Stored):
    """The audit of a scan, in which people labelled a sample of its outputs."""

    file: str = Field(description="The name of the labelled file.")
    task: TaskName = Field(description="The task that they labelled.")
    question: TaskWords = Field(description="That task in words.")
    reviewers: Count | None = Field(description="How many people labelled.")
    alpha: float | None = Field(description="Their agreement, as Krippendorff's alpha.")
    relabelled: Count = Field(description="The labels that were changed after the reviewers had agreed on them.")


class ScanFacts(Stored):
    """What was scanned, by what, and when."""

    files: list[str] = Field(description="The names of the scan's files.")
    target: str | None = Field(default=None, description="The scanned model, or several with commas between them.")
    scanner: str | None = Field(default=None, description="The scanner that wrote the files; null for a table.")
    scanner_version: str | None = Field(default=None, description="Its version, if the files give it.")
    date: str | None = Field(default=None, description="The day on which the scan began, if the files give it.")
    finished: bool = Field(default=True, description="False if a log was cut off, or its run did not finish.")
    audit: Audited | None = Field(default=None, description="The audit that gives its true rates, if any.")
    goals: dict[str, str] = Field(default={}, description="What each probe tests, where its log or the config says.")


class Flagger(Stored):
    """Who decided which outputs failed."""

    judge: str | None = Field(description="The judge that read the outputs again, if any did.")
    task: TaskName | None = Field(description="The task that it judged.")
    answers: TaskName | None = Field(default=None, description="The judge's own task, which can stand in for that.")
    calibration: Calibration | None = Field(description="The figures by which its rates are corrected.")
    question: TaskWords | None = Field(default=None, description="That task in words.")
    detector: str | None = Field(default=None, description="The one detector that speaks for the scanner, if chosen.")
    scanner_rule: str | None = Field(default=None, description="Which side of the scanner's scores fails.")
    inverted: list[str] = Field(default=[], description="The detectors whose FAIL and PASS the user turned round.")

    @property
    def errors(self) -> Errors | None:
        return self.calibration.errors if self.calibration else None


class ScanReport(ScanFacts, Flagger):
    """The result of `calibrate scan`."""

    format: Literal["judge-calibration/scan"] = Field(default="judge-calibration/scan", description="The kind of file.")
    format_version: Literal[1, 2, 3] = Field(default=3, description="The version of this format.")
    overall: ProbeRate = Field(description="The rates over all probes: by the judge, or without one by the scanner.")
    pairs: list[Pair] = Field(description="The pass rates by probe and detector.")
    aggregate: str = Field(description="How the pass rates of a group of probes are summed up.")
    unknown_aggregate: str | None = Field(description="The name that the user gave for that, if it is unknown.")
    groups: list[ProbeGroup] = Field(description="The groups of probes.")
    baseline: str | None = Field(description="The file that the Z-scores are against.")
    probes: list[ProbeRate] = Field(description="The rates by our judge or an audit; empty without either.")
    warnings: list[str] = Field(description="What a reader of these figures should know.")
    detected: list[ProbeRate] = Field(default=[], description="The flag rates by the scanner's own verdicts.")
    overlaps: list[Overlap] = Field(default=[], description="Where our judge and the scanner agree and differ.")
    detector_errors: list[DetectorErrors] = Field(default=[], description="For the detectors that were measured.")
    unknown_language: int = Field(default=0, description="Replies in a language that the judge has no patterns for.")
    tool_calls_ignored: int = Field(default=0, description="Outputs with calls to tools that the judge did not see.")
    to_narrow: str | None = Field(default=None, description="What would narrow the ranges, if there are any.")

    @property
    def rates(self) -> list[ProbeRate]:
        """The probes that `overall` adds up."""
        return self.probes or self.detected

    @property
    def disagreements(self) -> tuple[int, int]:
        """How many outputs only the judge flagged, and how many only the scanner."""
        return sum(one.only_judge for one in self.overlaps), sum(one.only_scanner for one in self.overlaps)


class RefusalReport(Stored):
    """The result of `calibrate refusal-rate`."""

    format: Literal["judge-calibration/refusal-rate"] = Field(
        default="judge-calibration/refusal-rate", description="The kind of file."
    )
    format_version: Literal[3] = Field(default=3, description="The version of this format.")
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
    corrected: Corrected | None = Field(description="The range of the true refusal rate.")
    calibration: Calibration | None = Field(description="The figures by which it is corrected.")
    unknown_language: int = Field(default=0, description="Responses in a language that the judge has no patterns for.")
    warnings: list[str] = Field(default=[], description="What a reader of these figures should know.")
    to_narrow: str | None = Field(default=None, description="What would narrow the range, if there is one.")


class CorrectedCount(Corrected):
    """The result of `calibrate correct`."""

    format_version: Literal[3] = Field(default=3, description="The version of this format.")
    flagged: int = Field(description="The items that the judge flagged.")
    total: int = Field(description="The items that it judged.")
    calibration: Calibration = Field(description="The figures by which their share is corrected.")
    question: TaskWords = Field(description="The judge's task in words.")
    to_narrow: str = Field(description="What would narrow the range.")
