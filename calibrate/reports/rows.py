"""The cells of a scan's tables, which the terminal and the printable page share."""

from calibrate.reports.scan import Pair
from calibrate.reports.wording import UNDEFINED, percent, percent_range
from calibrate.stats.intervals import Interval


def pass_rate_text(pair: Pair) -> str:
    if pair.pass_rate is None:
        return UNDEFINED
    if pair.low is None or pair.high is None:
        return f"{percent(pair.pass_rate)} (no counts)"
    return percent_range(Interval(pair.pass_rate, pair.low, pair.high))
