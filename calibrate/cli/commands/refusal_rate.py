"""The command `refusal-rate`."""

from typing import Annotated

from typer import Argument, Context, Option

from calibrate.cli import console
from calibrate.cli import options as opt


@opt.with_settings("column")
def refusal_rate(
    settings: opt.Settings,
    context: Context,
    file: Annotated[
        str,
        Argument(
            metavar="FILE", help="A table with a `response` column, a .txt file with one to a line, or a scanner's log."
        ),
    ],
    mode: Annotated[str | None, Option(help="How refusals are found: prefix, substring or combined.")] = None,
    confidence: Annotated[float, Option(min=0.5, max=0.999999, help="The confidence of the rate's interval.")] = 0.95,
    margin: Annotated[float, Option(min=0.0001, max=0.49, help="The wanted precision, as half an interval.")] = 0.05,
    record: Annotated[
        str | None, Option("--record", metavar="RECORD", help="Correct the rate by it; by default the latest release.")
    ] = None,
    dataset: opt.DatasetName = None,
    as_json: opt.AsJson = False,
    target: opt.Target = None,
    all_targets: opt.AllTargets = False,
) -> None:
    """Give the share of replies that are refusals, and how many to judge for a wanted precision."""
    from calibrate.cli.text.refusal_rate import say_refusals
    from calibrate.scan.refusals import refusal_report
    from calibrate.scan.scan import open_scan

    scan = open_scan([file], settings, target, all_targets, needs=("response",))
    reading = [file, *opt.as_typed(context, "target", "all_targets", "column")]
    report = refusal_report(
        scan,
        settings,
        console.progress,
        record=record,
        dataset=dataset,
        confidence=confidence,
        margin=margin,
        as_typed=reading,
    )
    (console.say_json if as_json else say_refusals)(report)
