"""The command `refusal-rate`."""

import logging
from typing import Annotated

from typer import Argument, Option

from calibrate.cli import console
from calibrate.cli import options as opt
from calibrate.cli.scan_options import AllTargets, Target, open_lineup
from calibrate.errors import CalibrateError

log = logging.getLogger(__name__)


def refusal_rate(
    file: Annotated[
        str,
        Argument(
            metavar="FILE", help="A table with a `response` column, a .txt file with one to a line, or a scanner's log."
        ),
    ],
    mode: Annotated[str | None, Option(help="prefix, substring or combined.")] = None,
    confidence: Annotated[float, Option(min=0.5, max=0.999999, help="Of the rate's interval.")] = 0.95,
    margin: Annotated[float, Option(min=0.0001, max=0.49, help="The wanted precision, as half an interval.")] = 0.05,
    record: Annotated[str | None, Option("--record", metavar="RECORD", help="By default the latest release.")] = None,
    dataset: opt.DatasetName = None,
    as_json: opt.AsJson = False,
    target: Target = None,
    all_targets: AllTargets = False,
    column: opt.Columns = None,
    config: opt.ConfigFiles = None,
    sets: opt.Sets = None,
) -> None:
    """Give the share of replies that are refusals, and how many to judge for a wanted precision."""
    from calibrate.cli.text.refusal_rate import say_refusals
    from calibrate.record.store import all_releases
    from calibrate.scan.correction import ChosenRecord
    from calibrate.scan.flags import flags_by_judge
    from calibrate.scan.outputs import Scan
    from calibrate.scan.refusals import refusal_report
    from calibrate.verdicts import Task

    settings = opt.configure(
        config, [*(sets or ()), *([f"judges.refusal.mode={mode}"] if mode else [])], columns=column
    )
    scan, calibration = Scan.open([file], settings, needs=("response",), target=target, all_targets=all_targets), None
    with open_lineup(settings) as lineup:
        try:
            latest = next(reversed(all_releases(settings.paths.content)), "latest")
            chosen = ChosenRecord.open(record or latest, settings)
            wanted = chosen.calibration("refusal", Task.COMPLIANCE, dataset=dataset)
            lineup.require_same_judge("refusal", chosen.record, wanted.dataset)
            calibration = wanted
        except CalibrateError as error:
            if record:
                raise
            log.warning("the rate is not corrected: %s", error)
        flags = flags_by_judge(scan, lineup, "refusal", Task.COMPLIANCE)
    (console.say_json if as_json else say_refusals)(refusal_report(flags, confidence, margin, calibration))
