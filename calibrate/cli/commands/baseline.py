"""The command `baseline`."""

from typing import Annotated

from typer import Argument

from calibrate.cli import console
from calibrate.cli import options as opt
from calibrate.errors import CalibrateError


def baseline(
    reports: Annotated[list[str], Argument(metavar="REPORT...", help="garak reports, one for each model.")],
    output: opt.JsonOutput = None,
    config: opt.ConfigFiles = None,
    sets: opt.Sets = None,
) -> None:
    """Sum up garak's reports on several models, so that a scan can be ranked among them.

    The file has the form of garak's calibration.json, from which a scan gets its Z-scores.
    """
    from dataclasses import replace

    from calibrate.files import check_output
    from calibrate.scan.baseline import BASELINE_FILE, build_baseline
    from calibrate.scan.outputs import Scan
    from calibrate.scan.report import pass_rates

    opened = Scan.open(reports, opt.configure(config, sets))
    if opened.table:
        raise CalibrateError(f"{opened.paths[0]} is not a garak report")
    if output:
        check_output(output, BASELINE_FILE, opened.paths)
    rates = [pass_rates(replace(opened, paths=[log.file.path], logs=[log])) for log in opened.logs]
    console.say_or_write_json(
        build_baseline(rates, [path.name for path in opened.paths]), output, BASELINE_FILE, opened.paths
    )
