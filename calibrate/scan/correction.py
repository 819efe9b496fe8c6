"""Takes a judge's error rates from the record that the user named, and `calibrate correct` from start to end."""

from dataclasses import dataclass
from pathlib import Path

from calibrate.config.settings import Config
from calibrate.errors import CalibrateError
from calibrate.record.loading import load_record
from calibrate.record.schema import OVERALL, Record
from calibrate.record.store import errata_for, find_record, is_packaged
from calibrate.reports.correction import ASSUMPTION, caveats, corrected, to_narrow
from calibrate.reports.lookup import look_up
from calibrate.reports.scan import Calibration, CorrectedCount, ErratumNote
from calibrate.reports.wording import TaskWords, task_words
from calibrate.stats.intervals import wilson
from calibrate.verdicts import TaskName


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
        errata = errata_for(self.path, self.content)
        return Calibration(
            version=self.record.version,
            sha256=self.record.sha256,
            dataset=measured.dataset.name,
            judge=judge,
            task=task,
            slice=measured.slice.slice,
            sensitivity=measured.slice.figures["sensitivity"],
            fp_rate=measured.slice.figures["fp_rate"],
            caveats=list(caveats(self.record, measured, task)),
            assumption=ASSUMPTION,
            packaged=is_packaged(self.path, self.content),
            errata=[ErratumNote(date=erratum.day.isoformat(), text=erratum.markdown) for erratum in errata],
        )


def require_task(name: str, config: Config, record: Record | None) -> TaskName:
    """Accepts a task of the config's or of the record's."""
    return name if record and name in record.tasks else config.require_task(name, "--task")


def question_for(task: TaskName, config: Config, record: Record | None) -> TaskWords:
    """Gives a task's words. The record's come first, since its figures answer that question."""
    own = (record.tasks.get(task) if record else None) or config.tasks.get(task)
    return task_words(task, own)


def correct_count(
    name: str, judge: str, task: str, flagged: int, total: int, slice_name: str, dataset: str | None, config: Config
) -> CorrectedCount:
    """Corrects a count of flags by the record `name`."""
    if flagged > total:
        raise CalibrateError(f"--flagged {flagged} is more than --total {total}")
    chosen = ChosenRecord.open(name, config)
    question = question_for(require_task(task, config, chosen.record), config, chosen.record)
    used = chosen.calibration(judge, task, slice_name, dataset)
    result = corrected(wilson(flagged / total, total), *used.errors)
    advice = to_narrow(["SCAN", "--judge", judge, "--task", task])
    return CorrectedCount(
        **dict(result), flagged=flagged, total=total, calibration=used, question=question, to_narrow=advice
    )
