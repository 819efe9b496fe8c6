"""Tells whether a judge is the one that a record measured, so that the record's figures are its own."""

from collections.abc import Iterator, Mapping
from typing import Any

from calibrate.judges.older.versions import unlike_recorded
from calibrate.lineup.resolved_judge import ResolvedJudge
from calibrate.record.schema import JudgeRun, Record


def differing_settings(record: Record, name: str, identity: Mapping[str, Any]) -> list[str]:
    recorded = record.judge(name)
    return unlike_recorded(recorded.settings, identity, record.format_version) if recorded else []


def differences(record: Record, run: JudgeRun, judge: ResolvedJudge) -> Iterator[str]:
    """Says, a clause each, how a judge and its members differ from those behind a run.

    Cross-fitting measures a way of making a judge. So a file that was made that way, from the same data, is that judge.
    """
    recorded, training, members = record.judge(judge.name), judge.training, judge.members
    recipe, identities = training.recipe if training else None, {judge.name: judge.identity()}
    was_from_a_file = not recorded or recorded.settings.get("fitted")
    if recorded and recorded.type != judge.entry.type:
        yield f"{judge.name} has the type {judge.entry.type}, and the record's has {recorded.type}"
        return
    if was_from_a_file:  # the hash of the file covers the members that it holds
        members = {name: member for name, member in members.items() if name not in judge.held}
    elif judge.held:
        identities = {judge.name: {**judge.identity(), "fitted": None}}
    elif training and recipe and judge.name in run.cross_fitted_on:
        identities = {judge.name: recipe.settings, **recipe.members}
        if recipe.training_sha256 != run.cross_fitted_on[judge.name]:
            yield f"{judge.name} was fitted on other items or labels, or with another holdout, than it was measured on"
        for key in ("seed", "folds"):
            if (here := getattr(recipe, key)) != (there := getattr(record.method, key)):
                yield f"{judge.name} was fitted with run.{key} {here}, and measured with {there}"
    elif judge.spec.needs().fitted and run.fitting == "cross_fitted" and not (recipe and run.cross_fitted_on):
        yield f"{judge.name} was cross-fitted for it, and the record or the fitted file is too old to say from what"
        return
    for name, identity in identities.items():
        if keys := differing_settings(record, name, identity):
            yield f"the settings of {name} differ ({', '.join(keys)})"
    if judge.name == run.judge:
        here = training.identity.get("members", ()) if training else judge.members
        yield from (f"it was measured without its member {name}" for name in here if name not in run.members)
        yield from (f"it was fitted without its member {name}" for name in run.members if training and name not in here)
    for member in members.values():
        yield from differences(record, run, member)
