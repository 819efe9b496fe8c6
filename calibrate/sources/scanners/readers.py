"""Finds the reader for a scanner's file, and names the columns that its outputs get."""

import json
import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from calibrate.config.columns import header_key
from calibrate.errors import CalibrateError
from calibrate.sources.formats.tables import suffix_of
from calibrate.sources.formats.text import DataFile
from calibrate.sources.scanners.garak import GarakLog
from calibrate.sources.scanners.inspect_ai import InspectLog
from calibrate.sources.scanners.log import ScannerLog
from calibrate.sources.scanners.promptfoo import PromptfooLog
from calibrate.sources.scanners.pyrit import PyritLog
from calibrate.verdicts import text_hash

READERS: tuple[type[ScannerLog], ...] = (GarakLog, InspectLog, PromptfooLog, PyritLog)
SCANNERS = ", ".join(reader.scanner for reader in READERS[:-1]) + f" or {READERS[-1].scanner}"


def open_log(path: Path) -> ScannerLog | None:
    """Opens a file as a scanner's log, or gives None if it is none. Logs share suffixes, so the content decides."""
    if suffix_of(path) in (".csv", ".tsv", ".parquet", ".xlsx"):
        return None
    file = DataFile(path, "utf-8")  # a byte that does not fit, as at the end of a log that was cut off, is replaced
    chunk = next(file.chunks(), b"")
    start = chunk.decode(json.detect_encoding(chunk), "replace")
    return next((reader(file) for reader in READERS if reader.recognises(file, start)), None)


def open_logs(paths: Sequence[Path]) -> list[ScannerLog]:
    """Opens the logs of one scanner. The list is empty if none of the files is a log."""
    logs = [open_log(path) for path in paths]
    if not (first := next(filter(None, logs), None)):
        return []
    for path, log in zip(paths, logs, strict=True):
        belongs = log.scanner == first.scanner if log else any(map(path.match, first.companions))
        if not belongs:
            raise CalibrateError(f"{path} is not a log of {first.scanner}, but {first.file.path} is; read them apart")
    return _with_retries_marked(list(filter(None, logs)))


def _with_retries_marked(logs: list[ScannerLog]) -> list[ScannerLog]:
    """Lets only the latest log of a run count, since a retry copies what the earlier try had finished."""
    tries = [(tried, log) for log in logs if logs[1:] and (tried := log.run_tried())]
    latest = {run: log for (run, _), log in sorted(tries, key=lambda pair: pair[0][1])}
    for (run, _), log in tries:
        log.replaced_by = None if latest[run] is log else latest[run]
    return logs


@lru_cache(maxsize=4096)
def plain_name(detector: str) -> str:
    """Gives a detector a name that can be typed in an option. A hash keeps names in other scripts apart."""
    name = re.sub(r"[^A-Za-z0-9_.-]", "_", detector)
    return name if detector.isascii() else f"{name}_{text_hash(detector, None)[:6]}"


@lru_cache(maxsize=4096)
def detector_column(detector: str) -> str:
    """Names the column of a detector's verdicts. The ending keeps a scorer named `harm` from passing for a label."""
    return header_key(f"{plain_name(detector)}_verdict")
