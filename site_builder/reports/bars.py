"""Small charts that stand in a table's row, where a probe's name has room to be whole."""

from markupsafe import Markup

from calibrate.reports.comparison import Change
from calibrate.stats.intervals import Interval
from site_builder.render.svg import Scale, marker, path

_WIDTH, _HEIGHT = 128, 10


def share_bar(share: Interval, is_failure: bool) -> Markup:
    """Draws a share as a bar from 0 to 100%, with its interval."""
    x = Scale(0, 1, 0, _WIDTH)
    return _picture(
        _bar(x(share.value), "share" if is_failure else "share neutral"), _line(x(share.low), x(share.high))
    )


def change_bar(change: Change, reach: float) -> Markup:
    """Draws a difference and its interval, on a scale from `-reach` to `reach` with a mark at no change."""
    x = Scale(-reach, reach, 0, _WIDTH)
    zero = path([(x(0), -2), (x(0), _HEIGHT + 2)], "guide")
    return _picture(zero, _line(x(change.low), x(change.high)), marker(x(change.difference), _HEIGHT / 2, 0, 3))


def _bar(width: float, classes: str) -> str:
    return f'<rect class="{classes}" width="{width:.1f}" height="{_HEIGHT}"/>'


def _line(start: float, end: float) -> str:
    return path([(start, _HEIGHT / 2), (end, _HEIGHT / 2)], "span")


def _picture(*parts: str) -> Markup:
    """The same figures stand beside it as text, so screen readers skip it."""
    inside = _bar(_WIDTH, "track") + "".join(parts)
    return Markup(f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" aria-hidden="true">{inside}</svg>')
