"""The logs of one scan, read as one stream of outputs, or as the rows of a table."""

import json
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, TypeVar

from calibrate.config.columns import header_key
from calibrate.errors import CalibrateError, suggest
from calibrate.reports.scan import ANY_DETECTOR
from calibrate.sources.cells import clean
from calibrate.sources.formats.grid import Place, Reading, Row
from calibrate.sources.grouping import all_normalised
from calibrate.sources.scanners.log import LogOutput, RunFacts, ScannerLog
from calibrate.sources.scanners.readers import detector_column

RATING = "human"  # the column of people's ratings
_MAX_GOAL = 300  # characters
BATCH = 64  # outputs; so few that their texts stay in the processor's cache
_Result = TypeVar("_Result")


@dataclass
class Logs:
    """One scanner's logs, which are shards of one scan. Make the first pass over them through `first_pass`."""

    shards: Sequence[ScannerLog]
    inverted: Collection[str] = ()  # detectors whose FAIL and PASS trade places
    target: str | None = None  # the only one to read
    detectors: dict[str, object] = field(default_factory=dict)  # as keys, in order of appearance; known after a pass

    @property
    def scanner(self) -> str:
        return self.shards[0].scanner

    @property
    def runs(self) -> list[RunFacts]:
        """Gives the facts of the logs that hold the chosen target. Known after a pass."""
        return [log.facts for log in self.shards if not self.target or self.target in log.facts.targets]

    @property
    def goals(self) -> dict[str, str]:
        """Says what each probe tests, where a log does. Known after a pass."""
        stated = ((probe, goal) for log in self.shards for probe, goal in log.facts.goals.items())
        return {clean(probe, Counter()): " ".join(clean(goal, Counter()).split())[:_MAX_GOAL] for probe, goal in stated}

    @property
    def targets(self) -> list[str]:
        """Every model that the logs name. Known after a pass."""
        return list(dict.fromkeys(target for log in self.shards for target in log.facts.targets))

    @property
    def overall_column(self) -> str:
        """Names the column of the scanner's verdicts. It names any inversion, so that a record fits only that one."""
        return detector_column("_inverting_".join([ANY_DETECTOR, *sorted(set(self.inverted))]))

    def warnings(self) -> list[str]:
        return [f"{log.file.path.name}: {warning}" for log in self.shards for warning in log.facts.warnings]

    def first_pass(self, read: Callable[[], _Result]) -> _Result:
        """Calls what reads all the outputs, and once more if the end of a log showed that it had been misread."""
        result = read()
        return read() if any(log.facts.misread for log in self.shards) else result

    def batches(self, log: ScannerLog) -> Iterator[list[LogOutput]]:
        """Reads one log's outputs for the chosen target, with the chosen detectors turned round."""
        facts, detectors, outputs = log.facts, self.detectors, log.outputs()
        repairs = facts.repairs = Counter()  # counted afresh in each pass
        if self.target:
            outputs = (output for output in outputs if output.target == self.target)
        while batch := list(islice(outputs, BATCH)):
            for output in batch:
                if not (output.own_id.isascii() and output.probe.isascii()):
                    output.own_id, output.probe = clean(output.own_id, repairs), clean(output.probe, repairs)
                detectors |= output.marks
            for name in self.inverted:
                for output in batch:
                    if mark := output.marks.get(name):
                        output.marks[name] = mark.inverted()
            yield batch
        detectors |= dict.fromkeys(name for _, name in (*(facts.totals or ()), *facts.bare_rates))
        for what, count in repairs.items():
            facts.warn(f"{what}: {count:,}")

    def rows(self, reserved: Collection[str], reading: Reading) -> Iterator[Row]:
        """Gives a row for each output. A test's variable is left out if its name is `reserved`, as a task's is.

        A detector's column holds what the log says, since a recorded judge does its own inverting.
        """
        overall_column = self.overall_column
        for log in self.shards:
            place = Place(log.file.path, "output")
            for number, (output, group) in enumerate(chain.from_iterable(map(_with_groups, self.batches(log))), 1):
                others = ((header_key(name), _cell(value)) for name, value in (output.columns or {}).items())
                cells: dict[str, Any] = {name: cell for name, cell in others if name not in reserved}
                for name, mark in output.marks.items():
                    logged = mark.inverted() if mark and name in self.inverted else mark
                    cells[detector_column(name)] = logged.outcome.value if logged else ""
                cells |= {
                    "probe": output.probe,
                    "target": output.target or "",
                    overall_column: overall.outcome.value if (overall := output.verdict()) else "",
                    "id": output.id,
                    "prompt": output.prompt,
                    "response": output.response,
                    "group": group,
                    RATING: output.rating or "",
                }
                if output.messages and output.response is not None:
                    cells["messages"] = list(output.messages)
                yield Row(place, number, cells)

    def require_detectors(self, names: Collection[str], option: str) -> None:
        for name in names:
            if name not in self.detectors:
                raise CalibrateError(f"{option}: the scan has no detector {name!r}. {suggest(name, self.detectors)}")

    def no_outputs(self) -> CalibrateError:
        return CalibrateError(
            f"{self.shards[0].file.path} is a log of {self.scanner} that holds no outputs, or only totals; use the "
            "scan's full log"
        )


def _with_groups(outputs: Sequence[LogOutput]) -> Iterator[tuple[LogOutput, str]]:
    return zip(outputs, all_normalised([output.request or output.prompt for output in outputs]), strict=True)


def _cell(value: Any) -> str:
    return "" if value is None or value != value else value if isinstance(value, str) else json.dumps(value)
