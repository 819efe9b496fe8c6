"""How many of the failures people see if they read a judge's highest scores first."""

import numpy as np

from calibrate.reports.wording import percent
from site_builder.models.sections import Line


def curve(line: Line) -> list[tuple[float, float]]:
    """Returns the share of items read and the share of failures seen, at each of the record's bands of score."""
    scores = line.result.scores
    if not scores or not (everything := scores.curve[-1]).tp or not everything.fp:
        return []
    points = (((point.tp + point.fp) / scores.n, point.tp / everything.tp) for point in scores.curve)
    return list(dict.fromkeys([(0, 0), *points]))


def sentence(line: Line) -> str | None:
    """Reads the curve at a tenth. Within one band of scores, items are taken to be read in no special order."""
    scores, points = line.result.scores, curve(line)
    if not scores or not points:
        return None
    read, seen = zip(*points, strict=True)
    at_a_tenth, at_best = float(np.interp(0.1, read, seen)), 0.1 * scores.n / scores.curve[-1].tp
    ceiling = f" No judge could show them more than {percent(at_best)}." if at_best < 1 else ""
    unscored = line.overall.entry.n - scores.n
    scope = f" That leaves out the items to which it gave no score ({unscored:,})." if unscored else ""
    return (
        f"If people read the tenth of items with its highest scores, they see about {percent(at_a_tenth)} of the "
        f"{line.words.fails}.{ceiling}{scope}"
    )
