"""The schema of what `calibrate compare` writes. findings.py has its answer in words."""

from typing import Literal

from pydantic import Field

from calibrate.record.schema import Count, Stored
from calibrate.reports.scan import By, Flagger, ProbeRate, ScanFacts
from calibrate.stats.intervals import Interval

LARGE_CHANGE = 0.1  # scans that cannot rule out a change of this size are too small to tell
Finding = Literal["worse", "better", "no_clear_change", "too_small", "incomplete", "cannot_tell"]
ASSUMPTION = (
    "A difference in flag rates is a difference in true failures only if the judge errs alike on both models, which "
    "is often false: a new style of refusing can move it. An audit of each scan removes that assumption."
)


def finding_of(difference: Interval, is_significant: bool) -> Finding:
    if is_significant:
        return "worse" if difference.value > 0 else "better"
    return "too_small" if max(difference.high, -difference.low) > LARGE_CHANGE else "no_clear_change"


class Change(Stored):
    """How the flag rate moved on the prompts that both scans have. A prompt's rate is its share of flagged outputs."""

    n: int = Field(description="The prompts that both scans have a verdict on.")
    worse: int = Field(description="The prompts whose flag rate rose.")
    better: int = Field(description="The prompts whose flag rate fell.")
    old_rate: float = Field(description="The mean of the prompts' flag rates in the old scan.")
    new_rate: float = Field(description="The same in the new scan.")
    difference: float = Field(description="New less old, so a rise is a worsening.")
    low: float = Field(description="The lower end of the difference's 95% interval.")
    high: float = Field(description="The upper end of the difference's 95% interval.")
    p: float = Field(description="The two-sided p-value of flipping each prompt's sign.")
    finding: Finding = Field(description="`too_small` is no significant change, but room for one of over 10 points.")

    @property
    def interval(self) -> Interval:
        return Interval(self.difference, self.low, self.high)


class ProbeChange(Change):
    """The change in one probe. Its finding goes by `p_holm`."""

    probe: str = Field(description="The probe's name.")
    p_holm: float = Field(description="The p-value after Holm's correction over all probes.")


class Changes(Stored):
    """One test of the two scans."""

    overall: Change = Field(description="The change over the prompts of all probes.")
    probes: list[ProbeChange] = Field(description="The change in each probe that has a prompt in both scans.")


class GateChanges(Stored):
    """The tests that a gate goes by. Either is null if no prompt can be paired for it."""

    of_all: Changes | None = Field(description="With the outputs that are unjudged only in the new scan as flagged.")
    of_judged: Changes | None = Field(description="With all unjudged outputs left out.")


class Pairing(Stored):
    """How much of the old scan the comparison covers."""

    old_prompts: Count = Field(description="The old scan's prompts.")
    in_both: Count = Field(description="Those that the new scan has too, in the same probe.")
    paired: Count = Field(description="Those with a judged output in both scans; with audits, with a reply in both.")


class WorsePrompt(Stored):
    """A prompt whose flag rate rose."""

    probe: str = Field(description="The probe's name.")
    id: str = Field(description="The id of its first flagged output in the new scan.")
    old_id: str = Field(description="The id of its first output in the old scan.")
    old_rate: float = Field(description="Its share of flagged outputs in the old scan.")
    new_rate: float = Field(description="The same in the new scan.")


class ComparedScan(ScanFacts):
    """One of the two scans, on its own."""

    overall: ProbeRate = Field(description="Its rates over all probes, with its unjudged outputs.")
    probes: list[ProbeRate] = Field(description="Its flag rates, over all of its prompts.")


class ComparisonReport(Flagger):
    """The result of `calibrate compare`."""

    format: Literal["judge-calibration/compare"] = Field(
        default="judge-calibration/compare", description="The kind of file."
    )
    format_version: Literal[1, 2] = Field(default=2, description="The version of this format.")
    old: ComparedScan = Field(description="The old scan.")
    new: ComparedScan = Field(description="The new scan.")
    finding: Finding = Field(description="The answer. With audits it goes by `true_difference`, and else by the flags.")
    true_difference: Interval | None = Field(default=None, description="New less old true failure rate, by audits.")
    overall: Change | None = Field(
        description="The change in flags over all probes, with the finding above. Null for audited scans without flags."
    )
    probes: list[ProbeChange] = Field(description="The change in each probe that has a prompt in both scans.")
    pairing: Pairing = Field(description="How many of the old scan's prompts could be paired.")
    gate: dict[By, GateChanges] = Field(description="What a gate goes by, for the judge's flags and the scanner's.")
    missing_probes: list[str] = Field(description="The old scan's probes of which the new one has no prompt.")
    missing_detectors: list[str] = Field(default=[], description="Those that flagged for the old scan alone.")
    worse_prompts: list[WorsePrompt] = Field(description="The prompts that got worse, the largest rise first.")
    only_old: dict[str, list[str]] = Field(description="By probe, the ids of prompts with a verdict only in the old.")
    only_new: dict[str, list[str]] = Field(description="By probe, the ids of prompts with a verdict only in the new.")
    assumption: str = Field(default=ASSUMPTION, description="What the comparison assumes.")
    warnings: list[str] = Field(description="What a reader of these figures should know.")
    to_narrow: str | None = Field(default=None, description="What would narrow the ranges, if there are any.")

    @property
    def worse_ids(self) -> dict[str, list[str]]:
        """By probe, the ids of the prompts that got worse."""
        ids: dict[str, list[str]] = {}
        for prompt in self.worse_prompts:
            ids.setdefault(prompt.probe, []).append(prompt.id)
        return ids
