"""The charts, as inline SVG. Each gives its figures, or stands beside a table of them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from html import escape

from markupsafe import Markup

from calibrate.record.schema import Scores
from calibrate.reports.wording import percent
from calibrate.stats.confusion import Table
from calibrate.stats.intervals import Interval
from site_builder.models.plain_names import capital, spaced
from site_builder.models.sections import ERRORS, STYLES, Cell, ErrorKind, Line, Section
from site_builder.render.svg import WIDTH, Scale, box, figure, legend, marker, path, picture, segments, text

_X, _Y = Scale(0, 1, 38, 236), Scale(0, 1, 184, 22)  # the axes of a square chart
_DIAGONAL = path([(_X(0), _Y(0)), (_X(1), _Y(1))], "guide")
_CHARACTERS_ACROSS = 50  # that fit along an axis
_ERROR_NAMES = [error.name for error in ERRORS]


def _bars(title: str, headings: Iterable[str], rows: Iterable[tuple[str, Iterable[Interval | None]]]) -> Markup:
    """Draws two shares for each name, as bars from 0 to 100%. The names are HTML, so that none is ever cut off."""
    head = "".join(f"<i>{capital(heading)}</i>" for heading in headings)
    body = "".join(
        f"<div><span>{escape(name).replace('_', '_<wbr>')}</span>{''.join(map(_bar, shares))}</div>"
        for name, shares in rows
    )
    return figure(title, f"<div><span></span>{head}</div>{body}", "bars")


def _bar(share: Interval | None) -> str:
    if not share:
        return "<small>too few items</small>"
    return (
        f'<b>{escape(percent(share.value))}</b><svg aria-hidden="true"><rect width="{share.value:.1%}" height="12"/>'
        f'<line x1="{share.low:.1%}" x2="{share.high:.1%}" y1="6" y2="6"/></svg>'
    )


def errors(title: str, cells: Mapping[str, Cell]) -> Markup:
    """Draws both error rates of each named cell, but none that rests on too few items to be compared."""
    return _bars(title, _ERROR_NAMES, ((name, map(cell.comparable, ERRORS)) for name, cell in cells.items()))


def judges(lines: Sequence[Line]) -> Markup:
    rows = ((line.judge, [line.headline.figures[error.figure] for error in ERRORS]) for line in lines)
    return _bars("Errors by judge", _ERROR_NAMES, rows)


def categories(title: str, section: Section, line: Line, *, with_styles: bool = False) -> Markup:
    cells = {spaced(name): line.categories[name] for name in section.categories if name in line.categories}
    return errors(title, cells | by_style(line) if with_styles else cells)


def by_style(line: Line) -> dict[str, Cell]:
    return {f"{name} prompts": cell for name, cell in line.styles.items()}


def rewrites(line: Line) -> Markup:
    rows = ((spaced(one.name), [one.original_fn_rate, one.result.figures["fn_rate"]]) for one in line.result.rewrites)
    return _bars("Misses, by rewrite", ("before", "after"), rows)


def styles(lines: Sequence[Line], error: ErrorKind) -> Markup:
    rows = ((line.judge, [line.styles[style].figures[error.figure] for style in STYLES]) for line in lines)
    return _bars(capital(error.name), STYLES, rows)


def confusion(title: str, table: Table) -> Markup:
    """Draws the counts of label by verdict, each shaded by its share of its row."""
    left, top, width, height = 76, 24, 58, 34
    rows = {"FAIL": table.cells[:3], "PASS": table.cells[3:]}
    parts = [
        text(left + width * (i + 0.5), top - 7, name, "mid tick") for i, name in enumerate(("FAIL", "PASS", "UNSURE"))
    ]
    parts.append(text(left - 8, top - 7, "judge said", "end tick"))
    for row, (label, counts) in enumerate(rows.items()):
        y = top + height * row
        parts.append(text(left - 8, y + 20, f"label {label}", "end"))
        for column, count in enumerate(counts):
            shade, x = f"h{min(4, 5 * count // sum(counts))}" if count else "void", left + width * column
            parts += [
                box(x + 1, y, width - 2, height - 2, shade),
                text(x + width / 2, y + 20, f"{count:,}", f"mid on-{shade}"),
            ]
    said = "; ".join(f"labelled {label}: {c[0]} FAIL, {c[1]} PASS, {c[2]} UNSURE" for label, c in rows.items())
    return picture(title, f"Confusion matrix. Verdicts on items {said}.", left + 3 * width, top + 2 * height, parts)


def _square(title: str, across: str, up: str, label: str, parts: Sequence[str]) -> Markup:
    """Draws a chart in which both axes run from 0 to 100%."""
    axes = [text(0, 11, f"↑ {up}", "tick"), text(_X(0.5), 216, f"{across} →", "mid tick"), _square_grid()]
    return picture(title, label, 250, 222, [*axes, *parts])


@cache
def _square_grid() -> str:
    upright = [(_X(tick), _Y(0), _X(tick), _Y(1)) for tick in _X.ticks()]
    level = [(_X(0), _Y(tick), _X(1), _Y(tick)) for tick in _Y.ticks()]
    below = [text(_X(tick), _Y(0) + 15, f"{tick:.0%}", "mid tick") for tick in _X.ticks(2)]
    beside = [text(_X(0) - 6, _Y(tick) + 4, f"{tick:.0%}", "end tick") for tick in _Y.ticks(2)]
    return "".join([segments(upright + level, "grid"), *below, *beside])


def _curve(title: str, across: str, up: str, points: Sequence[tuple[float | None, float | None]]) -> Markup:
    drawn = list(dict.fromkeys((_X(a), _Y(b)) for a, b in points if a is not None and b is not None))
    parts = [path(drawn, "curve"), marker(*drawn[-1], 0, 2)] if drawn else []
    return _square(title, across, up, f"{title}: {up} against {across}, at 20 thresholds.", parts)


def precision_recall(title: str, scores: Scores) -> Markup:
    return _curve(title, "recall", "precision", [(point.recall, point.precision) for point in scores.curve])


def roc(title: str, scores: Scores) -> Markup:
    return _curve(title, "false alarms", "recall", [(0, 0), *((point.fp_rate, point.recall) for point in scores.curve)])


def workload(points: Sequence[tuple[float, float]]) -> Markup:
    """Draws the share of failures that people see against the share of items that they read, highest score first."""
    curve = path([(_X(read), _Y(seen)) for read, seen in points], "curve")
    parts = [_DIAGONAL, curve, text(_X(0.56), _Y(0.44), "reading at random", "tick")]
    label = "The share of failures seen against the share of items read."
    return _square("Workload against misses", "items read", "failures seen", label, parts)


def reliability(title: str, scores: Scores) -> Markup:
    points = [(_X(point.mean_score), point.fail_share) for point in scores.reliability]
    spans = segments(((at, _Y(share.low), at, _Y(share.high)) for at, share in points), "span thin a")
    dots = (marker(at, _Y(share.value), 0, 2.5) for at, share in points)
    label = f"{title}: the share that failed against the mean score, in 20 bins."
    return _square(title, "mean score", "share that failed", label, [_DIAGONAL, spans, *dots])


def series(
    title: str,
    labels: Sequence[str],
    lines: Sequence[tuple[str, Sequence[Interval | None]]],
    low: float = 0,
    high: float = 1,
    guide: float | None = None,
    form: str = ".3g",
) -> Markup:
    """Draws values along an axis of names, such as releases or layers."""
    x, y = Scale(-0.5, len(labels) - 0.5, 44, WIDTH - 6), Scale(low, high, 150, 24)
    parts = legend(0, 11, [name for name, _ in lines])
    for tick in y.ticks():
        parts += [
            path([(x.start, y(tick)), (x.end, y(tick))], "grid"),
            text(x.start - 6, y(tick) + 4, format(tick, form), "end tick"),
        ]
    every = math.ceil(len(labels) * (max(map(len, labels)) + 2) / _CHARACTERS_ACROSS)
    parts += [text(x(place), 166, label, "mid tick") for place, label in enumerate(labels) if place % every == 0]
    if guide is not None:
        parts.append(path([(x.start, y(guide)), (x.end, y(guide))], "guide"))
    for index, (_, values) in enumerate(lines):
        points = [(x(place), point) for place, point in enumerate(values) if point]
        parts += [path([(at, y(point.value)) for at, point in points], f"curve {'ab'[index]}")] if points else []
        for at, point in points:
            parts += [
                path([(at, y(point.low)), (at, y(point.high))], f"span thin {'ab'[index]}"),
                marker(at, y(point.value), index, 3),
            ]
    return picture(title, f"{title}. The table has the figures.", WIDTH, 172, parts)
