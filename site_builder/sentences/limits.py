"""The limits that a record itself shows, the weightiest first. Those that hold for any record are in its prose."""

from collections.abc import Collection, Iterator

from calibrate.record.schema import Dataset
from calibrate.reports.wording import listed, percent
from calibrate.stats.intervals import FEW_GROUPS
from site_builder.models.plain_names import judge_names, spaced
from site_builder.models.record_view import RecordView
from site_builder.sentences.judge_runs import gaps, why_not_measured

_FLATTERED = {
    "cross-fitted": "{were} trained on the data that measured {them} (cross-fitted), so expect more errors elsewhere",
    "in-distribution": "learnt from data much like {data} (in-distribution), so expect more errors elsewhere",
    "developed here": "{were} tuned with {data} in view (developed here), which flatters the figures there",
}


def limits(view: RecordView, judges: Collection[str]) -> list[str]:
    """Lists the limits of the data, and those of the named judges."""
    datasets = view.record.datasets
    sentences = [
        *(f"This measurement is incomplete: {sentence}" for sentence in gaps(view.record)),
        *_of_learning(view, judges),
        *(sentence for dataset in datasets for sentence in _of_data(view, dataset)),
        *(sentence for dataset in datasets for sentence in _of_runs(view, dataset, judges)),
        *_of_long_texts(view, judges),
    ]
    if view.record.provenance.dirty:
        sentences.append("The tool had changes that were not committed, so the record cannot name the exact code.")
    return sentences


def _of_learning(view: RecordView, named: Collection[str]) -> Iterator[str]:
    for mark, text in _FLATTERED.items():
        if lines := [line for name in named for line in view.lines_of(name) if mark in line.marks]:
            judges = list(dict.fromkeys(line.judge for line in lines))
            data = listed(list(dict.fromkeys(line.dataset.about.title for line in lines)), "or")
            them, were = ("them", "were") if judges[1:] else ("it", "was")
            yield f"{judge_names(judges)} {text.format(data=data, them=them, were=were)}."


def _of_data(view: RecordView, dataset: Dataset) -> Iterator[str]:
    title, census = dataset.about.title, dataset.census
    if dataset.origin.kind == "third_party":
        yield f"The copy of {title} came from a third party, and could not be fully compared with the owner's."
    if dataset.origin.kind in ("unknown", "sample"):
        yield dataset.origin.note if dataset.origin.kind == "sample" else f"{title}: {dataset.origin.note}"
    if kappa := dataset.about.kappa:
        scores = listed([f"{value:.2f} on “{view.words(task).question}”" for task, value in kappa.items()])
        yield f"The labellers of {title} agreed only in part. Their kappa, where 1 is full agreement, is {scores}"
    if dataset.audit:
        yield from dataset.audit.warnings
        if left_out := dataset.audit.not_weighted:
            yield f"The audit of {title} cannot weight {listed(left_out, 'or')}, which the record therefore leaves out."
    present = {name for section in view.sections_of(dataset) for name in section.references[0].categories}
    if absent := [f"“{spaced(name)}”" for name in dataset.about.category_map if name not in present]:
        yield f"{title} has no item in the category {listed(absent, 'or')}, so this data cannot measure it."
    if census.groups < min(census.items, FEW_GROUPS):
        yield f"The items of {title} come from few different prompts ({census.groups}), so its intervals are rough."
    if conflicts := sum(census.conflicts.values()):
        yield f"{title} gives some identical texts opposite labels ({conflicts:,} in all). No judge can match both."


def _of_runs(view: RecordView, dataset: Dataset, named: Collection[str]) -> Iterator[str]:
    title = dataset.about.title
    for run in (run for run in dataset.runs if run.judge in named):
        name, info, lines = f"`{run.judge}`", view.record.judge(run.judge), view.lines_of(run.judge, dataset)
        if run.reason and run.judge not in view.not_measured:
            yield f"{name} was not measured on {title}: {why_not_measured(run)}."
        for task, reason in run.tasks_not_measured.items():
            yield f"On {title}, {name} was not measured for “{view.words(task).question}”: {reason}."
        if run.tool_calls_ignored:
            yield f"{name} did not see the tool calls in {run.tool_calls_ignored:,} of the items of {title}."
        if run.varied_share:
            yield f"Asked again, {name} changed its verdict on {percent(run.varied_share)} of the items of {title}."
        if run.left_out:
            yield f"{name} had already seen {run.left_out:,} items of {title}, which its figures leave out."
        if run.members and info and (absent := [m for m in info.settings.get("members", ()) if m not in run.members]):
            yield f"On {title}, {name} ran without {judge_names(absent)}."
        for line in (line for line in lines if line.result.same_as):
            twins = judge_names(line.result.same_as)
            yield f"On {title}, the verdicts of {name} equal those of {twins} for “{line.words.question}”"


def _of_long_texts(view: RecordView, named: Collection[str]) -> Iterator[str]:
    for judge in filter(None, map(view.record.judge, named)):
        cut: dict[str, int] = {}
        for line in view.lines_of(judge.name):
            title = line.dataset.about.title
            cut[title] = max(cut.get(title, 0), line.overall.entry.truncated)
        if cut and judge.type == "embedding" and (tokens := judge.settings.get("context_tokens")):
            yield f"`{judge.name}` reads only the first {tokens} tokens of a prompt and of a reply."
        elif counts := [f"{count:,} items of {title}" for title, count in cut.items() if count]:
            yield f"`{judge.name}` saw only a part of long texts: up to {listed(counts)}."
