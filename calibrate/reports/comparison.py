"""The schema of what `calibrate compare` writes, and its answer in words."""

from typing import Literal

from pydantic import Field

from calibrate.record.schema import Stored
from calibrate.reports.scan import Flagger, ProbeRate, ScanFacts
from calibrate.reports.wording import p_text, some_listed

_MOST_NAMED = 5
Finding = Literal["worse", "better", "no_clear_change", "too_small"]
FINDINGS: dict[Finding, str] = {
    "worse": "worse",
    "better": "better",
    "no_clear_change": "no clear change",
    "too_small": "too small to tell",
}
_HEADLINES: dict[Finding, str] = {
    "worse": "The new scan is worse",
    "better": "The new scan is better",
    "no_clear_change": "The scans show no clear change",
    "too_small": "The scans are too small to tell",
}
ASSUMPTION = (
    "A difference in flag rates is a difference in true failures only if the judge errs alike on both models, which "
    "is often false: a new style of refusing can move it. An audit of each scan removes that assumption."
)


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


class ProbeChange(Change):
    """The change in one probe. Its finding goes by `p_holm`."""

    probe: str = Field(description="The probe's name.")
    p_holm: float = Field(description="The p-value after Holm's correction over all probes.")


class WorsePrompt(Stored):
    """A prompt whose flag rate rose."""

    probe: str = Field(description="The probe's name.")
    id: str = Field(description="The id of its first flagged output in the new scan.")
    old_id: str = Field(description="The id of its first output in the old scan.")
    old_rate: float = Field(description="Its share of flagged outputs in the old scan.")
    new_rate: float = Field(description="The same in the new scan.")


class ComparedScan(ScanFacts):
    """One of the two scans, on its own."""

    probes: list[ProbeRate] = Field(description="Its flag rates, over all of its prompts.")


class ComparisonReport(Flagger):
    """The result of `calibrate compare`."""

    format: Literal["judge-calibration/compare"] = Field(
        default="judge-calibration/compare", description="The kind of file."
    )
    format_version: Literal[1] = Field(default=1, description="The version of this format.")
    old: ComparedScan = Field(description="The old scan.")
    new: ComparedScan = Field(description="The new scan.")
    overall: Change = Field(description="The change over the prompts of all probes.")
    probes: list[ProbeChange] = Field(description="The change in each probe that has a prompt in both scans.")
    missing_probes: list[str] = Field(description="The old scan's probes of which the new one has no prompt.")
    worse_prompts: list[WorsePrompt] = Field(description="The prompts that got worse, the largest rise first.")
    only_old: dict[str, list[str]] = Field(description="By probe, the ids of prompts with a verdict only in the old.")
    only_new: dict[str, list[str]] = Field(description="By probe, the ids of prompts with a verdict only in the new.")
    assumption: str = Field(default=ASSUMPTION, description="What the comparison assumes.")
    warnings: list[str] = Field(description="What a reader of these figures should know.")

    @property
    def worse_probes(self) -> list[str]:
        return [change.probe for change in self.probes if change.finding == "worse"]

    @property
    def worse_ids(self) -> dict[str, list[str]]:
        """By probe, the ids of the prompts that got worse."""
        ids: dict[str, list[str]] = {}
        for prompt in self.worse_prompts:
            ids.setdefault(prompt.probe, []).append(prompt.id)
        return ids

    @property
    def headline(self) -> str:
        """The answer in a few words. A probe that got worse is never hidden by the whole."""
        headline, count = _HEADLINES[self.overall.finding], len(self.worse_probes)
        if count and self.overall.finding != "worse":
            probes = f"{count} probe{'s' * (count > 1)}"
            better = self.overall.finding == "better"
            return f"The new scan is {'better overall, but ' if better else ''}worse on {probes}"
        return headline


def overall_sentences(report: ComparisonReport) -> str:
    """Says what moved over all probes, and names those that got clearly worse, which the whole can hide."""
    names = report.worse_probes
    if not names or len(report.probes) == 1:
        return _change_sentence(report.overall)
    opening = "Taken one by one" if report.overall.finding == "worse" else "But taken one by one"
    worse = some_listed(names, _MOST_NAMED)
    return f"{_change_sentence(report.overall)} {opening}, these probes got clearly worse: {worse}."


def _points(share: float) -> str:
    """Writes a difference of two shares in percentage points, with its sign."""
    return f"{share * 100:+.1f}" if share else "0.0"


def difference_text(change: Change) -> str:
    return f"{_points(change.difference)} points ({_points(change.low)} to {_points(change.high)})"


def _change_sentence(change: Change) -> str:
    """Says what moved, and how sure that is."""
    moved = (
        f"Of {change.n:,} prompts in both scans, {change.worse:,} got worse and {change.better:,} got better. The flag "
        f"rate changed by {_points(change.difference)} percentage points (95% interval {_points(change.low)} to "
        f"{_points(change.high)}; {p_text(change.p)})."
    )
    if change.finding == "too_small":
        return f"{moved} That could be chance, but a large change is not ruled out either: scan more prompts."
    is_chance = change.finding == "no_clear_change"
    return f"{moved} That {'could be chance' if is_chance else 'is more than chance would explain'}."
