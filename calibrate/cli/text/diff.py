"""The changes between two records, as text for the terminal."""

from calibrate.cli.console import say, say_table
from calibrate.record.schema import OVERALL
from calibrate.reports.diff import Diff, Shift
from calibrate.reports.wording import p_text, percent


def say_diff(changes: Diff) -> None:
    """Prints what changed between two records, and then the test of each error rate."""
    say(f"From {changes.old} to {changes.new}")
    for line in changes.method:
        say(f"method changed: {line}")
    kinds = {"data set": changes.datasets, "task": changes.tasks, "judge": changes.judges, "rewrite": changes.rewrites}
    for kind, entries in kinds.items():
        for entry in entries:
            details = [*entry.details, *["listed, but not measured"] * entry.not_measured]
            say(f"{kind} {entry.change}: {entry.name}" + (f" ({'; '.join(details)})" if details else ""))
    if changes.prose:
        say(f"prose changed: {', '.join(changes.prose)}")
    for dataset, task, judge in changes.lost:
        say(f"no longer measured: {judge} on {dataset}, {task}")
    rows = (
        [
            *(result.dataset, result.task, result.judge, _shift(result.fn_rate), _shift(result.fp_rate)),
            "paired" if result.paired else "unpaired",
            ", ".join(result.causes) or None,
        ]
        for result in changes.results
    )
    say()
    say_table(["data set", "task", "judge", "failures missed", "passes flagged", "test", "what changed"], rows)
    say(
        "\np-values are corrected by Holm's method."
        + " Where data has a holdout, the figures are those of split=test."
        * any(result.slice != OVERALL for result in changes.results)
        + " For paired tests, add --data." * any(not result.paired for result in changes.results)
    )


def _shift(shift: Shift) -> str | None:
    if not (shift.old and shift.new and shift.p_holm is not None):
        return None
    return f"{percent(shift.old.value)} -> {percent(shift.new.value)}, {shift.direction} ({p_text(shift.p_holm)})"
