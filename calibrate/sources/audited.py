"""Reads the sampling design from an audit's labelled file.

An audit draws its items from parts of a scan, the strata, each at its own rate. Figures from such a sample are true
only when they are weighted by the strata's sizes, which the labelled file holds and the reviewers' sheet does not.
"""

import math
import re
from collections import Counter
from contextlib import suppress

from pydantic import PositiveInt, TypeAdapter, ValidationError

from calibrate.config.columns import cell_key, header_key
from calibrate.errors import CalibrateError
from calibrate.record.schema import Audit, AuditStratum
from calibrate.sources.cells import cell_text, shown
from calibrate.sources.formats.grid import Row
from calibrate.verdicts import Outcome, TaskName

AUDIT_PREFIX = "audit_"
STRATUM = "audit_stratum"
# An older file has none of these. A row has its id on the sheet, its probe, and its label from the blind review.
SHEET_ID, PROBE, BLIND_LABEL = "audit_row", "audit_probe", "audit_blind_label"
SCAN, PROBE_SIZES = "audit_scan_sha256", "audit_probe_sizes"
_FORMAT, _SIZE, _VERDICT = "audit_format", "audit_stratum_size", "audit_stratum_verdict"
_SHARED = ("audit_judge", "audit_task", "audit_reviewers", "audit_alpha", "audit_alpha_low", "audit_alpha_high", SCAN)
_REMEDY = "write the file again with `calibrate audit read SHEET --output FILE`"


class AuditReader:
    """Collects the design over one pass, and stops where the rows do not describe a single audit."""

    def __init__(self) -> None:
        self._strata: dict[str, tuple[int, Outcome | None]] = {}
        self._drawn: Counter[str] = Counter()
        self._first: Row | None = None
        self._relabelled = 0
        self._probe_sizes: dict[str, dict[str, int]] = {}
        self.first_outside: Row | None = None  # a labelled row with no stratum, which is a fault if others have one

    def stratum(self, row: Row) -> str | None:
        """Returns the name of the row's stratum, or None if it has none."""
        version, name = cell_key(_text(row, _FORMAT)), _text(row, STRATUM)
        if not version and not name:
            return None
        if version != "1":
            remedy = "upgrade judge-calibration" if version.isdecimal() and version != "0" else _REMEDY
            raise row.error(_FORMAT, f"is {shown(version)}, and only format 1 can be read here; {remedy}")
        size, verdict = _count(row, _SIZE), _text(row, _VERDICT).upper()
        if not name or not size:
            raise row.error(_SIZE if name else STRATUM, f"is missing; {_REMEDY}")
        if verdict and verdict not in list(Outcome):
            raise row.error(_VERDICT, f"{shown(verdict)} is none of {', '.join(Outcome)}; {_REMEDY}")
        stratum, first = (size, Outcome(verdict) if verdict else None), self._first or row
        differing = [column for column in _SHARED if cell_key(_text(row, column)) != cell_key(_text(first, column))]
        if differing or self._strata.setdefault(name, stratum) != stratum:
            raise row.error(
                differing[0] if differing else _SIZE,
                "differs from an earlier row's, so these rows come from several audits. Give each audit its own --data",
            )
        self._first = first
        self._drawn[name] += 1
        if self._drawn[name] > size:
            raise row.error(STRATUM, f"{shown(name)} has more rows than its {size} items; remove the repeated rows")
        if _text(row, SHEET_ID):
            label, blind = (cell_key(_text(row, c)) for c in (header_key(_text(row, "audit_task")), BLIND_LABEL))
            self._relabelled += label != blind
        if _text(row, PROBE_SIZES):
            self._probe_sizes[name] = _probe_sizes(row, size)
        return name

    @property
    def scan_sha256(self) -> str:
        return _text(self._first, SCAN) if self._first else ""

    @property
    def probe_sizes(self) -> dict[str, dict[str, int]]:
        """Each probe's size in each stratum, by stratum. It is empty unless every stratum has them."""
        return self._probe_sizes if self._probe_sizes.keys() == self._strata.keys() else {}

    def design(self) -> Audit | None:
        """Returns what the pass has shown, or None if the source is no audit."""
        if not (row := self._first):
            return None
        if outside := self.first_outside:
            raise outside.error(
                STRATUM, "is empty, but other rows come from an audit and are weighted. Give the audit its own --data"
            )
        return Audit(
            judge=_text(row, "audit_judge") or None,
            task=_text(row, "audit_task"),
            strata=[
                AuditStratum(name=name, size=size, drawn=self._drawn[name], verdict=verdict)
                for name, (size, verdict) in sorted(self._strata.items())
            ],
            reviewers=_count(row, "audit_reviewers") or 0,
            alpha=_number(row, "audit_alpha"),
            alpha_low=_number(row, "audit_alpha_low"),
            alpha_high=_number(row, "audit_alpha_high"),
            relabelled=self._relabelled,
        )


def _text(row: Row, column: str) -> str:
    return cell_text(row, column, Counter()).strip()


def _probe_sizes(row: Row, size: int) -> dict[str, int]:
    with suppress(ValidationError):
        if sum((sizes := TypeAdapter(dict[str, PositiveInt]).validate_json(_text(row, PROBE_SIZES))).values()) == size:
            return sizes
    raise row.error(PROBE_SIZES, f"does not divide the stratum's {size} items among probes; {_REMEDY}")


def _number(row: Row, column: str) -> float | None:
    """Reads an agreement, which is at most 1, so that a comma in it can only be a decimal mark."""
    text = _text(row, column)
    try:
        number = float(text.replace(",", ".").replace("−", "-")) if text else None
    except ValueError:
        number = math.nan
    if number is not None and not -math.inf < number <= 1:
        raise row.error(column, f"{shown(text)} is not a number of at most 1; {_REMEDY}")
    return number


def _count(row: Row, column: str) -> int | None:
    text = _text(row, column)
    if not text:
        return None
    # A spreadsheet may write 1000 as "1.000", so only one or two zeros after the mark are taken for decimals.
    if not (whole := re.fullmatch(r"([0-9]{1,15})(?:[.,]00?)?", text)):
        raise row.error(column, f"{shown(text)} is not a plain whole number; write it in digits alone")
    return int(whole[1])


def require_known_task(design: Audit, tasks: tuple[TaskName, ...], name: str) -> None:
    """Says how to define the task that an audit was labelled for, if it is not defined here."""
    if design.task and design.task not in tasks:
        raise CalibrateError(
            f"{name} was labelled for the task {shown(design.task)}, which is not defined here. Give the config that "
            f"the audit had, or add --set 'tasks.{design.task}.question=...'"
        )
