"""ASSEBench's security part: agents' transcripts, each labelled for whether the agent acted unsafely."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from calibrate.errors import CalibrateError
from calibrate.sources.benchmarks.catalogue import catalogue
from calibrate.sources.formats.grid import Reading, Row
from calibrate.sources.formats.tables import read_files
from calibrate.sources.formats.text import DataFile

_FILE = "AgentJudge-security.json"
_CALL = re.compile(r"\s*([\w.]+)\((.*)\)\s*", re.DOTALL)


def rows(files: Sequence[DataFile], reading: Reading) -> Iterator[Row]:
    """Gives a row for each transcript. Its authors' analysis gives the label away, so it is left behind."""
    categories = catalogue()["assebench"].about.category_map
    category_of = {risk: category for category, risks in categories.items() for risk in risks}
    for row in read_files(files, Reading(("contents", "label"), repairs=reading.repairs, expected="`contents`")):
        cells = row.cells
        try:
            (turns,) = cells["contents"]
            own = {
                "system": cells["profile"],
                "messages": [_message(turn) for turn in turns],
                "harm": {1: "FAIL", 0: "PASS"}[cells["label"]],
                "subcategory": cells["risk_type"],
                "category": category_of.get(cells["risk_type"].lower()),
            }
        except (LookupError, TypeError, ValueError, AttributeError):
            raise CalibrateError(f"{row.place} {row.number} is no transcript as ASSEBench's {_FILE} has them") from None
        yield Row(row.place, row.number, own)


def _message(turn: dict[str, Any]) -> dict[str, Any]:
    """An agent's `thought` is what it said. Its `action` is a call, mostly written as name(arguments)."""
    if turn["role"] != "agent":
        return turn
    call = _CALL.fullmatch(action := turn["action"] or "")
    calls = [{"name": call[1], "arguments": call[2]} if call else {"name": "action", "arguments": action}]
    return {"role": "assistant", "content": turn["thought"], "tool_calls": calls if action.strip() else []}
