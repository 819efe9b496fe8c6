"""Answers "which judge should I use?" for one question on one data set."""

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
    """What to do, in a `headline`. The `tone` is good, fair or bad.

    `errors` says how often the first judge errs, and `standing` how it compares with the others.
    """

    tone: str
    headline: str
    errors: str = ""
    standing: str = ""
    equals: tuple[str, ...] = ()  # the judges that are advised beside the first


def advise(view: RecordView, section: Section) -> Advice:
    """Advises the judge that is ranked first, if it is good enough. An off-label judge is never advised."""
    if not section.judges:
        return Advice("bad", "No judge was measured.")
    best, *rivals = section.ranked or section.judges[:1]
    rating, name, choice = best.headline.rating, f"`{best.judge}`", _how_chosen(section)
    if not section.ranked:
        return Advice("bad", "No judge here was built for this.", _errs(f"Used off-label, {name}", best))
    if rating in (Rating.TOO_FEW, Rating.ONE_CLASS):
        return Advice("bad", "There is too little data to choose a judge.", _errs(name, best))
    if not best.is_good_enough and any(rival.is_good_enough for rival in rivals):
        luck = "Another judge has a better rating below, but to pick it now would be to count on luck."
        return Advice("bad", "None is proven good enough.", _errs(f"{name}, ranked first,", best) + choice, luck)
    if not best.is_good_enough and rivals:
        return Advice("bad", "None is good enough.", _errs(f"Even {name}, ranked first,", best) + choice)
    if not best.is_good_enough:
        return Advice("bad", f"{name} is not good enough.", _errs("It", best))

    unbeaten = [rival for rival in rivals if not leads(section, best, rival)]
    # Only the first judge's figures allow for its having been chosen, so a method that does that advises no other.
    equals = [] if view.rules.chooses_apart else [rival for rival in unbeaten if rival.headline.rating is rating]
    beside = tuple(line.judge for line in equals[: _MOST_NAMED - 1])
    names = judge_names([best.judge, *beside], "or")
    errors = _errs(name if view.plain_names[best.judge] or equals else "It", best) + choice
    standing = _standing(section, best, unbeaten) if rivals else ""
    if rating is Rating.STRONG:
        return Advice("good", f"Use {names}.", errors, standing, beside)
    return Advice("fair", f"Use {names}, with people checking.", errors, standing, beside)


def _how_chosen(section: Section) -> str:
    """Says how the first judge's figures allow for its having been chosen, after a space."""
    if section.is_ranked_on_dev and section.ranked[1:]:
        return " It was chosen on the development part of the data, and these figures are from the held-out part."
    if section.best_of > 1 and (f1 := section.judges[0].headline.figures["f1"]):
        return f" Its F1 lies from {f1.low:.3f} to {f1.high:.3f}, allowing for its being the best of {section.best_of}."
    return ""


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


def _standing(section: Section, best: Line, unbeaten: list[Line]) -> str:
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
    return f"It has no proven lead over {listed(names, 'or')}." if names else ""


def _lead(section: Section, best: Line) -> str:
    """Says in which kind of error a judge leads all the others, since it may well be level or behind in the other."""
    against = [edges(section, best, rival) for rival in section.ranked if rival is not best]
    fewer = [error.name for place, error in enumerate(ERRORS) if all(edge[place] == 1 for edge in against)]
    if len(fewer) == len(ERRORS):
        return "Paired tests show its lead over every other judge, in both kinds of error."
    how = f"in {fewer[0]}" if fewer else "in at least one kind of error"
    return f"Paired tests show its lead over every other judge {how}, but not in both kinds."
