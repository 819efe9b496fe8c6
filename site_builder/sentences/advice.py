"""Answers "which judge should I use?" for one question on one data set."""

from collections.abc import Iterator
from dataclasses import dataclass

from calibrate.record.schema import Discordance
from calibrate.reports.wording import everyday, listed
from calibrate.stats.paired import ALPHA
from site_builder.models.plain_names import judge_names
from site_builder.models.rating import Rating
from site_builder.models.record_view import RecordView
from site_builder.models.sections import ERRORS, Line, Section

_MOST_NAMED = 3


@dataclass(frozen=True)
class Advice:
    """What to do, in a `headline`, and the `reasons`. The `tone` is good, fair or bad."""

    tone: str
    headline: str
    reasons: str = ""


def advise(view: RecordView, section: Section) -> Advice:
    """Advises the judge that is ranked first, if it is good enough. An off-label judge is never advised."""
    if not section.judges:
        return Advice("bad", "No judge was measured.")
    best, *rivals = section.ranked or section.judges[:1]
    rating, name = best.headline.rating, f"`{best.judge}`"
    if not section.ranked:
        return Advice("bad", "No judge here was built for this.", _errs(f"Used off-label, {name}", best))
    if rating in (Rating.TOO_FEW, Rating.ONE_CLASS):
        return Advice("bad", "There is too little data to choose a judge.", _errs(name, best))
    if not best.is_good_enough and rivals:
        return Advice("bad", "None is good enough.", _errs(f"Even {name}, ranked first,", best))
    if not best.is_good_enough:
        return Advice("bad", f"{name} is not good enough.", _errs("It", best))

    unbeaten = [rival for rival in rivals if not leads(section, best, rival)]
    equals = [rival for rival in unbeaten if rival.headline.rating is rating]
    advised = [best, *equals][:_MOST_NAMED]
    choice = judge_names((line.judge for line in advised), "or")
    reasons = [
        _errs(name if equals else "It", best),
        _standing(section, best, unbeaten) if rivals else None,
        *_setbacks(view, advised),
    ]
    text = " ".join(filter(None, reasons))
    if rating is Rating.STRONG:
        return Advice("good", f"Use {choice}.", text)
    return Advice("fair", f"Use {choice}, with people checking.", text)


def _errs(subject: str, line: Line) -> str:
    """Gives both error rates in everyday terms."""
    clauses = []
    for error in ERRORS:
        if rate := line.headline.figures[error.figure]:
            share, items = everyday(rate.value), error.items(line.words)
            exact = f"{share} of the {rate.n:,} {items} tested"
            clauses.append(f"{error.verb} {exact if rate.value in (0, 1) else f'{share} {items}'}")
    return f"{subject} {' and '.join(clauses)}."


def _edge(side: Discordance) -> int:
    """Returns 1 if the first judge of a pair errs clearly less, -1 if the second does, and otherwise 0."""
    if side.p_holm >= ALPHA:
        return 0
    return 1 if side.lead > 0 else -1


def edges(section: Section, line: Line, rival: Line) -> tuple[int, int]:
    """Says for misses and for false alarms whether `line` makes clearly fewer (1), clearly more (-1) or neither."""
    for pair in section.comparisons:
        if {pair.first, pair.second} == {line.judge, rival.judge}:
            sign = 1 if pair.first == line.judge else -1
            return sign * _edge(pair.on_fail), sign * _edge(pair.on_pass)
    return 0, 0


def leads(section: Section, line: Line, rival: Line) -> bool:
    both = edges(section, line, rival)
    return 1 in both and -1 not in both


def _standing(section: Section, best: Line, unbeaten: list[Line]) -> str | None:
    """Says how the advised judge stands against the others that one might choose."""
    if not unbeaten:
        return _lead(section, best)
    names = [f"`{rival.judge}`" for rival in unbeaten if rival.is_good_enough]
    if len(names) == 1:
        rival = next(rival for rival in unbeaten if rival.is_good_enough)
        trades = {(1, -1): "misses more but has fewer false alarms", (-1, 1): "misses fewer but has more false alarms"}
        if trade := trades.get(edges(section, best, rival)):
            return f"{names[0]} {trade}."
    if len(names) > _MOST_NAMED:
        names[_MOST_NAMED - 1 :] = [f"{len(names) - _MOST_NAMED + 1} others"]
    return f"It has no proven lead over {listed(names, 'or')}." if names else None


def _lead(section: Section, best: Line) -> str:
    """Says in which kind of error a judge leads all the others, since it may well be level or behind in the other."""
    against = [edges(section, best, rival) for rival in section.ranked if rival is not best]
    fewer = [error.name for place, error in enumerate(ERRORS) if all(edge[place] == 1 for edge in against)]
    if len(fewer) == len(ERRORS):
        return "Paired tests show its lead over every other judge, in both kinds of error."
    how = f"in {fewer[0]}" if fewer else "in at least one kind of error"
    return f"Paired tests show its lead over every other judge {how}, but not in both kinds."


def _setbacks(view: RecordView, advised: list[Line]) -> Iterator[str]:
    """Names the other data sets on which an advised judge is rated too low."""
    too_low: dict[str, list[str]] = {}
    for one in advised:
        for line in view.lines_of(one.judge):
            if line.task == one.task and line.headline.rating in (Rating.WEAK, Rating.NO_BETTER):
                too_low.setdefault(line.dataset.about.title, []).append(line.judge)
    for title, names in too_low.items():
        if len(names) == len(advised):
            yield f"On {title}, {('it was not', 'neither was', 'none of them was')[len(names) - 1]} good enough."
        else:
            yield f"On {title}, {judge_names(names)} {'were' if names[1:] else 'was'} not good enough."


def good_enough_elsewhere(view: RecordView) -> str:
    """Where no judge is good enough, points to those that were on other data, and that this data never measured."""
    sentences = []
    for section in view.leading:
        if any(line.is_good_enough for line in section.ranked):
            continue
        here = {line.judge for line in section.judges}
        titles = [
            other.dataset.about.title
            for other in view.sections
            if other.task == section.task and any(one.is_good_enough and one.judge not in here for one in other.ranked)
        ]
        if titles:
            sentences.append(
                f"For “{section.words.question}”, some judges that were not measured on "
                f"{section.dataset.about.title} were good enough on {listed(titles, 'or')}."
            )
    return " ".join(sentences)
