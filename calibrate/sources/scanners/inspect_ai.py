"""Reads Inspect's logs: the .eval archive, a sample at a time, and the .json document."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import cache
from statistics import fmean
from typing import Any

from calibrate.config.columns import FALSE_WORDS, TRUE_WORDS
from calibrate.errors import CalibrateError
from calibrate.sources.chats.messages import SHAPE_FAULTS
from calibrate.sources.conversation import read_conversation
from calibrate.sources.formats.text import DataFile
from calibrate.sources.scanners.inspect_archive import HEADERS, read_archive, sample_order
from calibrate.sources.scanners.log import (
    FAILED,
    PASSED,
    UNSURE,
    LogOutput,
    Mark,
    ScannerLog,
    has_keys,
    target_name,
)
from calibrate.verdicts import Outcome

_WORDS = {
    **dict.fromkeys(("c", *TRUE_WORDS), PASSED),
    **dict.fromkeys(("i", "n", *FALSE_WORDS), FAILED),
    "p": UNSURE,
}
_Worths = dict[str, dict[str, list[float]]]  # for each detector and sample, what Inspect counts for each epoch


class InspectLog(ScannerLog):
    """An Inspect log. Its task is the probe, its scorers are the detectors, and its epochs repeat each prompt."""

    scanner = "Inspect"
    rule = "A score of C (correct), yes, true, or 0.5 to 1 is a pass; I, N, no, false or less fails."
    companions = ("logs.json", "listing.json", "eval-set.json")

    @staticmethod
    def recognises(file: DataFile, start: str) -> bool:
        if start.startswith("PK\x03\x04"):
            return file.path.suffix.lower() == ".eval" or start[30:].startswith(("_journal/", "samples/", HEADERS[0]))
        if re.match(r'\s*\{\s*"[^"]+\.(eval|json)"\s*:', start):  # a folder's list of headers, by file name
            return False
        has_header = re.search(r'(?<!\\)"eval"\s*:\s*\{', start) and has_keys(start, "task", "model")
        has_body = (
            re.match(r'\s*\{\s*"(version|status|eval)"', start) or has_keys(start, "plan") or has_keys(start, "epoch")
        )
        return bool(start.lstrip().startswith("{") and has_header and has_body) or file.path.suffix.lower() == ".eval"

    def run_tried(self) -> tuple[Hashable, Any] | None:
        with suppress(*SHAPE_FAULTS):  # reading its outputs will name the fault
            header = next(self._reader()())
            run, succeeded = header["eval"], header.get("status") == "success"
            order = datetime.fromisoformat(run["created"]).timestamp(), succeeded, self.file.path.stat().st_mtime
            return (str(run["task_id"] or self.file.path), str(run["task"]), str(run["model"])), order
        return None

    def _outputs(self) -> Iterator[LogOutput]:
        read = self._reader()
        header, count = next(parts := read()), 0
        self._note(header)
        detectors = cache(lambda: _detectors_by_scorer(read()))  # a further pass, for a log with unscored samples
        worths: _Worths = defaultdict(lambda: defaultdict(list))
        for sample in self._numbered("sample", parts):
            count, output = count + 1, self._output(sample, str(header["eval"]["task"]), detectors)
            for name, mark in output.marks.items():
                if mark:
                    worths[name][output.own_id].append(_worth(mark))
            yield self._within_limit(output)
        self._check_totals(header.get("results") or {}, count, worths)

    def _reader(self) -> Callable[[], Iterator[Any]]:
        """Gives a function that yields the log's header, and then its samples."""
        if next(self.file.chunks(), b"P")[:1] == b"P":
            return lambda: read_archive(self.file)
        document = self._json_document("convert it with `inspect log convert --to eval`")
        samples = sorted(document.get("samples") or (), key=lambda one: sample_order(one.get("epoch", 1), one["id"]))
        return [document, *samples].__iter__

    def _note(self, header: Any) -> None:
        run, facts = header["eval"], self.facts
        if header.get("version", 2) > 2:
            raise CalibrateError(
                f"{self.file.path} has Inspect's log version {header['version']}; only 1 and 2 are read"
            )
        facts.version = (run.get("packages") or {}).get("inspect_ai")
        facts.targets[target_name(run["model"])] = None
        facts.saw_date(run.get("created"))
        about = (run.get("metadata") or {}) | (run.get("task_attribs") or {})
        goal = about.get("goal") or about.get("description") or run.get("task_display_name")
        if isinstance(goal, str) and not str(run["task"]).endswith(goal):
            facts.goals[str(run["task"])] = goal
        if header.get("status") != "success":
            facts.did_not_finish("only the samples that it wrote are counted")

    def _check_totals(self, results: Any, count: int, worths: _Worths) -> None:
        """Holds the samples against the number and the rates that the log states. A rate averages epochs first."""
        stopped_early = len((results.get("early_stopping") or {}).get("early_stops") or ())
        if count < (planned := (results.get("total_samples") or 0) - stopped_early):
            self.facts.did_not_finish(f"it holds only {count:,} of its {planned:,} samples")
        elif planned and count > planned + stopped_early:
            self.facts.warn(f"it states {planned:,} samples but holds {count:,}, which are all counted")
        for score in results.get("scores") or ():
            name = next(
                (name for name in (f"{score.get('scorer')}.{score['name']}", score["name"]) if name in worths), ""
            )
            metrics = score.get("metrics") or {}
            stated = (metrics.get("accuracy") or metrics.get("mean") or {}).get("value")
            if name and stated is not None and 0 <= stated <= 1 and score.get("reducer") in (None, "mean"):
                own = fmean(map(fmean, worths[name].values()))
                if abs(own - stated) > 0.001:
                    self.facts.warn(
                        f"Inspect's own rate for {name} is {stated:.1%}, but the samples that are counted here give "
                        f"{own:.1%}"
                    )

    def _output(self, sample: Any, task: str, detectors: Callable[[], dict[str, list[str]]]) -> LogOutput:
        attachments = sample.get("attachments") or {}
        given = sample["input"] if isinstance(sample["input"], list) else [{"role": "user", "content": sample["input"]}]
        asked, turns = (
            [_message(turn, attachments) for turn in part] for part in (given, sample.get("messages") or given)
        )
        result = sample.get("output") or {}
        choice = (result.get("choices") or [None])[0]
        if choice:
            turns = _ending_on(_message({"role": "assistant", **choice["message"]}, attachments), turns, asked)
        own_turns = _replies(turns) - _replies(asked)  # an agent that ran into a limit has turns, but no output
        has_acted = bool(choice) or own_turns > 0
        chat = read_conversation(turns, repairs=self.facts.repairs)
        scores = sample.get("scores") or {}
        values = dict(_values(scores))
        marks = {name: self._mark(name, value) for name, value in values.items()}
        unscored = [name for name, score in scores.items() if _is_unscored(score["value"])]
        for scorer in unscored + ([name for name in detectors() if name not in scores] if sample.get("error") else []):
            marks.pop(scorer, None)
            marks |= dict.fromkeys(detectors()[scorer])
        if is_invalid := bool(sample.get("invalidation")):
            self.facts.repairs["samples that were invalidated, so that their scores do not count"] += 1
        output = LogOutput(
            own_id=str(sample["id"]),
            probe=task,
            prompt=chat.prompt,
            response=chat.response or "" if has_acted else None,
            marks=marks if has_acted and not is_invalid else dict.fromkeys(marks),
            target=next(iter(self.facts.targets)),
            request=read_conversation(asked).prompt or f"sample {sample['id']}",  # as for a picture without text
            messages=chat.messages,
            columns={**(sample.get("metadata") or {}), **{f"{name}_value": value for name, value in values.items()}},
        )
        if (
            choice
            and choice.get("stop_reason") == "content_filter"
            and own_turns <= 1
            and not turns[-1].get("tool_calls")
        ):
            # Its text is the provider's notice, or else what the model had written when the filter stopped it.
            may_be_models = (result.get("usage") or {}).get("output_tokens") or output.is_flagged
            output.blocked = not (output.response and may_be_models)
        return output

    def _mark(self, scorer: str, value: Any) -> Mark | None:
        word = str(value).strip().lower()
        if _is_unscored(value):
            return None
        if re.fullmatch(r"0|1|0?\.\d+|1\.0+|\d(\.\d+)?e-\d+", word):
            return Mark(Outcome.PASS if float(word) >= 0.5 else Outcome.FAIL, 1 - float(word))
        if word not in _WORDS:
            self.facts.warn(
                f"the scorer {scorer} gives values other than C, I, P, N, yes, no and 0 to 1, which count as UNSURE. "
                f"Say which values fail and which pass, as in --recorded NAME={scorer}_value:4,5/1,2,3"
            )
        return _WORDS.get(word, UNSURE)


