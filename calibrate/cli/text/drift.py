"""A drift study as text for the terminal."""

from calibrate.cli.console import say, say_table
from calibrate.reports.drift import DriftReport, drift_rows
from calibrate.reports.wording import decimal


def say_drift(report: DriftReport) -> None:
    for side, model in (("base", report.base), ("changed", report.changed)):
        say(f"{side}: {model['model']} at {model['revision'][:19]}, {model['dtype']} on {model['device']}")
    say()
    say_table(
        ["layer", "CKA", "largest change of weights"],
        ([x.layer, decimal(x.cka), decimal(x.weight_change)] for x in report.layers),
    )
    say()
    say_table(["measure", "base", "changed", "comparison"], drift_rows(report))
    for line in report.not_compared:
        say(f"Not compared: {line}.")
    say(f"\nRule. {report.rule}\n")
    say(f"Summary: {report.summary}" + (f" ({'; '.join(report.reasons)})" if report.reasons else ""))
