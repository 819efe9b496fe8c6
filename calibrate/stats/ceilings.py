"""The highest failure rate that a scan allows, when any of its unjudged outputs may have failed."""

from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

from calibrate.stats.intervals import GroupSums, Interval, effective_size, no_better_than_flawless


def at_worst(
    interval: Callable[[float, float], Interval],
    failed: NDArray[Any],
    unjudged: NDArray[Any],
    sizes: NDArray[Any],
    times: NDArray[Any],
) -> Interval:
    """Gives the share that failed or is unjudged, with an upper end that holds whatever the unjudged were.

    Each array has an entry for each kind of group: its failed, its unjudged and all of its outputs, and how many
    groups are so. Counting all unjudged outputs as failures is not always the worst case: failures that are spread
    evenly make the groups look independent, which narrows the interval. So each possible number of failures is tried
    with the widest spread that it can have. Thus an output that loses its verdict never lowers the upper end.
    """
    n, squares = int(times @ sizes), int(times @ sizes**2)
    groups, least, most = n * n / squares, int(times @ failed), int(times @ (failed + unjudged))

    def with_failures(hits: int) -> Interval:
        centre = (hits + n / groups) / (n + 2 * n / groups)  # from which `effective_size` measures the spread
        own = failed + unjudged * (failed + unjudged / 2 >= centre * sizes)
        sums = GroupSums(int(times.sum()), int(times @ own**2), int(times @ (own * sizes)), squares)
        return no_better_than_flawless(interval, hits / n, effective_size(hits, n, sums), groups)

    worst = with_failures(most)
    for hits in range(most - 1, least - 1, -1):
        if interval(hits / n, groups).high <= worst.high:  # no spread can raise this number, or a lesser one, higher
            break
        worst = Interval(worst.value, worst.low, max(worst.high, with_failures(hits).high))
    return worst
