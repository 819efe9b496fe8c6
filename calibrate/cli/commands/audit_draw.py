"""The command `audit draw`."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option

from calibrate.cli import options as opt


@opt.with_settings("target", *opt.FLAGGING)
def audit_draw(
    settings: opt.Settings,
    context: Context,
    files: opt.ScanFiles,
    output: Annotated[Path, Option(metavar="SHEET", help="For the reviewers: a .csv sheet, or a .html page.")],
    size: Annotated[
        int | None, Option(metavar="N", min=1, help="How many items to draw in all, from where they tell most.")
    ] = None,
    width: Annotated[
        float | None,
        Option(metavar="SHARE", help="Or: the full width to aim for in the rate's interval, such as 0.05."),
    ] = None,
    flagged: Annotated[
        int | None, Option(metavar="N", min=1, help="Or: how many flagged items to draw; by default 50.")
    ] = None,
    passed: Annotated[int | None, Option(metavar="N", min=1, help="And how many passed items; by default 100.")] = None,
    judge: opt.OneJudge = None,
    seed: Annotated[
        int | None, Option(help="Another number gives another sample; by default run.seed.", metavar="N")
    ] = None,
) -> None:
    """Draw a sample of a scan for reviewers to label. It is shuffled, and shows no judge's verdict."""
    from calibrate.audit.drawing import SampleSize, draw_audit
    from calibrate.cli.text.audit import say_draw

    how_many, choice = SampleSize(size, width, flagged, passed), opt.scan_options(context, settings)
    say_draw(draw_audit(files, output, how_many, choice, context.params["recorded"] or (), seed))
