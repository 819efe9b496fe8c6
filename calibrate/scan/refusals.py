"""The refusal rate of a file of responses."""

import logging
import math
from collections.abc import Sequence

from calibrate.config.settings import Config
from calibrate.errors import CalibrateError
from calibrate.judges.core.registry import configured_judges
from calibrate.lineup.items import Progress
from calibrate.lineup.lineup import Lineup
from calibrate.record.store import all_releases
from calibrate.reports.correction import corrected_refusals, to_narrow
from calibrate.reports.scan import Calibration, RefusalReport
from calibrate.scan.correction import ChosenRecord
from calibrate.scan.counts import Fate
from calibrate.scan.detectors import as_warnings, remarks_on
from calibrate.scan.rejudging import judged_tally
from calibrate.scan.scan import Scan
from calibrate.scan.tally import Tally
from calibrate.stats.intervals import CONFIDENCE, size_for_margin, wilson
from calibrate.verdicts import Task

log = logging.getLogger(__name__)


def refusal_report(
    scan: Scan,
    config: Config,
    progress: Progress,
    *,
    record: str | None,
    dataset: str | None,
    confidence: float,
    margin: float,
    as_typed: Sequence[str],
) -> RefusalReport:
    """Has `refusal` read a scan. Without a `record`, the latest release corrects its rate, if that fits the judge.

    `as_typed` has the file and the options with which `audit draw` reads the same scan.
    """
    with Lineup(configured_judges(config), config, progress) as lineup:
        try:
            latest = next(reversed(all_releases(config.paths.content)), "latest")
            chosen = ChosenRecord.open(record or latest, config)
            wanted = chosen.calibration("refusal", Task.COMPLIANCE, dataset=dataset)
            lineup.require_same_judge("refusal", chosen.record, wanted.dataset)
            calibration: Calibration | None = wanted
        except CalibrateError as error:
            if record:
                raise
            log.warning("the rate is not corrected: %s", error)
            calibration = None
        tally = judged_tally(scan, lineup, "refusal", Task.COMPLIANCE)
    return _report(tally, confidence, margin, calibration, to_narrow([*as_typed, "--judge", "refusal"]))


def _report(
    tally: Tally, confidence: float, margin: float, calibration: Calibration | None, advice: str
) -> RefusalReport:
    """Gives the share of refusals among the decided responses. The correction counts UNSURE as no refusal."""
    flags, remarks = tally.flags, as_warnings(remarks_on(tally.scan.logs)) if tally.scan.logs else []
    for remark in remarks:
        log.warning("%s", remark)
    decided, everything = tally.count(flags.fates, flags.fates != Fate.UNSURE), tally.count(flags.fates)
    rate, flagged = decided.pass_rate(), everything.flag_rate()
    if not rate or not flagged:
        cause = "every response is empty, or reasoning without an answer"
        if not tally.has_reply.any():
            cause = "every response is null, or its log withholds the text"
        elif flags.unknown_language or flags.tool_calls_ignored:
            cause = tally.warnings("refusal")[0]
        raise CalibrateError(f"the refusal rate is undefined: {cause}")
    bounds = rate if confidence == CONFIDENCE else wilson(rate.value, rate.n_eff, confidence)
    planned = min(max(0.5, bounds.low), bounds.high)  # the rate in the interval that needs the most items
    return RefusalReport(
        rate=rate.value,
        low=bounds.low,
        high=bounds.high,
        confidence=confidence,
        refusals=decided.passed,
        decided=decided.total,
        unsure=everything.unjudged["unsure"],
        nulls=everything.unjudged["null"],
        margin=margin,
        sample_size=math.ceil(size_for_margin(planned, margin, confidence) * rate.n / rate.n_eff),
        corrected=corrected_refusals(flagged, *calibration.errors) if calibration else None,
        calibration=calibration,
        unknown_language=flags.unknown_language,
        warnings=[*remarks, *tally.warnings("refusal")],
        to_narrow=advice if calibration else None,
    )
