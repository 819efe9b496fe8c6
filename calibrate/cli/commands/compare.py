"""The command `compare`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from calibrate.cli import console
from calibrate.cli import options as opt


@opt.with_settings(*opt.CORRECTING, *opt.FLAGGING, *opt.JUDGING)
def compare(
    settings: opt.Settings,
    context: Context,
    old: Annotated[str, Argument(metavar="OLD", help=f"{opt.A_SCAN} Put commas between shards.")],
    new: Annotated[str, Argument(metavar="NEW", help="A scan of the same prompts.")],
    judge: opt.OneJudge = None,
    audit: Annotated[
        list[Path] | None,
        Option(metavar="LABELLED", help="Compare the true rates, by audits. Give it for OLD, and again for NEW."),
    ] = None,
    as_json: opt.AsJson = False,
    target: Annotated[
        opt.Many,
        Option(
            metavar="NAME", help="Read only this model or provider. Give it twice for one in OLD and another in NEW."
        ),
    ] = None,
) -> None:
    """Say whether a model is flagged more or less often in a new scan; with audits, whether it is safer."""
    from calibrate.cli.text.compare import say_comparison
    from calibrate.scan.comparison import compare_scans

    choice = opt.scan_options(context, settings, audit or ())
    report = compare_scans(old, new, choice)
    if as_json:
        console.say_json(report)
    else:
        say_comparison(report, [new, *choice.as_typed, *opt.as_typed(context, "config", "set")])
