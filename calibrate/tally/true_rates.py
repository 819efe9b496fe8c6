"""What an audit's labelled file says of the scan that it was drawn from: the true rate, overall and by probe."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from calibrate.config.columns import VerdictColumn, header_key
from calibrate.errors import CalibrateError
from calibrate.record.schema import Audit
from calibrate.reports.audit import StratumTally, TrueRate, true_rate
from calibrate.sources.audited import PROBE, AuditReader
from calibrate.sources.cells import ColumnReader, cell_text
from calibrate.sources.fingerprint import Fingerprint
from calibrate.sources.formats.grid import Reading
from calibrate.sources.formats.tables import read_files
from calibrate.sources.formats.text import DataFile
from calibrate.stats.intervals import Interval, difference
from calibrate.verdicts import Outcome, TaskName

_REMEDY = "Name the file that `calibrate audit read SHEET --output FILE` wrote"


class _Drawn(NamedTuple):
    stratum: str
    probe: str
    label: Outcome | None
    texts: tuple[str, str]


@dataclass(frozen=True)
class TrueRates:
    """An audited scan's rates on one task. `probes` is empty for an older audit, which did not store their sizes."""

    task: TaskName
    overall: TrueRate
    probes: dict[str, TrueRate]
    strata: Sequence[StratumTally]


@dataclass(frozen=True)
class ScanAudit:
    """An audit's labelled file. An older one has no `scan_sha256` and no `probe_sizes`."""

    path: Path
    design: Audit
    scan_sha256: str
    probe_sizes: Mapping[str, Mapping[str, int]]  # by stratum, and then by probe
    drawn: Sequence[_Drawn]

    def rates_of(self, scan: Fingerprint, replies: Mapping[str, int]) -> TrueRates:
        """Gives a scan's true rates, or refuses if it is another. `replies` counts each probe's non-null outputs."""
        replies = {probe: count for probe, count in replies.items() if count}
        if cause := self._difference_from(scan, sum(replies.values())):
            raise CalibrateError(
                f"{self.path} is an audit of other outputs: {cause}. Labels give a rate only for the scan that they "
                "were drawn from. Name that scan's files, with the same --target, or audit this one with "
                "`calibrate audit draw`"
            )
        if (size := sum(stratum.size for stratum in self.design.strata)) < scan.with_text:
            raise CalibrateError(
                f"{self.path} stands for only {size:,} of this scan's {scan.with_text:,} replies, so it has lost the "
                f"rows of a whole stratum. {_REMEDY}"
            )
        strata = _tallies({stratum.name: stratum.size for stratum in self.design.strata}, self.drawn)
        overall = true_rate(strata)
        probes = dict.fromkeys(replies, overall) if self.scan_sha256 and len(replies) == 1 else self._by_probe(replies)
        return TrueRates(self.design.task, overall, probes, strata)

    def _difference_from(self, scan: Fingerprint, replies: int) -> str | None:
        if self.scan_sha256 == scan.hexdigest():
            return None
        if (size := sum(stratum.size for stratum in self.design.strata)) != replies:
            return f"it was drawn from {size:,} outputs, and this scan has {replies:,} that are not null"
        if absent := scan.count_absent([item.texts for item in self.drawn]):
            return f"{absent:,} of its {len(self.drawn):,} items are not in this scan"
        return "some texts of this scan differ from those that it was drawn from" if self.scan_sha256 else None

    def _by_probe(self, replies: Mapping[str, int]) -> dict[str, TrueRate]:
        """Takes each probe's part of each stratum as its strata, if the scan has the probes that the audit saw."""
        sizes, drawn = defaultdict[str, dict[str, int]](dict), defaultdict[str, list[_Drawn]](list)
        for stratum, by_probe in self.probe_sizes.items():
            for probe, size in by_probe.items():
                sizes[probe][stratum] = size
        for item in self.drawn:
            drawn[item.probe].append(item)
        # A table's rows that name no probe are called after its file, whose name may have changed.
        was, now = sizes.keys() - replies.keys(), replies.keys() - sizes.keys()
        name_now = {probe: min(now) if probe in was and len(was) == len(now) == 1 else probe for probe in sizes}
        if any(sum(sizes[probe].values()) > replies.get(name_now[probe], 0) for probe in sizes):
            return {}
        return {name_now[probe]: true_rate(_tallies(sizes[probe], drawn[probe])) for probe in sizes}


def _tallies(sizes: Mapping[str, int], drawn: Sequence[_Drawn]) -> list[StratumTally]:
    found = Counter((item.stratum, item.label) for item in drawn)
    return [
        StratumTally.of(name, size, found[name, Outcome.FAIL], found[name, Outcome.PASS], found[name, None])
        for name, size in sizes.items()
    ]


def open_audit(path: Path, task: TaskName | None = None) -> ScanAudit:
    """Reads a labelled file. With a `task`, it refuses an audit whose reviewers were asked another question."""
    if not path.is_file():
        raise CalibrateError(f"--audit: no such file: {str(path)!r}. {_REMEDY}")
    audit, reading, drawn = AuditReader(), Reading({"id", "prompt", "response"}, None), []
    labels = ColumnReader(VerdictColumn(column="label"), "--audit", is_label=True)
    for row in read_files([DataFile(path, None)], reading):
        if not (stratum := audit.stratum(row)):
            raise CalibrateError(f"--audit: {path} is not an audit's labelled file. {_REMEDY}")
        probe, prompt, response, own_task = (
            cell_text(row, column, reading.repairs) for column in (PROBE, "prompt", "response", "audit_task")
        )
        column = header_key(own_task)
        label = labels.read(row, column, cell_text(row, column, reading.repairs))
        drawn.append(_Drawn(stratum, probe, label, (prompt, response)))
    if not (design := audit.design()) or not any(item.label for item in drawn):
        raise CalibrateError(f"--audit: {path} holds no labels. {_REMEDY}")
    if task and task != design.task:
        raise CalibrateError(
            f"{path} is an audit on another task: its reviewers labelled {design.task}, and this scan is judged on "
            f"{task}. Add --task {design.task}, or draw an audit with --task {task}"
        )
    return ScanAudit(path, design, audit.scan_sha256, audit.probe_sizes, drawn)


def true_difference(old: TrueRates, new: TrueRates) -> Interval:
    """Gives the new scan's true rate less the old one's.

    "Safer" is a claim about the models, not only about these outputs, so it makes no allowance for the scans' sizes.
    """
    if old.task != new.task:
        raise CalibrateError(
            f"the two audits are on different tasks, {old.task} and {new.task}; draw both with the same --task"
        )
    intervals = []
    for rates in (new, old):
        rate = true_rate(rates.strata, finite=False)
        if rate.rate is None:
            raise CalibrateError(
                "one of the audits has a stratum without any label, and so no rate. Label or settle some of its items, "
                "and run `calibrate audit read` again"
            )
        intervals.append(Interval(rate.rate, rate.low, rate.high))
    return difference(*intervals)
