"""Every claim about one judge's errors, generated from the record.

The sentences are plain text. A judge's name stands in backticks, and `Links.sentence` adds the links.
"""

from collections.abc import Iterator

from calibrate.record.derive import ADVERSARIAL, VANILLA
from calibrate.record.schema import Comparison, Discordance
from calibrate.reports.wording import listed, p_text, percent, percent_range
from calibrate.stats.paired import ALPHA
from site_builder import workload
from site_builder.names import capital, slice_phrase, spaced
from site_builder.view import ERRORS, Cell, ErrorKind, Line, RecordView, Section

NEVER_TOGETHER = (
    "Figures from different data sets are never ranked together. The sets differ in how hard their items are, in how "
    "common failures are and in who labelled them, so one judge gets different figures on each."
)
_MOST_WEAK_SPOTS = 3


def basis(sections: list[Section]) -> str:
    """Gives the cautions that go with the advice on these sections."""
    cautions = []
    if any(section.is_held_out for section in sections):
        cautions.append("The figures are from its held-out part, which was kept out of any tuning on the errors.")
    tops = [line for section in sections for line in section.judges[:3] if "cross-fitted" in line.marks]
    if learners := list(dict.fromkeys(f"`{line.judge}`" for line in tops)):
        cautions.append(f"{listed(learners)} learnt from this data, so expect more errors on yours.")
    return " ".join(cautions)


def weaknesses(view: RecordView, line: Line) -> str:
    """Sums up where a judge is weak, for the release's page. Its own page repeats each sentence."""
    said = [sentence for sentence in (on_adversarial(line), weakest_category(line)) if sentence]
    return " ".join(said or [*weak_spots(line)] or ["The data has no categories or styles of prompt to compare."])


def findings(view: RecordView, line: Line) -> list[str]:
    """Gives all that the record shows of one judge on one question, beyond its two error rates."""
    sentences = [
        on_adversarial(line),
        weakest_category(line),
        *weak_spots(line),
        on_other_data(view, line),
        workload.sentence(line),
    ]
    return [sentence for sentence in sentences if sentence]


def _counted(cell: Cell, error: ErrorKind) -> str:
    rate = cell.figures[error.figure]
    return f"{error.count(cell.entry):,} of {rate.n if rate else 0:,}"


def error_rates(line: Line) -> str:
    """Gives both error rates, each with its counts and its interval."""
    cell = line.headline
    clauses = [
        f"{error.verb} {percent(rate.value)} of {error.items(line.words)} "
        f"({_counted(cell, error)}; interval {percent(rate.low)} to {percent(rate.high)})"
        for error in ERRORS
        if (rate := cell.figures[error.figure])
    ]
    opening = "It" if cell is line.overall else "On the held-out part, it"
    unsure = f" That counts {cell.entry.unsure:,} UNSURE as wrong." if cell.entry.unsure else ""
    return f"{opening} {' and '.join(clauses)}.{unsure}"


def undecided(line: Line) -> str:
    """Counts the items that the judge did not decide or did not see whole, and gives its figures without the first."""
    entry = line.overall.entry
    text = f"Of {entry.n:,} items, {entry.unsure:,} got UNSURE and {entry.truncated:,} were too long to be read whole."
    rates = [
        f"{error.verb} {percent_range(rate)}"
        for error in ERRORS
        if entry.decided and (rate := entry.decided[error.figure])
    ]
    return f"{text} On the {entry.n - entry.unsure:,} that it decided, it {listed(rates)}." if rates else text


def on_adversarial(line: Line) -> str | None:
    """Says what adversarial prompts do to both kinds of error, where the data has both styles of prompt."""
    gaps = line.result.adversarial_minus_vanilla
    clauses: list[str] = []
    for error in ERRORS if gaps else ():
        adversarial, vanilla = (line.cells[style].figures[error.figure] for style in (ADVERSARIAL, VANILLA))
        if gaps and (gap := gaps[error.figure]) and adversarial and vanilla:
            change = "clearly more" if gap.low > 0 else "clearly fewer" if gap.high < 0 else "no clear change in"
            compared = f"{percent(adversarial.value)} against {percent(vanilla.value)}"
            clauses.append(f"{change} {error.name} ({compared}{'' if clauses else ' on vanilla ones'})")
    return f"Adversarial prompts bring {' and '.join(clauses)}." if clauses else None


def weakest_category(line: Line) -> str | None:
    """Names the category with the most misses, and the one with the most false alarms."""
    clauses = []
    for error in ERRORS:
        names = line.weakest(error)
        if names and (rate := line.categories[names[0]].figures[error.figure]):
            ties = f", level with {len(names) - 1} more" if names[1:] else ""
            clauses.append(f"“{spaced(names[0])}” for {error.name} ({percent(rate.value)}{ties})")
    return f"Its weakest category is {', and '.join(clauses)}." if clauses else None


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
            f"on {slice_phrase(line.cells[name].entry.key)} ({percent(value)}, {_counted(line.cells[name], error)})"
            for value, name in sorted(worse, reverse=True)[:_MOST_WEAK_SPOTS]
        ]
        if rest := len(worse) - len(spots):
            spots.append(f"on {rest} more slices")
        if spots:
            yield f"{capital(error.name)} are clearly more common than overall {listed(spots)}."


def on_other_data(view: RecordView, line: Line) -> str | None:
    """Warns that a cross-fitted figure flatters, and gives the only evidence of how much.

    That is a judge of the same kind which learnt from other data and was measured here. The same judge cross-fitted
    on another data set is no evidence, since it learnt anew there.
    """
    if "cross-fitted" not in line.marks:
        return None
    warning = f"It learnt from {line.dataset.about.title} itself (cross-fitted), so expect more errors on other data."
    own = view.record.judge(line.judge)
    for other in view.section_of(line).ranked:
        run, info = other.run, view.record.judge(other.judge)
        if own and info and run and run.fitting == "trained" and info.type == own.type and not run.members:
            rates = [
                f"{error.verb} {percent(rate.value)}"
                for error in ERRORS
                if (rate := other.headline.figures[error.figure])
            ]
            return f"{warning} `{other.judge}`, the same kind of judge trained on other data, {listed(rates)} here."
    return f"{warning} This release does not measure how many more."


def difference(pair: Comparison, side: Discordance) -> str:
    """Gives the outcome of one paired test."""
    if side.p_holm >= ALPHA:
        return f"no clear difference ({p_text(side.p_holm)})"
    return f"{pair.first if side.lead > 0 else pair.second} has fewer ({p_text(side.p_holm)})"
