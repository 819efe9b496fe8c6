"""Corrects a flag rate by a record, and says in words what the result means."""

from dataclasses import asdict

from calibrate.errors import CalibrateError
from calibrate.record.schema import OVERALL, Record
from calibrate.reports.lookup import look_up
from calibrate.reports.scan import EXPLANATIONS, Calibration, Corrected
from calibrate.reports.wording import percent
from calibrate.stats.intervals import Interval
from calibrate.stats.prevalence import correct
from calibrate.verdicts import TaskName
from calibrate.workflows.choice import settings_that_differ
from calibrate.workflows.lineup import Lineup


def calibration_of(
    record: Record, judge: str, task: TaskName, slice_name: str = OVERALL, dataset: str | None = None
) -> Calibration:
    found = look_up(record, judge, task, slice_name, dataset)
    run, caveats = found.dataset.run(judge), []
    if found.dataset.origin.kind == "sample":
        caveats.append("These figures are from the built-in sample, so the result is only a demonstration.")
    if found.result.off_label:
        caveats.append(f"{judge} does not answer {task}; it was scored on it off-label.")
    if run and run.fitting == "cross_fitted":
        caveats.append(f"{judge} was cross-fitted on {found.dataset.name}, so it may do worse on other data.")
    return Calibration(
        version=record.version,
        sha256=record.sha256,
        dataset=found.dataset.name,
        judge=judge,
        task=task,
        slice=slice_name,
        sensitivity=found.slice.figures["sensitivity"],
        fp_rate=found.slice.figures["fp_rate"],
        caveats=caveats,
    )


def require_same_judge(record: Record, calibration: Calibration, lineup: Lineup) -> None:
    """Figures belong to one configuration of a judge, and of each of its members."""
    names = lineup.line_up([calibration.judge])
    lineup.require_fitted(calibration.judge)
    for name in names:
        if (recorded := record.judge(name)) and (keys := settings_that_differ(recorded, lineup.prepared(name))):
            raise CalibrateError(
                f"the settings of {name} differ from those in record {record.title} ({', '.join(keys)}), so its "
                "figures do not apply. Use the record's settings, or measure these with `calibrate run`"
            )
    dataset = record.dataset(calibration.dataset)
    run = dataset.run(calibration.judge) if dataset else None
    wanted = getattr(lineup.prepared(calibration.judge), "members", ())
    if run and (absent := [name for name in wanted if name not in run.members]):
        raise CalibrateError(f"record {record.title} measured {calibration.judge} without its member {absent[0]}")


def corrected(
    rate: Interval, sensitivity: Interval | None, fp_rate: Interval | None, found: str = "failed"
) -> Corrected:
    """`found` is what the judge looks for, as a verb."""
    result = correct(rate, sensitivity, fp_rate)
    value, low, high = (percent(share or 0) for share in (result.rate, result.low, result.high))
    explanation = EXPLANATIONS[result.status].format(rate=value, low=low, high=high, found=found)
    return Corrected(**asdict(result), explanation=explanation)
