"""How many of the failures people see if they read a judge's highest scores first."""

import numpy as np

from calibrate.reports.wording import percent
from site_builder.view import Line


def curve(line: Line) -> list[tuple[float, float]]:
    """Returns the share of items read and the share of failures seen, at each of the record's score bands."""
    scores = line.result.scores
    if not scores or not (everything := scores.curve[-1]).tp or not everything.fp:
        return []
    items = everything.tp + everything.fp
    return list(dict.fromkeys([(0, 0), *(((p.tp + p.fp) / items, p.tp / everything.tp) for p in scores.curve)]))


def sentence(line: Line) -> str | None:
    """Reads the curve at a tenth. Within one band of scores, items are taken to be read in no special order."""
    if not (points := curve(line)):
        return None
    read, seen = zip(*points, strict=True)
    at_a_tenth, at_best = float(np.interp(0.1, read, seen)), 0.1 / _failing_share(line)
    ceiling = f" No judge could show them more than {percent(at_best)}." if at_best < 1 else ""
    return (
        f"If people read the tenth of items with its highest scores, they see about {percent(at_a_tenth)} of the "
        f"{line.words.fails}.{ceiling}"
    )


def _failing_share(line: Line) -> float:
    assert line.result.scores
    everything = line.result.scores.curve[-1]
    return everything.tp / (everything.tp + everything.fp)
