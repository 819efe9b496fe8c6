"""Watches a judge's verdicts as they come, so that money is not spent on answers that are of no use."""

import logging
import math
from collections.abc import Sequence

from calibrate.errors import CalibrateError, Unavailable
from calibrate.judges.core.spec import RunPolicy
from calibrate.verdicts import Cause, Judgement, Usage, total_usage

log = logging.getLogger(__name__)

FIRST_FEW = 8  # answers, from which the cost is estimated and by which an unreadable judge is known
_MOST_SHOWN = 400  # characters of an answer


def usage_of(judgement: Judgement) -> Usage | None:
    """Adds up the tokens behind a judgement. Verdicts that came from one answer share one `Usage` object."""
    return total_usage({id(verdict.usage): verdict.usage for verdict in judgement.values()}.values())


class Watch:
    """Serves one judge for a whole command. Only what is paid for in this command counts against its budget."""

    def __init__(self, name: str, policy: RunPolicy, *, stop_if_unreadable: bool) -> None:
        self._name, self._price, self._budget = name, policy.price, policy.budget
        self._unread: int | None = 0 if stop_if_unreadable else None  # none once an answer has been read
        self._spent, self._paid_items, self._free_items = 0.0, 0, 0

    @property
    def awaits_estimate(self) -> bool:
        return self._price is not None and self._paid_items + self._free_items < FIRST_FEW

    @property
    def budget_left(self) -> float:
        return math.inf if self._budget is None else max(0, self._budget - self._spent)

    def check_readable(self, judgements: Sequence[Judgement]) -> None:
        """Raises once the judge's first few answers have all been unreadable."""
        for judgement in judgements:
            if self._unread is None or any(one.cause in (None, Cause.ABSTAINED) for one in judgement.values()):
                self.trust()
                return
            unread = [verdict for verdict in judgement.values() if verdict.cause is Cause.UNREADABLE]
            self._unread += bool(unread)
            if unread and self._unread >= FIRST_FEW:
                # The answer may quote the item, so it goes to the terminal and not into the reason, which is published.
                log.warning("one of the answers of %s was: %r", self._name, str(unread[0].answer)[:_MOST_SHOWN])
                raise Unavailable(
                    f"none of its first {FIRST_FEW} answers could be read ({unread[0].note})",
                    "check its prompt and, for an `llm` judge, that `read` fits the answers",
                )

    def charge(self, judgements: Sequence[Judgement], remaining: int) -> None:
        """Counts what new judgements cost. `remaining` is how many items of the data set are still to come."""
        if not self._price:
            return
        awaited = self.awaits_estimate
        for judgement in judgements:
            if (usage := usage_of(judgement)) and usage.paid:
                self._spent, self._paid_items = self._spent + self._price.of(usage), self._paid_items + 1
            elif not usage and any(verdict.cause is None for verdict in judgement.values()):
                self._free_items += 1
        if awaited and not self.awaits_estimate:
            self._estimate(remaining)

    def trust(self) -> None:
        """Notes that some of the judge's answers could be read, so that later ones that cannot do not stop it."""
        self._unread = None

    def affords(self, pending: int) -> bool:
        """Says whether the budget will hold the items that are under way or about to start."""
        if self._budget is None or not self._paid_items:
            return True
        return self._spent * (1 + pending / self._paid_items) <= self._budget

    def out_of_budget(self) -> CalibrateError:
        return CalibrateError(
            f"{self._name} has reached its budget of {self._budget:g}, after {self._paid_items:,} items that cost "
            f"{self._spent:.4g}. Its answers so far are in the cache: run again to go on, without --no-cache, "
            f"or raise judges.{self._name}.budget"
        )

    def _estimate(self, remaining: int) -> None:
        if not self._paid_items:
            if self._budget is not None:
                raise CalibrateError(f"{self._name} has a budget, but its server reports no tokens; remove `budget`")
            return
        each = self._spent / self._paid_items
        log.info(
            "%s: by an estimate from %d items, 1,000 items cost %.4g, and the %s still to come about %.4g",
            *(self._name, self._paid_items, 1000 * each, f"{remaining:,}", remaining * each),
        )
