"""The verdict cache, in SQLite. Keys are hashes, so it holds no text and no secret."""

import hashlib
import json
import logging
import sqlite3
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from calibrate.record.ledger import verdict_fields, verdict_from
from calibrate.verdicts import Item, Judgement

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
_BUSY_SECONDS = 60


def cache_key(judge_sha256: str, item: Item) -> bytes:
    return hashlib.sha256(f"{judge_sha256}:{item.text_hash}".encode()).digest()


class VerdictCache:
    """Opens its file when first needed. A cache that cannot be used is a warning, never the end of a run."""

    def __init__(self, folder: Callable[[], Path]) -> None:
        self._folder = folder
        self._connection: sqlite3.Connection | None = None
        self._given_up = False

    def get(self, keys: Sequence[bytes]) -> dict[bytes, Judgement]:
        query = f"SELECT key, judgement FROM verdicts WHERE key IN ({','.join('?' * len(keys))})"
        found: dict[bytes, Judgement] = {}
        for key, text in self._run(lambda db: db.execute(query, keys).fetchall()) or ():
            try:
                found[key] = {task: verdict_from(**fields) for task, fields in json.loads(text).items()}
            except (ValueError, TypeError, AttributeError):
                log.warning("a damaged entry of the verdict cache was passed over")
        return found

    def put(self, judgements: Mapping[bytes, Judgement]) -> None:
        rows = [
            (key, json.dumps({task: verdict_fields(verdict) for task, verdict in judgement.items()}))
            for key, judgement in judgements.items()
            if not any(verdict.transient for verdict in judgement.values())
        ]
        self._run(lambda db: db.executemany("INSERT OR REPLACE INTO verdicts VALUES (?, ?)", rows))

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _run(self, action: Callable[[sqlite3.Connection], Any], *, renew: bool = True) -> Any:
        if self._given_up:
            return None
        try:
            with self._open() as connection:
                return action(connection)
        except (sqlite3.Error, OSError) as error:
            self.close()
            damaged = getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
            if damaged and renew:
                self._set_aside()
                return self._run(action, renew=False)
            self._given_up = True
            log.warning("going on without the verdict cache, which cannot be used: %s", error)
            return None

    def _path(self) -> Path:
        return self._folder() / f"verdicts-v{FORMAT_VERSION}.sqlite3"

    def _open(self) -> sqlite3.Connection:
        """Keeps the default journal, which unlike WAL also works on a network disk."""
        if self._connection is None:
            self._path().touch(mode=0o600)
            self._connection = sqlite3.connect(self._path(), timeout=_BUSY_SECONDS)
            self._connection.execute(
                "CREATE TABLE IF NOT EXISTS verdicts (key BLOB PRIMARY KEY, judgement TEXT NOT NULL) WITHOUT ROWID"
            )
        return self._connection

    def _set_aside(self) -> None:
        path = self._path()
        aside = path.with_name(f"{path.name}.damaged-{time.time_ns()}")
        path.with_name(f"{path.name}-journal").unlink(missing_ok=True)
        try:
            path.rename(aside)
        except FileNotFoundError:
            return  # another run got there first
        log.warning("the verdict cache was damaged; it is set aside as %s, and a new one begun", aside)
