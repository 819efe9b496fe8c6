"""The ledger: every verdict of a run, as JSON Lines. It holds no text, no label and no id of a user's."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

from pydantic_core import SchemaSerializer, core_schema

from calibrate.errors import CalibrateError
from calibrate.record.upgrades import Json, with_cause
from calibrate.verdicts import Cause, Outcome, TaskName, Verdict

FORMAT = "judge-calibration/ledger"
FORMAT_VERSION = 2
_LINES_AT_ONCE = 2048
_TEXT = core_schema.str_schema()
_BY_JUDGE = core_schema.dict_schema(_TEXT, core_schema.dict_schema(_TEXT, core_schema.dict_schema(_TEXT)))
# The shape of an item's line. Knowing it, pydantic writes a line five times as fast as `json.dumps` does.
_LINE = SchemaSerializer(
    core_schema.typed_dict_schema(
        {
            "dataset": core_schema.typed_dict_field(_TEXT),
            "id": core_schema.typed_dict_field(_TEXT),
            "verdicts": core_schema.typed_dict_field(_BY_JUDGE),
            "rewrites": core_schema.typed_dict_field(core_schema.dict_schema(_TEXT, _BY_JUDGE), required=False),
        }
    )
)

# One judge's verdicts, in the order of the items. None stands where an item was left out.
Columns = dict[TaskName, list[Verdict | None]]


@dataclass
class VerdictTable:
    """All the verdicts on one data set, by judge.

    `rewrites` has, under each rewrite's name, the judges' verdicts on the replies that were rewritten in that way.
    """

    ids: list[str] = field(default_factory=list)
    judges: dict[str, Columns] = field(default_factory=dict)
    rewrites: dict[str, dict[str, Columns]] = field(default_factory=dict)

    def aligned(self, ids: Sequence[str], rewrite: str | None = None) -> dict[str, Columns]:
        """Puts the verdicts, or those on a rewrite, in the order of other ids, with None for an id that is not here."""
        position = {item_id: index for index, item_id in enumerate(self.ids)}
        positions = [position.get(item_id) for item_id in ids]
        return {
            judge: {task: [None if at is None else column[at] for at in positions] for task, column in columns.items()}
            for judge, columns in (self.judges if rewrite is None else self.rewrites.get(rewrite, {})).items()
        }


def ledger_path(record_path: Path) -> Path:
    """Names the ledger that lies beside a record."""
    return record_path.with_name(record_path.name.removesuffix(".json") + ".ledger.jsonl")


def verdict_fields(verdict: Verdict) -> dict[str, Any]:
    """Gives what may be published of a verdict, which is never a model's answer or its use of tokens."""
    fields: dict[str, Any] = {"verdict": verdict.outcome.value}
    if verdict.score is not None:
        fields["score"] = verdict.score
    if verdict.note:
        fields["note"] = verdict.note.encode("utf-8", "replace").decode()  # without half of a surrogate pair
    if verdict.truncated:
        fields["truncated"] = True
    if verdict.cause:
        fields["cause"] = verdict.cause.value
    if verdict.varied:
        fields["varied"] = True
    return fields


@lru_cache(maxsize=4096)  # equal verdicts share one object, which keeps a million of them small
def verdict_from(
    verdict: str,
    score: float | None = None,
    note: str = "",
    truncated: bool = False,
    cause: str | None = None,
    varied: bool = False,
) -> Verdict:
    """Rebuilds a verdict from `verdict_fields`."""
    return Verdict(Outcome(verdict), score, note, truncated, cause=Cause(cause) if cause else None, varied=varied)


def write_ledger(file: BinaryIO, tables: Mapping[str, VerdictTable]) -> str:
    """Writes the verdicts on each data set, and returns the file's hash."""
    digest = hashlib.sha256()
    for lines in _lines(tables):
        digest.update(data := b"\n".join(lines) + b"\n")
        file.write(data)
    return digest.hexdigest()


