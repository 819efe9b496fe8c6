"""The labelled file of an audit: its items, labels and strata as JSON Lines, which `calibrate run` measures on."""

import json
import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from calibrate.audit.consensus import Consensus
from calibrate.audit.key import AuditKey, Original, sheet_ids
from calibrate.audit.reviews import ReturnedSheet
from calibrate.config.columns import header_key
from calibrate.errors import CalibrateError
from calibrate.files.contents import json_sha256
from calibrate.files.writing import check_output, json_lines_kind, write_output
from calibrate.reports.audit import AuditReport
from calibrate.sources.audited import AUDIT_PREFIX, BLIND_LABEL, PROBE, PROBE_SIZES, SCAN, SHEET_ID
from calibrate.sources.labelling import usual_label_columns

log = logging.getLogger(__name__)

LABELLED_FILE = json_lines_kind("an audit's labelled file", ["audit_format"], private=True)
_SEAL = "audit_file_sha256"  # of all the rest of the file, which shows whether it was edited
_ITEM_COLUMNS = ("id", "prompt", "response", "messages")
_FORMULA_GUARD = re.compile(r"^'(?=\s*[=+\-@]|\t)")  # the apostrophe that a CSV sheet puts before a would-be formula


def write_labelled(path: Path, rows: Sequence[dict[str, Any]], inputs: Sequence[Path]) -> None:
    """Writes the labelled file. It replaces an earlier one only if nobody has edited that."""
    check_output(path, LABELLED_FILE, inputs)
    if path.exists() and _is_edited(path, rows):
        raise CalibrateError(
            f"{path} was edited after it was written, and writing it again would lose those edits. Choose another "
            "--output. To correct a label, put it in a settling sheet, and name that with the other sheets"
        )
    seal = _seal(rows)
    lines = (json.dumps(row | {_SEAL: seal}, ensure_ascii=False) + "\n" for row in rows)
    write_output(path, LABELLED_FILE, "".join(lines), inputs)


def _seal(rows: Sequence[Mapping[str, Any]]) -> str:
    return json_sha256([{column: cell for column, cell in row.items() if column != _SEAL} for row in rows])


def _is_edited(path: Path, new_rows: Sequence[Mapping[str, Any]]) -> bool:
    try:
        rows = [dict(json.loads(line)) for line in path.read_bytes().splitlines() if line.strip()]
    except (ValueError, TypeError):
        return True
    if any(_SEAL in row for row in rows):
        return rows[0].get(_SEAL) != _seal(rows)
    # An older file cannot show whether it was edited, so it is replaced only if none of its items' cells would change.
    return bool(rows) and (
        len(rows) != len(new_rows)
        or any(
            cell not in (None, new.get(column)) and not column.startswith(AUDIT_PREFIX)
            for old, new in zip(rows, new_rows, strict=True)
            for column, cell in old.items()
        )
    )


def labelled_rows(
    key: AuditKey, originals: Mapping[str, Original], consensus: Consensus, report: AuditReport
) -> Iterator[dict[str, Any]]:
    """Gives a row for every drawn item. An unsettled one has no label, and is kept so that the record counts it."""
    unwritten = dict(key.probe_sizes)  # they can be long, so only a stratum's first row has them
    for row_id, name in key.rows.items():
        original, stratum = originals[row_id], key.strata[name]
        row: dict[str, Any] = {"id": original.id, "prompt": original.prompt, "response": original.response}
        if original.messages:
            row["messages"] = original.messages
        for column, cell in original.columns.items():
            # The reviewers' labels and the audit's own columns take their names, and the scan's cells move aside.
            is_taken = header_key(column) in usual_label_columns(report.task) or column.startswith(AUDIT_PREFIX)
            if column and column not in _ITEM_COLUMNS:
                row[f"scan_{column}" if is_taken else column] = cell
        row |= {
            report.task: consensus.labels.get(row_id),
            "audit_format": 1,
            "audit_stratum": name,
            "audit_stratum_size": stratum.size,
            "audit_stratum_verdict": stratum.verdict,
            "audit_judge": key.flagged_by,
            "audit_task": report.task,
            "audit_reviewers": len(report.reviewers),
            "audit_alpha": report.alpha,
            "audit_alpha_low": report.alpha_low,
            "audit_alpha_high": report.alpha_high,
            SHEET_ID: row_id,
            BLIND_LABEL: consensus.blind_labels.get(row_id),
            PROBE: original.probe,
            SCAN: key.scan_sha256,
            PROBE_SIZES: json.dumps(unwritten.pop(name)) if name in unwritten else None,
        }
        yield row


def originals_from_sheets(key: AuditKey, sheets: Sequence[ReturnedSheet]) -> dict[str, Original]:
    """Recovers the items for a key of format 1, which lacks them, from the sheets that have their texts.

    The sheet's ids start with a hash of the texts as they were drawn, which shows whether a sheet still has those.
    """
    copies = [
        {row_id: _original(sheet, row_id, unguard) for row_id in key.rows}
        for sheet in sheets
        if {"prompt", "response"} <= sheet.columns and sheet.rows.keys() >= key.rows.keys()
        for unguard in (True, False)
    ]
    if not copies:
        raise CalibrateError(
            "this audit's key is of an older format, which does not hold the texts, and no sheet has them all. "
            "Also name the sheet as it was drawn, with its `prompt` and `response` columns"
        )
    for copy in copies:
        if sheet_ids([original.item() for original in copy.values()]) == list(key.rows):
            return copy
    log.warning(
        "this audit's key is of an older format, which does not hold the texts, and those of the sheet are not all as "
        "they were drawn; a spreadsheet may have changed some. If you have the sheet as it was drawn, name it too"
    )
    return copies[0]


def _original(sheet: ReturnedSheet, row_id: str, unguard: bool) -> Original:
    texts = (sheet.text(row_id, column) for column in ("prompt", "response"))
    prompt, response = (_FORMULA_GUARD.sub("", text) if unguard else text for text in texts)
    return Original(id=f"item-{row_id.rpartition('-')[2]}", prompt=prompt, response=response)
