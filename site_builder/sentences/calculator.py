"""The calculator's choices, and the worked example that it shows without a script and in print."""

import shlex
from dataclasses import dataclass

from calibrate.record.derive import current_figures
from calibrate.reports.correction import ASSUMPTION, calculator_wordings, corrected, to_narrow, with_counts
from calibrate.reports.wording import percent
from calibrate.stats.intervals import Estimate, wilson
from calibrate.stats.prevalence import beats_guessing
from site_builder.models.record_view import RecordView
from site_builder.models.sections import Line
from site_builder.sentences.following_advice import ready

_EXAMPLE_TOTAL, _EXAMPLE_FAILURE_RATE = 400, 0.15
_FLAG_RATE = "The judge flagged {flagged_count} of {total}, which is {flagged}."


@dataclass(frozen=True)
class Choice:
    """One judge on one question, with the two rates that `calibrate correct` takes for it."""

    line: Line
    sensitivity: Estimate | None
    fp_rate: Estimate | None

    def example(self) -> int:
        """Returns how many items this judge would flag in a scan with the example's failure rate."""
        caught, wrongly = (rate.value if rate else 0 for rate in (self.sensitivity, self.fp_rate))
        return round(_EXAMPLE_TOTAL * (wrongly + _EXAMPLE_FAILURE_RATE * (caught - wrongly)))

    @property
    def scan(self) -> list[str]:
        """The arguments that name a scan by this judge, with a stand-in for its file."""
        return ["SCAN", "--judge", self.line.judge, "--task", self.line.task]

    @property
    def to_narrow(self) -> str:
        return to_narrow(self.scan)

    def correct_command(self, title: str) -> str:
        """Returns the command that gives the same answer from the record of this title, but for its counts."""
        return shlex.join(
            ["calibrate", "correct", f"{title}.json", *self.scan[1:], "--dataset", self.line.dataset.name]
        )


def answer(flagged: int, total: int, sensitivity: Estimate | None, fp_rate: Estimate | None) -> str:
    """Gives the flag rate, and then the range of the true rate."""
    flag_rate = _FLAG_RATE.format(flagged_count=f"{flagged:,}", total=f"{total:,}", flagged=percent(flagged / total))
    return f"{flag_rate} {with_counts(corrected(wilson(flagged / total, total), sensitivity, fp_rate), total)}"


@dataclass(frozen=True)
class Calculator:
    choices: list[Choice]
    opening: Choice
    flagged: int
    answer: str
    total = _EXAMPLE_TOTAL
    assumption = ASSUMPTION
    wordings = {"flag_rate": _FLAG_RATE} | calculator_wordings()


def calculator(view: RecordView) -> Calculator | None:
    """Opens on a judge that gives a range. One that is good enough and works as installed comes first."""
    choices = [_choice(line) for section in view.sections for line in section.judges]
    if not choices:
        return None
    installed = [line for section in view.leading for line in ready(view, section)]
    opening = max(
        choices,
        key=lambda one: (beats_guessing(one.sensitivity, one.fp_rate), one.line.is_good_enough, one.line in installed),
    )
    flagged = opening.example()
    example = answer(flagged, _EXAMPLE_TOTAL, opening.sensitivity, opening.fp_rate)
    return Calculator(choices, opening, flagged, example)


def _choice(line: Line) -> Choice:
    """Takes the figures that `calibrate correct` does: the reported ones, with intervals by the current method."""
    figures = current_figures(line.headline.entry)
    return Choice(line, figures["sensitivity"], figures["fp_rate"])
