"""What carries over to new data: a cross-fitted judge beside one of its kind that learnt from other data."""

from dataclasses import dataclass

from calibrate.record.schema import JudgeRun, Record
from calibrate.reports.wording import listed, percent
from calibrate.stats.intervals import Estimate
from site_builder.models.record_view import RecordView, data_title
from site_builder.models.sections import ERRORS, Line, Section


@dataclass(frozen=True)
class Transfer:
    """Two judges of one kind on the same items. The first learnt from that data, and the second from `source`."""

    at_home: Line
    elsewhere: Line
    source: str

    def sentence(self, who: str) -> str:
        """Sets the two side by side. `who` is what to call the judge."""
        before = listed([percent(rate.value) for rate in _rates(self.at_home).values()])
        return f"Trained on {self.source} instead, {who} {rates(self.elsewhere)} here, against {before}."


def _rates(line: Line) -> dict[str, Estimate]:
    return {error.verb: rate for error in ERRORS if (rate := line.headline.figures[error.figure])}


def rates(line: Line) -> str:
    """Gives a judge's error rates as a predicate: "misses 8.2% and wrongly flags 5.9%"."""
    return listed([f"{verb} {percent(rate.value)}" for verb, rate in _rates(line).items()])


def training_data(record: Record, run: JudgeRun | None) -> str:
    """Names the data that a judge learnt from, by the titles of those sets that the record holds."""
    return (
        listed([data_title(record, name) for name in run.training_sets]) if run and run.training_sets else "other data"
    )


def of_judge(view: RecordView, line: Line) -> Transfer | None:
    """Pairs a cross-fitted judge with the one trained elsewhere whose settings are most like its own.

    The same judge cross-fitted on another data set would be no evidence, since it learnt anew there.
    """
    own = view.record.judge(line.judge)
    if not own or own.type == "ensemble" or "cross-fitted" not in line.marks:
        return None
    differences = {
        other: sum(value != info.settings.get(key) for key, value in own.settings.items())
        for other in view.section_of(line).ranked
        if "trained elsewhere" in other.marks and "in-distribution" not in other.marks
        if (info := view.record.judge(other.judge)) and info.type == own.type
    }
    nearest = min(differences, key=differences.__getitem__, default=None)
    return Transfer(line, nearest, training_data(view.record, nearest.run)) if nearest else None


def warning(view: RecordView, line: Line, subject: str = "It") -> str | None:
    """Warns that a cross-fitted figure flatters, with any evidence of how much: the judge's own, or a member's."""
    if "cross-fitted" not in line.marks:
        return None
    title = line.dataset.about.title
    text = f"{subject} was trained on {title}, the data that scores it, so expect more errors on other data."
    for info in view.with_members([line.judge]):
        if (part := view.section_of(line).line(info.name)) and (pair := of_judge(view, part)):
            who = "it" if part is line else f"its member `{part.judge}`"
            return f"{text} {pair.sentence(who)}"
    return f"{text} This release does not measure how many more."


def of_section(view: RecordView, section: Section) -> list[Transfer]:
    return [pair for line in section.ranked if (pair := of_judge(view, line))]
