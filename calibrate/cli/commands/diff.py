"""The command `diff`."""

from typing import Annotated

from typer import Argument

from calibrate.cli import console
from calibrate.cli import options as opt


@opt.with_settings()
def diff(
    settings: opt.Settings,
    old: Annotated[str, Argument(metavar="OLD", help="The earlier record: a path or a version.")],
    new: Annotated[str, Argument(metavar="NEW", help="The later one: a path, a version, or `draft`.")],
    data: opt.MeasuredData = None,
    as_json: opt.AsJson = False,
) -> None:
    """Show what changed between two records: judges, data, method and error rates.

    With --data, the verdicts are compared item by item, which finds smaller changes.
    """
    from calibrate.cli.text.diff import say_diff
    from calibrate.workflows.diff import changes_between

    changes = changes_between(old, new, settings, with_data=bool(data))
    (console.say_json if as_json else say_diff)(changes)
