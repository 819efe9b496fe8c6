"""The command `diff`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument

from calibrate.cli import console
from calibrate.cli import options as opt

if TYPE_CHECKING:
    from calibrate.config.settings import Config
    from calibrate.reports.diff import Diff


def changes_between(old: str, new: str, config: "Config", *, with_data: bool) -> "Diff":
    """Compares two records. With their data at hand, it pairs their verdicts item by item."""
    from calibrate.record.loading import load_record
    from calibrate.record.store import find_record
    from calibrate.reports.diff import diff as compare

    old_path, new_path = (find_record(name, config.paths.content) for name in (old, new))
    pairs = None
    if with_data:
        from calibrate.workflows.recheck import paired_counts

        pairs = paired_counts(old_path, new_path, config)
    return compare(load_record(old_path), load_record(new_path), pairs)


def diff(
    old: Annotated[str, Argument(metavar="OLD", help="A path or a version.")],
    new: Annotated[str, Argument(metavar="NEW", help="A path, a version, or `draft`.")],
    data: opt.DataSources = None,
    as_json: opt.AsJson = False,
    config: opt.ConfigFiles = None,
    sets: opt.Sets = None,
) -> None:
    """Show what changed between two records: judges, data, method and error rates."""
    from calibrate.cli.text.diff import say_diff

    changes = changes_between(old, new, opt.configure(config, sets, data=data), with_data=bool(data))
    (console.say_json if as_json else say_diff)(changes)
