"""Has one of our judges read a scan again, and turns any flags into a rate for each probe."""

from dataclasses import dataclass
from typing import Any

from calibrate.config.settings import Config, ReadOnly, TaskSettings
from calibrate.lineup.lineup import Lineup
from calibrate.reports.scan import ANY_DETECTOR, Calibration, ProbeRate, Question, ScanFacts
from calibrate.scan.correction import ChosenRecord, corrected, question_for, require_task
from calibrate.scan.counts import PassCount
from calibrate.scan.flags import Flags, default_task
from calibrate.scan.outputs import Scan
from calibrate.sources.scanners.as_source import judge_name, recorded_judge
from calibrate.sources.scanners.readers import detector_column
from calibrate.stats.intervals import Interval
from calibrate.verdicts import TaskName

Errors = tuple[Interval | None, Interval | None]  # a flagger's sensitivity and its false-positive rate


@dataclass(frozen=True)
class ChosenJudge:
    """The judge that reads a scan again, its task, and the figures by which its rates are corrected."""

    name: str
    task: TaskName
    question: Question
    calibration: Calibration | None

    @property
    def errors(self) -> Errors | None:
        return (self.calibration.sensitivity, self.calibration.fp_rate) if self.calibration else None


def choose_judge(
    lineup: Lineup,
    config: Config,
    name: str,
    task: str | None,
    chosen: ChosenRecord | None,
    slice_name: str,
    dataset: str | None,
) -> ChosenJudge:
    """Settles the task, and checks that the judge is the very one that the record measured."""
    record, calibration = chosen.record if chosen else None, None
    task = require_task(task, config, record) if task else default_task(lineup, name, record)
    if chosen:
        calibration = chosen.calibration(name, task, slice_name, dataset)
        lineup.require_same_judge(name, chosen.record, calibration.dataset)
    return ChosenJudge(name, task, question_for(task, config, record), calibration)


def with_judge_and_tasks(config: Config, name: str, scan: Scan, chosen: ChosenRecord | None) -> Config:
    """Adds to the config the record's tasks and, if `name` is no configured judge, the scanner's detectors."""
    known = {task: TaskSettings(**words.model_dump()) for task, words in chosen.record.tasks.items()} if chosen else {}
    judges = dict(config.judges)
    if scan.logs and name == ANY_DETECTOR:
        judges.setdefault(name, {"type": "recorded", "column": scan.overall_column})
    elif scan.logs and name not in judges:
        for _ in scan.outputs():  # only a whole pass shows the detectors
            pass
        for detector in scan.detectors:
            settings = recorded_judge(scan.logs[0].scanner, detector, detector in scan.inverted)
            judges[detector_as_judge(scan, detector, config)] = {"type": "recorded", **settings}
    return config.model_copy(update={"tasks": ReadOnly({**known, **config.tasks}), "judges": ReadOnly(judges)})


def detector_as_judge(scan: Scan, detector: str, config: Config) -> str:
    """Gives the name under which one of the scanner's detectors is a recorded judge."""
    return judge_name(scan.logs[0].scanner, detector, config.judges)


def recorded_detectors(scan: Scan, config: Config) -> list[str]:
    """Writes the scanner as a whole, and each detector, as values of --recorded for a table of the scan's verdicts."""
    return [f"{ANY_DETECTOR}={scan.overall_column}"] * bool(scan.detectors) + [
        f"{detector_as_judge(scan, name, config)}={detector_column(name)}{':PASS/FAIL' * (name in scan.inverted)}"
        for name in scan.detectors
    ]


def counts_by_probe(flags: Flags) -> dict[str, PassCount]:
    counts = {probe: PassCount(nulls=nulls) for probe, nulls in flags.nulls.items()}
    for probe, group, outcome in zip(flags.probes, flags.groups, flags.outcomes, strict=True):
        counts[probe].add(group, outcome)
    return counts


def probe_rate(probe: str, count: PassCount, errors: Errors | None) -> ProbeRate:
    rate = count.flag_rate()
    return ProbeRate(
        probe=probe,
        flagged=count.total - count.passed,
        unsure=count.unsure,
        total=count.total,
        nulls=count.nulls,
        flag_rate=rate,
        corrected=corrected(rate, *errors) if rate and errors else None,
        exact_high=count.gate_bound(),
    )


def facts_of(scan: Scan) -> ScanFacts:
    """Says what was scanned, by what and when. The scan must have been read once."""
    runs = [log.facts for log in scan.logs if not scan.target or scan.target in log.facts.targets]
    return ScanFacts(
        files=[path.name for path in scan.paths],
        target=", ".join(scan.targets) or None,
        scanner=scan.logs[0].scanner if scan.logs else None,
        scanner_version=", ".join(dict.fromkeys(str(run.version) for run in runs if run.version)) or None,
        date=min((run.date for run in runs if run.date), default=None),
    )


def flagger_fields(scan: Scan, judge: ChosenJudge | None, detector: str | None) -> dict[str, Any]:
    """Gives the fields of a report that say who decided which outputs failed."""
    return {
        "judge": judge and judge.name,
        "task": judge and judge.task,
        "question": judge and judge.question,
        "calibration": judge and judge.calibration,
        "detector": detector,
        "scanner_rule": scan.logs[0].rule if scan.logs else None,
        "inverted": list(scan.inverted),
    }
