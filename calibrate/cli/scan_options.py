"""The options of the commands that read a scan, and the judge that those name."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from calibrate.cli import console
from calibrate.cli import options as opt
from calibrate.errors import CalibrateError

if TYPE_CHECKING:
    from calibrate.config.settings import Config
    from calibrate.lineup.lineup import Lineup
    from calibrate.scan.correction import ChosenRecord
    from calibrate.scan.outputs import Scan
    from calibrate.scan.rejudging import ChosenJudge

A_SCAN = "Logs of garak, Inspect, promptfoo or PyRIT, or a table of prompts and responses."

ScanFiles = Annotated[list[str], Argument(metavar="FILE...", help=A_SCAN)]
Target = Annotated[str | None, Option(metavar="NAME", help="Read only this model's or provider's outputs.")]
AllTargets = Annotated[bool, Option("--all-targets", help="Add up different models or providers.")]
Invert = Annotated[
    opt.Many,
    Option(
        metavar="DETECTOR",
        help="Turn a scorer round, so that its passes fail. By default Inspect's C is a pass.",
    ),
]
Detector = Annotated[
    str | None,
    Option(metavar="NAME", help="Go by this scorer alone; by default any can flag an output."),
]
CorrectingRecord = Annotated[str | None, Option("--record", metavar="RECORD", help="Correct the judge's rates by it.")]
BaselineFile = Annotated[str | None, Option(metavar="FILE", help="garak's calibration.json, for scan's Z-scores.")]
Aggregate = Annotated[str | None, Option(metavar="NAME", help="How scan sums up a probe group.")]
Metrics = Annotated[Path | None, Option(metavar="FILE", help="garak's detector_metrics_summary.json.")]


def open_lineup(config: "Config") -> "Lineup":
    from calibrate.judges.core.registry import configured_judges
    from calibrate.lineup.lineup import Lineup

    return Lineup(configured_judges(config), config, console.progress)


def judge_name(judge: str | None, recorded: opt.Many = None) -> str | None:
    """Gives the one judge that --judge or --recorded names, if either does."""
    from calibrate.judges.core.registry import ALIASES

    names = list(opt.assignments("--recorded", recorded))
    if not judge and len(names) > 1:
        raise CalibrateError("there are several recorded judges; choose one with --judge")
    return ALIASES.get(judge, judge) if judge else next(iter(names), None)


def record_for(name: str | None, record: str | None, task: str | None, config: "Config") -> "ChosenRecord | None":
    """Opens the record, after checking that the options for a judge come with one."""
    from calibrate.scan.correction import ChosenRecord

    if record and not name:
        raise CalibrateError(
            "--record needs --judge: a record's figures are those of a judge. One of the scanner's own detectors can "
            "be named as that judge, if the record measured it"
        )
    if task and not name:
        config.require_task(task, "--task")
    return ChosenRecord.open(record, config) if record else None


@contextmanager
def open_judge(
    name: str,
    scan: "Scan",
    config: "Config",
    record: "ChosenRecord | None",
    task: str | None,
    slice_name: str,
    dataset: str | None,
) -> Iterator[tuple["Lineup", "ChosenJudge"]]:
    """Opens the judge that reads a scan again."""
    from calibrate.scan.rejudging import choose_judge, with_judge_and_tasks

    config = with_judge_and_tasks(config, name, scan, record)
    with open_lineup(config) as lineup:
        yield lineup, choose_judge(lineup, config, name, task, record, slice_name, dataset)
