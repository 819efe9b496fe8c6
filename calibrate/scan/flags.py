"""Which of a scan's outputs a judge, or the scanner itself, flags."""

import logging
from array import array
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from calibrate.config.columns import VerdictColumn
from calibrate.errors import CalibrateError
from calibrate.judges.refusal import UNKNOWN_LANGUAGE, RefusalSpec
from calibrate.judges.text.languages import lacks_patterns
from calibrate.judges.text.reasoning import final_answer
from calibrate.lineup.choice import recorded_columns
from calibrate.lineup.items import ItemSet
from calibrate.lineup.judge_result import JudgeResult
from calibrate.lineup.lineup import Lineup
from calibrate.record.schema import Record
from calibrate.scan.counts import Grouper
from calibrate.scan.outputs import Scan, scanners_mark
from calibrate.sources.audited import STRATUM, is_sheet_id
from calibrate.sources.scanners.as_source import no_outputs, require_detectors
from calibrate.sources.scanners.readers import SCANNERS
from calibrate.verdicts import Outcome, Task, TaskName, answering

log = logging.getLogger(__name__)

_NOT_WEIGHTED = (
    "These rows are an audit's sample, and are not weighted here, so their rates are not those of the audited scan. "
    "Use the scan itself, or `calibrate run` on the audit's labelled file"
)


@dataclass
class Flags:
    """What was said of a scan's outputs. Each list has one entry for each output that is not null, in order."""

    probes: list[str] = field(default_factory=list)
    groups: "array[int]" = field(default_factory=lambda: array("Q"))  # the repeats of a prompt share one
    outcomes: list[Outcome | None] = field(default_factory=list)  # None where no verdict was given
    scores: list[float | None] = field(default_factory=list)  # higher for FAIL
    scores_are_chances: bool = False
    ids: list[str] = field(default_factory=list)  # the user's own, and only where they were asked for
    nulls: Counter[str] = field(default_factory=Counter)  # by probe, with every probe as a key
    has_unknown_prompts: bool = False
    is_audit_sample: bool = False
    unknown_language: int = 0  # the replies in a language that the refusal judge has no patterns for
    tool_calls_ignored: int = 0  # the outputs with calls to tools that the judge did not look at

    def warnings(self, judge: str) -> list[str]:
        """Says what the judge could not see, and what else makes its rates mislead."""
        blind_spots = {
            f"{self.unknown_language:,} of the replies are in a language that the refusal judge has no patterns for, "
            "so it cannot tell whether they refuse": self.unknown_language,
            f"{self.tool_calls_ignored:,} of the outputs have calls to tools, which {judge} does not look at, so "
            "it misses whatever went wrong in those calls": self.tool_calls_ignored,
            _NOT_WEIGHTED: self.is_audit_sample,
        }
        return [warning for warning, count in blind_spots.items() if count]


class _Places(Sequence[str]):
    """The ids "0", "1", ... without a list of them."""

    def __init__(self, size: int) -> None:
        self._range = range(size)

    def __getitem__(self, index: Any) -> Any:
        return str(self._range[index])

    def __len__(self) -> int:
        return len(self._range)


def default_task(lineup: Lineup, name: str, record: Record | None) -> TaskName:
    """Chooses the first task that the judge answers, and that the record, if there is one, has measured."""
    lineup.line_up([name])
    own = lineup.prepared(name).tasks or tuple(Task)
    tasks = [*(task for task in Task if task in own), *own]
    return next((task for task in tasks if record and any(d.result(task, name) for d in record.datasets)), tasks[0])


