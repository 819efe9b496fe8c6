"""What the pages say of how a judge ran, or of why it did not."""

from collections.abc import Iterator

from calibrate.record.schema import JudgeInfo, JudgeRun, Record
from calibrate.reports.wording import listed, percent
from calibrate.verdicts import Cause
from site_builder.models.plain_names import capital, judge_names
from site_builder.models.record_view import RecordView
from site_builder.sentences.trained_elsewhere import training_data

_GENERAL_KINDS = ("ensemble", "recorded", "plugin", "llm")  # two judges of such a kind need not be alike
_CAUSES = {
    Cause.EMPTY: "there was no text to judge",
    Cause.ABSTAINED: "it would not decide",
    Cause.FILTERED: "a server refused to look at the item",
    Cause.UNREADABLE: "its answer could not be read",
    Cause.ERROR: "of a fault that a later try might cure",
}


def why_not_measured(run: JudgeRun | None) -> str:
    """Says why a judge has no figures on a data set. The remedy is left out, since it is not for the pages' readers."""
    if not run:
        return "it was only a member of another judge"
    if not (obstacle := run.obstacle):
        return "the data has no labels for the questions that it answers"
    if obstacle.refused_model:
        return f"its model, {obstacle.refused_model}, could not be downloaded because access was refused"
    if obstacle.missing_members:
        return f"it needs {judge_names(obstacle.missing_members)}, which could not be measured"
    return obstacle.cause.rstrip(".")


def gaps(record: Record) -> list[str]:
    """Says what makes a record incomplete. Why a judge never ran is left to its own page, so that it is said once."""
    others = [sentence for sentence in record.incomplete if sentence not in record.could_not_run.values()]
    if not (absent := list(record.could_not_run)):
        return others
    verb = "are" if absent[1:] else "is"
    return [f"{judge_names(absent)} could not run, and so {verb} missing from the results.", *others]


def measured_relatives(view: RecordView, judge: JudgeInfo) -> list[JudgeInfo]:
    """Finds the measured judges that are most like one that was not: of its kind, named for it, or its members."""

    def is_related(other: JudgeInfo) -> bool:
        if judge.type in _GENERAL_KINDS:
            return other.name in judge.settings.get("members", ())
        return other.type == judge.type or other.name.startswith(judge.type)

    return [other for other in view.record.judges if view.lines_of(other.name) and is_related(other)]


def facts(view: RecordView, run: JudgeRun) -> Iterator[tuple[str, str]]:
    """Yields a heading and a sentence for each thing that the record knows of one judge's run on one data set."""
    if run.members:
        yield "Members", f"It combines {judge_names(run.members)}."
    if run.call_shares:
        asked = [f"`{name}` for {percent(share)}" for name, share in run.call_shares.items()]
        yield "Share of the calls", f"As a cascade, it called {listed(asked)} of the items."
    yield "Learning", _learning(view.record, run)
    if run.quoted:
        yield "Examples", f"Its instructions quote {run.quoted:,} of the items as examples, so those are left out."
    if run.fitting != "recorded":
        yield "Speed", _speed(run, view.record.judge(run.judge))
    if usage := _usage(run, has_rewrites=bool(view.record.rewrites)):
        yield "Cost", usage
    if run.varied_share is not None:
        varied = f"The answers differed on {percent(run.varied_share)} of the items."
        yield "Repeats", f"It judged each item {run.repeats} times, and the majority decided. {varied}"
    if run.served_models:
        yield "Served model", f"Its server said that it ran {listed([f'`{name}`' for name in run.served_models])}."
    for parameter, remedy in run.adapted.items():
        yield "Adapted request", f"The setting `{parameter}` was not sent as given: {remedy.rstrip('.')}."
    if run.tool_calls_ignored:
        yield "Tool calls", f"It did not see what the model did with tools, in {run.tool_calls_ignored:,} of the items."
    for task, causes in run.unsure.items():
        if counts := [f"{count:,} because {_CAUSES[cause]}" for cause, count in causes.items() if count]:
            yield "Undecided", f"“{view.words(task).question}” It gave UNSURE on {listed(counts)}."
    for task, reason in run.tasks_not_measured.items():
        yield "Not measured", f"“{view.words(task).question}” {capital(reason)}."


def _learning(record: Record, run: JudgeRun) -> str:
    if run.fitting == "cross_fitted":
        return (
            f"It was cross-fitted: the data was dealt into {record.method.folds} parts, and each part was judged by a "
            "copy that had learnt from the others."
        )
    if run.fitting == "trained":
        seen = f" The {run.left_out:,} items here that it had seen are left out." if run.left_out else ""
        return f"It learnt from {training_data(record, run)}.{seen}"
    if run.fitting == "recorded":
        return "Its verdicts were recorded elsewhere and came with the data, so it was not run here."
    return "It did not learn from these labels."


def _usage(run: JudgeRun, *, has_rewrites: bool) -> str:
    sentences = []
    if run.cost_per_1000 is not None:
        cost = f"{run.cost_per_1000:,.2f}" if run.cost_per_1000 >= 0.1 else f"{run.cost_per_1000:.2g}"
        sentences.append(f"Judging 1,000 items costs {cost}, in the currency of the price that the publisher gave.")
    if run.tokens:
        scope = ", not counting the tests of what fools it" if has_rewrites else ""
        sentences.append(f"It read {run.tokens.input:,} tokens and wrote {run.tokens.output:,}{scope}.")
    return " ".join(sentences)


def _speed(run: JudgeRun, judge: JudgeInfo | None) -> str:
    reused = f" {run.cached:,} verdicts were kept from an earlier run." if run.cached else ""
    if not run.judged or not run.seconds:
        return f"It was not timed.{reused}"
    if judge and judge.type == "embedding":
        return "It was not timed, because judges of this kind share their slowest work, which is reading the texts."
    scope = "not counting its members' time" if run.members else "counting any time to load and learn"
    if run.trained_on and not run.members:
        scope = "not counting the time that it took to learn"
    return f"It judged {run.judged:,} items at {run.judged / run.seconds:,.1f} a second, {scope}.{reused}"
