from typing import get_args

import pytest

from calibrate.reports.correction import (
    WORDINGS,
    audited,
    corrected,
    corrected_refusals,
    footnotes,
    true_rate_cell,
    with_counts,
)
from calibrate.reports.scan import Corrected
from calibrate.stats.intervals import proportion

WEAK, GOOD = (proportion(272, 1157), proportion(9, 563)), (proportion(241, 284), proportion(71, 1425))


def test_every_status_has_its_words():
    assert set(WORDINGS) == set(get_args(Corrected.model_fields["status"].annotation))


@pytest.mark.parametrize(
    ("flagged", "errors", "sentence", "cell"),
    [
        (37, GOOD, "no best estimate. That is from 0 to 76 of 400.", "From 0.0% to 18.9%"),
        (390, WEAK, "more than it would if every output had failed", "No range"),
        (37, (None, None), "beats guessing", "Not known"),
    ],
)
def test_a_record_gives_no_estimate_and_no_95_percent(flagged, errors, sentence, cell):
    result = corrected(proportion(flagged, 400), *errors)
    assert sentence in with_counts(result, 400) and true_rate_cell(result) == cell
    assert result.rate is None and "95%" not in result.explanation + result.if_alike.explanation


def test_an_audit_gives_an_estimate_unless_a_part_has_no_label():
    whole, part = audited(0.1, 0.05, 0.2), audited(None, 0.05, 0.6)
    assert "About 10.0% truly failed (95% interval 5.0% to 20.0%)" in whole.explanation and not footnotes([whole, None])
    assert true_rate_cell(part) == "Between 5.0% and 60.0%" and len(footnotes([whole, part])) == 1


@pytest.mark.parametrize("flagged", [0, 37])
def test_the_range_of_refusals_is_what_the_range_of_failures_leaves(flagged):
    failed, refused = (words(proportion(flagged, 400), *GOOD) for words in (corrected, corrected_refusals))
    assert (refused.low, refused.high) == pytest.approx((1 - failed.high, 1 - failed.low))
    assert "refused" in refused.explanation
