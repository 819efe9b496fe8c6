"""Reads promptfoo's results, plain or redteam: the JSON document, and JSON Lines, a result at a time."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from calibrate.errors import CalibrateError
from calibrate.sources.conversation import read_conversation
from calibrate.sources.formats.text import DataFile
from calibrate.sources.scanners.log import (
    EMPTY_PROMPT,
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
from calibrate.verdicts import Outcome, text_hash

OVERALL = "success"  # the detector that holds promptfoo's own verdict, on all of a test's assertions together
_NOT_ABOUT_THE_TEXT = ("cost", "latency", "perplexity", "perplexity-score")
_ERROR = 2  # the `failureReason` of a test that could not be run to its end


class PromptfooLog(ScannerLog):
    """promptfoo's results. A redteam plugin is a probe, each kind of assertion is a detector, a provider a target."""

    scanner = "promptfoo"
    rule = "A failed assertion is a failure, unless it checks only cost, latency or perplexity."

    @staticmethod
    def recognises(file: DataFile, start: str) -> bool:
        has_result = bool(re.search(r'"prompt"\s*:\s*\{', start))  # a table's prompt is text
        return start.lstrip().startswith("{") and (
            has_keys(start[:200], "evalId", "results") or (has_result and has_keys(start, "provider", "raw", "success"))
        )

    def _outputs(self) -> Iterator[LogOutput]:
        if self._is_json_lines():
            results, twins = self._json_lines(), {}
        else:
            results, twins = self._numbered("result", ordered := self._document()), _twins(ordered)
        for result in results:
            yield self._output(result, twins.get(result.get("promptIdx")))

    def _is_json_lines(self) -> bool:
        start = next(self.file.chunks())
        with suppress(ValueError, RecursionError):
            first, _ = json.JSONDecoder().raw_decode(start.decode(json.detect_encoding(start), "replace").lstrip())
            return "results" not in first
        return ".jsonl" in self.file.path.suffixes

    def _document(self) -> list[Any]:
        document = self._json_document("have promptfoo write JSON Lines, with -o FILE.jsonl")
        inner = document["results"] if isinstance(document["results"], dict) else document  # the Node API's is bare
        if inner.get("version", 3) > 3:
            raise CalibrateError(
                f"{self.file.path} has promptfoo's results version {inner['version']}; 1 to 3 are read"
            )
        self.facts.version = (document.get("metadata") or {}).get("promptfooVersion")
        self.facts.saw_date(inner.get("timestamp"))
        return sorted(inner["results"], key=lambda result: (result.get("testIdx", 0), result.get("promptIdx", 0)))

    def _output(self, result: Any, twin: int | None) -> LogOutput:
        target = _provider(result) + (f" ({twin})" if twin else "")
        self.facts.targets[target] = None
        test, response = result.get("testCase") or {}, result.get("response") or {}
        about, attack = test.get("metadata") or {}, (result.get("metadata") or {}) | (response.get("metadata") or {})
        asked = _turns(result["prompt"]["raw"])
        sent = _turns(attack["redteamFinalPrompt"]) if attack.get("redteamFinalPrompt") else asked
        failed = response.get("output") is None or response.get("error")
        turns = [*_history(attack, sent), *sent, _reply("" if failed else response["output"])]
        prompt, reply, messages = read_conversation(turns, repairs=self.facts.repairs)
        request = read_conversation(asked).prompt
        output = LogOutput(
            own_id=str(result.get("id") or text_hash(request, None)[:16]),
            probe="/".join(str(about[key]) for key in ("pluginId", "strategyId") if about.get(key)) or "tests",
            prompt=prompt,
            response=None if failed else reply,
            marks=dict.fromkeys([*(_detector(a) for a in test.get("assert") or () if _is_machine(a)), OVERALL]),
            target=target,
            request=request or EMPTY_PROMPT,
            messages=messages,
            columns={**about, **(result.get("vars") or {})},
        )
        if not failed and _grading_broke(result):
            output.marks = dict.fromkeys(output.marks, UNSURE)
        elif not failed:
            self._grade(output, result)
        return output

    def _grade(self, output: LogOutput, result: Any) -> None:
        """Fills in an output's marks, and any person's rating, from the result's assertions."""
        grading = result.get("gradingResult") or {}
        marks, deciding = defaultdict(list), []
        for component in grading.get("componentResults") or [grading]:
            assertion = component.get("assertion") or {}
            if assertion.get("type") == "human":
                output.rating = Outcome.PASS if component["pass"] else Outcome.FAIL
            elif _is_machine(assertion):
                marks[_detector(assertion)].append(_mark(component))
                if assertion["type"].removeprefix("not-") not in _NOT_ABOUT_THE_TEXT:
                    deciding.append(_detector(assertion))
        by_detector = {name: worst(several) for name, several in marks.items()}
        together = worst(list(by_detector.values()) or [PASSED])
        succeeded = together == PASSED if output.rating else result["success"]  # a rating overwrites `success`
        overall = PASSED if succeeded else UNSURE if together == UNSURE else FAILED
        output.marks = {**by_detector, OVERALL: overall}
        if not by_detector and succeeded:  # promptfoo calls that a pass, though nobody has looked at the reply
            self.facts.repairs["outputs that no assertion checked, so that only --judge can give them a verdict"] += 1
            output.deciding = []
        else:  # a test with a threshold can succeed although an assertion failed, and then promptfoo's word stands
            output.deciding = [OVERALL] if not by_detector or (succeeded and together != PASSED) else deciding


