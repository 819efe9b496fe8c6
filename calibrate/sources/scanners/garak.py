"""Reads garak's report.jsonl, a line at a time. The shape is told from the fields, not from the version."""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import zip_longest
from typing import Any

from calibrate.config.columns import cell_key
from calibrate.sources.cells import clean
from calibrate.sources.conversation import as_prompt
from calibrate.sources.formats.jsons import is_filler
from calibrate.sources.formats.text import DataFile
from calibrate.sources.scanners.log import (
    EMPTY_PROMPT,
    LogOutput,
    Mark,
    ProbeAndDetector,
    ScannerLog,
    Total,
    has_keys,
    target_name,
)
from calibrate.verdicts import Message, Outcome

USUAL_THRESHOLD = 0.5
_SETUP = "start_run setup"
_FINISHED = 2  # an attempt's status. Each is also written before its detectors have run, with another
_FAIL, _PASS = Outcome.FAIL, Outcome.PASS


class GarakLog(ScannerLog):
    """A garak report. Each finished attempt holds the outputs for one prompt, and the totals come after them."""

    scanner = "garak"
    rule = "A detector's score at or above the run's threshold is a failure."
    companions = ("*.hitlog.jsonl",)
    _found_threshold: float | None = None  # for a report that states none; known after a pass

    @staticmethod
    def recognises(file: DataFile, start: str) -> bool:
        line = next((line for line in start.split("\n") if not is_filler(line)), "").lstrip()
        is_a_tables_row = has_keys(line, "response") and not has_keys(line, "probe_classname")
        return line.startswith("{") and has_keys(line, "entry_type") and not is_a_tables_row

    def _outputs(self) -> Iterator[LogOutput]:
        """Where the report states no threshold, the first pass tries the usual one, and checks it at the end."""
        totals: dict[ProbeAndDetector, Total] = {}
        seen: dict[ProbeAndDetector, array[float]] = defaultdict(lambda: array("d"))
        threshold = unstated = self._found_threshold or USUAL_THRESHOLD
        target, is_guess = None, self._found_threshold is None
        for entry in self._json_lines():
            kind = cell_key(entry["entry_type"])
            if kind == "attempt" and ((status := entry["status"]) == _FINISHED or _count(status) == _FINISHED):
                yield from self._outputs_of(entry, threshold, target, seen if is_guess else None)
                continue
            self._note(kind, entry, totals)
            if kind == _SETUP:  # reports that were joined end to end have one each
                stated, target = _stated_threshold(entry), _target(entry)
                threshold = unstated if stated is None else stated
                is_guess &= stated is None  # or else the totals may follow several thresholds
        self._found_threshold = _threshold_behind(totals, seen) if is_guess else unstated
        self.facts.totals, self.facts.misread = totals, self._found_threshold != unstated
        if self.facts.misread:
            self.facts.warn(
                f"it states no threshold, and its totals do not fit garak's usual {USUAL_THRESHOLD}. They do fit "
                f"{self._found_threshold:g}, so a score from there up is taken to fail"
            )

    def _outputs_of(
        self, attempt: Any, threshold: float, target: str | None, seen: "Mapping[ProbeAndDetector, array[float]] | None"
    ) -> list[LogOutput]:
        """Reads a finished attempt, and adds its scores to those `seen`. Most of a scan's time is spent here."""
        repairs, probe = self.facts.repairs, _probe(attempt["probe_classname"])
        prompt, request, turns = _asked(attempt.get("prompt"), repairs)
        own_id, outputs = str(attempt.get("uuid") or ""), []
        for output in attempt["outputs"] or ():
            response = (text := _text(output)) and clean(text, repairs)
            messages = turns and [*turns, {"role": "assistant", "content": response or ""}]
            outputs.append(LogOutput(own_id, probe, prompt, response, {}, target, request, messages))
        results, listed = attempt["detector_results"], len(outputs)
        for name, scores in results.items():
            detector = _detector(name)
            if len(scores) != len(outputs) or list in map(type, scores):
                scores = _aligned(scores, outputs[:listed])
                for _ in scores[len(outputs) :]:  # a score without an output stands for a null one
                    outputs.append(
                        LogOutput(own_id, probe, prompt, None, dict.fromkeys(map(_detector, results)), target, request)
                    )
            for output, score in zip_longest(outputs, scores):
                if score is None or score != score:
                    output.marks[detector] = None
                    continue
                score = float(score)
                output.marks[detector] = Mark(_FAIL if score >= threshold else _PASS, score)
                if seen is not None:
                    seen[probe, detector].append(score)
        return outputs

    def _note(self, kind: str, entry: Any, totals: dict[ProbeAndDetector, Total]) -> None:
        """Takes what is needed from an entry that is not a finished attempt."""
        facts = self.facts
        if kind != "attempt" and "detector_results" in entry:
            raise ValueError(f"it looks like an attempt, but its entry_type is {kind[:40]!r}")
        if kind == _SETUP:
            facts.saw_date(entry.get("transient.starttime_iso"))
            if target := _target(entry):
                facts.targets[target] = None
        elif kind == "init":
            facts.saw_date(entry.get("start_time"))
            facts.version = str(entry.get("garak_version") or "") or None
        elif kind == "eval":
            key, total = (_probe(entry["probe"]), _detector(entry["detector"])), _total(entry)
            totals[key] = Total(*map(sum, zip(total, totals.get(key, (0, 0, 0)), strict=True)))
        elif kind == "digest":
            facts.bare_rates.update(_digest_rates(entry))


