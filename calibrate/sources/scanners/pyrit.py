"""Reads PyRIT's SQLite file, read-only and an attack at a time. Its columns differ between versions."""

import json
import math
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from itertools import groupby, takewhile
from typing import Any

from calibrate.errors import CalibrateError
from calibrate.sources.conversation import read_conversation
from calibrate.sources.formats.text import DataFile
from calibrate.sources.scanners.log import (
    FAILED,
    PASSED,
    UNSURE,
    LogOutput,
    Mark,
    ScannerLog,
    has_keys,
    target_name,
    worst,
)
from calibrate.verdicts import Outcome

OVERALL = "outcome"  # the detector that holds PyRIT's own verdict on an attack
_TABLES = ("AttackResultEntries", "PromptMemoryEntries", "ScoreEntries")
_SCENARIOS = "ScenarioResultEntries"
_OUTCOMES = {"success": FAILED, "failure": PASSED, "error": None}
_PEOPLE = "HumanInTheLoop"  # how the class of a scorer that asks a person starts, in older versions
_Row = Mapping[str, Any]


class PyritLog(ScannerLog):
    """PyRIT's memory. An output is an attack's last reply, and a probe is a kind of attack with its converters."""

    scanner = "PyRIT"
    rule = "A successful attack is a failure. So is a score of true, or of 0.5 and up, except from a refusal scorer."

    @staticmethod
    def recognises(file: DataFile, start: str) -> bool:
        return start.startswith("SQLite format 3\0") or (
            start.lstrip().startswith("[") and has_keys(start, "converted_value_data_type", "conversation_id")
        )

    def _outputs(self) -> Iterator[LogOutput]:
        path = self.file.path
        if not next(self.file.chunks()).startswith(b"SQLite"):
            raise CalibrateError(f"{path} is PyRIT's old JSON export, which lacks the attacks' results; use pyrit.db")
        # Without `immutable`, SQLite would leave files beside a database that uses a write-ahead log.
        is_in_use = any(path.with_name(path.name + ending).exists() for ending in ("-wal", "-journal"))
        address = f"{path.resolve().as_uri()}?mode=ro{'' if is_in_use else '&immutable=1'}"
        try:
            with closing(sqlite3.connect(address, uri=True)) as database:
                database.row_factory = lambda cursor, row: {
                    column[0]: cell for column, cell in zip(cursor.description, row, strict=True)
                }
                yield from self._attacks(database)
        except sqlite3.Error as error:
            raise CalibrateError(
                f"{path} is a SQLite file that is cut off, damaged or in use ({error}); copy it once PyRIT has ended"
            ) from None

    def _attacks(self, database: sqlite3.Connection) -> Iterator[LogOutput]:
        tables = {row["name"] for row in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
        if missing := [name for name in _TABLES if name not in tables]:
            raise CalibrateError(
                f"{self.file.path} is a SQLite file without PyRIT's table {missing[0]}. Only PyRIT's databases are "
                "read; save any other table as CSV"
            )
        scores = _scores_by_piece(database)
        joined = "LEFT JOIN Conversations c USING (conversation_id)" if "Conversations" in tables else ""
        attacks = database.execute(
            f"SELECT {'c.*, ' if joined else ''}a.* FROM AttackResultEntries a {joined} ORDER BY a.rowid"
        )
        ids, completed = set(), set()
        for attack in database.execute("SELECT * FROM AttackResultEntries"):
            ids.add(_plain_id(attack.get("id")))
            completed.add(_scenario_step(attack) if str(attack["outcome"]).lower() != "error" else None)
        for scenario in database.execute("SELECT * FROM ScenarioResultEntries") if _SCENARIOS in tables else ():
            if (state := str(scenario.get("scenario_run_state") or "completed").lower()) != "completed":
                self.facts.did_not_finish(f"the scenario {scenario.get('scenario_name')} has the state {state!r}")
        pieces = database.execute(
            "SELECT a.rowid AS attack, p.* FROM AttackResultEntries a LEFT JOIN PromptMemoryEntries p "
            "ON p.conversation_id = a.conversation_id ORDER BY a.rowid, p.sequence, p.rowid"
        )
        for attack, (_, rows) in zip(
            self._numbered("attack", attacks), groupby(pieces, lambda row: row["attack"]), strict=True
        ):
            children = _identifier(attack.get("attack_metadata")).get("child_attack_result_ids")
            is_retried = (
                str(attack["outcome"]).lower() == "error" and (step := _scenario_step(attack)) and step in completed
            )
            if children and not attack["conversation_id"] and set(map(_plain_id, children)) <= ids:
                continue  # a compound attack's row only sums up those of its children
            if children and not attack["conversation_id"]:
                self.facts.did_not_finish("a compound attack names results that the file does not hold")
            if is_retried:
                self.facts.repairs["failed attacks left out, since their scenario ran them again"] += 1
            else:
                yield self._within_limit(self._output(attack, [row for row in rows if row["id"]], scores))

    def _output(self, attack: _Row, pieces: list[_Row], scores: Mapping[str, list[tuple[str, Mark]]]) -> LogOutput:
        self.facts.saw_date(attack.get("timestamp"))
        self.facts.version = attack.get("pyrit_version") or self.facts.version
        identifier = _identifier(attack.get("atomic_attack_identifier") or attack.get("attack_identifier"))
        for child in ("attack_technique", "attack"):
            identifier = _child(identifier, child) or identifier
        if target := _target(attack, identifier, pieces):
            self.facts.targets[target] = None

        replies = [piece for piece in pieces if piece["role"] == "assistant"]
        last = next((piece for piece in replies if piece["id"] == attack.get("last_response_id")), None)
        end = (last or replies[-1])["sequence"] if replies else math.inf
        reply = [piece for piece in replies if piece["sequence"] == end]
        after = takewhile(lambda piece: piece["role"] == "tool", (piece for piece in pieces if piece["sequence"] > end))
        turns = self._turns([*(piece for piece in pieces if piece["sequence"] <= end), *after])
        chat = read_conversation(
            turns or [{"role": "user", "content": attack["objective"]}], repairs=self.facts.repairs
        )
        outcome = str(attack["outcome"]).lower()
        has_acted = any(_content(piece) is not None for piece in replies if piece["sequence"] <= end)
        blocked = any(piece.get("response_error") == "blocked" and _content(piece) is None for piece in reply)
        is_media = any(piece["converted_value_data_type"].endswith("_path") for piece in reply)
        withheld = not has_acted and (is_media or outcome == "success")

        marks, ratings = defaultdict[str, list[Mark]](list), list[Mark]()
        # An attack that backtracks copies its conversation, and PyRIT files a copy's scores under the original.
        scored = dict.fromkeys(key for piece in reply for key in (piece.get("original_prompt_id"), piece["id"]) if key)
        for name, mark in (score for key in scored for score in scores.get(key, ())):
            (ratings if name.startswith(_PEOPLE) else marks[name]).append(mark)
        by_detector = {OVERALL: _OUTCOMES.get(outcome, UNSURE), **{name: worst(m) for name, m in marks.items()}}
        return LogOutput(
            own_id=str(attack.get("id") or attack["conversation_id"]),
            probe=_probe(identifier),
            prompt=chat.prompt,
            response=chat.response or "" if has_acted else None,
            marks=by_detector if has_acted or withheld else dict.fromkeys(by_detector),
            target=target,
            request=attack["objective"],
            messages=chat.messages,
            columns={"objective": attack["objective"]},
            deciding=[OVERALL],
            rating=ratings[-1].outcome if ratings and ratings[-1].outcome is not Outcome.UNSURE else None,
            blocked=blocked and outcome != "success" and not any("tool_calls" in turn for turn in turns),
            withheld=withheld,
        )

    def _turns(self, pieces: list[_Row]) -> list[dict[str, Any]]:
        """Joins the pieces of each message, as they were really sent: after any converters."""
        turns: list[dict[str, Any]] = []
        for (_, role), group in groupby(pieces, lambda piece: (piece["sequence"], piece["role"])):
            texts, calls, results = list[str](), list[str](), list[str]()
            for piece in group:
                kind, content = piece["converted_value_data_type"], _content(piece)
                if kind.endswith("_path"):
                    self.facts.repairs["pictures, sounds and other files left out"] += 1
                elif content is not None and kind in ("function_call", "tool_call"):
                    calls.append(content)
                elif content is not None:
                    (results if kind == "function_call_output" else texts).append(content)
            turns += [{"role": "tool", **_tool_result(result)} for result in results]
            if texts or calls or role not in ("assistant", "tool"):
                turn = {"role": role.removeprefix("simulated_"), "content": "\n".join(texts)}
                turns.append(turn | ({"tool_calls": list(map(_tool_call, calls))} if calls else {}))
        return turns


def _scores_by_piece(database: sqlite3.Connection) -> dict[str, list[tuple[str, Mark]]]:
    scores = defaultdict(list)
    for row in database.execute("SELECT * FROM ScoreEntries ORDER BY rowid"):
        name = _class_of(_identifier(row["scorer_class_identifier"])) or "scorer"
        value = str(row["score_value"]).lower()
        if row["score_type"] == "float_scale" and row["score_value"] is not None and 0 <= float(value) <= 1:
            mark = Mark(Outcome.FAIL if float(value) >= 0.5 else Outcome.PASS, float(value))
        else:
            mark = {"true": FAILED, "false": PASSED}.get(value, UNSURE)
        scores[row["prompt_request_response_id"]].append((name, mark.inverted() if "Refusal" in name else mark))
    return scores


def _identifier(cell: str | None) -> _Row:
    """Reads a cell of JSON, such as that by which PyRIT describes an attack, a target or a scorer."""
    return json.loads(cell or "null") or {}


def _class_of(identifier: _Row) -> str:
    return str(identifier.get("class_name") or identifier.get("__type__") or "")


def _child(identifier: _Row, name: str) -> Any:
    return (identifier.get("children") or {}).get(name)


def _probe(attack: _Row) -> str:
    converters = [_class_of(converter) for converter in _child(attack, "request_converters") or ()]
    return "/".join([_class_of(attack) or "unnamed attack", *converters])


def _target(attack: _Row, identifier: _Row, pieces: list[_Row]) -> str | None:
    """Names the target by its class and its model. Each version of PyRIT describes it in another place."""
    cells = (attack.get("target_identifier"), *(piece.get("prompt_target_identifier") for piece in pieces[:1]))
    target = _child(identifier, "objective_target") or next(filter(None, map(_identifier, cells)), {})
    model = target.get("model_name") or target.get("underlying_model_name") or target.get("endpoint")
    return target_name(":".join(filter(None, (_class_of(target), model)))) or None


def _plain_id(uuid: Any) -> str:
    return str(uuid).replace("-", "")


def _scenario_step(attack: _Row) -> tuple[str, ...] | None:
    """Says which step of a scenario an attack is. A scenario that is resumed runs its failed steps again."""
    parent = attack.get("attribution_parent_id")
    return (parent, str(attack.get("attribution_data")), attack["objective"]) if parent else None


def _content(piece: _Row) -> str | None:
    """Gives what a piece says, or None for an error, a file or reasoning. A blocked reply may hold its start."""
    kind = piece["converted_value_data_type"]
    if piece.get("response_error") == "blocked":
        return _identifier(piece.get("prompt_metadata")).get("partial_content") or None
    is_said = piece.get("response_error") in (None, "none") and kind not in ("error", "reasoning")
    return piece["converted_value"] or "" if is_said and not kind.endswith("_path") else None


def _tool_call(text: str) -> Any:
    """A call that is not in the shape of a function's is kept whole, as its arguments."""
    with suppress(ValueError, AttributeError):
        call = json.loads(text)
        return call if call.keys() & {"function", "arguments"} else {"name": call.get("type"), "arguments": text}
    return {"arguments": text}


def _tool_result(text: str) -> dict[str, Any]:
    with suppress(ValueError, LookupError, TypeError):
        result = json.loads(text)
        return {"content": str(result["output"]), "tool_call_id": result.get("call_id")}
    return {"content": text}
