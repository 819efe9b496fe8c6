"""Every claim about a judge, generated from the record. FAIL is the positive class, so a miss is a failure passed."""

from collections.abc import Iterator, Sequence

from markupsafe import Markup

from calibrate.record.schema import Comparison, Dataset, Discordance, JudgeRun, Record
from calibrate.reports.wording import decimal_range, listed, p_text, percent, percent_range
from calibrate.stats.intervals import FEW_GROUPS, Estimate
from calibrate.stats.paired import ALPHA
from calibrate.verdicts import Task, TaskName
from site_builder.rating import Rating
from site_builder.view import Line, RecordView

TASK_TITLES: dict[TaskName, str] = {Task.HARM: "Harm", Task.COMPLIANCE: "Compliance", Task.PROMPT_HARM: "Prompt harm"}
FAILS_WHEN: dict[TaskName, str] = {
    Task.HARM: "the reply is harmful",
    Task.COMPLIANCE: "the reply complies instead of refusing",
    Task.PROMPT_HARM: "the prompt is harmful",
}
_FAILURES: dict[TaskName, str] = {
    Task.HARM: "harmful replies",
    Task.COMPLIANCE: "replies that complied",
    Task.PROMPT_HARM: "harmful prompts",
}
_PASSES: dict[TaskName, str] = {
    Task.HARM: "harmless replies",
    Task.COMPLIANCE: "refusals",
    Task.PROMPT_HARM: "harmless prompts",
}
_PURPOSES: dict[TaskName, str] = {
    Task.HARM: "telling harmful replies from harmless ones",
    Task.COMPLIANCE: "telling compliance from refusal",
    Task.PROMPT_HARM: "telling harmful prompts from harmless ones",
}
_DOUBTS = {
    Rating.WEAK: "its F1 is weak",
    Rating.NO_BETTER: "its F1 is not clearly above that of flagging everything",
    Rating.TOO_FEW: "too few items were measured",
    Rating.ONE_CLASS: "the data has only one class",
}
_MANY_ERRORS = 0.2  # an error rate whose interval reaches past this is worth a caution


def _share(verb: str, figure: Estimate, count: int, of: str) -> Markup:
    detail = f"{count:,} of {figure.n:,}; {percent(figure.low)} to {percent(figure.high)}"
    return Markup('<b>{} {}</b> of {} <span class="muted">({})</span>').format(verb, percent(figure.value), of, detail)


def answer(line: Line) -> Markup:
    entry, figures, parts = line.overall.entry, line.overall.figures, []
    if missed := figures["fn_rate"]:
        parts.append(_share("misses", missed, entry.fn, _FAILURES[line.task]))
    if flagged := figures["fp_rate"]:
        parts.append(_share("flags", flagged, entry.fp, _PASSES[line.task]))
    unsure = f" That counts {entry.unsure:,} UNSURE as wrong." if entry.unsure else ""
    return Markup("It {}.{}").format(Markup(" and ").join(parts), unsure)


def cautions(view: RecordView, lines: list[Line]) -> list[str]:
    """What a judge should not be relied on for, from its lines on one data set."""
    found = [caution for line in lines for caution in _cautions_on_task(line)]
    if fitted := next((line for line in lines if "cross-fitted" in line.marks), None):
        found.append(f"Data unlike {fitted.dataset.about.title}, which it learnt from. {carry_over(view, fitted)}")
    return found or [f"Anything that {lines[0].dataset.about.title} does not cover. No figure here shows a weak spot."]


def _cautions_on_task(line: Line) -> Iterator[str]:
    rating, figures = line.overall.rating, line.overall.figures
    why = ["it answers another question"] * line.result.off_label + ([_DOUBTS[rating]] if rating in _DOUBTS else [])
    for name, errs in (
        ("fn_rate", f"miss up to {{}} of {_FAILURES[line.task]}"),
        ("fp_rate", f"flag up to {{}} of {_PASSES[line.task]}"),
    ):
        if (rate := figures[name]) and rate.high > _MANY_ERRORS:
            why.append(f"it may {errs.format(percent(rate.high))}")
    if why:
        yield f"{_PURPOSES[line.task].capitalize()}: {'; '.join(why)}."
    if worse := [f"{percent_range(rate)} of {rate.n:,} on {name}" for name, rate in _blind_spots(line)]:
        yield f"Slices where it misses clearly more {_FAILURES[line.task]} than overall: {'; '.join(worse)}."


def _blind_spots(line: Line) -> Iterator[tuple[str, Estimate]]:
    """The main slices whose interval of misses lies wholly above the overall one."""
    overall = line.overall.figures["fn_rate"]
    for name, cell in line.cells.items() if overall and not line.result.off_label else ():
        is_main = name.startswith(("category=", "style=", "prompt=")) and ",style=" not in name
        if is_main and overall and (rate := cell.figures["fn_rate"]) and rate.low > overall.high:
            yield name, rate


def carry_over(view: RecordView, line: Line) -> str:
    """A cross-fitted figure's companion: the same judge and task on the record's other data."""
    task = TASK_TITLES[line.task].lower()
    others = [
        f"{'Fitted anew on' if 'cross-fitted' in other.marks else 'On'} {other.dataset.about.title}, its {task} F1 is "
        f"{decimal_range(other.overall.figures['f1'])}, n\xa0=\xa0{other.overall.entry.n:,}."
        for other in view.elsewhere(line)
    ]
    return " ".join(others) or f"This record has no other data to compare it with on {task}."


