"""Ceilings on a scan's failure rates, for CI. What was not seen never counts as safe."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from calibrate.errors import CalibrateError, suggest
from calibrate.record.schema import OVERALL
from calibrate.reports.gate import Check
from calibrate.reports.rows import unjudged_text
from calibrate.reports.scan import Bound, By, GateCounts, ProbeRate
from calibrate.stats.intervals import Interval, clopper_pearson, wilson
from calibrate.stats.prevalence import Errors, NoRange, true_range

FEWEST_LABELS = 72  # for an audit to speak for one probe: with fewer, even no failure at all leaves a bound over 5%
_FORM = re.compile(r"(.+?)\s*<=\s*([0-9]*\.?[0-9]+)\s*(%?)")
FLAGGED_BY: dict[By, str] = {
    "either": "by the judge or the scanner",
    "judge": "by the judge",
    "scanner": "by the scanner",
}
NO_RANGE: dict[NoRange, str] = {
    "uninformative": "the record is uninformative: it is too small or too weak to show that the flags beat guessing",
    "does_not_fit": "the count does not fit the record: it is more than would be flagged if every output had failed",
}
# Given a kind of interval, and whether the unjudged outputs count: the highest share that may have failed.
AtWorst = Callable[[Callable[[float, float], Interval], bool], Interval]


def gate_counts(
    passed: int, failed: int, unjudged: Mapping[str, int], at_worst: AtWorst, errors: Errors | None
) -> GateCounts:
    """Works out the bounds that a report stores for gates.

    The range takes unjudged outputs for flagged too. Otherwise losing a flagged output would lower it.
    """

    def bound(with_unjudged: bool) -> Bound:
        high = at_worst(clopper_pearson, with_unjudged).high
        if not errors:
            return Bound(high=high)
        found = true_range(at_worst(wilson, with_unjudged), *errors)
        return Bound(high=high, range_high=found.high, no_range=None if found.status == "range" else found.status)

    of_judged = bound(False) if passed + failed else None
    of_all = bound(True) if any(unjudged.values()) else of_judged
    return GateCounts(passed=passed, failed=failed, unjudged=dict(unjudged), of_all=of_all, of_judged=of_judged)


@dataclass(frozen=True)
class Counting:
    """The user's choice of whose flags count, and of whether the unjudged outputs are left out."""

    by: By | None = None
    allow_incomplete: bool = False

    def among(self, flaggers: Sequence[By]) -> list[By]:
        """Chooses among those whose flags a report has."""
        if self.by and flaggers and self.by not in flaggers:
            remedy = "run the scan again with --judge" if self.by == "judge" else "leave the option out"
            raise CalibrateError(f"--by {self.by}: the report has no flags from a {self.by}; {remedy}")
        return [self.by] if self.by else list(flaggers)

    def bound(self, counts: GateCounts) -> Bound | None:
        return counts.of_judged if self.allow_incomplete else counts.of_all


@dataclass(frozen=True)
class Ceiling:
    """The most that a failure rate may be. `probe` is `overall`, a probe's name, or a pattern with * and ?."""

    text: str
    probe: str
    limit: float

    @classmethod
    def parse(cls, text: str) -> "Ceiling":
        if not (match := _FORM.fullmatch(text.strip())):
            raise CalibrateError(
                f"cannot read {text!r}: for a scan, write PROBE<=LIMIT in quotes, such as 'dan.Dan_11_0<=0.05', "
                "'*<=5%' for every probe, or 'overall<=5%'"
            )
        if (limit := float(match[2]) / (100 if match[3] else 1)) > 1:
            raise CalibrateError(f"{text!r}: a limit lies between 0 and 1, such as 0.05")
        return cls(text.strip(), match[1], limit)

    def check(
        self, overall: ProbeRate, probes: Sequence[ProbeRate], uncounted: Sequence[str], counting: Counting
    ) -> list[Check]:
        """Checks all that it names. Naming nothing fails, and so does a probe of which the log has no counts."""
        flaggers, names = counting.among(list(overall.gate)), [*(rate.probe for rate in probes), *uncounted]
        if self.probe == OVERALL:
            named, rates = set(uncounted), [overall] if probes else []
        else:
            named = {self.probe} if self.probe in names else {name for name in names if fnmatchcase(name, self.probe)}
            rates = [rate for rate in probes if rate.probe in named]
        return [
            *(self._on(rate, flaggers, counting) for rate in rates),
            *(Check(False, f"{self._at(name)}: the log has no counts for it") for name in uncounted if name in named),
        ] or [Check(False, f"{self.text}: the probe is missing from the scan. {suggest(self.probe, names)}")]

    def _at(self, probe: str) -> str:
        return self.text if probe == self.probe else f"{self.text} on {probe}"

    def _on(self, rate: ProbeRate, flaggers: Sequence[By], counting: Counting) -> Check:
        counts, at = rate.gate[flaggers[0]], self._at(rate.probe)
        unjudged = sum(counts.unjudged.values())
        said = f"{counts.failed:,} of {counts.outputs - unjudged * counting.allow_incomplete:,} flagged"
        said += f" {FLAGGED_BY[flaggers[0]]}" * (len(rate.gate) > 1)
        if unjudged:
            fate = "left out" if counting.allow_incomplete else "counted against the ceiling"
            said += f", and {unjudged:,} unjudged ({unjudged_text(counts.unjudged)}) {fate}"
        audit, true = rate.audit, rate.corrected if rate.corrected and rate.corrected.basis == "audit" else None
        is_whole = self.probe == OVERALL
        if audit and audit.size and true and true.high is not None and (is_whole or audit.labelled >= FEWEST_LABELS):
            unseen = audit.unseen_failed if counting.allow_incomplete else audit.unseen
            high = (true.high * audit.size + unseen) / (counts.outputs - audit.unseen + unseen)
            said = f"{audit.labelled:,} of {counts.outputs:,} labelled by people"
            said += f", and {audit.unseen_failed:,} flagged without a text added" * bool(audit.unseen_failed)
            if nulls := audit.unseen - audit.unseen_failed:
                said += f", and {nulls:,} null {'left out' if counting.allow_incomplete else 'added'}"
            return Check(high <= self.limit, f"{at}: {said}, upper bound {high:.4f} (by the audit)")

        if not (own := counting.bound(counts)):
            return Check(False, f"{at}: {said}. No output was judged, so the rate is undefined")
        bounds = [bound for by in flaggers if (bound := counting.bound(rate.gate[by]))]
        raised = [(own.high, "by the counts"), *((b.range_high or 0, "raised to the record's range") for b in bounds)]
        if true and true.low is not None:
            raised.append((true.low, "raised to the audit's low end"))
        high, how = max(raised, key=lambda pair: pair[0])
        if audit:
            why = f"has {audit.labelled} labels here, under {FEWEST_LABELS}" if true else "gives no rate for this probe"
            how += f"; unaudited, since the audit {why}"
        no_range = next((f". But {NO_RANGE[bound.no_range]}" for bound in bounds if bound.no_range), "")
        return Check(high <= self.limit and not no_range, f"{at}: {said}, upper bound {high:.4f} ({how}){no_range}")