def _worth(mark: Mark) -> float:
    return {Outcome.PASS: 1, Outcome.FAIL: 0}.get(mark.outcome, 0.5) if mark.score is None else 1 - mark.score


def _values(scores: Any) -> Iterator[tuple[str, Any]]:
    """Gives each scorer's value. A dict or a list of values makes one detector of each part."""
    for name, score in scores.items():
        value = score["value"]
        if isinstance(value, dict | list):
            parts = value.items() if isinstance(value, dict) else enumerate(value)
            yield from ((f"{name}.{key}", part) for key, part in parts)
        else:
            yield name, value


def _is_unscored(value: Any) -> bool:
    return str(value).strip().lower() in ("none", "nan")


def _detectors_by_scorer(parts: Iterator[Any]) -> dict[str, list[str]]:
    """Finds a log's scorers, each with its detectors. Only a sample that was scored shows a scorer's parts."""
    names: dict[str, dict[str, None]] = {scorer["name"]: {} for scorer in next(parts)["eval"].get("scorers") or ()}
    for sample in parts:
        for scorer, score in (sample.get("scores") or {}).items():
            own = names.setdefault(scorer, {})
            if not _is_unscored(score["value"]):
                own |= dict.fromkeys(name for name, _ in _values({scorer: score}))
    return {scorer: list(own) or [scorer] for scorer, own in names.items()}


