"""What changed between two records, and whether the judge, the data, the task or the method is the cause."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import Field

from calibrate.record.derive import current_figures, p_value
from calibrate.record.methods import method_of
from calibrate.record.reported import reported
from calibrate.record.schema import (
    OVERALL,
    REFERENCE_ROWS,
    Comparison,
    Dataset,
    JudgeInfo,
    JudgeResult,
    JudgeRun,
    Record,
    Stored,
)
from calibrate.record.withheld import PRIVATE_HASH, PRIVATE_NAMES, withheld_as
from calibrate.stats.intervals import Estimate
from calibrate.stats.paired import ALPHA, holm, unpaired
from calibrate.verdicts import TaskName

Key = tuple[str, TaskName, str]  # data set, task, judge
ChangedInput = Literal["judge", "data", "task", "method", "hardware"]
_Described = Mapping[str, Mapping[str, Any]]  # things by name, each with its settings
_OF_CROSS_FITTING = {"seed", "folds"}  # the method's settings that move only a cross-fitted judge
_COARSE_FORMATS = ("bfloat16", "float16", "int8")  # in which another processor rounds enough to tip a verdict
_SHOWN, _CONTEXT = 40, 12  # characters of a long setting, and how many of them come before its first difference


class Change(Stored):
    """A judge, a data set, a task or a rewrite that is not the same in both records."""

    name: str = Field(description="Its name. For a data set that was renamed, the new one.")
    change: Literal["added", "removed", "changed"] = Field(description="What happened to it.")
    details: list[str] = Field(default=[], description="Each setting that changed, before and after.")
    not_measured: bool = Field(
        default=False, description="Whether it is a judge that the new record lists but never ran."
    )


class Shift(Stored):
    """One error rate, before and after."""

    old: Estimate | None = Field(description="The rate in the old record.")
    new: Estimate | None = Field(description="The rate in the new record.")
    p_holm: float | None = Field(description="The p-value of the change, after Holm's correction over the whole diff.")
    direction: Literal["better", "worse", "no clear change"] = Field(
        description="What the test shows. A paired one looks only at the items that both records judged."
    )


class ResultChange(Stored):
    """One judge on one task of one data set, in both records."""

    dataset: str = Field(description="The data set's name in the new record.")
    task: TaskName = Field(description="The task.")
    judge: str = Field(description="The judge.")
    cross_fitted: bool = Field(description="Whether the judge is cross-fitted in the new record.")
    causes: list[ChangedInput] = Field(description="What changed that could move this result.")
    slice: str = Field(default=OVERALL, description="The new record's slice: `overall`, or `split=test` if held out.")
    same_counts: bool = Field(description="Whether the overall counts are the same in both.")
    paired: bool = Field(description="Whether the tests compare the verdicts item by item.")
    fn_rate: Shift = Field(description="The share of failures missed.")
    fp_rate: Shift = Field(description="The share of passes flagged.")
    old_f1: Estimate | None = Field(description="F1 in the old record.")
    new_f1: Estimate | None = Field(description="F1 in the new record.")


class Diff(Stored):
    """All that differs between two records."""

    format: Literal["judge-calibration/diff"] = Field(default="judge-calibration/diff", description="The kind of file.")
    format_version: Literal[2] = Field(default=2, description="The format of this file.")
    old: str = Field(description="The old record's version, or `draft`.")
    new: str = Field(description="The new record's version, or `draft`.")
    method: list[str] = Field(description="Each setting of the method that changed.")
    datasets: list[Change] = Field(description="The data sets that changed.")
    judges: list[Change] = Field(description="The judges that changed.")
    tasks: list[Change] = Field(description="The user's tasks whose definition changed.")
    rewrites: list[Change] = Field(description="The rewrites of the robustness tests that changed.")
    prose: list[str] = Field(description="The written sections that differ, if both records are releases.")
    results: list[ResultChange] = Field(description="The results that both records have.")
    gained: list[Key] = Field(description="The data set, task and judge of each result that only the new record has.")
    lost: list[Key] = Field(description="The same, for those that only the old record has.")


@dataclass(frozen=True)
class _Measured:
    result: JudgeResult
    run: JudgeRun | None

    @property
    def members(self) -> list[str]:
        return self.run.members if self.run else []

    @property
    def cross_fitted(self) -> bool:
        return self.run is not None and self.run.fitting == "cross_fitted"


def diff(old: Record, new: Record, pairs: Mapping[Key, Comparison] | None = None) -> Diff:
    """Compares two records. Of their results it reads only `overall`, `split=test` and `against_previous`.

    `pairs` are discordant counts made from the data. Without them, and without stored ones, tests are unpaired.
    """
    pairs, renamed = {**_stored_pairs(old, new), **(pairs or {})}, _renamed(old, new)
    # Two records of an older method keep the comparison that was published for them, which was on all the items.
    held_out = method_of(old).chooses_apart or method_of(new).chooses_apart
    before, after = _results(old, renamed, held_out=held_out), _results(new, {}, held_out=held_out)
    changes = _what_changed(old, new, renamed)
    of_method = set(_changed_keys(old.method.model_dump(), new.method.model_dump()))
    is_other_hardware = any(old.provenance.hardware.get(k) != new.provenance.hardware.get(k) for k in ("cpu", "gpu"))
    rounding = {judge.name for judge in new.judges if judge.settings.get("dtype") in _COARSE_FORMATS}
    shared = [key for key in after if key in before]
    tests = {
        (key, rate): test
        for key in shared
        for rate, test in _tests(before[key].result, after[key].result, pairs.get(key))
    }
    adjusted = dict(zip(tests, holm([p for p, _ in tests.values()]), strict=True))

    def shift(key: Key, rate: str) -> Shift:
        p = adjusted.get((key, rate))
        return Shift(
            old=before[key].result.overall.figures[rate],
            new=after[key].result.overall.figures[rate],
            p_holm=p,
            direction="no clear change" if p is None or p >= ALPHA else "worse" if tests[key, rate][1] else "better",
        )

    def causes(key: Key) -> list[ChangedInput]:
        dataset, task, judge = key
        members = after[key].members
        holds: dict[ChangedInput, bool] = {
            "judge": before[key].members != members or any(one.name in (judge, *members) for one in changes.judges),
            "data": dataset not in renamed.values() and any(one.name == dataset for one in changes.datasets),
            "task": any(one.name == task for one in changes.tasks),
            "method": bool(of_method if after[key].cross_fitted else of_method - _OF_CROSS_FITTING),
            "hardware": is_other_hardware and not rounding.isdisjoint((judge, *members)),
        }
        return [cause for cause in holds if holds[cause]]

    results = [
        ResultChange(
            dataset=key[0],
            task=key[1],
            judge=key[2],
            cross_fitted=after[key].cross_fitted,
            causes=causes(key),
            slice=after[key].result.overall.slice,
            same_counts=before[key].result.overall.table == after[key].result.overall.table,
            paired=key in pairs,
            fn_rate=shift(key, "fn_rate"),
            fp_rate=shift(key, "fp_rate"),
            old_f1=before[key].result.overall.figures["f1"],
            new_f1=after[key].result.overall.figures["f1"],
        )
        for key in shared
    ]
    gained, lost = [key for key in after if key not in before], [key for key in before if key not in after]
    return changes.model_copy(update={"results": results, "gained": gained, "lost": lost})


def _what_changed(old: Record, new: Record, renamed: Mapping[str, str]) -> Diff:
    """Lists what the two records were made from that differs. The results are left empty."""

    def data(dataset: Dataset) -> dict[str, Any]:
        census = dataset.census
        return {
            "name": dataset.name,
            "items": census.items,
            "content": census.content_sha256,
            "holdout": dataset.holdout,
        }

    both = old, new
    measured = {run.judge for dataset in new.datasets for run in dataset.runs if run.status == "measured"}
    judges = _changes(judge_settings(old, beside=new), judge_settings(new, beside=old))
    return Diff(
        old=old.title,
        new=new.title,
        method=_changed_settings(old.method.model_dump(), new.method.model_dump()),
        datasets=_changes(
            {renamed.get(dataset.name, dataset.name): data(dataset) for dataset in old.datasets},
            {dataset.name: data(dataset) for dataset in new.datasets},
        ),
        judges=[
            change.model_copy(update={"not_measured": change.change != "removed" and change.name not in measured})
            for change in judges
        ],
        tasks=_changes(*({name: task.model_dump() for name, task in r.tasks.items()} for r in both), whole=True),
        rewrites=_changes(*({rewrite.name: {"text": rewrite.sha256} for rewrite in r.rewrites} for r in both)),
        prose=_changed_keys(old.prose.sections, new.prose.sections) if old.prose and new.prose else [],
        results=[],
        gained=[],
        lost=[],
    )


def judge_settings(record: Record, beside: Record) -> _Described:
    """Describes each judge by its settings, and by what its server said of itself where both records know that."""
    return {
        judge.name: {
            "type": judge.type,
            **_comparable(judge, record, beside),
            **{key: said for key, said in record.served(judge.name).items() if key in beside.served(judge.name)},
        }
        for judge in record.judges
    }


def _comparable(judge: JudgeInfo, record: Record, beside: Record) -> dict[str, Any]:
    """Gives a judge's settings with all withheld that either record withholds, so that the two hashes are alike.

    Where that cannot be done, words stand in the hash's place, and so the judge counts as changed.
    """
    other = beside.judge(judge.name) or judge
    own_names, other_names = (one.settings.get(PRIVATE_NAMES, []) for one in (judge, other))
    if own_names == other_names and (record.format_version > 2) == (beside.format_version > 2):
        return judge.settings
    names = sorted({*own_names, *other_names})
    settings = withheld_as(judge.settings, record.format_version, names)
    if settings is not None and withheld_as(other.settings, beside.format_version, names) is not None:
        return settings
    shown = {key: value for key, value in judge.settings.items() if key not in (PRIVATE_NAMES, PRIVATE_HASH, *names)}
    withheld = f"{', '.join(own_names) or 'none'} (format {record.format_version})"
    return shown | {"private settings, which cannot be compared": withheld}


def _changes(old: _Described, new: _Described, *, whole: bool = False) -> list[Change]:
    return [
        *(Change(name=name, change="removed") for name in old if name not in new),
        *(Change(name=name, change="added") for name in new if name not in old),
        *(
            Change(name=name, change="changed", details=details)
            for name in new
            if name in old and (details := _changed_settings(old[name], new[name], whole=whole))
        ),
    ]


def _changed_keys(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    return [key for key in {**old, **new} if old.get(key) != new.get(key)]


def _changed_settings(old: Mapping[str, Any], new: Mapping[str, Any], *, whole: bool = False) -> list[str]:
    lines = []
    for key in _changed_keys(old, new):
        was, now = str(old.get(key)), str(new.get(key))
        if was.split() == now.split():  # as with 1 and "1", or a second space
            was, now = repr(old.get(key)), repr(new.get(key))
        lines.append(f"{key}: {' → '.join((was, now) if whole else _excerpts(was, now))}")
    return lines


def _excerpts(old: str, new: str) -> list[str]:
    """Shortens two texts to the part around their first difference, so that they never look alike."""
    alike = next((place for place, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
    start = 0 if alike < _SHOWN - _CONTEXT or max(len(old), len(new)) <= _SHOWN else alike - _CONTEXT
    return [
        "..." * (start > 0) + text[start : start + _SHOWN] + "..." * (len(text) > start + _SHOWN) for text in (old, new)
    ]


def _renamed(old: Record, new: Record) -> dict[str, str]:
    """Finds the new name of each data set whose name is gone, but whose very rows are there under another."""
    gone = {d.census.content_sha256: d.name for d in reversed(old.datasets) if not new.dataset(d.name)}
    fresh = (dataset for dataset in new.datasets if not old.dataset(dataset.name))
    return {gone[d.census.content_sha256]: d.name for d in fresh if d.census.content_sha256 in gone}


def _results(record: Record, renamed: Mapping[str, str], *, held_out: bool) -> dict[Key, _Measured]:
    return {
        (renamed.get(dataset.name, dataset.name), task.task, result.judge): _Measured(
            reported(dataset, result) if held_out else result, dataset.run(result.judge)
        )
        for dataset in record.datasets
        for task in dataset.tasks
        for result in task.results
        if result.judge not in REFERENCE_ROWS
    }


def _stored_pairs(old: Record, new: Record) -> dict[Key, Comparison]:
    if not new.previous or new.previous.sha256 != old.sha256:
        return {}
    return {(d.name, t.task, pair.second): pair for d in new.datasets for t in d.tasks for pair in t.against_previous}


def _tests(old: JudgeResult, new: JudgeResult, pair: Comparison | None) -> Iterator[tuple[str, tuple[float, bool]]]:
    """Gives each rate that can be tested, with the p-value of its change and whether the new record has more errors."""
    if pair:
        sides = {"fn_rate": pair.on_fail, "fp_rate": pair.on_pass}
        yield from ((rate, (p_value(side), side.lead > 0)) for rate, side in sides.items() if side.n)
        return
    before, after = current_figures(old.overall), current_figures(new.overall)
    for rate in ("fn_rate", "fp_rate"):
        if (was := before[rate]) and (now := after[rate]):
            p = 1.0 if was == now else unpaired(was.value, was.n_eff, now.value, now.n_eff)
            yield rate, (p, now.value > was.value)
