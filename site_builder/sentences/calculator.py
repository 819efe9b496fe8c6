"""The calculator's choices, and the worked example that it shows without a script and in print."""

import shlex
from dataclasses import dataclass

from calibrate.record.derive import by_current_method
from calibrate.record.reported import reported
from calibrate.record.schema import Record
from calibrate.reports.correction import ASSUMPTION, calculator_wordings, corrected, with_counts
from calibrate.reports.scan import Corrected
from calibrate.stats.intervals import Estimate, wilson
from site_builder.models.record_view import RecordView
from site_builder.models.sections import Line

_EXAMPLE_TOTAL, _EXAMPLE_FAILURE_RATE = 400, 0.15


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

    def corrected(self, flagged: int, total: int) -> Corrected:
        return corrected(wilson(flagged / total, total), self.sensitivity, self.fp_rate)


@dataclass(frozen=True)
class Calculator:
    choices: list[Choice]
    opening: Choice
    flagged: int
    total: int
    answer: str
    assumption = ASSUMPTION
    wordings = calculator_wordings()

    def command(self, record: Record) -> str:
        """Returns the command that gives the same answer."""
        line = self.opening.line
        chosen = ["--judge", line.judge, "--task", line.task, "--dataset", line.dataset.name]
        counts = ["--flagged", str(self.flagged), "--total", str(self.total)]
        return shlex.join(["calibrate", "correct", f"{record.title}.json", *chosen, *counts])


def calculator(view: RecordView) -> Calculator | None:
    """Opens on the first judge that the page advises, unless that one gives no rate and another does."""
    choices = [_choice(line) for section in view.sections for line in section.judges]
    if not choices:
        return None
    advised = [line for section in view.leading for line in section.ranked[:1] if line.is_good_enough]
    opening = min(
        choices,
        key=lambda choice: (
            choice.corrected(choice.example(), _EXAMPLE_TOTAL).status != "range",
            choice.line not in advised,
        ),
    )
    flagged = opening.example()
    answer = with_counts(opening.corrected(flagged, _EXAMPLE_TOTAL), _EXAMPLE_TOTAL)
    return Calculator(choices, opening, flagged, _EXAMPLE_TOTAL, answer)


def _choice(line: Line) -> Choice:
    """Takes the intervals by the current method, as `calibrate correct` does, also from an older record."""
    figures = by_current_method(reported(line.dataset, line.result).overall).figures
    return Choice(line, figures["sensitivity"], figures["fp_rate"])
