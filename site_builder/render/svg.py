"""The few SVG pieces that charts are made of. Colours come from the style sheet, by class."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape

from markupsafe import Markup

WIDTH = 340  # so that text keeps its size on a narrow phone


def figure(title: str, content: str, classes: str = "") -> Markup:
    """Puts a title above a chart. It is HTML, so a long one wraps."""
    return Markup(f'<figure class="{classes}"><figcaption>{escape(title)}</figcaption>{content}</figure>')


def picture(title: str, label: str, width: float, height: float, parts: Iterable[str]) -> Markup:
    """Makes a chart of some parts. `label` describes it to those who cannot see it."""
    opening = f'<svg viewBox="0 0 {width:g} {height:g}" role="img" aria-label="{escape(label)}">'
    return figure(title, f"{opening}{''.join(parts)}</svg>", "square" if width < WIDTH else "")


def text(x: float, y: float, words: str, classes: str = "") -> str:
    attribute = f' class="{classes}"' if classes else ""
    return f'<text x="{x:.0f}" y="{y:.0f}"{attribute}>{escape(words)}</text>'


def path(points: Sequence[tuple[float, float]], classes: str) -> str:
    return f'<path class="{classes}" d="M{"L".join(f"{x:.1f} {y:.1f}" for x, y in points)}"/>'


def segments(ends: Iterable[tuple[float, float, float, float]], classes: str) -> str:
    """Draws many straight lines, each from one x and y to another, as one element."""
    steps = "".join(f"M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}" for x1, y1, x2, y2 in ends)
    return f'<path class="{classes}" d="{steps}"/>'


def box(x: float, y: float, width: float, height: float, classes: str) -> str:
    return f'<rect class="{classes}" x="{x:.0f}" y="{y:.0f}" width="{width:.0f}" height="{height:.0f}" rx="3"/>'


def marker(x: float, y: float, series: int, radius: float = 3.5) -> str:
    """The first series is a disc and the second a hollow square, so that colour is not needed to tell them apart."""
    if series == 0:
        return f'<circle class="dot a" cx="{x:.1f}" cy="{y:.1f}" r="{radius:g}"/>'
    side = 2 * radius - 1
    return f'<rect class="dot b" x="{x - side / 2:.1f}" y="{y - side / 2:.1f}" width="{side:g}" height="{side:g}"/>'


def legend(x: float, y: float, names: Sequence[str]) -> list[str]:
    parts = []
    for series, name in enumerate(names):
        parts += [marker(x + 4, y - 4, series), text(x + 13, y, name)]
        x += 28 + 6 * len(name)
    return parts


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    start: float
    end: float

    def __call__(self, value: float) -> float:
        return self.start + (value - self.low) / (self.high - self.low) * (self.end - self.start)

    def ticks(self, steps: int = 4) -> list[float]:
        return [self.low + (self.high - self.low) * step / steps for step in range(steps + 1)]