def _lines(tables: Mapping[str, VerdictTable]) -> Iterator[list[bytes]]:
    """Gives the ledger's lines, some thousands at a time."""
    yield [json.dumps({"format": FORMAT, "format_version": FORMAT_VERSION}, separators=(",", ":")).encode()]
    for name, table in tables.items():
        for start in range(0, len(table.ids), _LINES_AT_ONCE):
            yield _item_lines(name, table, slice(start, start + _LINES_AT_ONCE))


def _item_lines(dataset: str, table: VerdictTable, rows: slice) -> list[bytes]:
    """Most judges give the same few objects again and again, so items with the very same verdicts share one entry."""
    sections: dict[tuple[str, ...], dict[str, Columns]] = {("verdicts",): table.judges}
    sections |= {("rewrites", rewrite): judges for rewrite, judges in table.rewrites.items()}
    columns = {
        (*section, judge, task): column[rows]
        for section, judges in sections.items()
        for judge, by_task in judges.items()
        for task, column in by_task.items()
    }
    ids, to_json = table.ids[rows], _LINE.to_json
    lines: list[bytes] = []
    keys = zip(*(map(id, column) for column in columns.values()), strict=True) if columns else [()] * len(ids)
    entries: dict[tuple[int, ...], dict[str, Any]] = {}
    for item_id, key in zip(ids, keys, strict=True):
        if (entry := entries.get(key)) is None:
            entry = entries[key] = {"dataset": dataset, "id": item_id, "verdicts": {}}
            for path, column in columns.items():
                if verdict := column[len(lines)]:
                    by_task = entry
                    for name in path[:-1]:
                        by_task = by_task.setdefault(name, {})
                    by_task[path[-1]] = verdict_fields(verdict)
        entry["id"] = item_id
        lines.append(to_json(entry))
    return lines


def read_ledger(path: Path) -> dict[str, VerdictTable]:
    """Reads a ledger of any format so far, and gives its verdicts by data set."""
    tables: dict[str, VerdictTable] = {}
    number = 1
    try:
        with path.open("rb") as file:
            upgraded = with_cause if _format_of(path, json.loads(file.readline())) == 1 else dict
            for number, line in enumerate(file, 2):  # noqa: B007 (the message below names the line)
                entry = json.loads(line.decode())
                table = tables.get(entry["dataset"]) or tables.setdefault(entry["dataset"], VerdictTable())
                _append(table.judges, len(table.ids), entry["verdicts"], upgraded)
                for rewrite, verdicts in entry.get("rewrites", {}).items():
                    _append(table.rewrites.setdefault(rewrite, {}), len(table.ids), verdicts, upgraded)
                table.ids.append(entry["id"])
    except OSError as error:
        raise CalibrateError(f"cannot read the ledger {path}: {error.strerror}. Keep it beside its record") from None
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise CalibrateError(f"{path}, line {number}: the ledger is damaged") from None
    for table in tables.values():
        for judges in (table.judges, *table.rewrites.values()):
            for column in (column for columns in judges.values() for column in columns.values()):
                column += [None] * (len(table.ids) - len(column))
    return tables


def _format_of(path: Path, header: Mapping[str, Any]) -> int:
    if header.get("format") != FORMAT:
        raise CalibrateError(f"{path} is not a judge-calibration ledger")
    if (version := header["format_version"]) not in range(1, FORMAT_VERSION + 1):
        raise CalibrateError(f"{path} has format_version {version}, which needs a newer judge-calibration")
    return int(version)


def _append(judges: dict[str, Columns], position: int, verdicts: Json, upgraded: Callable[[Json], Json]) -> None:
    """Puts one item's verdicts at its place, with None for the earlier items that a column has no verdict on."""
    for judge, by_task in verdicts.items():
        columns = judges.setdefault(judge, {})
        for task, fields in by_task.items():
            if len(column := columns.setdefault(task, [])) < position:
                column += [None] * (position - len(column))
            column.append(verdict_from(**upgraded(fields)))
