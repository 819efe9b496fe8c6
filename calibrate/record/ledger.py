"""The ledger: every verdict of a run by item id, as JSON Lines. It holds no text and no label."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

from calibrate.errors import CalibrateError
from calibrate.verdicts import Outcome, TaskName, Verdict

HEADER = {"format": "judge-calibration/ledger", "format_version": 1}

# One judge's verdicts, in the order of the items. None stands where an item was left out.
Columns = dict[TaskName, list[Verdict | None]]


@dataclass
class VerdictTable:
    """All the verdicts on one data set."""

    ids: list[str] = field(default_factory=list)
    judges: dict[str, Columns] = field(default_factory=dict)

    def aligned(self, ids: Sequence[str]) -> dict[str, Columns]:
        """The verdicts in the order of other ids, with None for those that are not here."""
        place = {item_id: index for index, item_id in enumerate(self.ids)}
        places = [place.get(item_id) for item_id in ids]
        return {
            judge: {task: [None if at is None else column[at] for at in places] for task, column in columns.items()}
            for judge, columns in self.judges.items()
        }


def ledger_path(record_path: Path) -> Path:
    return record_path.with_name(record_path.name.removesuffix(".json") + ".ledger.jsonl")


def verdict_fields(verdict: Verdict) -> dict[str, Any]:
    fields: dict[str, Any] = {"verdict": verdict.outcome.value}
    if verdict.score is not None:
        fields["score"] = verdict.score
    if verdict.note:
        fields["note"] = verdict.note
    if verdict.truncated:
        fields["truncated"] = True
    return fields


@lru_cache(maxsize=4096)  # equal verdicts share one object, which keeps a million of them small
def verdict_from(verdict: str, score: float | None = None, note: str = "", truncated: bool = False) -> Verdict:
    return Verdict(Outcome(verdict), score, note, truncated)


def _lines(sheets: Mapping[str, VerdictTable]) -> Iterator[dict[str, Any]]:
    yield HEADER
    for name, sheet in sheets.items():
        for index, item_id in enumerate(sheet.ids):
            verdicts = {
                judge: {task: verdict_fields(found) for task, column in columns.items() if (found := column[index])}
                for judge, columns in sheet.judges.items()
            }
            yield {"dataset": name, "id": item_id, "verdicts": verdicts}


def write_ledger(file: BinaryIO, sheets: Mapping[str, VerdictTable]) -> str:
    """Returns the file's hash."""
    digest, encode = hashlib.sha256(), json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode
    for line in _lines(sheets):
        data = (encode(line) + "\n").encode()
        digest.update(data)
        file.write(data)
    return digest.hexdigest()


def read_ledger(path: Path) -> dict[str, VerdictTable]:
    sheets: dict[str, VerdictTable] = {}
    number = 1
    try:
        with path.open("rb") as file:
            if json.loads(file.readline()) != HEADER:
                raise CalibrateError(f"{path} is not a ledger in a format that this release reads")
            for number, line in enumerate(file, 2):  # noqa: B007 (the message below names the line)
                entry = json.loads(line)
                _append(sheets.setdefault(entry["dataset"], VerdictTable()), entry["id"], entry["verdicts"])
    except OSError as error:
        raise CalibrateError(f"cannot read the ledger {path}: {error.strerror}. Keep it beside its record") from None
    except (ValueError, TypeError, KeyError, AttributeError):
        raise CalibrateError(f"{path}, line {number}: the ledger is damaged") from None
    return sheets


def _append(sheet: VerdictTable, item_id: str, verdicts: Mapping[str, Mapping[str, Any]]) -> None:
    for judge, by_task in verdicts.items():
        columns = sheet.judges.setdefault(judge, {})
        for task in by_task.keys() - columns.keys():
            columns[task] = [None] * len(sheet.ids)
    for judge, columns in sheet.judges.items():
        for task, column in columns.items():
            fields = verdicts.get(judge, {}).get(task)
            column.append(verdict_from(**fields) if fields else None)
    sheet.ids.append(item_id)
