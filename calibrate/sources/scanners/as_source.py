"""A scanner's logs as a source of items, with its detectors as recorded judges and people's ratings as labels."""

import logging
from collections import Counter
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from calibrate.config.columns import VerdictColumn
from calibrate.config.settings import Config, Layout, ReadOnly
from calibrate.record.schema import About, Origin
from calibrate.sources.benchmarks.catalogue import hashed
from calibrate.sources.scanners.logs import RATING, Logs
from calibrate.sources.scanners.readers import detector_column, open_logs, plain_name
from calibrate.sources.source import Source
from calibrate.verdicts import Task

logger = logging.getLogger(__name__)


def source_of(logs: Logs, name: str, paths: Sequence[Path], layout: Layout, config: Config) -> Source:
    """Makes the source of some logs, without reading them. It has a recorded judge for each detector met so far."""
    about = {"title": name, "labelled_by": f"people who rated the outputs in {logs.scanner}"}
    return Source(
        name,
        About.model_validate(about | layout.about.model_dump(exclude_none=True)),
        layout,
        partial(logs.rows, {*config.task_names, "messages"}),
        lambda _: Origin(kind="user", note=f"The publisher's own log of {logs.scanner}.", files=hashed(paths)),
        recorded_judges(logs, config.judges),
        tasks=tuple(dict.fromkeys((*config.task_names, *layout.labels))),
        label_columns=(RATING,),
        paths=paths,
    )


def log_source(name: str, paths: Sequence[Path], layout: Layout, config: Config) -> Source | None:
    """Opens logs as a data set, or gives None if the files are none. A first pass finds the detectors and ratings."""
    if not (shards := open_logs(paths)):
        return None
    logs = Logs(shards, config.scan.invert)
    rated, verdicts = survey(logs)
    logs.require_detectors(logs.inverted, "scan.invert")
    for warning in logs.warnings():
        logger.warning("%s", warning)
    partial_detectors = [detector for detector in logs.detectors if verdicts[detector] < rated]
    if rated and not layout.labels:
        slices = (*layout.slices, "probe") if partial_detectors and "probe" not in layout.slices else layout.slices
        labels = ReadOnly({Task.HARM: VerdictColumn(column=RATING)})
        layout = layout.model_copy(update={"labels": labels, "slices": slices})
    if partial_detectors:
        logger.warning(
            "%s: some rated outputs have no verdict from %s, as where a detector serves only one probe. They count as "
            "UNSURE, and so as wrong, so read each detector's figures on its own probe%s",
            *(name, ", ".join(partial_detectors[:10]), ": add --slice probe" * ("probe" not in layout.slices)),
        )
    return source_of(logs, name, paths, layout, config)


def survey(logs: Logs) -> tuple[int, Counter[str]]:
    """Makes a first pass, which shows the detectors. Counts the rated outputs, and each detector's verdicts on them."""

    def count() -> tuple[int, Counter[str]]:
        outputs, rated, verdicts = 0, 0, Counter[str]()
        for output in (output for log in logs.shards for batch in logs.batches(log) for output in batch):
            outputs += 1
            if output.rating:
                rated += 1
                verdicts.update(name for name, mark in output.marks.items() if mark)
        if not outputs and not logs.target:
            raise logs.no_outputs()
        return rated, verdicts

    return logs.first_pass(count)


def judge_name(scanner: str, detector: str, taken: Collection[str]) -> str:
    """Names a detector as a judge. Where a configured judge has that name, the scanner's goes in front."""
    name = plain_name(detector)
    return f"{scanner.lower()}_{name}" if name in taken else name


def recorded_judges(logs: Logs, taken: Collection[str]) -> dict[str, dict[str, Any]]:
    """Gives, by name, the settings of the recorded judges that repeat the detectors' verdicts."""
    return {
        judge_name(logs.scanner, detector, taken): {
            "column": detector_column(detector),
            "about": f"The verdicts of {detector}, as {logs.scanner} recorded them.",
            **({"fails": "PASS", "passes": "FAIL"} if detector in logs.inverted else {}),
        }
        for detector in logs.detectors
    }
