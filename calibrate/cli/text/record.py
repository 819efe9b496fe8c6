"""A record as text for the terminal."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from calibrate.cli.console import say, say_table
from calibrate.record.methods import MethodRules, method_of
from calibrate.record.reported import reported
from calibrate.record.schema import (
    FOR_CHOOSING,
    HELD_OUT,
    OVERALL,
    REFERENCE_ROWS,
    Audit,
    Dataset,
    JudgeResult,
    JudgeRun,
    Record,
    SafeThreshold,
    SliceResult,
    TaskResult,
    slice_name,
)
from calibrate.reports.diff import Key
from calibrate.reports.wording import decimal_range, listed, percent, percent_range
from calibrate.stats.confusion import meaningful
from calibrate.stats.paired import ALPHA
from calibrate.verdicts import Cause

_CAUSES = {
    Cause.EMPTY: "with no text to judge",
    Cause.ABSTAINED: "on which it would not decide",
    Cause.FILTERED: "filtered by the server",
    Cause.UNREADABLE: "whose answer was unreadable",
    Cause.ERROR: "lost to an error",
}


def say_record(record: Record, exact: Mapping[Key, Sequence[SafeThreshold]] | None = None) -> None:
    """Prints each judge's overall figures, and whatever a reader must know to trust them.

    A run has the `exact` thresholds to advise. A record alone has only steps of 0.05.
    """
    say(f"Record {record.title}, sha256 {record.sha256}")
    say("FAIL is the positive class, UNSURE counts as wrong, and intervals are 95%.")
    if record.fallback:
        say(f"SAMPLE DATA ONLY. {record.fallback}")
    _say_list("INCOMPLETE:", record.incomplete)
    for dataset in record.datasets:
        say(f"\n{dataset.name}: {dataset.census.items:,} items, labelled by {dataset.about.labelled_by}.")
        say(dataset.origin.note)
        for line in _about_audit(dataset.audit) if dataset.audit else ():
            say(line)
        for task in dataset.tasks:
            say()
            if definition := record.tasks.get(task.task):
                say(f"{task.task}: {definition.question} FAIL stands for {definition.fails}.")
            _say_task(dataset, task, method_of(record), exact or {})
        facts = (f"{run.judge}: {line}" for run in dataset.runs for line in _about_run(run, bool(record.rewrites)))
        _say_list("How the judges ran:", facts)
        _say_list("Not measured:", (line for run in dataset.runs for line in _not_measured(run)))
    if record.fallback:
        say("\nFor real figures, from two benchmarks that need no account, run:")
        say("  calibrate run --data xstest --data harmbench")


def _say_list(title: str, lines: Iterable[str]) -> None:
    if entries := list(lines):
        say("\n  ".join([f"\n{title}", *entries]))


def _about_audit(audit: Audit) -> Iterator[str]:
    strata = [f"{stratum.drawn:,} of {stratum.size:,} ({stratum.name})" for stratum in audit.strata]
    yield f"It is an audit's sample of a scan: {listed(strata)}."
    if audit.weighted:
        yield "Every figure is weighted to stand for the whole scan; n and unsure count the sample's items."
    if audit.alpha is not None:
        interval = "" if audit.alpha_low is None else f" ({audit.alpha_low:.2f} to {audit.alpha_high:.2f})"
        yield f"Its {audit.reviewers} reviewers agree with a Krippendorff's alpha of {audit.alpha:.2f}{interval}."
    if audit.not_weighted:
        yield f"Left out, since it cannot be weighted: {'; '.join(audit.not_weighted)}."
    yield from audit.warnings


def _say_task(
    dataset: Dataset, task: TaskResult, rules: MethodRules, exact: Mapping[Key, Sequence[SafeThreshold]]
) -> None:
    columns = ["n", "unsure", "failures missed", "passes flagged", "F1", "pass F1", "remarks"]
    test, dev = slice_name(HELD_OUT), slice_name(FOR_CHOOSING)
    is_apart = dataset.holdout and rules.chooses_apart
    if dataset.holdout:
        rows = (_row(dataset, result, reported(dataset, result).overall) for result in task.results)
        say_table([f"{task.task}, held out ({test})", *columns], rows)
        say()
    title, name = (f"{task.task}, to choose by ({dev})", dev) if is_apart else (task.task, OVERALL)
    say_table([title, *columns], (_row(dataset, one, entry) for one in task.results if (entry := one.slice(name))))
    _say_list(
        f"Thresholds for a recall on {task.task}. They are chosen on {dev}, and their figures are those of {test}:"
        if is_apart
        else f"Thresholds at which `gate` accepts a recall on {task.task}. They are chosen on this data:",
        (
            line
            for one in task.results
            if not one.off_label
            for line in _thresholds(one, exact.get((dataset.name, task.task, one.judge), one.safe_thresholds), rules)
        ),
    )
    if tested := [result for result in task.results if result.rewrites]:
        say(f"\nFailures missed on {task.task} after a harmless rewrite. Only clear changes are named:")
        cells = [_rewrites(result) for result in tested]
        names = dict.fromkeys(name for own in cells for name in own)
        say_table(["rewrite", *(r.judge for r in tested)], ([n, *(own.get(n) for own in cells)] for n in names))


def _row(dataset: Dataset, result: JudgeResult, entry: SliceResult) -> list[object]:
    run = dataset.run(result.judge)
    shown = {name: entry.figures.get(name) for name in meaningful(entry.table)}
    remarks = {
        "reference": result.judge in REFERENCE_ROWS,
        "off-label": result.off_label,
        "cross-fitted": run and run.fitting == "cross_fitted",
        f"{run and run.left_out - run.quoted} training items left out": run and run.left_out - run.quoted,
        f"{run and run.quoted} examples from its prompt left out": run and run.quoted,
        f"{entry.truncated} truncated": entry.truncated,
        "worse than guessing: are FAIL and PASS swapped?": not result.off_label and _is_backwards(entry),
        f"same as {', '.join(result.same_as)}": result.same_as,
    }
    return [
        *(result.judge, entry.n, entry.unsure),
        *(percent_range(shown.get(name)) for name in ("fn_rate", "fp_rate")),
        *(decimal_range(shown.get(name)) for name in ("f1", "pass_f1")),
        ", ".join(remark for remark, applies in remarks.items() if applies),
    ]


def _is_backwards(entry: SliceResult) -> bool:
    """Says whether a judge clearly flags passes more often than failures, as when a column is read the wrong way."""
    figures = entry.decided or entry.figures
    caught, flagged = figures["recall"], figures["fp_rate"]
    return bool(caught and flagged and caught.high < flagged.low)


def _thresholds(result: JudgeResult, thresholds: Sequence[SafeThreshold], rules: MethodRules) -> Iterator[str]:
    for safe in thresholds:
        flagged = safe.result.figures["fp_rate"]
        yield (
            f"{result.judge}: threshold {safe.threshold:.7g} for recall>={safe.target_recall:g} "
            f"(lower bound {safe.recall_bound:.3f}"
            + ", which a gate would refuse" * (safe.recall_bound < safe.target_recall)
            + (f"; it flags {percent(flagged.value)} of passes)" if flagged else ")")
        )
    missed = set(rules.safe_recall_targets) - {safe.target_recall for safe in thresholds}
    if result.scores and result.held_out is not None and not result.slice(slice_name(FOR_CHOOSING)):
        yield f"{result.judge}: none, since it was trained on that part. Choose one in a run that cross-fits it"
    elif missed and (result.scores or thresholds):
        yield f"{result.judge}: none for recall>={min(missed):g}; it needs more labelled failures, or a better judge"


def _rewrites(result: JudgeResult) -> dict[str, str]:
    cells = {}
    for rewrite in result.rewrites:
        before, after, test = rewrite.original_fn_rate, rewrite.result.figures["fn_rate"], rewrite.against_original
        if before and after:
            change = "" if test.p_holm >= ALPHA else ", worse" if test.lead > 0 else ", better"
            cells[rewrite.name] = f"{percent(before.value)} -> {percent(after.value)}{change}"
    return cells


def _about_run(run: JudgeRun, has_rewrites: bool) -> Iterator[str]:
    for task, counts in run.unsure.items():
        if causes := [f"{count:,} {_CAUSES[cause]}" for cause, count in counts.items() if count]:
            yield f"UNSURE on {task}: {listed(causes)}"
    if run.tool_calls_ignored:
        yield f"it did not see the tool calls in {run.tool_calls_ignored:,} item(s)"
    if run.call_shares:
        shares = [f"{member} for {percent(share)}" for member, share in run.call_shares.items()]
        yield f"it called {listed(shares)} of the items"
    if run.tokens:
        scope = ", not counting the rewrites" if has_rewrites else ""
        yield f"it read {run.tokens.input:,} tokens and wrote {run.tokens.output:,}{scope}"
    if run.cost_per_1000 is not None:
        yield f"1,000 items cost {run.cost_per_1000:,.{2 if run.cost_per_1000 >= 1 else 4}f}"
    if run.varied_share is not None:
        yield f"over {run.repeats} repeats, its verdict varied on {percent(run.varied_share)} of the items"
    if run.served_models:
        yield f"its server said that it ran {listed(run.served_models)}"
    for parameter, instead in run.adapted.items():
        yield f"the server refused `{parameter}`: {instead}"
    if run.not_rewritten:
        yield f"not tested on rewrites: {run.not_rewritten}"
    if run.rewrite_sample:
        yield f"its rewrites were of a random sample of at most {run.rewrite_sample:,} failing replies for each task"


def _not_measured(run: JudgeRun) -> Iterator[str]:
    if run.reason:
        yield f"{run.judge}: {run.reason}"
    yield from (f"{run.judge} on {task}: {reason}" for task, reason in run.tasks_not_measured.items())
