"""`verify --rerun --sample N`: asks a judge about a few items, to learn whether it still behaves as recorded."""

import heapq
from collections.abc import Sequence
from dataclasses import replace

from calibrate.errors import CalibrateError
from calibrate.files.contents import json_sha256
from calibrate.lineup.items import ItemSet
from calibrate.lineup.judge_result import JudgeResult
from calibrate.lineup.lineup import Lineup
from calibrate.record.ledger import Columns
from calibrate.stats.noise import Recheck, recheck
from calibrate.verdicts import Cause, Outcome

_EXPLANATIONS = {
    "same": "",
    "noise": ". The judge varies, and that is no more than its noise explains",
    "changed": ". That is more than the judge differs from itself (p = {p:.2g})",
    "few": ". So few may be a judge that varies now and then; a larger --sample can tell",
}


def sample_of(whole: ItemSet, size: int, seed: int) -> ItemSet:
    """Draws the same items for a seed, whatever their order."""
    return whole.part(heapq.nsmallest(size, whole.ids, key=lambda item_id: json_sha256([seed, item_id])))


def cannot_check(name: str, why: str) -> CalibrateError:
    """A check that is run unattended must not pass for want of an answer."""
    return CalibrateError(f"whether {name} still behaves as recorded could not be checked: {why}")


def has_changed(lineup: Lineup, sample: ItemSet, stored: Columns, first: JudgeResult) -> tuple[bool, str]:
    """Says whether a judge that may vary has changed, and how to go on after "N changed" in a sentence on that."""
    found = _recheck(lineup, sample, stored, first)
    return found.finding == "changed", _EXPLANATIONS[found.finding].format(p=found.p)


def _recheck(lineup: Lineup, sample: ItemSet, stored: Columns, first: JudgeResult) -> Recheck:
    """An answer that could not be read then may have been an outage. One that cannot be read now is a change."""
    name = first.judge.name
    recorded = (_outcomes(stored, stored, place, Cause.UNREADABLE) for place in range(len(sample.ids)))
    then = {place: outcomes for place, outcomes in enumerate(recorded) if outcomes}
    places = list(then)

    def ask(indexes: Sequence[int]) -> list[tuple[Outcome, ...] | None] | None:
        whole = replace(sample.whole or sample)  # a new one, on which a judge that learns is fitted anew
        result = lineup.result(name, whole.part([sample.ids[places[index]] for index in indexes]))
        return None if result.reason else [_outcomes(result.columns, stored, places[index]) for index in indexes]

    found = recheck(list(then.values()), [_outcomes(first.columns, stored, place) for place in places], ask)
    if 2 * found.answered < len(places):
        raise cannot_check(name, f"only {found.answered} of {len(places)} items got a verdict")
    return found


def _outcomes(columns: Columns, tasks: Columns, place: int, *lost: Cause) -> tuple[Outcome, ...] | None:
    verdicts = [verdict for task in tasks if task in columns and (verdict := columns[task][place])]
    if not verdicts or any(verdict.cause in (Cause.ERROR, *lost) for verdict in verdicts):
        return None
    return tuple(verdict.outcome for verdict in verdicts)
