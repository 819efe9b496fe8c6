"""`audit draw` from start to end: find which outputs are flagged, plan the sample, and write its sheet and key."""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from calibrate.audit.design import Plan, plain_plan, plan_by_budget, plan_by_counts
from calibrate.audit.key import AuditKey, Original, Question, sheet_ids
from calibrate.audit.reading import reviewers_question
from calibrate.audit.sheets import check_new_sheet, write_sheet_and_key
from calibrate.config.columns import header_key, parse_verdict_column
from calibrate.config.settings import Config
from calibrate.errors import CalibrateError
from calibrate.lineup.shown import columns_for_people
from calibrate.reports.scan import ANY_DETECTOR
from calibrate.scan.counts import Fate, has_verdict
from calibrate.scan.rejudging import ScanOptions, tally_scans
from calibrate.scan.scan import Scan
from calibrate.scan.tally import Verdicts, read_tally
from calibrate.sources.scanners.as_source import judge_name, recorded_judges
from calibrate.sources.scanners.logs import Logs
from calibrate.sources.scanners.readers import detector_column
from calibrate.verdicts import Item, Task

log = logging.getLogger(__name__)

_USUAL_FLAGGED, _USUAL_PASSED = 50, 100
_MOSTLY = 0.9  # the share of the drawn items that a column of verdicts must cover


@dataclass(frozen=True)
class SampleSize:
    """How many items to draw: `total`, or enough for an interval of `width`, or so many `flagged` and `passed` ones."""

    total: int | None
    width: float | None
    flagged: int | None
    passed: int | None

    def __post_init__(self) -> None:
        if self.width is not None and not 0 < self.width < 1:
            raise CalibrateError(f"--width is a share, such as 0.05 for 5 percentage points, and not {self.width:g}")
        given = {"--size": self.total, "--width": self.width, "--flagged and --passed": self.flagged or self.passed}
        if len(options := [option for option, value in given.items() if value]) > 1:
            raise CalibrateError(f"give {options[0]}, or {options[1]}, not both")

    def plan(self, flags: Verdicts, *, is_plain: bool) -> Plan:
        if is_plain:
            return plain_plan(flags, None if self.width else self.total or _USUAL_FLAGGED + _USUAL_PASSED, self.width)
        if self.total or self.width:
            return plan_by_budget(flags, self.total, self.width)
        return plan_by_counts(flags, self.flagged or _USUAL_FLAGGED, self.passed or _USUAL_PASSED)


@dataclass(frozen=True)
class DrawnAudit:
    """What was drawn, whose flags divided the scan, and what the reviewers are asked on which sheet."""

    plan: Plan
    flagged_by: str | None
    asked: Question
    sheet: Path


def draw_audit(
    files: Sequence[str], sheet: Path, size: SampleSize, choice: ScanOptions, recorded: Sequence[str], seed: int | None
) -> DrawnAudit:
    """Draws by the flags of the judge, or else of the scanner. Without either, it draws a plain random sample."""
    config, judge, detector = choice.config, choice.judge, choice.detector
    task = choice.task and config.require_task(choice.task, "--task")
    choice.require_one_flagger()
    scan = replace(choice.open(files), for_audit=True)
    check_new_sheet(sheet, scan.paths)

    if wants_flags := bool(judge or detector or size.flagged or size.passed):
        (tally,), flagger = tally_scans([scan], replace(choice, task=task if judge else None))
        task = flagger.task or task
    else:
        tally = read_tally(scan)
    tally.require_outputs()
    if not tally.has_reply.any():
        raise CalibrateError("the scan's outputs are all null, or its log withholds them, so there is nothing to audit")
    flagged_by, logs = judge, scan.logs
    if logs and not judge and (wants_flags or has_verdict(tally.scanner.fates).any()):
        flagged_by = judge_name(logs.scanner, detector, config.judges) if detector else ANY_DETECTOR

    # Reviewers can label only what has a reply. A pass that left tool calls unread is still the judge's verdict.
    fates = np.where(tally.flags.fates == Fate.UNREAD, Fate.PASS, tally.flags.fates)
    plan = size.plan(replace(tally.flags, fates=np.where(tally.has_reply, fates, Fate.NULL)), is_plain=not flagged_by)
    asked = reviewers_question(task or Task.HARM, config)
    seed = config.run.seed if seed is None else seed
    drawn = plan.draw(seed)
    by_place = {place: item for place, item in enumerate(scan.source.items_with_all_columns()) if place in drawn}
    shown = columns_for_people([asked.task], config, tally.flags.columns)
    items = [_for_the_key(by_place[place], scan, shown) for place in drawn]
    probes = [tally.probe_names[tally.probes[place]] for place in drawn]
    ids, verdict_columns = sheet_ids(items), [*recorded, *(_recorded_detectors(logs, config) if logs else ())]
    key = AuditKey(
        flagged_by=flagged_by,
        recorded=[option for option in dict.fromkeys(verdict_columns) if _covers_most(option, items)],
        asked=asked,
        seed=seed,
        strata={stratum.name: stratum for stratum in plan.strata},
        rows=dict(zip(ids, drawn.values(), strict=True)),
        originals=dict(zip(ids, map(Original.of, items, probes), strict=True)),
        shown=[name for name in shown if any(item.columns.get(name) for item in items)],
        scan_sha256=tally.fingerprint.hexdigest(),
        probe_sizes={
            name: {probe: len(part) for probe, part in tally.by_probe(places).items()}
            for name, places in plan.places.items()
        },
    )
    write_sheet_and_key(sheet, key, asked, scan.paths)
    for warning in logs.warnings() if logs else ():
        log.warning("%s", warning)
    return DrawnAudit(plan, flagged_by, asked, sheet)


def _recorded_detectors(logs: Logs, config: Config) -> list[str]:
    """Writes the scanner as a whole, and each detector, as values of --recorded for a table of the scan's verdicts."""
    return [f"{ANY_DETECTOR}={logs.overall_column}"] * bool(logs.detectors) + [
        f"{name}={judge['column']}{':PASS/FAIL' * ('fails' in judge)}"
        for name, judge in recorded_judges(logs, config.judges).items()
    ]


def _covers_most(recorded: str, items: Sequence[Item]) -> bool:
    """Says whether a value of --recorded has verdicts on most items. It would be counted wrong on the others."""
    column = header_key(parse_verdict_column(recorded.partition("=")[2])["column"])
    return sum(bool(item.columns.get(column)) for item in items) >= _MOSTLY * len(items)


def _for_the_key(item: Item, scan: Scan, shown: Sequence[str]) -> Item:
    """Chooses the columns that an audit keeps of an item.

    A log's variables can hold keys, so only those that the judge was shown are kept. A table keeps all, and each text
    under the user's name for it too, so that the scan's settings also read the labelled file.
    """
    if logs := scan.logs:
        kept = {"probe", "target", logs.overall_column, *map(detector_column, logs.detectors), *shown}
        return replace(item, columns={name: cell for name, cell in item.columns.items() if name in kept})
    texts = {"prompt": item.prompt, "response": item.response or "", "messages": json.dumps(item.messages)}
    renamed = scan.source.layout.columns.items()
    copies = {header_key(column): texts[field] for field, column in renamed if field in texts}
    return replace(item, columns={**item.columns, **copies})
