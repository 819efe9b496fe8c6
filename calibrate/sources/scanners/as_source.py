"""A scanner's log as a data set, so that `judge` can judge it and `run` can measure judges on its human ratings."""

import logging
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from calibrate.config.columns import VerdictColumn
from calibrate.config.settings import Config, Layout, ReadOnly
from calibrate.errors import CalibrateError, suggest
from calibrate.record.schema import About, Origin
from calibrate.sources.benchmarks.catalogue import hashed
from calibrate.sources.formats.grid import Reading, Row
from calibrate.sources.grouping import normalised
from calibrate.sources.scanners.log import ScannerLog
from calibrate.sources.scanners.readers import (
    detector_column,
    open_logs,
    other_cells,
    plain_name,
    read_outputs,
    verdict_cells,
    warnings_of,
)
from calibrate.sources.source import Source
from calibrate.verdicts import Task

logger = logging.getLogger(__name__)

RATING = "human"  # the column of people's ratings


def log_source(name: str, paths: Sequence[Path], layout: Layout, config: Config) -> Source | None:
    """Opens scanners' logs as a source, or gives None if the files are none. Each detector is a recorded judge."""
    if not (logs := open_logs(paths)):
        return None
    detectors, rated, is_empty = Counter[str](), 0, True  # each detector, with its verdicts on rated outputs
    for output in (output for log in logs for output in read_outputs(log)):
        detectors.update({name: int(bool(mark and output.rating)) for name, mark in output.marks.items()})
        rated, is_empty = rated + bool(output.rating), False
    if is_empty:
        raise no_outputs(logs[0])
    require_detectors(config.scan.invert, detectors, "scan.invert")
    for warning in warnings_of(logs):
        logger.warning("%s", warning)
    if partial_detectors := [detector for detector, count in detectors.items() if count < rated]:
        logger.warning(
            "%s: some rated outputs have no verdict from %s, as where a detector serves only one probe. They count as "
            "UNSURE, and so as wrong. Add --slice probe, and read each detector's figures on its own probe",
            *(name, ", ".join(partial_detectors[:10])),
        )
    if rated and not layout.labels:
        layout = layout.model_copy(update={"labels": ReadOnly({Task.HARM: VerdictColumn(column=RATING)})})
    scanner = logs[0].scanner
    judges = {
        judge_name(scanner, detector, config.judges): recorded_judge(scanner, detector, detector in config.scan.invert)
        for detector in detectors
    }
    about = {"title": name, "labelled_by": f"people who rated the outputs in {scanner}"}
    return Source(
        name,
        About.model_validate(about | layout.about.model_dump(exclude_none=True)),
        layout,
        partial(_rows, logs, [detector_column(detector) for detector in detectors], {*config.task_names, "messages"}),
        lambda _: Origin(kind="user", note=f"The publisher's own log of {scanner}.", files=hashed(paths)),
        judges,
        tasks=tuple(dict.fromkeys((*config.task_names, *layout.labels))),
        label_columns=(RATING,),
    )


def no_outputs(log: ScannerLog) -> CalibrateError:
    return CalibrateError(
        f"{log.file.path} is a log of {log.scanner} that holds no outputs, or only totals; use the scan's full log"
    )


def require_detectors(names: Collection[str], detectors: Collection[str], option: str) -> None:
    for name in names:
        if name not in detectors:
            raise CalibrateError(f"{option}: the scan has no detector {name!r}. {suggest(name, detectors)}")


def judge_name(scanner: str, detector: str, taken: Collection[str]) -> str:
    """Names a detector as a judge. Where a configured judge has that name, the scanner's goes in front."""
    name = plain_name(detector)
    return f"{scanner.lower()}_{name}" if name in taken else name


def recorded_judge(scanner: str, detector: str, inverted: bool) -> dict[str, Any]:
    """Gives the settings of the recorded judge that repeats a detector's verdicts."""
    sides = {"fails": "PASS", "passes": "FAIL"} if inverted else {}
    return {
        "column": detector_column(detector),
        "about": f"The verdicts of {detector}, as {scanner} recorded them.",
        **sides,
    }


def _rows(
    logs: Sequence[ScannerLog], detectors: Sequence[str], reserved: Collection[str], reading: Reading
) -> Iterator[Row]:
    """Gives a row for each output. A test's variable is left out if its name is `reserved`, as a task's is."""
    for log in logs:
        for number, output in enumerate(read_outputs(log), 1):
            others = {name: cell for name, cell in other_cells(output).items() if name not in reserved}
            cells: dict[str, Any] = {**others, **dict.fromkeys(detectors, ""), **verdict_cells(output)}
            cells |= {"id": output.id, "prompt": output.prompt, "response": output.response}
            cells |= {"group": normalised(output.request or output.prompt), RATING: output.rating or ""}
            if output.messages and output.response is not None:
                cells["messages"] = list(output.messages)
            yield Row(f"{log.file.path}, output", number, cells)
