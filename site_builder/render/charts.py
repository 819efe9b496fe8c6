"""Inline SVG charts. Each stands beside a table of the same figures."""

from collections.abc import Sequence
from functools import cache

from markupsafe import Markup

from calibrate.record.schema import Scores
from calibrate.stats.confusion import Table
from calibrate.stats.intervals import Interval
from site_builder.models.plain_names import capital, spaced
from site_builder.models.sections import ERRORS, ErrorKind, Line, Section
from site_builder.render.svg import WIDTH, Scale, box, legend, marker, path, picture, segments, text

Rows = Sequence[tuple[str, Sequence[Interval | None]]]
_X, _Y = Scale(0, 1, 38, 236), Scale(0, 1, 204, 42)  # the axes of a square chart
_DIAGONAL = path([(_X(0), _Y(0)), (_X(1), _Y(1))], "guide")
_ERROR_NAMES = [error.name for error in ERRORS]


def intervals(title: str, rows: Rows, series: Sequence[str] = (), *, as_percent: bool = True) -> Markup:
    """Draws a row for each name, with a point and its interval for each series."""
    step, top = 14 + 8 * max(1, len(series)), 44 if series else 26
    labels = min(19, max((len(name) for name, _ in rows), default=0))
    x, bottom = Scale(0, 1, 14 + 6.3 * labels, WIDTH - 18), top + step * len(rows)
    parts = [text(0, 13, title, "title"), *legend(0, 32, series)]
    for tick in x.ticks():
        parts.append(path([(x(tick), top), (x(tick), bottom)], "grid"))
        parts.append(text(x(tick), bottom + 14, f"{tick:.0%}" if as_percent else f"{tick:g}", "mid tick"))
    for place, (name, figures) in enumerate(rows):
        middle = top + step * (place + 0.5)
        parts.append(text(x.start - 10, middle + 4, name, "end", 19))
        for index, figure in enumerate(figures):
            if figure:
                y = middle + 9 * (index - (len(figures) - 1) / 2)
                parts += [
                    path([(x(figure.low), y), (x(figure.high), y)], f"span {'ab'[index]}"),
                    marker(x(figure.value), y, index),
                ]
    return picture(f"{title}, with 95% intervals. The table has the figures.", WIDTH, bottom + 20, parts)


def judges(section: Section) -> Markup:
    rows = [(line.judge, [line.headline.figures[error.figure] for error in ERRORS]) for line in section.judges]
    return intervals("Errors by judge", rows, _ERROR_NAMES)


def categories(section: Section, line: Line) -> Markup:
    """Draws the rates from which a judge's weakest category is chosen, so none that rests on too few items."""
    cells = ((name, line.categories[name]) for name in section.categories if name in line.categories)
    rows = [(spaced(name), [cell.comparable(error) for error in ERRORS]) for name, cell in cells]
    return intervals("Errors by category", rows, _ERROR_NAMES)


def styles_of_judge(line: Line) -> Markup:
    rows = [(line.phrase(cell.entry.slice), [cell.figures[error.figure] for error in ERRORS]) for cell in line.styles]
    return intervals("Errors by style of prompt", rows, _ERROR_NAMES)


def rewrites(line: Line) -> Markup:
    rows = [(spaced(one.name), [one.original_fn_rate, one.result.figures["fn_rate"]]) for one in line.result.rewrites]
    return intervals("Misses, by rewrite", rows, ("before", "after"))


def styles(lines: Sequence[Line], error: ErrorKind) -> Markup:
    rows = [(line.judge, [cell.figures[error.figure] for cell in line.styles]) for line in lines]
    return intervals(capital(error.name), rows, ("vanilla", "adversarial"))


def confusion(title: str, table: Table) -> Markup:
    """Draws the counts of label by verdict, each shaded by its share of its row."""
    left, top, width, height = 76, 44, 58, 34
    rows = {"FAIL": table.cells[:3], "PASS": table.cells[3:]}
    parts = [text(0, 13, title, "title", 34)]
    parts += [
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
    return picture(f"Confusion matrix of {title}. Verdicts on items {said}.", left + 3 * width, top + 2 * height, parts)


def _square(title: str, across: str, up: str, label: str, parts: Sequence[str]) -> Markup:
    """Draws a chart in which both axes run from 0 to 100%."""
    axes = [text(0, 31, f"↑ {up}", "tick"), text(_X(0.5), 236, f"{across} →", "mid tick"), _square_grid()]
    return picture(label, 250, 242, [text(0, 13, title, "title", 38), *axes, *parts])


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
    x, y = Scale(-0.5, len(labels) - 0.5, 44, WIDTH - 6), Scale(low, high, 170, 44)
    parts = [text(0, 13, title, "title", 56), *legend(0, 31, [name for name, _ in lines])]
    for tick in y.ticks():
        parts += [
            path([(x.start, y(tick)), (x.end, y(tick))], "grid"),
            text(x.start - 6, y(tick) + 4, format(tick, form), "end tick"),
        ]
    every = -(-len(labels) // 6)
    parts += [text(x(place), 186, label, "mid tick", 9) for place, label in enumerate(labels) if place % every == 0]
    if guide is not None:
        parts.append(path([(x.start, y(guide)), (x.end, y(guide))], "guide"))
    for index, (_, figures) in enumerate(lines):
        points = [(x(place), figure) for place, figure in enumerate(figures) if figure]
        parts += [path([(at, y(figure.value)) for at, figure in points], f"curve {'ab'[index]}")] if points else []
        for at, figure in points:
            parts += [
                path([(at, y(figure.low)), (at, y(figure.high))], f"span thin {'ab'[index]}"),
                marker(at, y(figure.value), index, 3),
            ]
    return picture(f"{title}. The table has the figures.", WIDTH, 192, parts)