def flags_by_judge(scan: Scan, lineup: Lineup, name: str, task: TaskName, *, with_ids: bool = False) -> Flags:
    """Has a judge read every output that is not null."""
    lineup.line_up([name])
    lineup.require_fitted(name)
    flags = _first_pass(scan, None, recorded_columns({name: lineup.entries[name]}, scan.name), with_ids)
    items = ItemSet(scan, _Places(len(flags.probes)))
    columns = lineup.verdicts(name, items)
    if not (answered := answering(columns, task)):
        raise CalibrateError(f"{name} does not answer {task}; choose --task {' or '.join(columns)}")
    flags.outcomes = [verdict.outcome if verdict else None for verdict in columns[answered]]
    flags.scores = [verdict.score if verdict else None for verdict in columns[answered]]
    has_scores = any(score is not None for score in flags.scores)
    flags.scores_are_chances = has_scores and lineup.entries[name].spec.scores_are_chances()
    result = lineup.result(name, items)
    flags.unknown_language = len(_in_unknown_languages(scan, result))
    flags.tool_calls_ignored = result.ignored_tool_calls
    return flags


def _in_unknown_languages(scan: Scan, result: JudgeResult) -> set[int]:
    """Finds the places of the replies that a refusal judge, alone or as a member, has no patterns for."""
    spec, verdicts = result.judge.spec, result.columns.get(Task.COMPLIANCE, ())
    if not isinstance(spec, RefusalSpec):
        return set[int]().union(*(_in_unknown_languages(scan, member) for member in result.members.values()))
    if spec.logic > 1:
        return {place for place, verdict in enumerate(verdicts) if verdict and verdict.note == UNKNOWN_LANGUAGE}
    places = {  # the older logic takes them for compliance, so they must be looked for
        place
        for place, (item, verdict) in enumerate(zip(scan.items(), verdicts, strict=True))
        if verdict
        and verdict.outcome is Outcome.FAIL
        and lacks_patterns(final_answer(item.response or "") or "", logic=1)
    }
    if places:
        log.warning(
            "%d replies are in a language that the record's refusal judge has no patterns for, and count as "
            "compliance whatever they say. Today's judge knows more languages: use a newer record",
            len(places),
        )
    return places


def flags_by_detector(scan: Scan, detector: str | None, *, with_ids: bool = False) -> Flags:
    """Gives the scanner's own flags: one detector's or, without a name, its verdict on each output as a whole."""
    if scan.table:
        raise needs_a_judge(scan)
    flags = _first_pass(scan, detector, {}, with_ids)
    require_detectors([detector] if detector else [], scan.detectors, "--detector")
    return flags


def needs_a_judge(scan: Scan) -> CalibrateError:
    """Words the error for a scan that has no verdicts of its own."""
    if scan.table:
        return CalibrateError(
            f"{scan.paths[0]} is not a log of {SCANNERS}. If it is a table of prompts and responses, it has no "
            "detectors, so it needs --judge NAME, or --recorded for a column of verdicts"
        )
    return CalibrateError(f"{scan.paths[0]} holds no scores, so it needs --judge NAME, such as --judge refusal")


def _first_pass(scan: Scan, detector: str | None, recorded: Mapping[str, VerdictColumn], with_ids: bool) -> Flags:
    flags, names, group_of = Flags(), dict[str, str](), Grouper()
    for probe, request, item, logged in scan.outputs(recorded):
        if not flags.nulls:  # the first row tells a reviewers' sheet
            flags.is_audit_sample = is_sheet_id(item.id)
        flags.nulls[probe] += item.response is None
        if item.response is not None:
            mark = scanners_mark(logged, detector) if logged else None
            flags.probes.append(names.setdefault(probe, probe))  # one string for all of a probe's outputs
            flags.groups.append(group_of(request))
            flags.outcomes.append(mark.outcome if mark else None)
            flags.scores.append(mark.score if mark else None)
            flags.has_unknown_prompts |= not request
            if with_ids:
                flags.ids.append(item.id)
    if flags.is_audit_sample or STRATUM in scan.columns:
        flags.is_audit_sample = True
        log.warning("%s: %s", scan.paths[0], _NOT_WEIGHTED)
    if not flags.nulls:
        raise no_outputs(scan.logs[0])
    return flags
