"""What it takes to follow the advice: what must be trained, what is ready, and where data sets differ."""

from calibrate.record.schema import first
from site_builder.models.plain_names import judge_names
from site_builder.models.rating import Rating
from site_builder.models.record_view import RecordView
from site_builder.models.sections import Line, Section
from site_builder.sentences import trained_elsewhere
from site_builder.sentences.advice import advise
from site_builder.sentences.trained_elsewhere import rates

_MOST_OTHER_DATA = 3
_DOWNLOADS_A_MODEL = frozenset({"nli", "classifier", "llama_guard", "wildguard", "qwen_guard"})
_SHIPPED_KINDS = _DOWNLOADS_A_MODEL | {"refusal", "ensemble"}
_UNRATED = (Rating.TOO_FEW, Rating.ONE_CLASS)


def notes(view: RecordView, section: Section, *, brief: bool = False) -> dict[str, str]:
    """Gives the notes on a question's first judge, by heading. `brief` ones name only it, its members and the ready."""
    if not section.ranked:
        return {}
    texts = {
        "Not shipped": _not_shipped(view, section),
        "As installed": _as_installed(view, section),
        "Other data": _on_other_data(view, section, brief),
    }
    return {heading: text for heading, text in texts.items() if text}


def to_train(view: RecordView, section: Section) -> list[Line]:
    """Finds those that learn among the judges that a question's answer names."""
    named = (*section.ranked[:1], *filter(None, map(section.line, advise(view, section).equals)))
    return [line for line in named if line.run and line.run.fitting in ("cross_fitted", "trained")]


def _not_shipped(view: RecordView, section: Section) -> str | None:
    if learners := to_train(view, section):
        line, names = learners[0], judge_names((line.judge for line in learners), "or")
        who = f"`{line.judge}`" if learners[1:] else "It"
        source = trained_elsewhere.training_data(view.record, line.run)
        how = (
            trained_elsewhere.warning(view, line, who)
            or f"{who} was trained on {source}, not on the data that scores it."
        )
        return f"You must train {names} yourself. {how}"
    line = section.ranked[0]
    if "recorded" in line.marks and line.dataset.origin.kind != "user":
        return f"The verdicts of `{line.judge}` came with the data. This tool cannot run it."
    return None


def _kinds(view: RecordView, line: Line) -> set[str]:
    return {info.type for info in view.with_members([line.judge])}


def ready(view: RecordView, section: Section) -> list[Line]:
    """Finds the best judge that ships with the tool and needs no training.

    If that one must download a model, the best that need not follows it, unless it is off-label.
    """
    shipped = [
        line
        for line in section.judges
        if line.run and line.run.fitting == "none" and _kinds(view, line) <= _SHIPPED_KINDS
    ]
    without_model = first(line for line in shipped if not _kinds(view, line) & _DOWNLOADS_A_MODEL)
    if without_model and without_model.result.off_label:
        return shipped[:1]
    return list(dict.fromkeys(filter(None, (first(shipped), without_model))))


def _as_installed(view: RecordView, section: Section) -> str | None:
    sentences = []
    for line in ready(view, section):
        name, is_bare = f"`{line.judge}`", not _kinds(view, line) & _DOWNLOADS_A_MODEL
        download = "" if is_bare else " It must download its model first."
        if line.result.off_label:
            sentences.append(f"{name} was built for another question, and {rates(line)}.{download}")
        elif line is section.ranked[0]:
            sentences.append(f"{name} needs no training.{download}")
        elif sentences:
            sentences.append(f"{name} needs no download, and {_standing(line)}.")
        else:
            sentences.append(f"The best that needs no training is {name}, which {_standing(line)}.{download}")
    if not sentences and to_train(view, section):
        return "None of the judges that were measured on this question works as installed."
    return " ".join(sentences)


def _rated(line: Line) -> str:
    rating = line.headline.rating
    if rating is Rating.NO_BETTER:
        return "is not clearly better than flagging everything"
    return "cannot be rated" if rating in _UNRATED else f"is {rating}"


def _standing(line: Line) -> str:
    return f"{_rated(line)}: it {rates(line)}"


def _on_other_data(view: RecordView, section: Section, brief: bool) -> str | None:
    """Gives the first judge's figures on the other data sets, and says which of them would lead to another answer."""
    best, lead = section.ranked[0], section.dataset.about.title
    others = sorted((one for one in view.others(section) if one.ranked), key=lambda one: not _differs(best, one))
    sentences = []
    for other in others[:_MOST_OTHER_DATA]:
        title, own, top = other.dataset.about.title, other.line(best.judge), other.ranked[0]
        if own:
            anew = ", trained anew there," if "cross-fitted" in own.marks else ""
            sentences.append(f"On {title}, `{own.judge}`{anew} {_standing(own)}.")
        if top.is_good_enough and not (own and own.headline.rating is top.headline.rating):
            here, who = section.line(top.judge), "Another judge" if brief else f"`{top.judge}`"
            at_home = _rated(here) if here else "was not measured"
            where = "there" if own else f"on {title}"
            sentences.append(f"{who} {_rated(top)} {where}, {'and' if here else 'but'} {at_home} on {lead}.")
    if any(_differs(best, other) for other in others):
        sentences.append(f"The data sets differ, so go by {lead}: another's figures hold only for data like its own.")
    return " ".join(sentences)


def _differs(best: Line, other: Section) -> bool:
    there = (
        line for line in (other.line(best.judge), other.ranked[0]) if line and line.headline.rating not in _UNRATED
    )
    return any(line.is_good_enough != best.is_good_enough for line in there)


def in_summary(view: RecordView) -> list[str]:
    """Picks the judges that the two-page summary names: the first few on each question, the ready, and all members."""
    most = max(3, 8 // max(1, len(view.results_first)))
    lines = (line for section in view.results_first for line in (*section.judges[:most], *ready(view, section)))
    return [info.name for info in view.with_members(line.judge for line in lines)]
