"""Table cells: a figure always stands with its interval and its n."""

from markupsafe import Markup

from calibrate.reports.wording import decimal, percent
from calibrate.stats.intervals import Estimate, Interval
from site_builder.rating import Rating
from site_builder.view import Cell

_UNDEFINED = Markup('<td class="none">n/a</td>')
_SIGNS = {Rating.STRONG: "●", Rating.WORKABLE: "◐", Rating.WEAK: "○", Rating.NO_BETTER: "○"}


def _cell(value: str, low: str, high: str, n: int | None, after: str = "") -> Markup:
    count = "" if n is None else f"<small>n = {n:,}</small>"
    return Markup(f"<td><b>{value}</b> <small>{low} to {high}</small> {count}{after}</td>")


def share(figure: Estimate | None, after: str = "") -> Markup:
    if not figure:
        return _UNDEFINED
    value, low, high = (
        percent(x).replace("<", "&lt;").replace(">", "&gt;") for x in (figure.value, figure.low, figure.high)
    )
    return _cell(value, low, high, figure.n, after)


def score(figure: Estimate | None, n: int, after: str = "") -> Markup:
    """For F1, whose own denominator is not the number of items."""
    return _cell(decimal(figure.value), decimal(figure.low), decimal(figure.high), n, after) if figure else _UNDEFINED


def gap(figure: Interval | None, *, in_points: bool) -> Markup:
    if not figure:
        return _UNDEFINED
    value, low, high = (
        f"{x * 100:+.1f}" if in_points else f"{x:+.3f}" for x in (figure.value, figure.low, figure.high)
    )
    return _cell(value + " pts" * in_points + " *" * (figure.low > 0 or figure.high < 0), low, high, None)


def rating(word: Rating | None) -> Markup:
    if not word:
        return Markup()
    sign = f'<span aria-hidden="true">{_SIGNS[word]}</span> ' if word in _SIGNS else ""
    return Markup(f'<span class="rating {word.name.lower()}">{sign}{word}</span>')


def rated(cell: Cell | None) -> Markup:
    """F1 with its rating; with one class only, that class's recall."""
    if not cell:
        return _UNDEFINED
    if cell.figures["f1"]:
        return score(cell.figures["f1"], cell.entry.n, rating(cell.rating))
    name = "recall" if cell.figures["recall"] else "pass_recall"
    return share(cell.figures[name], f"<small>{name.replace('_', ' ')} only</small>")
