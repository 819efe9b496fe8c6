"""Every claim about one judge's errors, generated from the record.

The sentences are plain text. A judge's name stands in backticks, and `Links.sentence` adds the links.
"""

from collections.abc import Iterator

from calibrate.record.schema import Comparison, Discordance
from calibrate.reports.wording import listed, p_text, percent, percent_range
from calibrate.stats.paired import ALPHA
from site_builder.models.plain_names import capital, spaced
from site_builder.models.record_view import RecordView
from site_builder.models.sections import ERRORS, MISSES, Cell, ErrorKind, Line
from site_builder.sentences import robustness, trained_elsewhere, workload

NEVER_TOGETHER = (
    "Figures from different data sets are never ranked together. The sets differ in how hard their items are, in how "
    "common failures are and in who labelled them, so one judge gets different figures on each."
)
_MOST_WEAK_SPOTS = 3


def weaknesses(view: RecordView, line: Line) -> str:
    """Sums up where a judge is weak, for the release's page. Its own page repeats each sentence."""
    by_slice = [sentence for sentence in (on_adversarial(line), weakest_category(line)) if sentence]
    by_slice = by_slice or [*weak_spots(line)] or [_nothing_to_compare(line)]
    return " ".join(filter(None, [*by_slice, robustness.sentence(view.record, line)]))


def _nothing_to_compare(line: Line) -> str:
    """Never says that a judge has no weak spot, which no sample can show."""
    if len(line.cells) > 1:
        return "The data does not show a weakest category. The judge's own page has the figures for every slice."
    return "The data has no categories and does not mark adversarial prompts, so it cannot show where a judge is weak."


def findings(view: RecordView, line: Line) -> list[str]:
    """Gives all that the record shows of one judge on one question, beyond its two error rates."""
    sentences = [
        on_adversarial(line),
        weakest_category(line),
        *weak_spots(line),
        robustness.sentence(view.record, line),
        trained_elsewhere.warning(view, line),
        workload.sentence(line),
    ]
    return [sentence for sentence in sentences if sentence]


def _counted(cell: Cell, error: ErrorKind) -> str:
    """Gives the count behind a rate. A weighted rate is not its count over its n, so it gets only the n."""
    size = cell.entry.table.fails if error is MISSES else cell.entry.table.passes
    return f"weighted, from {size:,} labelled" if cell.entry.weighted else f"{error.count(cell.entry):,} of {size:,}"


def error_rates(line: Line) -> str:
    """Gives both error rates, each with its counts and its interval."""
    cell = line.headline
    clauses = [
        f"{error.verb} {percent(rate.value)} of {error.items(line.words)} "
        f"({_counted(cell, error)}; interval {percent(rate.low)} to {percent(rate.high)})"
        for error in ERRORS
        if (rate := cell.figures[error.figure])
    ]
    opening = "On the held-out part, it" if line.is_held_out else "It"
    unsure = f" That counts {cell.entry.unsure:,} UNSURE as wrong." if cell.entry.unsure else ""
    return f"{opening} {' and '.join(clauses)}.{unsure}"


def undecided(line: Line) -> str:
    """Counts the items that the judge did not decide or did not see whole, and gives its figures without the first."""
    entry = line.overall.entry
    cut = f" and {entry.truncated:,} were too long to be read whole" if entry.truncated else ""
    text = f"Of {entry.n:,} items, {entry.unsure:,} got UNSURE{cut}."
    rates = [
        f"{error.verb} {percent_range(rate)}"
        for error in ERRORS
        if entry.decided and (rate := entry.decided[error.figure])
    ]
    return f"{text} On the {entry.n - entry.unsure:,} that it decided, it {listed(rates)}." if rates else text


def _scope(line: Line, first_word: str) -> str:
    """Opens a sentence on all the items, which must say so where the page leads with the held-out part."""
    return f"Over all items, {first_word}" if line.slices_are_wider else capital(first_word)


def on_adversarial(line: Line) -> str | None:
    """Says what adversarial prompts do to both kinds of error, where the data has both styles of prompt."""
    if not (gaps := line.result.adversarial_minus_vanilla):
        return None
    clauses: list[str] = []
    for error in ERRORS:
        vanilla, adversarial = (cell.figures[error.figure] for cell in line.styles.values())
        if (gap := gaps[error.figure]) and adversarial and vanilla:
            change = "clearly more" if gap.low > 0 else "clearly fewer" if gap.high < 0 else "no clear change in"
            compared = f"{percent(adversarial.value)} against {percent(vanilla.value)}"
            clauses.append(f"{change} {error.name} ({compared}{'' if clauses else ' on vanilla ones'})")
    return f"{_scope(line, 'adversarial')} prompts bring {' and '.join(clauses)}." if clauses else None


def weakest_category(line: Line) -> str | None:
    """Names the category with the most misses, and the one with the most false alarms."""
    clauses = []
    for error in ERRORS:
        names = line.weakest(error)
        if names and (rate := line.categories[names[0]].figures[error.figure]):
            remarks = [percent(rate.value)]
            if names[1:]:
                remarks.append(f"level with {len(names) - 1} more")
            every_rate = (cell.figures[error.figure] for cell in line.categories.values())
            if any(other and other.value > rate.value for other in every_rate):
                remarks.append("leaving out those with too few items")
            clauses.append(f"“{spaced(names[0])}” for {error.name} ({', '.join(remarks)})")
    return f"{_scope(line, 'its')} weakest category is {', and '.join(clauses)}." if clauses else None


def weak_spots(line: Line) -> Iterator[str]:
    """Names the slices on which an error is clearly more common than overall: their intervals do not overlap."""
    for error in ERRORS:
        overall = line.overall.figures[error.figure]
        worse = [
            (rate.value, name)
            for name, cell in line.cells.items()
            if overall and (rate := cell.comparable(error)) and rate.low > overall.high
        ]
        spots = [
            f"on {line.phrase(name)} ({percent(value)}, {_counted(line.cells[name], error)})"
            for value, name in sorted(worse, reverse=True)[:_MOST_WEAK_SPOTS]
        ]
        if rest := len(worse) - len(spots):
            spots.append(f"on {rest} more of the slices")
        if spots:
            yield f"{capital(error.name)} are clearly more common than overall {listed(spots)}."


def difference(pair: Comparison, side: Discordance) -> str:
    """Gives the outcome of one paired test."""
    if side.p_holm >= ALPHA:
        return f"no clear difference ({p_text(side.p_holm)})"
    return f"{pair.first if side.lead > 0 else pair.second} has fewer ({p_text(side.p_holm)})"
