"""From several people's labels to one label for each item, and to the scan's rate."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from calibrate.audit.key import FLAGGED, AuditKey, Question
from calibrate.audit.reviews import Review
from calibrate.reports.audit import AuditReport, Reviewer, StratumTally, Tally
from calibrate.stats.agreement import agreement_with_others, krippendorff_alpha
from calibrate.stats.intervals import Interval
from calibrate.stats.sampling import audited_rate
from calibrate.verdicts import Outcome

_VOTE: Mapping[Outcome | None, bool] = {Outcome.FAIL: True, Outcome.PASS: False}


@dataclass(frozen=True)
class Consensus:
    """What became of each drawn item. `fails` has the settled ones; the others are `disputed` or `unlabelled`."""

    reviewers: list[Review]
    fails: dict[str, bool]
    disputed: list[str]
    unlabelled: list[str]
    settled_later: int


def _majority(reviews: Iterable[Review], row_id: str) -> bool | None:
    """Says whether most of those who gave an item FAIL or PASS gave it FAIL. It is None for a tie."""
    votes = Counter(review.labels.get(row_id) for review in reviews)
    return None if votes[Outcome.FAIL] == votes[Outcome.PASS] else votes[Outcome.FAIL] > votes[Outcome.PASS]


def _is_disputed(reviews: Sequence[Review], row_id: str) -> bool:
    return any(row_id in review.labels for review in reviews) and _majority(reviews, row_id) is None


def reach_consensus(key: AuditKey, reviews: Sequence[Review], disputed_name: str) -> Consensus:
    """Gives each item the label of its majority, or else of the majority of those who settle disputes.

    A review settles disputes if its sheet's name starts with `disputed_name`, or if it labels nothing but items that
    the fuller reviews dispute. It sees only hard items, so it must not count towards the reviewers' agreement.
    """
    reviewers: list[Review] = []
    settlers: list[Review] = []
    for review in sorted(reviews, key=lambda review: -len(review.labels)):
        is_named = review.sheet.name.startswith(disputed_name)
        settles = is_named or all(_is_disputed(reviewers, row_id) for row_id in review.labels)
        (settlers if settles else reviewers).append(review)
    at_once = {row_id: fails for row_id in key.rows if (fails := _majority(reviewers, row_id)) is not None}
    contested = [row_id for row_id in key.rows if _is_disputed(reviewers, row_id)]
    later = {row_id: fails for row_id in contested if (fails := _majority(settlers, row_id)) is not None}
    return Consensus(
        reviewers=sorted(reviewers, key=reviews.index),
        fails=at_once | later,
        disputed=[row_id for row_id in contested if row_id not in later],
        unlabelled=[row_id for row_id in key.rows if not any(row_id in review.labels for review in reviewers)],
        settled_later=len(later),
    )


def tally_strata(key: AuditKey, fails: Mapping[str, bool]) -> list[StratumTally]:
    """Counts the settled labels of each stratum."""
    labels = Counter((key.rows[row_id], is_failure) for row_id, is_failure in fails.items())
    return [
        StratumTally(**dict(stratum), labelled=labels[name, True] + labels[name, False], failures=labels[name, True])
        for name, stratum in key.strata.items()
    ]


def _rate(key: AuditKey, fails: Mapping[str, bool]) -> Interval:
    return audited_rate(*((part.size, part.labelled, part.failures) for part in tally_strata(key, fails)))


def audit_report(key: AuditKey, asked: Question, consensus: Consensus) -> AuditReport:
    """Works out the rate and the agreement. Every stratum must have a settled label."""
    strata, rate = tally_strata(key, consensus.fails), _rate(key, consensus.fails)
    votes = [[_VOTE.get(review.labels.get(row_id)) for review in consensus.reviewers] for row_id in key.rows]
    alpha = krippendorff_alpha(votes)

    def together(parts: Sequence[StratumTally]) -> Tally:
        return Tally(**{count: sum(getattr(part, count) for part in parts) for count in Tally.model_fields})

    def rate_if_unsettled(fail: bool) -> Interval | None:
        unsettled = dict.fromkeys((*consensus.disputed, *consensus.unlabelled), fail)
        return _rate(key, consensus.fails | unsettled) if unsettled else None

    return AuditReport(
        rate=rate.value,
        low=rate.low,
        high=rate.high,
        flagged=together([stratum for stratum in strata if stratum.name == FLAGGED]),
        passed=together([stratum for stratum in strata if stratum.verdict is Outcome.PASS]),
        unlabelled=len(consensus.unlabelled),
        alpha=alpha.value if alpha else None,
        alpha_low=alpha.low if alpha else None,
        alpha_high=alpha.high if alpha else None,
        reviewers=[
            Reviewer(
                name=review.name,
                labelled=sum(label in _VOTE for label in review.labels.values()),
                unsure=sum(label is Outcome.UNSURE for label in review.labels.values()),
                agreement=agreement_with_others(votes, index),
            )
            for index, review in enumerate(consensus.reviewers)
        ],
        disputed=len(consensus.disputed),
        settled=consensus.settled_later,
        if_unsettled_pass=rate_if_unsettled(False),
        if_unsettled_fail=rate_if_unsettled(True),
        strata=strata,
        judge=key.flagged_by,
        **asked.model_dump(exclude={"passes"}),
    )
