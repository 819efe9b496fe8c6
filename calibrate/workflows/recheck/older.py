"""What to allow for when a record is checked by another release than the one that made it.

A reader may have been mended since, or a judge can no longer be run quite as it was. A check then names that as the
cause of a difference, and does not blame the ledger.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import ClassVar, Protocol, Self, runtime_checkable

from calibrate.lineup.judge_result import JudgeResult
from calibrate.lineup.resolved_judge import ResolvedJudge
from calibrate.record.findings import Findings
from calibrate.record.schema import FORMAT_VERSION, Dataset, Record
from calibrate.resources import tool_version
from calibrate.sources.older.readers import recorded_layout
from calibrate.tally.labels import LabelTable
from calibrate.verdicts import Cause, Item, Verdict
from calibrate.workflows.recheck.changes import Change, Trial

_AGENTS_RUNS = "the release that made the record did not ask about an agent's run without a reply, and this one does"


@runtime_checkable
class Departing(Protocol):
    """An older version of a judge, with the way in which it differs from what the release of that time ran."""

    departure: ClassVar[str]

    def departure_explains(self, item: Item, then: Verdict, now: Verdict) -> bool:
        """Says whether that can have changed a recorded verdict on this item in this way."""


@dataclass
class OtherRelease:
    """The release that made a record."""

    record: Record
    faithful: set[str]  # the judges that are rerun, less those that turn out to depart

    @classmethod
    def of(cls, record: Record, rerun: Iterable[str] = ()) -> Self | None:
        """It is None if this very release made the record, so that there is nothing to allow for."""
        is_own = (record.format_version, record.provenance.tool_version) == (FORMAT_VERSION, tool_version())
        return None if is_own else cls(record, set(rerun))

    def reader_as_cause(self, dataset: Dataset, table: LabelTable) -> tuple[bool, str]:
        """Says whether only a mended reader can explain other rows, and words that cause if it may be one."""
        record, census = self.record, dataset.census
        has_other_rows = table.census != census.model_copy(update={"near_duplicates": None, "links_passed_over": 0})
        # An older format's hash does not cover a whole chat, so that may be read otherwise and leave no trace.
        if not (has_other_rows or table.has_chats):
            return False, ""
        release = f"{record.provenance.tool_version}, format {record.format_version}"
        remedy = f"use the release that made the record ({release}), or measure again"
        is_same_input = table.source.layout == recorded_layout(record, dataset) and dataset.origin.has_files_of(
            table.source.origin(table.census.content_sha256)
        )
        if is_same_input and has_other_rows:
            cause = "these are the very files that were measured, but a mended reader finds other rows in them"
            return True, f"{cause}; {remedy}"
        return False, f"if the data is unchanged, the cause may be a reader that has been mended since; then {remedy}"

    def unexplained(
        self, changes: list[Change], result: JudgeResult, trial: Trial, where: str, findings: Findings
    ) -> list[Change] | None:
        """Returns the changes that remain to be explained, or None if the rerun says nothing of this judge."""
        name = result.judge.name
        if why := next(self._departing_members(result.judge), None):
            findings.unchecked.append(f"a rerun of {name} on {where}, in which {len(changes)} changed: {why}")
            return None
        for explain in (self._by_departure, _by_agents_runs):
            places, why = explain({change.place for change in changes}, result, trial)
            if places:
                changes = [change for change in changes if change.place not in places]
                findings.unchecked.append(
                    f"a rerun of {name} on {len(places)} item(s) of {where}, which changed: {why}"
                )
        return changes

    def _departing_members(self, judge: ResolvedJudge) -> Iterator[str]:
        """Says which members may not have said what they did then. No ledger shows that for training data."""
        for name, member in judge.members.items():
            if isinstance(member.spec, Departing) and (name not in self.faithful or judge.spec.needs().train):
                yield f"its member {name} cannot be run exactly as recorded: {member.spec.departure}"
        for member in judge.members.values():
            yield from self._departing_members(member)

    def _by_departure(self, places: set[int], result: JudgeResult, trial: Trial) -> tuple[set[int], str]:
        """Finds the changes that an older version's known departure from the recorded judge can cause."""
        judge, explained = result.judge, set[int]()
        if not isinstance(spec := judge.spec, Departing):
            return explained, ""
        for place, item in (entry for entry in _items(judge, trial) if entry[0] in places):
            pairs = (
                (then[place], result.judgement(place).get(task)) for task, then in trial.stored[judge.name].items()
            )
            if all(then and now and spec.departure_explains(item, then, now) for then, now in pairs):
                explained.add(place)
                self.faithful.discard(judge.name)
        return explained, spec.departure


def _by_agents_runs(places: set[int], result: JudgeResult, trial: Trial) -> tuple[set[int], str]:
    """Finds the changes on runs that were then taken for empty. A stack learns from those, which moves all."""
    judge, columns = result.judge, trial.stored[result.judge.name].values()
    unasked = {
        place
        for place, item in (() if trial.labels.rules.asks_about_all_runs else _items(judge, trial))
        if item.has_actions and any((then := column[place]) and then.cause is Cause.EMPTY for column in columns)
    }
    return places if unasked and judge.must_be_fitted and judge.members else places & unasked, _AGENTS_RUNS


def _items(judge: ResolvedJudge, trial: Trial) -> Iterator[tuple[int, Item]]:
    return ((place, item) for place, item in enumerate(trial.data.items(judge.name, judge.needs())) if item)
