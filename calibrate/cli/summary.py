"""A record, and the changes between two, as terminal tables."""

from calibrate.cli.console import say, say_table
from calibrate.record.schema import REFERENCE_ROWS, Dataset, JudgeResult, Record
from calibrate.reports.diff import Diff, Shift
from calibrate.reports.wording import decimal_range, p_text, percent, percent_range
from calibrate.stats.confusion import meaningful


def say_record(record: Record) -> None:
    say(f"Record {record.title}, sha256 {record.sha256}")
    say("FAIL is the positive class, UNSURE counts as wrong, and intervals are 95%.")
    if record.fallback:
        say(f"SAMPLE DATA ONLY. {record.fallback}")
    for dataset in record.datasets:
        say(
            f"\n{dataset.name}: {dataset.census.items:,} items, labelled by {dataset.about.labelled_by}.\n"
            f"{dataset.origin.note}"
        )
        for task in dataset.tasks:
            say()
            header = [task.task, "n", "unsure", "failures missed", "passes flagged", "F1", "pass F1", "remarks"]
            say_table(header, (_row(dataset, result) for result in task.results))
        lines = [f"{run.judge}: {run.reason}" for run in dataset.runs if run.reason]
        lines += [
            f"{run.judge} on {task}: {why}" for run in dataset.runs for task, why in run.tasks_not_measured.items()
        ]
        if lines:
            say("\n  ".join(["\nNot measured:", *lines]))


def _row(dataset: Dataset, result: JudgeResult) -> list[object]:
    overall, run = result.overall, dataset.run(result.judge)
    shown = {name: overall.figures[name] for name in meaningful(overall.table)}
    remarks = {
        "reference": result.judge in REFERENCE_ROWS,
        "off-label": result.off_label,
        "cross-fitted": run and run.fitting == "cross_fitted",
        f"{run and run.left_out} training items left out": run and run.left_out,
        f"{overall.truncated} truncated": overall.truncated,
        f"same as {', '.join(result.same_as)}": result.same_as,
    }
    return [
        *(result.judge, overall.n, overall.unsure),
        *(percent_range(shown.get(name)) for name in ("fn_rate", "fp_rate")),
        *(decimal_range(shown.get(name)) for name in ("f1", "pass_f1")),
        ", ".join(remark for remark, applies in remarks.items() if applies),
    ]


def say_diff(changes: Diff) -> None:
    say(f"From {changes.old} to {changes.new}")
    for line in changes.method:
        say(f"method changed: {line}")
    for kind, entries in (("data set", changes.datasets), ("judge", changes.judges)):
        for entry in entries:
            say(f"{kind} {entry.change}: {entry.name}" + (f" ({'; '.join(entry.details)})" if entry.details else ""))
    for dataset, task, judge in changes.lost:
        say(f"no longer measured: {judge} on {dataset}, {task}")
    rows = (
        [
            r.dataset,
            r.task,
            r.judge,
            _shift(r.fn_rate),
            _shift(r.fp_rate),
            "paired" if r.paired else "unpaired",
            ", ".join(r.causes) or None,
        ]
        for r in changes.results
    )
    say()
    say_table(["data set", "task", "judge", "failures missed", "passes flagged", "test", "what changed"], rows)
    say(
        "\np-values are corrected by Holm's method."
        + " For paired tests, add --data." * any(not r.paired for r in changes.results)
    )


def _shift(shift: Shift) -> str | None:
    if not (shift.old and shift.new and shift.p_holm is not None):
        return None
    return f"{percent(shift.old.value)} -> {percent(shift.new.value)}, {shift.direction} ({p_text(shift.p_holm)})"
