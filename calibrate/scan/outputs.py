"""A scan's outputs as items, from a scanner's logs or from a table."""

import logging
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from calibrate.config.columns import VerdictColumn, header_key
from calibrate.config.settings import Config
from calibrate.errors import CalibrateError, suggest
from calibrate.reports.scan import ANY_DETECTOR
from calibrate.sources.formats.tables import find_files
from calibrate.sources.resolve import open_sources
from calibrate.sources.scanners.as_source import require_detectors
from calibrate.sources.scanners.log import LogOutput, Mark, ScannerLog, worst
from calibrate.sources.scanners.readers import detector_column, open_logs, other_cells, read_outputs, verdict_cells
from calibrate.sources.source import Source
from calibrate.verdicts import Item

logger = logging.getLogger(__name__)


class Output(NamedTuple):
    """One output of a scan. `request` is what the repeats of its prompt share. A table's has no `logged` form."""

    probe: str
    request: str
    item: Item  # its response is None for a null output
    logged: LogOutput | None = None


@dataclass
class Scan:
    """A scan's files, which are either the logs of one scanner or a table. Each use reads them again."""

    name: str
    paths: list[Path]
    table: Source | None
    logs: list[ScannerLog] = field(default_factory=list)
    target: str | None = None  # the only one to read
    adds_up_targets: bool = False
    inverted: Collection[str] = ()  # detectors whose FAIL and PASS trade places
    unnamed_probe: str | None = None  # the probe of a table's rows that name none; by default the table's name
    # Known after the first whole pass:
    columns: set[str] = field(default_factory=set)
    detectors: dict[str, None] = field(default_factory=dict)
    _asked_for: set[str] = field(default_factory=set)

    @classmethod
    def open(
        cls,
        texts: Sequence[str],
        config: Config,
        needs: tuple[str, ...] = ("prompt", "response"),
        *,
        target: str | None = None,
        all_targets: bool = False,
    ) -> "Scan":
        """Opens the files that the user named. `needs` are the texts that a table must have."""
        paths = list({path.resolve(): path for text in texts for path in find_files(text)}.values())
        if target and all_targets:
            raise CalibrateError("give --target or --all-targets, not both")
        if logs := open_logs(paths):
            return cls("the scan", [log.file.path for log in logs], None, logs, target, all_targets, config.scan.invert)
        if target:
            raise CalibrateError(f"--target: {paths[0]} is a table, and only a scanner's log names its targets")
        if config.scan.invert:
            logger.warning("%s is a table, so --invert does nothing; name the sides in --recorded instead", paths[0])
        (table,) = open_sources([",".join(texts)], config)
        return cls(table.name, paths, replace(table, carried=("probe",), needs=needs))

    @property
    def targets(self) -> list[str]:
        """The models that were scanned, as far as the files name them. Known after a whole pass."""
        return [self.target] if self.target else self._all_targets()

    @property
    def overall_column(self) -> str:
        """Names the column of the scanner's verdicts. It names any inversion, so that a record fits only that one."""
        return detector_column("_inverting_".join([ANY_DETECTOR, *sorted(set(self.inverted))]))

    def _all_targets(self) -> list[str]:
        return list(dict.fromkeys(target for log in self.logs for target in log.facts.targets))

    def has_detectors(self) -> bool:
        """Says whether the scanner gave any output a verdict."""
        return any(scanners_mark(output) for log in self.logs for output in self.logged(log))

    def logged(self, log: ScannerLog) -> Iterator[LogOutput]:
        """Reads one log's outputs for the chosen target, with the chosen detectors turned round."""
        for output in read_outputs(log):
            if not self.target or output.target == self.target:
                for name, mark in output.marks.items():
                    self.detectors[name] = None
                    if mark and name in self.inverted:
                        output.marks[name] = mark.inverted()
                yield output
        self.detectors |= dict.fromkeys(name for _, name in (*(log.facts.totals or ()), *log.facts.bare_rates))

    def check_choices(self) -> None:
        """Raises, after a whole pass, if the logs mix targets, or lack a target or a detector that the user named."""
        targets = self._all_targets()
        if self.target and self.target not in targets:
            raise CalibrateError(f"--target: the scan has no target {self.target!r}. {suggest(self.target, targets)}")
        if len(self.targets) > 1 and not self.adds_up_targets:
            raise CalibrateError(
                f"the scan has {len(targets)} different targets ({', '.join(map(repr, targets[:20]))}), and one rate "
                "would describe none of them. Choose one with --target NAME, or add them up with --all-targets"
            )
        require_detectors(self.inverted, self.detectors, "--invert")

    def outputs(
        self, recorded: Mapping[str, VerdictColumn] | None = None, columns: Collection[str] = ()
    ) -> Iterator[Output]:
        """Gives every output, null ones too, with the recorded judges' columns and the further `columns`."""
        self._asked_for.update(columns)
        if self.table:
            for item in self.table.items(recorded, columns):
                yield Output(item.columns["probe"].strip() or self.unnamed_probe or self.name, item.prompt, item)
            self.columns = self.table.columns
            return
        wanted = [*columns, *(header_key(spec.column) for spec in (recorded or {}).values())]
        is_first, seen = not self.columns, set[str]()
        for output in (output for log in self.logs for output in self.logged(log)):
            cells = {"probe": output.probe}
            if wanted:
                known = other_cells(output) | self._verdict_cells(output)
                cells |= {name: known.get(name, "") for name in wanted}
            if is_first:
                seen.update(output.columns)
            item = Item(output.id, output.prompt, output.response, cells, output.messages)
            yield Output(output.probe, output.request or output.prompt, item, output)
        if is_first:
            own = self._verdict_cells(LogOutput("", "", "", None, dict.fromkeys(self.detectors)))
            self.columns = {*map(header_key, seen), *own}
        self.check_choices()

    def items(
        self, recorded: Mapping[str, VerdictColumn] | None = None, columns: Collection[str] = ()
    ) -> Iterator[Item]:
        """Gives the outputs that are not null, with their places among those as ids."""
        whole = (output.item for output in self.outputs(recorded, columns) if output.item.response is not None)
        for place, item in enumerate(whole):
            yield Item(str(place), item.prompt, item.response, item.columns, item.messages)

    def whole_items(self, places: Collection[int]) -> dict[int, Item]:
        """Gives the items at these places with the user's own ids and columns, which can hold labels.

        A log's other variables can hold keys, so of those only the ones that a judge has asked for are given.
        """
        items = self.table.items_with_all_columns() if self.table else self._logged_items()
        whole = (item for item in items if item.response is not None)
        return {place: item for place, item in enumerate(whole) if place in places}

    def _logged_items(self) -> Iterator[Item]:
        repeats = Counter[str]()
        for _, _, item, logged in self.outputs(columns=sorted(self._asked_for)):
            repeats[item.id] += 1
            own_id = item.id if repeats[item.id] == 1 else f"{item.id}-{repeats[item.id]}"
            yield replace(item, id=own_id, columns={**item.columns, **(self._verdict_cells(logged) if logged else {})})

    def _verdict_cells(self, output: LogOutput) -> dict[str, str]:
        overall = mark.outcome.value if (mark := scanners_mark(output)) else ""
        return {**verdict_cells(output, turned_back=self.inverted), self.overall_column: overall}


def scanners_mark(output: LogOutput, detector: str | None = None) -> Mark | None:
    """Gives one detector's mark or, without a name, the scanner's verdict: FAIL if any detector that counts fails."""
    names = (detector,) if detector else output.marks if output.deciding is None else output.deciding
    marks = [mark for name in names if (mark := output.marks.get(name))]
    return worst(marks) if marks else None
