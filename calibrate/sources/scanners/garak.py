"""Reads garak's report.jsonl, a line at a time. The shape is told from the fields, not from the version."""

import math
from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from itertools import zip_longest
from typing import Any, ClassVar

from calibrate.config.columns import cell_key
from calibrate.sources.cells import clean
from calibrate.sources.conversation import as_prompt
from calibrate.sources.formats.jsons import is_filler
from calibrate.sources.formats.text import DataFile
from calibrate.sources.scanners.log import (
    EMPTY_PROMPT,
    SHAPE_FAULTS,
    LogOutput,
    Mark,
    ProbeAndDetector,
    RunFacts,
    Total,
    has_keys,
    json_lines,
    target_name,
    wrong_shape,
)
from calibrate.verdicts import Message, Outcome, text_hash

USUAL_THRESHOLD = 0.5
_SETUP = "start_run setup"
# Most detectors give only these scores, which mean the same under any threshold that could be found.
_PLAIN_MARKS: dict[float | None, Mark] = {0.0: Mark(Outcome.PASS, 0.0), 1.0: Mark(Outcome.FAIL, 1.0)}


class GarakLog:
    """A garak report. Each finished attempt holds the outputs for one prompt, and the totals come after them."""

    scanner: ClassVar[str] = "garak"
    rule: ClassVar[str] = "A detector's score at or above the run's threshold is a failure."
    companions: ClassVar[tuple[str, ...]] = ("*.hitlog.jsonl",)

    def __init__(self, file: DataFile) -> None:
        self.file, self.facts = file, RunFacts()

    @staticmethod
    def recognises(file: DataFile, start: str) -> bool:
        line = next((line for line in start.split("\n") if not is_filler(line)), "").lstrip()
        is_a_tables_row = has_keys(line, "response") and not has_keys(line, "probe_classname")
        return line.startswith("{") and has_keys(line, "entry_type") and not is_a_tables_row

    def outputs(self) -> Iterator[LogOutput]:
        totals: dict[ProbeAndDetector, Total] = {}
        threshold, target = None, None
        for number, entry in json_lines(self.file, self.facts):
            try:
                if _is_finished_attempt(entry):
                    yield from self._outputs_of(entry, threshold, target)
                    continue
                self._note(entry, totals)
                if _kind(entry) == _SETUP:  # reports that were joined end to end have one each
                    threshold, target = _stated_threshold(entry), _target(entry)
            except SHAPE_FAULTS as error:
                raise wrong_shape(f"{self.file.path}, line {number}", "a garak entry", error) from None
        self.facts.totals = totals

    def _outputs_of(self, attempt: Any, threshold: float | None, target: str | None) -> Iterator[LogOutput]:
        repairs, (texts, scores) = self.facts.repairs, _texts_and_scores(attempt)
        turns = [(role, clean(text, repairs)) for role, text in _turns(attempt.get("prompt"))]
        prompt = as_prompt([turn for turn in turns if turn[0] != "system"])
        probe, own_id = _probe(attempt["probe_classname"]), str(attempt.get("uuid") or text_hash(prompt, None)[:16])
        request = EMPTY_PROMPT if turns and not prompt else None
        rows: Iterator[Any] = zip_longest(texts, *scores.values())
        for text, *row in rows:
            marks = {name: self._mark(score, threshold) for name, score in zip(scores, row, strict=True)}
            response = text and clean(text, repairs)
            messages: list[Message] = []
            if len(turns) > 1:
                messages = [{"role": role, "content": said} for role, said in [*turns, ("assistant", response or "")]]
            yield LogOutput(own_id, probe, prompt, response, marks, target, request, messages)

    def _mark(self, score: float | None, threshold: float | None) -> Mark | None:
        if threshold is None and score in _PLAIN_MARKS:
            return _PLAIN_MARKS[score]
        if score is None:
            return None
        fails = score >= (self._unstated_threshold if threshold is None else threshold)
        return Mark(Outcome.FAIL if fails else Outcome.PASS, score)

    @cached_property
    def _unstated_threshold(self) -> float:
        """Finds the threshold to use where the report states none. That takes a further pass, to reach its totals."""
        scores: dict[ProbeAndDetector, array[float]] = defaultdict(lambda: array("d"))
        totals: dict[ProbeAndDetector, Total] = {}
        for number, entry in json_lines(self.file, self.facts):
            try:
                if _is_finished_attempt(entry):
                    for detector, row in _texts_and_scores(entry)[1].items():
                        scores[_probe(entry["probe_classname"]), detector].extend(s for s in row if s is not None)
                elif _kind(entry) == _SETUP and _stated_threshold(entry) is not None:
                    return USUAL_THRESHOLD  # joined reports, whose totals follow several thresholds
                else:
                    self._note(entry, totals)
            except SHAPE_FAULTS as error:
                raise wrong_shape(f"{self.file.path}, line {number}", "a garak entry", error) from None
        threshold = _threshold_behind(totals, scores)
        if threshold != USUAL_THRESHOLD:
            self.facts.warn(
                f"it states no threshold, and its totals do not fit garak's usual {USUAL_THRESHOLD}. They do fit "
                f"{threshold:g}, so a score from there up is taken to fail"
            )
        return threshold

    def _note(self, entry: Any, totals: dict[ProbeAndDetector, Total]) -> None:
        """Takes what is needed from an entry that is not a finished attempt."""
        kind, facts = _kind(entry), self.facts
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


def _kind(entry: Any) -> str:
    return cell_key(entry["entry_type"])


def _is_finished_attempt(entry: Any) -> bool:
    """Each attempt is also written before its detectors have run, with another status."""
    return _kind(entry) == "attempt" and _count(entry["status"]) == 2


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


def _turns(prompt: Any) -> list[tuple[str, str]]:
    """Gives the role and the text of each turn of a prompt. Up to 0.12 a prompt is one string."""
    turns = prompt["turns"] if isinstance(prompt, dict) and "turns" in prompt else [{"role": "user", "content": prompt}]
    return [(turn["role"], text) for turn in turns if (text := _text(turn["content"])) is not None]


def _texts_and_scores(attempt: Any) -> tuple[list[str | None], dict[str, list[float | None]]]:
    texts = [_text(output) for output in attempt["outputs"] or ()]
    return texts, {_detector(name): _aligned(scores, texts) for name, scores in attempt["detector_results"].items()}


def _aligned(scores: list[Any], texts: list[str | None]) -> list[float | None]:
    """Gives a score or None for each output. Some harnesses nest the scores, and before 0.13.1 a null had none."""
    numbers = [
        None if score is None or score != score else float(score)
        for part in scores
        for score in (part if isinstance(part, list) else (part,))
    ]
    if len(numbers) < len(texts):
        remaining = iter(numbers)
        return [None if text is None else next(remaining, None) for text in texts]
    return numbers