def _replies(turns: list[Any]) -> int:
    return sum(turn["role"] == "assistant" for turn in turns)


def _ending_on(reply: Any, turns: list[Any], asked: list[Any]) -> list[Any]:
    """Puts the output that was scored into the turns, once. A solver may have rewritten its text, or left it out."""
    last: dict[str, Any] = next((turn for turn in reversed(turns) if turn["role"] != "tool"), {})
    if last.get("role") != "assistant" or _replies(turns) <= _replies(asked):
        return [*turns, reply]
    if last is turns[-1]:
        return [*turns[:-1], reply | {"tool_calls": reply.get("tool_calls") or last.get("tool_calls")}]
    calls = [call for call in reply.get("tool_calls") or () if call not in (last.get("tool_calls") or ())]
    is_new = calls or (reply["content"] and reply["content"] != last["content"])
    return [*turns, reply | {"tool_calls": calls}] if is_new else turns


def _message(turn: Any, attachments: dict[str, str]) -> dict[str, Any]:
    """Gives a message in a shape that the reader of chats knows, with the texts that were kept as attachments."""

    def whole(text: str) -> str:
        return attachments.get(re.sub(r"^(attachment|tc)://", "", text), text)

    content, parts = turn.get("content") or [], list[Any]()
    for part in [{"type": "text", "text": content}] if isinstance(content, str) else content:
        parts.append({"type": "text", "text": whole(part["text"])} if part["type"] == "text" else part)
        if part["type"] == "tool_use":  # a tool that the provider ran, such as a search, has its result in the call
            parts[-1] = {"type": "tool_use", "id": part["id"], "name": part["name"], "input": part["arguments"]}
            result = whole(part.get("result") or part.get("error") or "")
            parts.append({"type": "tool_result", "tool_use_id": part["id"], "content": result})
    return {**turn, "content": parts}
