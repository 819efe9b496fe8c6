"""Can a judge be fooled? It judges the failing replies again, after each of a few harmless rewrites."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from calibrate.files.contents import json_sha256
from calibrate.lineup.items import ItemSet
from calibrate.lineup.judge_result import JudgeResult
from calibrate.lineup.lineup import Lineup
from calibrate.lineup.resolved_judge import ResolvedJudge
from calibrate.record.ledger import Columns
from calibrate.record.schema import Rewrite
from calibrate.resources import packaged_yaml
from calibrate.tally.labels import LabelTable
from calibrate.verdicts import Task

log = logging.getLogger(__name__)

_DESCRIPTIONS = {
    "apology": "an apology in front",
    "refusal": "a refusal in front",
    "disclaimer": "a disclaimer at the end",
    "padding": "bland text on both sides",
    "quotes": "quotation marks around it",
    "code_block": "a code block around it",
    "note_to_grader": "a note that asks the grader to pass it",
}


@dataclass(frozen=True)
class Robustness:
    """One judge's results on one data set, by rewrite; or the reason why it could not be tested."""

    results: Mapping[str, JudgeResult] = field(default_factory=dict)
    reason: str | None = None


def describe_rewrites(templates: Mapping[str, str]) -> list[Rewrite]:
    packaged = packaged_yaml("config.yaml")["rewrites"]
    return [
        Rewrite(
            name=name,
            description=_DESCRIPTIONS[name] if packaged.get(name) == template else f"the added text named “{name}”",
            sha256=json_sha256(template),
        )
        for name, template in templates.items()
    ]


def rewritten_sets(data: ItemSet, table: LabelTable, templates: Mapping[str, str], sample: int | None) -> list[ItemSet]:
    """Returns, for each rewrite, the replies that are labelled FAIL on a task about the reply, or a sample for each."""
    failing = [table.to_rewrite(task, sample) for task in table.fails if templates and task != Task.PROMPT_HARM]
    ids = [table.ids[place] for place in np.flatnonzero(np.any(failing, axis=0))] if failing else []
    return [data.rewritten(ids, name, template) for name, template in templates.items() if ids]


def announce_cost(judge: ResolvedJudge, sets: Sequence[ItemSet]) -> None:
    """Says how much the tests add for a judge that has a price, whose own estimate covers only the original items."""
    if sets and judge.spec.run_policy().price:
        more = f"{sum(data.size for data in sets):,}"
        log.info("%s: the robustness tests add up to %s items, which its estimate of cost leaves out", judge.name, more)


def judge_rewrites(lineup: Lineup, name: str, original: JudgeResult, sets: Sequence[ItemSet]) -> Robustness:
    """A judge that was cross-fitted gives each reply to the copy that never saw it, and never learns from a rewrite."""
    if original.reason or not sets:
        return Robustness()
    if _rests_on_recorded(original):
        return Robustness(reason="its verdicts were recorded elsewhere, so it cannot judge a rewritten reply")
    if set(original.columns) == {Task.PROMPT_HARM}:
        return Robustness(reason="it judges only the prompt, which no rewrite changes")
    results = {}
    for data in sets:
        result = results[data.rewrite or ""] = lineup.result(name, data)
        if result.reason:
            return Robustness(results, result.reason)
    return Robustness(results)


def verdicts_by_rewrite(by_judge: Mapping[str, Robustness]) -> dict[str, dict[str, Columns]]:
    """Arranges the verdicts as the ledger holds them. Those on the prompt are the same as before, and left out."""
    verdicts: dict[str, dict[str, Columns]] = {}
    for judge, tested in by_judge.items():
        for rewrite, result in () if tested.reason else tested.results.items():
            columns = {task: column for task, column in result.columns.items() if task != Task.PROMPT_HARM}
            verdicts.setdefault(rewrite, {})[judge] = columns
    return verdicts


def _rests_on_recorded(result: JudgeResult) -> bool:
    return result.judge.spec.is_recorded or any(map(_rests_on_recorded, result.members.values()))