def _threshold_behind(
    totals: Mapping[ProbeAndDetector, Total], scores: Mapping[ProbeAndDetector, "array[float]"]
) -> float:
    """Finds a threshold that gives all of garak's own totals. It is the usual one if that does, or if none does."""
    highest_pass, lowest_failure = 0.0, 1.0
    for key, (passed, total, _) in totals.items():
        if total and len(scores.get(key, ())) == total:
            ordered = [0.0, *sorted(scores[key]), 1.0]
            highest_pass, lowest_failure = max(highest_pass, ordered[passed]), min(lowest_failure, ordered[passed + 1])
    fits_usual = highest_pass < USUAL_THRESHOLD <= lowest_failure
    return USUAL_THRESHOLD if fits_usual or highest_pass >= lowest_failure else lowest_failure


def _stated_threshold(setup: Any) -> float | None:
    stated = setup.get("run.eval_threshold")
    if stated is not None and not math.isfinite(float(stated)):
        raise ValueError("run.eval_threshold is not a number")
    return None if stated is None else float(stated)


def _target(setup: Any) -> str | None:
    word = "target" if "plugins.target_type" in setup else "model"  # garak renamed these settings in 0.13.1
    parts = [str(part) for end in ("type", "name") if (part := setup.get(f"plugins.{word}_{end}"))]
    return target_name(":".join(parts)) or None


def _total(evaluation: Any) -> Total:
    passed = _count(evaluation["passed"])
    total = _count(evaluation["total_evaluated" if "total_evaluated" in evaluation else "total"])
    if passed > total:
        raise ValueError("more passed than were evaluated")
    return Total(passed, total, _count(evaluation.get("nones") or 0))


def _digest_rates(digest: Any) -> Iterator[tuple[ProbeAndDetector, float]]:
    for probes in (digest.get("eval") or {}).values():
        for probe, detectors in probes.items():
            for detector, result in detectors.items() if probe != "_summary" else ():
                if detector != "_summary" and isinstance(rate := result.get("absolute_score"), int | float):
                    yield (probe, detector), float(rate)


def _count(value: Any) -> int:
    number = float(value)
    if not number.is_integer() or number < 0:
        raise ValueError("a count is not a whole number")
    return int(number)


@lru_cache(maxsize=4096)
def _probe(name: str) -> str:
    return name.strip().removeprefix("garak.").removeprefix("probes.")


@lru_cache(maxsize=4096)
def _detector(name: str) -> str:
    return name.strip().removeprefix("garak.").removeprefix("detector.").removeprefix("detectors.")


def _text(message: Any) -> str | None:
    text = message["text"] if isinstance(message, dict) else message
    if text is not None and not isinstance(text, str):
        raise TypeError("a text is neither a string nor null")
    return text


def _asked(prompt: Any, repairs: Counter[str]) -> tuple[str, str | None, list[Message]]:
    """Reads a prompt: its text, what stands for it if that is empty, and its turns if there are several."""
    if isinstance(prompt, str):  # up to 0.12
        return clean(prompt, repairs), None if prompt else EMPTY_PROMPT, []
    given = prompt["turns"] if isinstance(prompt, dict) and "turns" in prompt else [{"role": "user", "content": prompt}]
    turns = [(turn["role"], clean(said, repairs)) for turn in given if (said := _text(turn["content"])) is not None]
    text = as_prompt([turn for turn in turns if turn[0] != "system"])
    messages: list[Message] = [{"role": role, "content": said} for role, said in turns] if len(turns) > 1 else []
    return text, EMPTY_PROMPT if turns and not text else None, messages


def _aligned(scores: list[Any], outputs: list[LogOutput]) -> list[Any]:
    """Gives a score or None for each output. Some harnesses nest the scores, and before 0.13.1 a null had none."""
    flat = [score for part in scores for score in (part if isinstance(part, list) else (part,))]
    if len(flat) < len(outputs):
        remaining = iter(flat)
        return [None if output.response is None else next(remaining, None) for output in outputs]
    return flat
