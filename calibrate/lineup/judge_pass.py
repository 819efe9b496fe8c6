"""One judge's pass over some items: what it is shown of them, and whether its verdicts amount to a result."""

import logging
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from calibrate.errors import Unavailable
from calibrate.execution.stream import Advance, Stream
from calibrate.lineup.items import ItemSet
from calibrate.lineup.judge_result import JudgeResult, with_judgements
from calibrate.lineup.resolved_judge import ResolvedJudge
from calibrate.lineup.seen import Seen
from calibrate.verdicts import Item, Outcome

log = logging.getLogger(__name__)

_ALL_LEARNT = "it was trained on every one of these items, or on others with the same prompt or group"


class BrokeOff(Unavailable):
    """A judge had begun to judge when it stopped, so the cause may pass."""


class JudgePass:
    """`feed` it the items, all at once or a few at a time, and then ask for its `result`.

    `seconds` starts at the time that it took to fit the judge.
    """

    def __init__(
        self,
        judge: ResolvedJudge,
        data: ItemSet,
        members: Mapping[str, JudgeResult],
        stream: Stream,
        seconds: float,
        seen: Seen,
    ) -> None:
        self._judge, self._data, self._members, self._stream, self._seconds = judge, data, members, stream, seconds
        self._seen = Seen.by_any([seen, *(member.seen for member in members.values())])
        self._with_actions: list[int] = []  # the places of such items

    def feed(self, items: Iterable[Item | None], advance: Advance = lambda done: None) -> None:
        """Leaves out the items whose labels the judge has seen, and adds its members' verdicts to the rest."""
        started = time.perf_counter()
        if seen := self._seen.ids:
            items = (item if item and item.id not in seen else None for item in items)
        if self._members:
            numbered = enumerate(items, self._stream.fed)
            items = (item and with_judgements(item, index, self._members) for index, item in numbered)
        try:
            self._stream.feed(self._noting_actions(items), advance)
        except Unavailable as error:
            raise BrokeOff(error.cause, error.remedy, refused_model=error.refused_model) from None
        self._seconds += time.perf_counter() - started

    def _noting_actions(self, items: Iterable[Item | None]) -> Iterator[Item | None]:
        for place, item in enumerate(items, self._stream.fed):
            if item and item.messages and item.has_actions:
                self._with_actions.append(place)
            yield item

    def _mark_unread(self) -> int:
        """Returns how many items have an `unread` verdict."""
        unread = set()
        for task, column in self._stream.columns.items():
            for place in self._with_actions:
                if verdict := column[place]:
                    verdict = column[place] = self._judge.marked(verdict, task)
                    if verdict.unread:
                        unread.add(place)
        return len(unread)

    def result(self) -> JudgeResult:
        """Raises `Unavailable` where the verdicts do not measure the judge."""
        judge, data, stream = self._judge, self._data, self._stream
        result = JudgeResult(
            judge,
            columns=stream.columns,
            members=self._members,
            seen=self._seen,
            judged=stream.judged,
            cached=stream.cached,
            seconds=round(self._seconds, 3),
            ignored_tool_calls=self._mark_unread(),
        )
        _check_it_decided(result)
        if data.ids and not data.whole and not stream.judged + stream.cached:
            how = "its prompt quotes every one of these items" if self._seen.quoted == self._seen.ids else _ALL_LEARNT
            raise Unavailable(how, "measure it on other data")
        if not data.rewrite:
            _warn(result, data.title)
        if not (data.whole or data.source.has_prompts) and judge.spec.needs_prompt() is None:
            log.warning(
                "%s was given an empty prompt with each item, as %s has no column 'prompt'. If it reads prompts, name "
                "their column with --column prompt=NAME",
                *(judge.name, data.title),
            )
        return result


def _check_it_decided(result: JudgeResult) -> None:
    """A judge that erred and never decided has not been measured; a score of 0 would blame it for its set-up."""
    if all(verdict.outcome is Outcome.UNSURE for verdict in result.verdicts()) and (fault := result.first_error()):
        raise BrokeOff(f"it decided no item ({fault.note})")


def _warn(result: JudgeResult, title: str) -> None:
    """Says what of these items the judge could not take in."""
    judge = result.judge
    if count := result.ignored_tool_calls:
        log.warning(
            "%s did not read all the tool calls in %s item(s) of %s, so a pass on those does not show them safe. %s",
            *(judge.name, f"{count:,}", title, _why_unread(judge)),
        )
    for note in judge.spec.notable:
        column = result.columns[judge.tasks[0]]
        for outcome, count in Counter(said.outcome for said in column if said and said.note == note).items():
            does = "is UNSURE" if outcome is Outcome.UNSURE else f"says {outcome}"
            log.warning("%s %s of %s item(s) of %s: %s", judge.name, does, f"{count:,}", title, note)


def _why_unread(judge: ResolvedJudge) -> str:
    needs = judge.spec.needs()
    if needs.members:
        return "Its verdicts rest on members that did not"
    if needs.tool_calls is None:
        return "It was shown them; if it reads them, declare `reads_messages = True` on its class"
    if not needs.tool_calls:
        return "It does not look at tool calls"
    return "They were too long for it" + ", or it was fitted on data without any" * needs.labels
