"""From a fitted judge to the file that `calibrate fit` writes, and back."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from calibrate.errors import CalibrateError, Unavailable
from calibrate.files.contents import json_sha256
from calibrate.judges.core.registry import Entry
from calibrate.judges.learning.fitting import Savable
from calibrate.judges.learning.saved import MembersState, SavedJudge, State
from calibrate.judges.older.versions import upgraded_fitted_file
from calibrate.judges.restoring import restore
from calibrate.lineup.resolved_judge import ResolvedJudge, Training
from calibrate.record.loading import load
from calibrate.reports.wording import listed
from calibrate.resources import tool_version


def as_saved(judge: ResolvedJudge, data_sets: Sequence[str]) -> SavedJudge:
    """Describes a judge that has just been fitted on these data sets."""
    training = judge.training
    state: State | MembersState
    if not training:
        state = MembersState(members={name: as_saved(member, data_sets) for name, member in judge.held.items()})
    elif isinstance(training.judge, Savable):
        state = training.judge.state()
        state = state.model_copy(update={"outer": training.given}) if training.given else state
    else:
        raise CalibrateError(
            f"{judge.name} is a judge of another package, which cannot be saved; give it `train` instead"
        )
    return SavedJudge(
        tool_version=tool_version(),
        settings=judge.settings(),
        trained_on=listed(data_sets),
        training_sets=list(data_sets),
        training_items=sorted(training.items if training else ()),
        training_kin=sorted(training.kin if training else ()),
        recipe=training.recipe if training else None,
        state=state,
    )


def with_fitted_file(judge: ResolvedJudge, path: Path, entries: Mapping[str, Entry]) -> ResolvedJudge:
    """Gives a judge what it has learnt according to a file."""
    saved = load(SavedJudge, path, "fitted-judge", upgraded_fitted_file)
    try:
        return _with_saved(judge, saved, entries)
    except Unavailable as error:
        raise Unavailable(f"{path.name} {error.cause}", error.remedy) from None
    except CalibrateError as error:
        raise CalibrateError(f"{path}: {error}") from None


def _with_saved(judge: ResolvedJudge, saved: SavedJudge, entries: Mapping[str, Entry]) -> ResolvedJudge:
    needs, state = judge.spec.needs(), saved.state
    if saved.settings.get("logic", 1) > judge.spec.code_version:
        raise Unavailable("was fitted by a newer release", "upgrade judge-calibration, or fit it again")
    if isinstance(state, MembersState) != bool(needs.members and not needs.labels):
        kind = f"the members of an ensemble with the rule {saved.settings.get('rule')}"
        kind = kind if isinstance(state, MembersState) else f"one judge of the type {state.type}"
        raise CalibrateError(f"it holds {kind}, which {judge.name} is not; run `calibrate fit --judge {judge.name}`")
    if isinstance(state, MembersState):
        if strays := [name for name in state.members if name not in needs.members or name not in entries]:
            raise Unavailable(f"was fitted with the member {strays[0]}", "restore that member, or fit it again")
        members = {name: ResolvedJudge(name, entries[name], entries[name].spec) for name in state.members}
        return replace(judge, held={name: _with_saved(members[name], state.members[name], entries) for name in members})
    learnt = state.model_dump(mode="json", exclude_unset=True)
    training = Training(
        judge=restore(judge.spec, state),
        data_sets=saved.training_sets,
        items=frozenset(saved.training_items),
        kin=frozenset(saved.training_kin),
        identity={**saved.settings, "fitted": json_sha256(learnt)},
        given=learnt.get("outer", {}),
        recipe=saved.recipe,
    )
    return replace(judge, training=training)
