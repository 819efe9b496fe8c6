"""The command `baseline`."""

from typing import Annotated

from typer import Argument

from calibrate.cli import console
from calibrate.cli import options as opt


@opt.with_settings()
def baseline(
    settings: opt.Settings,
    reports: Annotated[list[str], Argument(metavar="REPORT...", help="garak reports, one for each model.")],
    output: opt.JsonOutput = None,
) -> None:
    """Sum up garak's reports on several models, so that a scan can be ranked among them.

    The file has the form of garak's calibration.json, from which a scan gets its Z-scores.
    """
    from calibrate.files.writing import check_output
    from calibrate.scan.baseline import BASELINE_FILE
    from calibrate.scan.report import baseline_from
    from calibrate.scan.scan import open_scan

    scans = open_scan(reports, settings)
    if output:
        check_output(output, BASELINE_FILE, scans.paths)
    console.say_or_write_json(baseline_from(scans), output, BASELINE_FILE, scans.paths)
