"""Finds the verdicts that a rerun changed, and tells a judge's own noise from a ledger that is not the judge's."""

import operator
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from calibrate.errors import CalibrateError
from calibrate.lineup.items import ItemSet
from calibrate.lineup.judge_result import JudgeResult
from calibrate.lineup.lineup import Lineup
from calibrate.record.ledger import Columns
from calibrate.record.schema import MODEL_FREE
from calibrate.stats.noise import FEW_CHANGES, FURTHER_TRIES, first_is_luckier, first_stands_out, recheck
from calibrate.tally.labels import LabelTable
from calibrate.verdicts import Cause, Outcome, Verdict, answering

_SCORE_TOLERANCE = 1e-4
_FALSE_LEDGER_BELOW = 0.01  # the p-value under which a ledger's differences are no longer put down to noise
_EXPLANATIONS = {
    "same": "",
    "noise": ". The judge varies, and that is no more than its noise explains",
    "changed": ". That is more than the judge differs from itself (p = {p:.2g})",
    "few": ". So few may be a judge that varies now and then; a larger --sample can tell",
}


@dataclass(frozen=True)
class Trial:
    """Some items to judge again, with the verdicts that the ledger has on them by judge, and their labels."""

    data: ItemSet
    copy: ItemSet  # the same items for a second rerun, in which a judge that learns is also fitted anew
    labels: LabelTable
    stored: Mapping[str, Columns]
    is_sample: bool = False


@dataclass(frozen=True)
class Change:
    """A verdict that is not as it was, with its item's place."""

    place: int
    text: str
    is_of_score: bool = False


def changed_verdicts(before: Columns, after: Columns, data: ItemSet) -> Iterator[Change]:
    """Yields each verdict whose outcome or score is not as it was."""
    nothing = [None] * len(data.ids)
    for task in before.keys() if data.rewrite else before.keys() | after.keys():
        for place, (old, new) in enumerate(zip(before.get(task, nothing), after.get(task, nothing), strict=True)):
            was, now = (verdict.outcome if verdict else "absent" for verdict in (old, new))
            if was != now:
                yield Change(place, f"{task}, item {data.ids[place]}: was {was}, is now {now}")
            elif old and new and _score_gap(old, new):
                text = f"{task}, item {data.ids[place]}: the score was {old.score}, is now {new.score}"
                yield Change(place, text, is_of_score=True)


def may_vary(result: JudgeResult) -> bool:
    """Says whether the judge, or a member, runs a model or a plugin, and so need not repeat itself."""
    return result.judge.entry.type not in MODEL_FREE or any(map(may_vary, result.members.values()))


def lost_to_errors(stored: Columns, result: JudgeResult) -> set[int]:
    """Finds the places at which the ledger, the judge or one of its members has an error in place of a verdict."""
    columns = (*stored.values(), *result.columns.values())
    own = {at for column in columns for at, verdict in enumerate(column) if verdict and verdict.cause is Cause.ERROR}
    return own.union(*(lost_to_errors({}, member) for member in result.members.values()))


def cannot_check(name: str, why: str) -> CalibrateError:
    """A check that is run unattended must not pass for want of an answer."""
    return CalibrateError(f"whether {name} still behaves as recorded could not be checked: {why}")


def has_changed(lineup: Lineup, trial: Trial, first: JudgeResult) -> tuple[bool, str]:
    """Says whether a judge that may vary has changed on a sample, and how to go on after "N changed" in a sentence.

    An answer that could not be read then may have been an outage. One that cannot be read now is a change.
    """
    name, sample, stored = first.judge.name, trial.data, trial.stored[first.judge.name]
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
    return found.finding == "changed", _EXPLANATIONS[found.finding].format(p=found.p)


def _outcomes(columns: Columns, tasks: Columns, place: int, *lost: Cause) -> tuple[Outcome, ...] | None:
    verdicts = [verdict for task in tasks if task in columns and (verdict := columns[task][place])]
    if not verdicts or any(verdict.cause in (Cause.ERROR, *lost) for verdict in verdicts):
        return None
    return tuple(verdict.outcome for verdict in verdicts)


def stands_out(lineup: Lineup, trial: Trial, first: JudgeResult, changes: Sequence[Change]) -> tuple[bool, str]:
    """Judges all the items once more, and says as `has_changed` does whether the ledger stands out from two reruns."""
    stored, second = trial.stored[first.judge.name], lineup.result(first.judge.name, trial.copy)
    if second.reason or not stored.keys() <= first.columns.keys():
        return True, ""
    lost = lost_to_errors(stored, first) | lost_to_errors({}, second)
    between = sum(change.place not in lost for change in changed_verdicts(first.columns, second.columns, trial.data))
    repeats_varied = any(verdict.varied for result in (first, second) for verdict in result.verdicts())
    if not (between or repeats_varied or _wavers_on(changes, lineup, trial.data, first)):
        return True, ""
    p_values, places = [], [place for place in range(len(trial.data.ids)) if place not in lost]
    for task, column in stored.items():
        rows = [(column[place], first.columns[task][place], second.columns[task][place]) for place in places]
        outcomes = [[verdict and verdict.outcome for verdict in row] for row in rows]
        p_values.append(first_stands_out(outcomes, operator.ne))
        if first.fitting != "cross_fitted":  # another fit moves all the scores at once, so they are no separate clues
            p_values.append(first_stands_out(rows, _score_gap))
        for labels in (labels for asked, labels in trial.labels.fails.items() if answering(stored, asked) == task):
            truths = ({1: Outcome.FAIL, 0: Outcome.PASS}.get(label) for label in labels[places].tolist())
            pairs = zip(outcomes, truths, strict=True)
            p_values.append(first_is_luckier([said is truth for said in row] for row, truth in pairs if truth))
    p = min(1.0, min(p_values) * len(p_values))
    is_false = p < _FALSE_LEDGER_BELOW
    verdict = "more than that noise explains" if is_false else "no more than that noise explains"
    seen = f"{between} changed between two reruns" if between else "it did not always repeat its verdict"
    return is_false, f". The judge varies: {seen}. The ledger differs {verdict} (p = {p:.2g})"


def _wavers_on(changes: Sequence[Change], lineup: Lineup, data: ItemSet, first: JudgeResult) -> bool:
    """Asks about a few changed items several times more, since two reruns often agree by chance on so few."""
    places = {change.place for change in changes}
    for _ in range(FURTHER_TRIES if len(places) <= FEW_CHANGES else 0):
        part = data.part([data.ids[place] for place in places])
        if (further := lineup.result(first.judge.name, part)).reason:
            return False
        varied = {change.place for change in changed_verdicts(first.within(part).columns, further.columns, part)}
        if varied - lost_to_errors({}, further):
            return True
    return False


def _score_gap(first: Verdict | None, second: Verdict | None) -> float:
    gap = abs(((first and first.score) or 0) - ((second and second.score) or 0))
    return gap if gap > _SCORE_TOLERANCE else 0.0
