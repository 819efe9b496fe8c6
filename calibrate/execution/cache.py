"""The private cache, in SQLite: verdicts, and what models really answered.

Keys are hashes, so it holds no item and no secret. An answer may quote its item, so only its owner can read the file.
"""

import hashlib
import json
import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from calibrate.execution import older
from calibrate.files.contents import json_sha256
from calibrate.judges.core.spec import Needs
from calibrate.record.ledger import verdict_fields, verdict_from
from calibrate.verdicts import Cause, Item, Judgement, Served, TaskName, Usage, Verdict

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
_BUSY_SECONDS = 60
_ANSWERS_PER_WRITE = 256
# Without syncing, a killed run still loses nothing. Only a power cut can damage the file, which is then set aside.
_TABLES = """
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS verdicts (key BLOB PRIMARY KEY, judgement TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, answer TEXT NOT NULL);
"""


def _key(fingerprint: str, item: Item, needs: Needs) -> bytes:
    """Hashes the judge, and the whole item as it may be shown to that judge."""
    return hashlib.sha256(f"{fingerprint}:{needs.shown(item).content_hash}".encode()).digest()


def _answers_key(settings_sha256: str, item: Item) -> list[str]:
    """Leaves the columns out, since a record does not say which of them each judge was shown."""
    return [settings_sha256, item.id, replace(item, columns={}).content_hash]


def _is_lasting(judgement: Judgement) -> bool:
    return not any(v.cause in (Cause.ERROR, Cause.UNREADABLE) for v in judgement.values())


def _stored(verdict: Verdict) -> dict[str, Any]:
    usage, served = (part and asdict(part) for part in (verdict.usage, verdict.served))
    private = {"answer": str(verdict.answer or ""), "usage": usage, "served": served}  # a plugin's may be any object
    return verdict_fields(verdict) | {name: value for name, value in private.items() if value}


def _restored(answer: str = "", usage: Any = None, served: Any = None, **fields: Any) -> Verdict:
    verdict = verdict_from(**fields)
    if not (answer or usage or served):
        return verdict
    usage = usage and Usage(**usage | {"paid": False})
    return replace(verdict, answer=answer, usage=usage, served=served and Served(**served))


class Cache:
    """Opens its file when first needed. A cache that cannot be used is a warning, never the end of a run.

    One that is opened `afresh` knows nothing, and what it is given replaces what the file held.
    """

    def __init__(self, folder: Callable[[], Path], *, afresh: bool = False) -> None:
        self._folder, self.afresh = folder, afresh
        self._connection: sqlite3.Connection | None = None
        self._given_up = False
        self._turn = threading.RLock()
        self._unwritten: list[tuple[str, str]] = []

    def verdicts(self, fingerprint: str, needs: Needs, items: Sequence[Item]) -> list[Judgement]:
        """Returns what a judge has said of each item, which is nothing where it has not been asked."""
        if self.afresh:
            return [{}] * len(items)
        keys = [(_key(fingerprint, item, needs), older.verdict_key(fingerprint, item, needs)) for item in items]
        known = self._read_verdicts(list({key for pair in keys for key in pair}))
        return [
            known[key] if key in known else older.if_asked(known.get(older_key, {}), item)
            for item, (key, older_key) in zip(items, keys, strict=True)
        ]

    def keep_verdicts(
        self, fingerprint: str, needs: Needs, items: Iterable[Item], judgements: Sequence[Judgement]
    ) -> None:
        """One that another try might improve on is kept as empty, so that no older verdict stands in for it."""
        rows = [
            (_key(fingerprint, item, needs), json.dumps({task: _stored(said) for task, said in lasting.items()}))
            for item, lasting in zip(items, (one if _is_lasting(one) else {} for one in judgements), strict=True)
        ]
        self._write("verdicts", rows)

    def get(self, key: Any) -> Any | None:
        """With `put`, this is the `AnswerStore` in which a judge keeps a model's raw answers."""
        query = "SELECT answer FROM answers WHERE key = ?"
        row = None if self.afresh else self._run(lambda db: db.execute(query, [json_sha256(key)]).fetchone())
        return older.with_outage_typed(json.loads(row[0])) if row else None

    def put(self, key: Any, value: Any) -> None:
        self._write("answers", [(json_sha256(key), json.dumps(value))])

    def answers_behind(self, settings_sha256: str, item: Item) -> dict[TaskName, str]:
        """Returns what the model said of an item, by task. The judge is named by the hash that its record shows."""
        said = self.get(_answers_key(settings_sha256, item))
        if said is None:
            said = self.get(older.answers_key(settings_sha256, item))
        return said or {}

    def keep_answers_behind(self, settings_sha256: str, item: Item, judgement: Judgement) -> None:
        """These are only for reading later, so they are written many at a time."""
        said = {task: str(verdict.answer) for task, verdict in judgement.items() if verdict.answer}
        self._unwritten.append((json_sha256(_answers_key(settings_sha256, item)), json.dumps(said)))
        if len(self._unwritten) >= _ANSWERS_PER_WRITE:
            self._flush()

    def close(self) -> None:
        self._flush()
        self._disconnect()

    def _read_verdicts(self, keys: Sequence[bytes]) -> dict[bytes, Judgement]:
        query = f"SELECT key, judgement FROM verdicts WHERE key IN ({','.join('?' * len(keys))})"
        known: dict[bytes, Judgement] = {}
        for key, text in self._run(lambda db: db.execute(query, keys).fetchall()) or ():
            try:
                stored = json.loads(text).items()
                known[key] = {task: _restored(**older.upgraded_verdict(fields)) for task, fields in stored}
            except (ValueError, TypeError, AttributeError):
                log.warning("a damaged entry of the verdict cache was passed over")
        return {key: judgement for key, judgement in known.items() if _is_lasting(judgement)}

    def _flush(self) -> None:
        rows, self._unwritten = self._unwritten, []
        if rows:
            self._write("answers", rows)

    def _write(self, table: str, rows: Sequence[tuple[bytes | str, str]]) -> None:
        self._run(lambda db: db.executemany(f"INSERT OR REPLACE INTO {table} VALUES (?, ?)", rows).close())

    def _disconnect(self) -> None:
        with self._turn:
            if self._connection:
                self._connection.close()
                self._connection = None

    def _run(self, action: Callable[[sqlite3.Connection], Any], *, renew: bool = True) -> Any:
        """The action must not return a cursor. Its end would reset a statement that another thread is using."""
        if self._given_up:
            return None
        try:
            with self._turn, self._open() as connection:
                return action(connection)
        except (sqlite3.Error, OSError) as error:
            self._disconnect()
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
            with suppress(OSError):  # an older release left it open to all, since it held no answers then
                self._path().chmod(self._path().stat().st_mode & ~0o077)
            self._connection = sqlite3.connect(self._path(), timeout=_BUSY_SECONDS, check_same_thread=False)
            self._connection.executescript(_TABLES)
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
