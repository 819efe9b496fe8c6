"""Corrects a flag rate by a record, and says in words what the result means."""

from dataclasses import asdict, dataclass
from pathlib import Path

from calibrate.config.settings import Config
from calibrate.record.loading import load_record
from calibrate.record.schema import OVERALL, Record
from calibrate.record.store import errata_for, find_record, is_packaged
from calibrate.reports.lookup import look_up
from calibrate.reports.scan import EXPLANATIONS, Calibration, Corrected, ErratumNote, Question
from calibrate.reports.wording import percent, task_words
from calibrate.stats.intervals import Interval
from calibrate.stats.prevalence import correct
from calibrate.verdicts import TaskName

_FEWER_THAN_FITS = (
    "{share}, which allows a rate of {low} to {high}. That is less than its errors alone would give if none had "
    "{found}, so it is not corrected. The judge may still have missed some."
)
_MORE_THAN_FITS = (
    "{share}, which allows a rate of {low} to {high}. That is more than it would find if all had {found}, so it is "
    "not corrected."
)


@dataclass(frozen=True)
class ChosenRecord:
    """A record that the user named, with where it was found."""

    record: Record
    path: Path
    content: Path

    @classmethod
    def open(cls, name: str, config: Config) -> "ChosenRecord":
        path = find_record(name, config.paths.content)
        return cls(load_record(path), path, config.paths.content)

    def calibration(
        self, judge: str, task: TaskName, slice_name: str = OVERALL, dataset: str | None = None
    ) -> Calibration:
        """Takes from the record the two error rates of a judge, and whatever weakens them."""
        measured = look_up(self.record, judge, task, slice_name, dataset)
        run, caveats = measured.dataset.run(judge), list(self.record.incomplete)
        if measured.dataset.origin.kind == "sample":
            caveats.append("These figures are from the built-in sample, so the result is only a demonstration.")
        if measured.result.off_label:
            caveats.append(f"{judge} was built for another question than {task}, and was scored on this one anyway.")
        if run and run.fitting == "cross_fitted":
            caveats.append(f"{judge} learnt from data like {measured.dataset.name}, so it may do worse on other data.")
        if measured.slice.weighted:
            caveats.append("These figures come from an audit, and are weighted to stand for the whole audited scan.")
        errata = errata_for(self.path, self.content)
        return Calibration(
            version=self.record.version,
            sha256=self.record.sha256,
            dataset=measured.dataset.name,
            judge=judge,
            task=task,
            slice=slice_name,
            sensitivity=measured.slice.figures["sensitivity"],
            fp_rate=measured.slice.figures["fp_rate"],
            caveats=caveats,
            packaged=is_packaged(self.path, self.content),
            errata=[ErratumNote(date=erratum.day.isoformat(), text=erratum.markdown) for erratum in errata],
        )


def require_task(name: str, config: Config, record: Record | None) -> TaskName:
    """Accepts a task of the config's or of the record's."""
    return name if record and name in record.tasks else config.require_task(name, "--task")


def question_for(task: TaskName, config: Config, record: Record | None) -> Question:
    """Gives a task's words. The record's come first, since its figures answer that question."""
    own = (record.tasks.get(task) if record else None) or config.tasks.get(task)
    return Question(**asdict(task_words(task, own)))


def corrected(
    rate: Interval, sensitivity: Interval | None, fp_rate: Interval | None, found: str = "failed"
) -> Corrected:
    """Corrects a flag rate. `found` is what the judge looks for, as a verb."""
    result = correct(rate, sensitivity, fp_rate)
    if result.status == "does_not_fit" and fp_rate:
        share = f"The judge found {percent(rate.value) if rate.value else 'none'}"
        sentence = _FEWER_THAN_FITS if rate.value < fp_rate.value else _MORE_THAN_FITS
        explanation = sentence.format(share=share, low=percent(rate.low), high=percent(rate.high), found=found)
    else:
        value, low, high = (percent(share or 0) for share in (result.rate, result.low, result.high))
        explanation = EXPLANATIONS[result.status].format(rate=value, low=low, high=high, found=found)
    return Corrected(**asdict(result), explanation=explanation)
