"""What changed between two records, and whether the judge, the data or the method is the cause."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field

from calibrate.record.derive import p_value
from calibrate.record.schema import REFERENCE_ROWS, Comparison, Dataset, JudgeResult, Record, Stored
from calibrate.stats.intervals import Estimate
from calibrate.stats.paired import ALPHA, holm, unpaired
from calibrate.verdicts import TaskName

Key = tuple[str, TaskName, str]  # data set, task, judge
Cause = Literal["judge", "data", "method"]


class Change(Stored):
    name: str
    change: Literal["added", "removed", "changed"]
    details: list[str] = Field(default_factory=list)


class Shift(Stored):
    """One error rate, before and after. A paired direction comes from the items that both records judged."""

    old: Estimate | None
    new: Estimate | None
    p_holm: float | None
    direction: Literal["better", "worse", "no clear change"]


class ResultChange(Stored):
    dataset: str
    task: TaskName
    judge: str
    cross_fitted: bool
    causes: list[Cause]
    same_counts: bool
    paired: bool
    fn_rate: Shift
    fp_rate: Shift
    old_f1: Estimate | None
    new_f1: Estimate | None

    @property
    def unmoved(self) -> bool:
        return self.same_counts and not self.causes


class Diff(Stored):
    format: Literal["judge-calibration/diff"] = "judge-calibration/diff"
    format_version: Literal[1] = 1
    old: str
    new: str
    method: list[str]
    datasets: list[Change]
    judges: list[Change]
    results: list[ResultChange]
    gained: list[Key]  # measured now, and not before
    lost: list[Key]


def _changed_keys(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    def short(value: Any) -> str:
        return text if len(text := str(value)) <= 40 else f"{text[:37]}..."

    keys = [key for key in {**old, **new} if old.get(key) != new.get(key)]
    return [f"{key}: {short(old.get(key))} → {short(new.get(key))}" for key in keys]


def _changes(old: Mapping[str, Mapping[str, Any]], new: Mapping[str, Mapping[str, Any]]) -> list[Change]:
    return [
        *(Change(name=name, change="removed") for name in old if name not in new),
        *(Change(name=name, change="added") for name in new if name not in old),
        *(
            Change(name=name, change="changed", details=details)
            for name in new
            if name in old and (details := _changed_keys(old[name], new[name]))
        ),
    ]


def _results(record: Record) -> dict[Key, tuple[Dataset, JudgeResult]]:
    return {
        (dataset.name, task.task, result.judge): (dataset, result)
        for dataset in record.datasets
        for task in dataset.tasks
        for result in task.results
        if result.judge not in REFERENCE_ROWS
    }


def _stored_pairs(old: Record, new: Record) -> dict[Key, Comparison]:
    if not new.previous or new.previous.sha256 != old.sha256:
        return {}
    return {(d.name, t.task, pair.second): pair for d in new.datasets for t in d.tasks for pair in t.against_previous}


def diff(old: Record, new: Record, pairs: Mapping[Key, Comparison] | None = None) -> Diff:
    """`pairs` are discordant counts made from the data. Without them, and without stored ones, tests are unpaired."""
    pairs = {**_stored_pairs(old, new), **(pairs or {})}
    method = _changed_keys(old.method.model_dump(), new.method.model_dump())
    datasets = _changes(
        *(
            {d.name: {"items": d.census.items, "content": d.census.content_sha256} for d in r.datasets}
            for r in (old, new)
        )
    )
    judges = _changes(*({j.name: {"type": j.type, **j.settings} for j in r.judges} for r in (old, new)))
    before, after = _results(old), _results(new)
    shared = [key for key in after if key in before]
    tests = {
        (key, rate): test
        for key in shared
        for rate in ("fn_rate", "fp_rate")
        if (test := _test(before[key][1], after[key][1], rate, pairs.get(key)))
    }
    adjusted = dict(zip(tests, holm([p for p, _ in tests.values()]), strict=True))

    def shift(key: Key, rate: str) -> Shift:
        p = adjusted.get((key, rate))
        return Shift(
            old=before[key][1].overall.figures[rate],
            new=after[key][1].overall.figures[rate],
            p_holm=p,
            direction="no clear change" if p is None or p >= ALPHA else "worse" if tests[key, rate][1] else "better",
        )

    def cross_fitted(key: Key) -> bool:
        run = after[key][0].run(key[2])
        return run is not None and run.fitting == "cross_fitted"

    def causes(key: Key) -> list[Cause]:
        was, now = (side[key][0].run(key[2]) for side in (before, after))
        members = now.members if now else []
        found: dict[Cause, bool] = {
            "judge": any(c.name in (key[2], *members) for c in judges) or (was.members if was else []) != members,
            "data": any(change.name == key[0] for change in datasets),
            "method": any(cross_fitted(key) or not line.startswith(("seed", "folds")) for line in method),
        }
        return [cause for cause, holds in found.items() if holds]

    results = [
        ResultChange(
            dataset=key[0],
            task=key[1],
            judge=key[2],
            cross_fitted=cross_fitted(key),
            causes=causes(key),
            same_counts=before[key][1].overall.table == after[key][1].overall.table,
            paired=key in pairs,
            fn_rate=shift(key, "fn_rate"),
            fp_rate=shift(key, "fp_rate"),
            old_f1=before[key][1].overall.figures["f1"],
            new_f1=after[key][1].overall.figures["f1"],
        )
        for key in shared
    ]
    gained, lost = [key for key in after if key not in before], [key for key in before if key not in after]
    return Diff(
        old=old.title,
        new=new.title,
        method=method,
        datasets=datasets,
        judges=judges,
        results=results,
        gained=gained,
        lost=lost,
    )


def _test(old: JudgeResult, new: JudgeResult, rate: str, pair: Comparison | None) -> tuple[float, bool] | None:
    """The p-value, and whether the new record is the one with more errors."""
    if pair:
        side = pair.on_fail if rate == "fn_rate" else pair.on_pass
        return (p_value(side), side.only_first > side.only_second) if side.n else None
    was, now = old.overall.figures[rate], new.overall.figures[rate]
    return (unpaired(was.value, was.n_eff, now.value, now.n_eff), now.value > was.value) if was and now else None
