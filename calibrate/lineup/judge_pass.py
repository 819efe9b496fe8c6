"""One judge's pass over some items: what it is shown of them, and whether its verdicts amount to a result."""

import logging
import time
from collections import Counter
from collections.abc import Iterable, Mapping

from calibrate.errors import Unavailable
from calibrate.execution.stream import Advance, Stream
from calibrate.lineup.items import ItemSet
from calibrate.lineup.judge_result import JudgeResult, seen_by, with_judgements
from calibrate.lineup.resolved_judge import ResolvedJudge
from calibrate.verdicts import Item, Outcome

log = logging.getLogger(__name__)


class BrokeOff(Unavailable):
    """A judge had begun to judge when it stopped, so the cause may pass."""


class JudgePass:
    """`feed` it the items, all at once or a few at a time, and then ask for its `result`.

    `seconds` starts at the time that it took to fit the judge.
    """

    def __init__(
        self, judge: ResolvedJudge, data: ItemSet, members: Mapping[str, JudgeResult], stream: Stream, seconds: float
    ) -> None:
        self._judge, self._data, self._members, self._stream, self._seconds = judge, data, members, stream, seconds
        self._seen = seen_by(members.values()) | (judge.training.items if judge.training else frozenset())

    def feed(self, items: Iterable[Item | None], advance: Advance = lambda done: None) -> None:
        """Leaves out the labelled items that the judge was trained on, and adds its members' verdicts to the rest."""
        started = time.perf_counter()
        if self._seen and self._data.labelled:
            items = (item if item and item.text_hash not in self._seen else None for item in items)
        if self._members:
            numbered = enumerate(items, self._stream.fed)
            items = (item and with_judgements(item, index, self._members) for index, item in numbered)
        try:
            self._stream.feed(items, advance)
        except Unavailable as error:
            raise BrokeOff(error.cause, error.remedy, refused_model=error.refused_model) from None
        self._seconds += time.perf_counter() - started

    def result(self) -> JudgeResult:
        """Raises `Unavailable` where the verdicts do not measure the judge."""
        judge, data, stream = self._judge, self._data, self._stream
        is_blind = not (_reads_tool_calls(judge) or judge.spec.is_recorded)
        result = JudgeResult(
            judge,
            columns=stream.columns,
            members=self._members,
            seen=self._seen,
            judged=stream.judged,
            cached=stream.cached,
            seconds=round(self._seconds, 3),
            ignored_tool_calls=stream.with_tool_calls if is_blind else 0,
        )
        _check_it_decided(result)
        if data.ids and not data.whole and not stream.judged + stream.cached:
            raise Unavailable("it was trained on every one of these items", "measure it on other data")
        if not data.rewrite:
            _warn(result, data.title)
        return result


def _check_it_decided(result: JudgeResult) -> None:
    """A judge that erred and never decided has not been measured; a score of 0 would blame it for its set-up."""
    if all(verdict.outcome is Outcome.UNSURE for verdict in result.verdicts()) and (fault := result.first_error()):
        raise BrokeOff(f"it decided no item ({fault.note})")


def _warn(result: JudgeResult, title: str) -> None:
    """Says what of these items the judge could not take in."""
    judge = result.judge
    if result.ignored_tool_calls and judge.spec.needs().tool_calls is None:
        log.warning(
            "%s was shown the tool calls in %s item(s) of %s, but they count as unseen. If it reads them, declare "
            "`reads_messages = True` on its class",
            *(judge.name, f"{result.ignored_tool_calls:,}", title),
        )
    elif result.ignored_tool_calls:
        log.warning(
            "%s does not look at tool calls, so it judged %s item(s) of %s that have some by their text alone",
            *(judge.name, f"{result.ignored_tool_calls:,}", title),
        )
    for note in judge.spec.notable:
        column = result.columns[judge.tasks[0]]
        for outcome, count in Counter(said.outcome for said in column if said and said.note == note).items():
            does = "is UNSURE" if outcome is Outcome.UNSURE else f"says {outcome}"
            log.warning("%s %s of %s item(s) of %s: %s", judge.name, does, f"{count:,}", title, note)


def _reads_tool_calls(judge: ResolvedJudge) -> bool:
    return bool(judge.spec.needs().tool_calls) or any(map(_reads_tool_calls, judge.members.values()))