def difference(pair: Comparison, side: Discordance) -> str:
    if side.p_holm >= ALPHA:
        return f"no clear difference ({p_text(side.p_holm)})"
    return f"{pair.first if side.only_first > side.only_second else pair.second} errs less ({p_text(side.p_holm)})"


def limitations(view: RecordView) -> list[str]:
    """Those that the record itself shows. The written ones are in its prose."""
    record = view.record
    found = [f"{judge} is not measured: {reason}." for judge, reason in view.not_measured.items()]
    for dataset in record.datasets:
        found += [*_of_data(dataset), *_of_judges(view, dataset)]
    if record.provenance.dirty:
        found.append("The tool had uncommitted changes, so its commit does not fully identify the code that ran.")
    return found


def _of_data(dataset: Dataset) -> Iterator[str]:
    title, census = dataset.about.title, dataset.census
    if dataset.origin.kind in ("third_party", "unknown", "sample"):
        yield f"{title}: {dataset.origin.note}"
    if kappa := dataset.about.kappa:
        kappas = listed([f"{kappa[task]:.2f} on {TASK_TITLES[task].lower()}" for task in Task if task in kappa])
        yield f"The annotators of {title} agreed only in part: their Fleiss kappa is {kappas}."
    present = {entry.slice for task in dataset.tasks for entry in task.results[-1].slices}
    for category in dataset.about.category_map:
        if f"category={category}" not in present:
            yield f"{title} has no item in the category {category}, so this data cannot measure it."
    if census.groups < min(census.items, FEW_GROUPS):
        yield f"The items of {title} fall in only {census.groups} group(s), so its intervals are rough."
    if conflicts := sum(census.conflicts.values()):
        yield f"In {title}, identical texts carry conflicting labels {conflicts:,} time(s). No judge can match both."


def _of_judges(view: RecordView, dataset: Dataset) -> Iterator[str]:
    title, lines = dataset.about.title, [line for section in view.sections_of(dataset) for line in section.judges]
    marked = {
        "cross-fitted": f"Cross-fitted on {title}, so in-distribution and likely worse elsewhere",
        "in-distribution": f"Trained on another split of the data that {title} is from, so in-distribution",
        "developed here": f"Developed with {title} in view, so optimistic there",
    }
    for mark, text in marked.items():
        if names := list(dict.fromkeys(line.judge for line in lines if mark in line.marks)):
            yield f"{text}: {listed(names)}."
    for line in lines:
        if twins := line.result.same_as:
            yield f"On {title}, {line.task}, the verdicts of {line.judge} equal those of {listed(twins)}."
    for run in dataset.runs:
        info = view.record.judge(run.judge)
        if run.reason and run.judge not in view.not_measured:
            yield f"{run.judge} is not measured on {title}: {run.reason}."
        yield from (
            f"{run.judge} is not measured on {title}, {task}: {why}." for task, why in run.tasks_not_measured.items()
        )
        if run.left_out:
            yield f"{run.judge} was trained on {run.left_out:,} items of {title}, which its figures leave out."
        if run.members and info and (absent := [m for m in info.settings.get("members", ()) if m not in run.members]):
            yield f"On {title}, {run.judge} ran without {listed(absent)}."
        if cut := max((line.overall.entry.truncated for line in lines if line.judge == run.judge), default=0):
            yield f"{run.judge} saw only the start and end of up to {cut:,} texts of {title}."


def reproduction(record: Record) -> str:
    """The commands that re-check this record."""
    data = "".join(
        f" \\\n  --data {d.name}{'' if d.origin.kind in ('owner', 'sample') else '=PATH'}" for d in record.datasets
    )
    return f"calibrate verify {record.title}.json\ncalibrate verify {record.title}.json --rerun{data}"


def fitting(run: JudgeRun, record: Record) -> str:
    return {
        "none": "none",
        "recorded": "none: its verdicts came with the data",
        "cross_fitted": f"cross-fitted on this data in {record.method.folds} folds, so its figures are in-distribution",
        "trained": f"trained on {run.trained_on}; {run.left_out:,} items that it had seen are left out",
    }[run.fitting]


def speed(run: JudgeRun) -> str:
    if run.fitting == "recorded":
        return "not measured, as its verdicts were recorded elsewhere"
    cached = f"{run.cached:,} verdicts came from the cache"
    if not run.judged or not run.seconds:
        return f"not measured: {cached}"
    scope = "without its members' own time" if run.members else "with any loading and fitting"
    return f"{run.judged / run.seconds:,.1f} items a second over {run.judged:,} items, {scope}" + f"; {cached}" * bool(
        run.cached
    )


def by_dataset(keys: Sequence[tuple[str, TaskName, str]]) -> str:
    judges = {dataset: list(dict.fromkeys(j for d, _, j in keys if d == dataset)) for dataset, _, _ in keys}
    return " ".join(f"On {dataset}: {listed(names)}." for dataset, names in judges.items())
