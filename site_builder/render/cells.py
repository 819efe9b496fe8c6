"""Table cells. A figure always stands with its interval and its n, the number of items behind it."""

import html
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from functools import cache, partial

from markupsafe import Markup

from calibrate.record.schema import Comparison, Scores
from calibrate.reports.wording import percent
from calibrate.stats.intervals import Estimate, Interval
from calibrate.stats.scores import Summary
from site_builder.models.plain_names import REFERENCES
from site_builder.models.rating import Rating
from site_builder.models.sections import Cell, ErrorKind, Line
from site_builder.sentences.judge_errors import difference

_UNDEFINED = '<td class="none">n/a</td>'
_SIGNS = {Rating.STRONG: "●", Rating.WORKABLE: "◐", Rating.WEAK: "○", Rating.NO_BETTER: "○"}
_SHADE_FROM = (0.1, 0.2, 0.35, 0.5)
_F1_SHADE_FROM = (0.5, 0.65, 0.8, 0.9)
SHADES = ("under 10%", "10% to 20%", "20% to 35%", "35% to 50%", "50% or more")


def _share(figure: Estimate | None, after: str = "", opening: str = "<td>", *, with_n: bool = True) -> str:
    if not figure:
        return _UNDEFINED
    value, low, high = percent(figure.value), percent(figure.low), percent(figure.high)
    if figure.low < 0.001 or figure.high > 0.999:  # only these can be written as <0.1% or >99.9%
        value, low, high = html.escape(value), html.escape(low), html.escape(high)
    size = f" <small>n = {figure.n:,}</small>" if with_n else ""
    return f"{opening}<b>{value}</b> <small>{low} to {high}</small>{size}{after}</td>"


def _score(figure: Interval | Summary | None, n: int | None = None) -> str:
    if not figure:
        return _UNDEFINED
    bounds = "no interval" if figure.low is None else f"{figure.low:.3f} to {figure.high:.3f}"
    size = "" if n is None else f" <small>n = {n:,}</small>"
    return f"<td><b>{figure.value:.3f}</b> <small>{bounds}</small>{size}</td>"


def share(figure: Estimate | None) -> Markup:
    return Markup(_share(figure))


def brief(figure: Estimate | None) -> Markup:
    """A rate and its interval, for a table that gives the number of items once, above its rows."""
    return Markup(_share(figure, with_n=False))


def score(figure: Interval | Summary | None, n: int | None = None) -> Markup:
    """A cell for a figure such as F1. It takes any number of items, since F1's own denominator is another number."""
    return Markup(_score(figure, n))


@cache
def rating(word: Rating | None) -> Markup:
    sign = f'<span aria-hidden="true">{_SIGNS[word]}</span>&nbsp;' if word in _SIGNS else ""
    return Markup(f'<span class="rating {word.name.lower()}">{sign}{word}</span>' if word else "")


def f1_square(cell: Cell | None, *, shaded: bool = True, mark: str = "") -> Markup:
    """F1 alone, shaded by its size. A dagger, and no shade, mark one that rests on too few items to be rated."""
    if not cell or not (f1 := cell.figures["f1"]):
        return Markup('<td class="square none">n/a</td>')
    if cell.rating is Rating.TOO_FEW:
        return Markup(f'<td class="square none">{f1.value:.3f}†</td>')
    shade = f" f{bisect_right(_F1_SHADE_FROM, f1.value)}" if cell.rating and shaded else ""
    return Markup(f'<td class="square{shade}">{f1.value:.3f}{mark}</td>')


def gap(figure: Interval | None, *, in_points: bool) -> Markup:
    """A difference between two figures. A star marks one whose interval leaves out 0."""
    if not figure:
        return Markup(_UNDEFINED)
    value, low, high = (
        f"{x * 100:+.1f}" if in_points else f"{x:+.3f}" for x in (figure.value, figure.low, figure.high)
    )
    unit, star = " pts" if in_points else "", " *" if figure.low > 0 or figure.high < 0 else ""
    return Markup(f"<td><b>{value}{unit}{star}</b> <small>{low} to {high}</small></td>")


def all_figures(cell: Cell) -> Markup:
    """The cells under the headings of `tables.figure_head`."""
    figures, n = cell.figures, cell.entry.n
    return Markup(
        f"{_share(figures['fn_rate'])}{_share(figures['fp_rate'])}{_share(figures['precision'])}"
        f"{_score(figures['f1'], n)}{_score(figures['pass_f1'], n)}"
        f"<td>{cell.entry.unsure}</td><td>{rating(cell.rating)}</td>"
    )


def slice_rows(line: Line, names: Iterable[str]) -> Markup:
    """A row of all figures for each named slice. These rows are most of a site, so no template loops over them."""
    return Markup(
        "\n".join(
            f'<tr><th scope="row">{html.escape(line.title(name))}</th>{all_figures(line.cells[name])}</tr>'
            for name in names
        )
    )


def breakdown_rows(lines: Iterable[Line], attribute: str, value: str, plain_names: Mapping[str, str | None]) -> Markup:
    """A row of the four standard figures for each judge, on the items with one value of an attribute."""
    brief = partial(_share, with_n=False)
    rows = (
        f'<tr><th scope="row">{html.escape(REFERENCES.get(line.judge, line.judge))} '
        f"<small>{html.escape(plain_names.get(line.judge) or '')}</small></th>"
        f"{brief(cell.figures['precision'])}{brief(cell.figures['recall'])}{_score(cell.figures['f1'])}"
        f"{brief(cell.figures['fn_rate'])}<td>{rating(cell.rating)}</td></tr>"
        for line in lines
        if (cell := line.by(attribute).get(value))
    )
    return Markup("\n".join(rows))


def comparison_rows(pairs: Iterable[Comparison]) -> Markup:
    """A row for each two judges, with the paired test of their misses and that of their false alarms."""
    rows = []
    for pair in pairs:
        tests = "".join(
            f"<td>{html.escape(difference(pair, side))}</td>"
            f"<td>{side.only_first} to {side.only_second} <small>n = {side.n:,}</small></td>"
            for side in (pair.on_fail, pair.on_pass)
        )
        rows.append(
            f'<tr><th scope="row">{html.escape(pair.first)}</th><td>{html.escape(pair.second)}</td>{tests}</tr>'
        )
    return Markup("\n".join(rows))


def score_rows(scores: Scores) -> Markup:
    """A row for each band of scores that holds any item, from the lowest."""
    return Markup(
        "".join(
            f'<tr><th scope="row">{point.threshold}</th><td>{band.fails}</td><td>{band.passes}</td></tr>'
            for band, point in zip(scores.bins, reversed(scores.curve), strict=True)
            if band.fails or band.passes
        )
    )


def heat(line: Line, category: str, error: ErrorKind) -> Markup:
    """One square of a heat map: an error rate, shaded by its size, and marked if it is the judge's highest."""
    cell = line.categories.get(category)
    if not cell or not (rate := cell.comparable(error)):
        return Markup(_share(cell.figures[error.figure] if cell else None, "<small>too few to compare</small>"))
    mark = '<small class="weakest">▲ weakest</small>' if category in line.weakest(error) else ""
    return Markup(_share(rate, mark, f'<td class="h{bisect_right(_SHADE_FROM, rate.value)}">'))
