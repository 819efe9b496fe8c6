"""`calibrate diff` from start to end: what changed between two records."""

from calibrate.config.settings import Config
from calibrate.record.loading import load_record
from calibrate.record.store import find_record
from calibrate.reports.diff import Diff, diff


def changes_between(old: str, new: str, config: Config, *, with_data: bool) -> Diff:
    """Compares two records. With their data at hand, it pairs their verdicts item by item."""
    old_path, new_path = (find_record(name, config.paths.content) for name in (old, new))
    pairs = None
    if with_data:
        from calibrate.workflows.recheck.recount import paired_counts  # slow to import, and only this needs it

        pairs = paired_counts(old_path, new_path, config)
    return diff(load_record(old_path), load_record(new_path), pairs)