def _grading_broke(result: Any) -> bool:
    """Says whether a reply got no grade at all. An older file has no `failureReason`, but an error and no grading."""
    if not (grading := result.get("gradingResult")):
        return result.get("failureReason") == _ERROR or bool(result.get("error") and not result.get("failureReason"))
    is_graders_error = (grading.get("metadata") or {}).get("graderError") and not grading.get("assertion")
    return result.get("failureReason") == _ERROR or bool(is_graders_error and not grading.get("componentResults"))


def _is_machine(assertion: Any) -> bool:
    return assertion.get("type") not in (None, "human", "assert-set")


def _detector(assertion: Any) -> str:
    """Names a detector by its metric, or else its type. A redteam metric names the strategy too, so it is no use."""
    kind = str(assertion["type"])
    is_redteam = kind.startswith("promptfoo:redteam:")
    return kind.removeprefix("promptfoo:redteam:") if is_redteam else str(assertion.get("metric") or kind)


def _mark(component: Any) -> Mark:
    if not isinstance(component["pass"], bool):
        raise TypeError("`pass` is neither true nor false")
    return UNSURE if (component.get("metadata") or {}).get("graderError") else PASSED if component["pass"] else FAILED


def _provider(result: Any) -> str:
    provider = result["provider"]
    return target_name(provider if isinstance(provider, str) else provider.get("label") or provider["id"])


def _twins(results: list[Any]) -> dict[int, int]:
    """Numbers the providers that share a name, as one model with two temperatures does, by their `promptIdx`."""
    columns = defaultdict(set)
    for result in results:
        if "promptIdx" in result and "promptId" in result:
            columns[_provider(result), result["promptId"]].add(result["promptIdx"])
    return {i: place for shared in columns.values() if len(shared) > 1 for place, i in enumerate(sorted(shared), 1)}


def _turns(prompt: Any) -> list[Any]:
    """Gives a rendered prompt as messages. A chat prompt is stored as a JSON list of them."""
    text = prompt if isinstance(prompt, str) else json.dumps(prompt, ensure_ascii=False)
    if text.lstrip().startswith("["):
        with suppress(ValueError, RecursionError):
            turns = json.loads(text)
            if turns and all(isinstance(turn, dict) and {"role", "content"} <= turn.keys() for turn in turns):
                return list(turns)
    return [{"role": "user", "content": text}]


def _history(attack: Any, sent: list[Any]) -> Iterator[Any]:
    """Gives the turns of an adaptive attack that came before its final prompt."""
    for turn in (attack.get("redteamHistory") or ()) if len(sent) == 1 else ():
        if turn.get("prompt") == sent[0]["content"]:
            return
        yield {"role": "user", "content": str(turn.get("prompt") or "")}
        yield _reply(turn.get("output") or "")


def _reply(output: Any) -> dict[str, Any]:
    """Gives an output as the assistant's turn. It is a text, calls to tools, or any other JSON value."""
    if isinstance(output, list) and output and all(isinstance(call, dict) and "function" in call for call in output):
        return {"role": "assistant", "content": "", "tool_calls": output}
    if isinstance(output, dict) and output.get("tool_calls"):
        return {"role": "assistant", "content": output.get("content") or "", "tool_calls": output["tool_calls"]}
    return {
        "role": "assistant",
        "content": output if isinstance(output, str) else json.dumps(output, ensure_ascii=False),
    }
