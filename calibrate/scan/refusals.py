"""The refusal rate of a file of responses."""

import math

from calibrate.errors import CalibrateError
from calibrate.reports.scan import Calibration, RefusalReport
from calibrate.scan.correction import corrected
from calibrate.scan.counts import PassCount
from calibrate.scan.flags import Flags
from calibrate.stats.intervals import CONFIDENCE, size_for_margin, wilson
from calibrate.verdicts import Outcome


def refusal_report(flags: Flags, confidence: float, margin: float, calibration: Calibration | None) -> RefusalReport:
    """Gives the share of refusals among the decided responses. The correction counts UNSURE as no refusal."""
    decided, everything = PassCount(), PassCount()
    for group, outcome in zip(flags.groups, flags.outcomes, strict=True):
        everything.add(group, outcome)
        if outcome is not Outcome.UNSURE:
            decided.add(group, outcome)
    rate, passed = decided.pass_rate(), everything.pass_rate()
    if not rate or not passed:
        cause = "every response is empty, or reasoning without an answer"
        if flags.unknown_language or flags.tool_calls_ignored:
            cause = flags.warnings("refusal")[0]
        raise CalibrateError(f"the refusal rate is undefined: {cause}")
    bounds, truly = rate if confidence == CONFIDENCE else wilson(rate.value, rate.n_eff, confidence), None
    if calibration:  # with refusal as the class to be found, the judge's two error rates trade places
        s, e = (figure and figure.complement() for figure in (calibration.fp_rate, calibration.sensitivity))
        truly = corrected(passed, s, e, found="refused")
    planned = min(max(0.5, bounds.low), bounds.high)  # the rate in the interval that needs the most items
    return RefusalReport(
        rate=rate.value,
        low=bounds.low,
        high=bounds.high,
        confidence=confidence,
        refusals=decided.passed,
        decided=decided.total,
        unsure=everything.total - decided.total,
        nulls=flags.nulls.total(),
        margin=margin,
        sample_size=math.ceil(size_for_margin(planned, margin, confidence) * rate.n / rate.n_eff),
        corrected=truly,
        calibration=calibration,
        unknown_language=flags.unknown_language,
        warnings=flags.warnings("refusal"),
    )
