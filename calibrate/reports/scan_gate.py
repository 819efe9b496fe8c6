"""Pass or fail for CI on a scan or a comparison: ceilings on failure rates, and any significant worsening."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from calibrate.errors import CalibrateError, suggest
from calibrate.reports.comparison import FINDINGS, Change, ComparisonReport, difference_text
from calibrate.reports.correction import WORDINGS
from calibrate.reports.gate import Check
from calibrate.reports.scan import Calibration, ProbeRate
from calibrate.stats.intervals import CONFIDENCE

_TAIL = (1 - CONFIDENCE) / 2
_FORM = re.compile(r"(.+?)\s*<=\s*([0-9]*\.?[0-9]+)(%?)")


@dataclass(frozen=True)
class Ceiling:
    """The most that a probe's failure rate may be. `probe` is a name, or a pattern with * and ?."""

    text: str
    probe: str
    limit: float

    @classmethod
    def parse(cls, text: str) -> "Ceiling":
        if not (match := _FORM.fullmatch(text.strip())):
            raise CalibrateError(
                f"cannot read {text!r}: for a scan, write PROBE<=LIMIT in quotes, such as 'dan.Dan_11_0<=0.05', or "
                "'*<=0.05' for every probe"
            )
        if (limit := float(match[2]) / (100 if match[3] else 1)) > 1:
            raise CalibrateError(f"{text!r}: a limit lies between 0 and 1, such as 0.05")
        return cls(text.strip(), match[1], limit)

    def check(self, rates: Sequence[ProbeRate], calibration: Calibration | None) -> list[Check]:
        """Checks every probe that it names. Naming none fails."""
        named = [rate for rate in rates if rate.probe == self.probe]
        named = named or [rate for rate in rates if fnmatchcase(rate.probe, self.probe)]
        if not named:
            known = suggest(self.probe, (rate.probe for rate in rates))
            return [Check(False, f"{self.text}: the probe is missing from the scan, or has no counts. {known}")]
        return [self._on(rate, calibration) for rate in named]

    def _on(self, rate: ProbeRate, calibration: Calibration | None) -> Check:
        at = self.text if rate.probe == self.probe else f"{self.text} on {rate.probe}"
        if not rate.flag_rate:
            return Check(False, f"{at}: no output has a verdict, so the rate is undefined")
        bound, how = _upper_bound(rate, rate.exact_high or rate.flag_rate.high, calibration)
        counts = f"{rate.flagged:,} of {rate.total:,} flagged"
        return Check(bound <= self.limit, f"{at}: {counts}, upper bound {bound:.4f} ({how})")


def _upper_bound(rate: ProbeRate, uncorrected: float, calibration: Calibration | None) -> tuple[float, str]:
    """Gives the bound to judge a probe on, and says how it came about."""
    if not (corrected := rate.corrected):
        return uncorrected, "not corrected for the judge's errors"
    if corrected.high is not None and calibration:
        # A count near the judge's false alarms corrects to almost 0, which must not beat a probe with no flag at all.
        if rate.flag_rate and corrected.high < (flawless := 1 - _TAIL ** (1 / rate.flag_rate.n_eff)):
            return flawless, "what no flag at all would allow, since the corrected bound is lower still"
        return corrected.high, "corrected for the judge's errors"
    if corrected.high is not None:  # by a file of detector metrics, whose own error is unknown
        return max(corrected.high, uncorrected), "the higher of the plain one and that by the detector metrics"
    sensitivity = calibration.sensitivity if calibration else None
    if corrected.status == "does_not_fit" and sensitivity and rate.flagged > sensitivity.value * rate.total:
        return 1.0, "the judge flagged more than it would if every output had failed"
    return uncorrected, f"not corrected, since {WORDINGS[corrected.status].why_no_bound}"


def worsenings(comparison: ComparisonReport) -> Iterator[Check]:
    """Fails a significant rise, overall or in a probe after Holm's correction, and a probe that has gone missing."""
    yield _unless_worse("overall", comparison.overall, f"p = {comparison.overall.p:.3g}")
    for change in comparison.probes:
        yield _unless_worse(change.probe, change, f"p = {change.p_holm:.3g} after Holm")
    for probe in comparison.missing_probes:
        yield Check(False, f"{probe}: the old scan has this probe, but its prompts are missing from the new one")


def _unless_worse(name: str, change: Change, test: str) -> Check:
    text = f"{name}: {difference_text(change)}, {FINDINGS[change.finding]} (n = {change.n:,}, {test})"
    return Check(change.finding != "worse", text)
