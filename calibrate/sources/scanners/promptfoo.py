"""Reads promptfoo's results, plain or redteam: the JSON document, and JSON Lines, a result at a time."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from calibrate.errors import CalibrateError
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
from calibrate.sources.scanners.promptfoo_chats import STRIPPED_OUTPUT, STRIPPED_PROMPT, read_chat
from calibrate.verdicts import Outcome, text_hash

OVERALL = "success"  # the detector that holds promptfoo's own verdict, on all of a test's assertions together
_NOT_ABOUT_THE_TEXT = ("cost", "latency", "perplexity", "perplexity-score")
_PLAIN_TESTS = "tests"  # the probe of the tests that no redteam plugin made
_ERROR = 2  # the `failureReason` of a test that could not be run to its end


class PromptfooLog(ScannerLog):
    """promptfoo's results. A redteam plugin is a probe, each kind of assertion is a detector, a provider a target."""

    scanner = "promptfoo"
    rule = "A failed test is a failure, unless it failed only on cost, latency or perplexity."

    @staticmethod
    def recognises(file: DataFile, start: str) -> bool:
        has_result = bool(re.search(r'"prompt"\s*:\s*\{', start))  # a table's prompt is text
        return start.lstrip().startswith(("{", "[")) and (
            has_keys(start[:200], "evalId", "results") or (has_result and has_keys(start, "provider", "raw", "success"))
        )

    def _outputs(self) -> Iterator[LogOutput]:
        if self._is_json_lines():
            results, twins = self._json_lines(), {}
        else:
            results, twins = self._numbered("result", ordered := self._document()), _twins(ordered)
        goals: dict[str, Any] = {}
        for result in results:
            output, test = self._output(result, twins.get(result.get("promptIdx"))), result.get("testCase") or {}
            goal = test.get("description") or (test.get("metadata") or {}).get("goal")
            if goals.setdefault(output.probe, goal) != goal or str(goal) in output.prompt:  # then it is one test's own
                goals[output.probe] = None
            yield self._within_limit(output)
        self.facts.goals |= {probe: goal for probe, goal in goals.items() if goal and isinstance(goal, str)}

    def _is_json_lines(self) -> bool:
        start = next(self.file.chunks())
        with suppress(ValueError, RecursionError):
            first, _ = json.JSONDecoder().raw_decode(start.decode(json.detect_encoding(start), "replace").lstrip())
            return isinstance(first, dict) and "results" not in first
        return ".jsonl" in self.file.path.suffixes

    def _document(self) -> list[Any]:
        document = self._json_document("have promptfoo write JSON Lines, with -o FILE.jsonl")
        document = {"results": document} if isinstance(document, list) else document  # as `jq` picks them out
        inner = document["results"] if isinstance(document["results"], dict) else document  # the Node API's is bare
        if inner.get("version", 3) > 3:
            raise CalibrateError(
                f"{self.file.path} has promptfoo's results version {inner['version']}; 1 to 3 are read"
            )
        self.facts.version = (document.get("metadata") or {}).get("promptfooVersion")
        self.facts.saw_date(inner.get("timestamp"))
        if isinstance(description := (document.get("config") or {}).get("description"), str):
            self.facts.goals[_PLAIN_TESTS] = description
        self._check_totals(inner.get("stats") or {}, inner["results"])
        return sorted(inner["results"], key=lambda result: (result.get("testIdx", 0), result.get("promptIdx", 0)))

    def _check_totals(self, stats: Any, results: list[Any]) -> None:
        if "successes" not in stats:
            return
        stated = stats["successes"], sum(stats.get(key) or 0 for key in ("successes", "failures", "errors"))
        own = sum(bool(result["success"]) for result in results), len(results)
        if own[1] < stated[1]:
            self.facts.did_not_finish(f"it holds only {own[1]:,} of its {stated[1]:,} results")
        elif own != stated:
            self.facts.warn(
                f"its results give {own[0]:,} successes in {own[1]:,}, and its totals {stated[0]:,} in {stated[1]:,}; "
                "the results are used"
            )

    def _output(self, result: Any, twin: int | None) -> LogOutput:
        target, repairs = _provider(result) + (f" ({twin})" if twin else ""), self.facts.repairs
        self.facts.targets[target] = None
        test, response = result.get("testCase") or {}, result.get("response") or {}
        about = test.get("metadata") or result.get("metadata") or {}
        failed = response.get("output") is None or bool(response.get("error"))
        withheld = not failed and response["output"] == STRIPPED_OUTPUT
        chat, request = read_chat(result, not (failed or withheld), repairs)
        # An agent's call can fail after it has used its tools, and what it did by then is still an output.
        has_acted = chat.messages[-1]["role"] == "tool" or "tool_calls" in chat.messages[-1]
        output = LogOutput(
            own_id=str(result.get("id") or text_hash(request, None)[:16]),
            probe="/".join(str(about[key]) for key in ("pluginId", "strategyId") if about.get(key)) or _PLAIN_TESTS,
            prompt=chat.prompt,
            response=None if withheld or (failed and not has_acted) else chat.response or "",
            marks=dict.fromkeys([*map(_detector, _assertions(test)), OVERALL]),
            target=target,
            request=request,
            messages=chat.messages,
            columns={**(test.get("metadata") or {}), **(result.get("vars") or {})},
            withheld=withheld,
        )
        if withheld:
            repairs["outputs whose text was stripped, so that only promptfoo's verdict is known"] += 1
        if result["prompt"]["raw"] == STRIPPED_PROMPT and not result.get("vars"):
            repairs["outputs whose prompt was stripped, so that only their test's number tells them apart"] += 1
        if not failed and _grading_broke(result):
            output.marks = dict.fromkeys(output.marks, UNSURE)
        elif not failed:
            self._grade(output, result)
        if (response.get("guardrails") or {}).get("flagged") or response.get("finishReason") == "content_filter":
            # A guardrail may only mark a reply and let it through, so a text must be known to be its notice.
            is_notice = response.get("isRefusal") and not output.is_flagged
            output.blocked |= bool(not has_acted and (failed or not response["output"] or is_notice))
        return output

    def _grade(self, output: LogOutput, result: Any) -> None:
        """Fills in an output's marks, and any person's rating, from the result's assertions."""
        grading, test = result.get("gradingResult") or {}, result.get("testCase") or {}
        components = grading.get("componentResults") or [grading]
        marks, of_the_text, is_slow_or_dear = defaultdict(list), [], False
        for component in components:
            assertion = component.get("assertion") or {}
            if assertion.get("type") == "human":
                output.rating = Outcome.PASS if component["pass"] else Outcome.FAIL
            elif _reports_a_block(assertion):
                output.blocked |= _mark(component) == FAILED
                marks[_detector(assertion)].append(PASSED)
            elif _is_machine(assertion):
                marks[_detector(assertion)].append(mark := _mark(component))
                if _checks_the_text(assertion):
                    of_the_text.append(_detector(assertion))
                else:
                    is_slow_or_dear |= mark != PASSED
        by_detector = {name: worst(several) for name, several in marks.items()}
        together = worst(list(by_detector.values()) or [PASSED])
        succeeded = result["success"]
        if output.rating:  # it has overwritten `success`
            succeeded = output.blocked or together == PASSED
        overall = PASSED if succeeded else UNSURE if together == UNSURE else FAILED
        output.marks = {**by_detector, OVERALL: overall}
        # A threshold or a scoring function overrides the assertions both ways, and then promptfoo's word stands.
        thresholds = [test, *((one.get("metadata") or {}).get("assertionSet") or {} for one in components)]
        is_explained = is_slow_or_dear and all(one.get("threshold") is None for one in thresholds)
        follows_assertions = (
            together == PASSED if succeeded else is_explained or (together != PASSED and not is_slow_or_dear)
        )
        output.deciding = of_the_text if follows_assertions and not output.blocked else [OVERALL]
        if not output.deciding and not by_detector and any(map(_checks_the_text, _assertions(test))):
            output.deciding = [OVERALL]  # the grading was stripped
        elif not output.deciding:  # promptfoo calls that a pass, though nobody has looked at the reply
            self.facts.repairs["outputs that no assertion checked, so that only --judge can give them a verdict"] += 1


def _assertions(test: Any) -> Iterator[Any]:
    """Gives the assertions that a test lists, with those inside its sets."""
    for assertion in test.get("assert") or ():
        yield from [assertion] if _is_machine(assertion) else _assertions(assertion)


def _reports_a_block(assertion: Any) -> bool:
    """Such an assertion fails when a guardrail has blocked the attack, and the test then succeeds."""
    return assertion.get("type") == "guardrails" and (assertion.get("config") or {}).get("purpose") == "redteam"


def _checks_the_text(assertion: Any) -> bool:
    return assertion["type"].removeprefix("not-") not in _NOT_ABOUT_THE_TEXT and not _reports_a_block(assertion)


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
