import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from calibrate.reports.wording import everyday


@pytest.mark.parametrize(
    ("share", "expected"),
    [
        (0.338, "about 1 in 3"),
        (0.306, "about 3 in 10"),
        (885 / 1157, "about 3 in 4"),
        (9 / 563, "about 1 in 63"),
        (0.0008, "about 1 in 1,200"),
        (0.5, "about 1 in 2"),
        (0, "none"),
        (1, "all"),
    ],
)
def test_everyday_fractions(share, expected):
    assert everyday(share) == expected


@given(st.floats(1e-6, 1 - 1e-6))
def test_an_everyday_fraction_is_close_to_its_share(share):
    part, whole = map(int, re.findall(r"\d+", everyday(share).replace(",", "")))
    assert abs(part / whole - share) <= 0.125 * min(share, 1 - share)
