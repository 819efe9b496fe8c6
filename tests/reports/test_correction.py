from typing import get_args

import pytest

from calibrate.reports.correction import WORDINGS, corrected, footnotes, if_none_flagged, true_rate_cell, with_counts
from calibrate.stats.intervals import proportion
from calibrate.stats.prevalence import Status
from tests.support.corrections import CORRECTIONS

WEAK, ALARMING = (proportion(272, 1157), proportion(9, 563)), (proportion(842, 1157), proportion(58, 563))


def test_every_status_has_its_words():
    assert set(WORDINGS) == set(get_args(Status)) == {expected["status"] for *_, expected in CORRECTIONS}


@pytest.mark.parametrize(
    ("flagged", "errors", "sentence", "cell"),
    [
        (37, WEAK, "(95% interval 22.3% to 50.8%). That is about 140 of 400", "About 34.9% (22.3% to 50.8%)"),
        (37, ALARMING, "would give. That is between 0 and 18 of 400.", "From 0.0% to 4.5%"),
        (10, ALARMING, "found 2.5%, which allows a rate of 1.4% to 4.5%. That is less than", "Not corrected"),
        (0, ALARMING, "may still have missed some.", "None seen"),
        (300, WEAK, "That is more than it would find if all had failed", "Not corrected"),
        (37, (None, None), "No rate", "Not known"),
    ],
)
def test_a_correction_as_a_sentence_and_as_a_cell(flagged, errors, sentence, cell):
    result = corrected(proportion(flagged, 400), *errors)
    assert sentence in with_counts(result, 400) and true_rate_cell(result, flagged) == cell


def test_the_two_bounds_share_a_footnote_and_an_estimate_needs_none():
    results = [corrected(proportion(k, 400), *errors) for k, errors in ((37, WEAK), (37, ALARMING), (110, WEAK))]
    assert len(footnotes([*results, None])) == 1 and footnotes(results[:1]) == []


def test_a_probe_without_flags_gets_a_bound_only_where_one_fits():
    assert "could truly fail" in if_none_flagged(corrected(proportion(0, 20), *WEAK))
    assert if_none_flagged(corrected(proportion(0, 400), *ALARMING)) == ""
