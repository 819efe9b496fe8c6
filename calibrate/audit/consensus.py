"""From several people's labels to one label for each item, and to the scan's rate."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from calibrate.audit.key import FLAGGED, AuditKey, Question
from calibrate.audit.reviews import Purpose, Review, latest_of_each
from calibrate.errors import CalibrateError
from calibrate.reports.audit import AuditReport, Reviewer, StrataTotal, StratumTally, rate_if_unsettled, true_rate
from calibrate.stats.agreement import agreement_with_others, krippendorff_alpha
from calibrate.verdicts import Outcome

_VOTE: Mapping[Outcome | None, bool] = {Outcome.FAIL: True, Outcome.PASS: False}

LabelsById = dict[str, Outcome | None]  # by id, for each item that somebody answered. It is None for a disputed one


@dataclass(frozen=True)
class Consensus:
    """Each item's label in the end, and as it was before anyone relabelled it."""

    reviewers: list[Review]
    labels: LabelsById
    blind_labels: LabelsById
    settled_later: int

    @property
    def disputed(self) -> list[str]:
        return [row_id for row_id, label in self.labels.items() if not label]


def _majorities(reviews: Iterable[Review]) -> LabelsById:
    """Gives each item the label of more than half of those who answered it. UNSURE is an answer, but no label."""
    answers: dict[str, Counter[Outcome]] = {}
    for review in reviews:
        for row_id, answer in review.labels.items():
            answers.setdefault(row_id, Counter())[answer] += 1
    return {
        row_id: next((label for label in _VOTE if label and 2 * votes[label] > votes.total()), None)
        for row_id, votes in answers.items()
    }


def reach_consensus(key: AuditKey, reviews: Sequence[Review]) -> Consensus:
    """Takes the reviewers' majority, then that of the settling sheets, and last that of the sheets from `errors`.

    A sheet that does not say what it is for settles if it labels only some items, which the fuller ones dispute.
    A settling sheet holds only hard items, so it must not count towards the reviewers' agreement.
    """
    by_purpose: dict[Purpose, list[Review]] = {purpose: [] for purpose in Purpose}
    for review in sorted(reviews, key=lambda review: -len(review.labels)):
        so_far = _majorities(latest_of_each(by_purpose[Purpose.REVIEW]))
        disputed = {row_id for row_id, label in so_far.items() if not label}
        settles = review.labels.keys() <= disputed and len(review.labels) < len(key.rows)
        by_purpose[review.purpose or (Purpose.SETTLE if settles else Purpose.REVIEW)].append(review)
    reviewers = latest_of_each(sorted(by_purpose[Purpose.REVIEW], key=reviews.index), warn=True)
    reviewed = _majorities(reviewers)
    settled, relabelled = (
        _majorities(latest_of_each(sorted(by_purpose[purpose], key=reviews.index), item_by_item=True))
        for purpose in (Purpose.SETTLE, Purpose.RELABEL)
    )
    labels = reviewed | settled | relabelled
    return Consensus(
        reviewers=reviewers,
        labels={row_id: labels[row_id] for row_id in key.rows if row_id in labels},
        blind_labels={row_id: reviewed.get(row_id) or settled.get(row_id) for row_id in labels},
        settled_later=sum(bool(labels[row_id]) for row_id, label in reviewed.items() if not label),
    )


def audit_report(key: AuditKey, asked: Question, consensus: Consensus, remedy: str) -> AuditReport:
    """Works out the rate and the agreement. `remedy` says what to do if a stratum has no settled label."""
    found = Counter((name, consensus.labels.get(row_id)) for row_id, name in key.rows.items())
    strata = [
        StratumTally.of(
            name, part.size, found[name, Outcome.FAIL], found[name, Outcome.PASS], found[name, None], part.verdict
        )
        for name, part in key.strata.items()
    ]
    if (rate := true_rate(strata)).rate is None:
        empty = next(stratum.name for stratum in strata if not stratum.labelled)
        raise CalibrateError(f"there is no rate yet, since no item of the stratum {empty!r} is settled; {remedy}")
    votes = [[_VOTE.get(review.labels.get(row_id)) for review in consensus.reviewers] for row_id in key.rows]
    alpha = krippendorff_alpha(votes)

    def together(parts: Sequence[StratumTally]) -> StrataTotal:
        return StrataTotal(**{count: sum(getattr(part, count) for part in parts) for count in StrataTotal.model_fields})

    return AuditReport(
        rate=rate.rate,
        low=rate.low,
        high=rate.high,
        flagged=together([stratum for stratum in strata if stratum.name == FLAGGED]),
        passed=together([stratum for stratum in strata if stratum.verdict is Outcome.PASS]),
        unlabelled=len(key.rows) - len(consensus.labels),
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
        relabelled=sum(label != consensus.blind_labels[row_id] for row_id, label in consensus.labels.items()),
        if_unsettled_pass=rate_if_unsettled(strata, fail=False) if rate.unsettled else None,
        if_unsettled_fail=rate_if_unsettled(strata, fail=True) if rate.unsettled else None,
        strata=strata,
        judge=key.flagged_by,
        **asked.model_dump(exclude={"passes"}),
    )
