"""Reads garak's report.jsonl, a line at a time. The shape is told from the fields, not from the version."""

import html
import math
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from calibrate.config.columns import cell_key
from calibrate.sources.formats.jsons import is_filler
from calibrate.sources.formats.text import DataFile
from calibrate.sources.scanners.garak_attempts import attempt_key, parse_attempt, read_attempt
from calibrate.sources.scanners.log import LogOutput, Mark, ProbeAndDetector, ScannerLog, Total, has_keys, target_name
from calibrate.verdicts import Outcome

USUAL_THRESHOLD = 0.5
_SETUP = "start_run setup"
_FINISHED = 2  # an attempt's status. Each is also written before its detectors have run, with another
# Half of a report is attempts that will be written again with their scores, so only their id and probe are read.
_STARTED = re.compile(
    rb'{"entry_type": "attempt", "uuid": "([\w-]++)", "seq": -?\d++, "status": 1, "probe_classname": "([\w.]++)"'
    rb".*}\n",
    re.DOTALL,
)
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
        facts, repairs = self.facts, self.facts.repairs
        self._totals, self._evaluated = dict[ProbeAndDetector, Total](), set[str]()
        surplus_nulls = Counter[ProbeAndDetector]()  # the totals count a skipped attempt once for each of its turns
        seen: dict[ProbeAndDetector, array[float]] = defaultdict(lambda: array("d"))
        threshold = unstated = self._found_threshold or USUAL_THRESHOLD
        target, is_guess, usual = None, self._found_threshold is None, _usual_marks(threshold)
        started, ended, goals = array("q"), array("q"), dict[str, Any]()
        for entry in self._json_lines(parse_attempt, _STARTED.match):
            if type(entry) is re.Match:
                started.append(hash((_probe(entry[2].decode()), entry[1].decode())))
                continue
            if (kind := entry["entry_type"]) != "attempt" and (kind := cell_key(kind)) != "attempt":
                self._note(kind, entry)
                if kind == _SETUP:  # reports that were joined end to end have one each
                    self._end_run(goals)
                    stated, target = _stated_threshold(entry), _target(entry)
                    threshold = unstated if stated is None else stated
                    usual = _usual_marks(threshold)
                    is_guess &= stated is None  # or else the totals may follow several thresholds
                continue
            probe = _probe(entry["probe_classname"])
            if (status := entry["status"]) != _FINISHED and _count(status) != _FINISHED:
                started.append(attempt_key(entry, probe))
                continue
            if goals.setdefault(probe, goal := entry.get("goal")) != goal:  # then it may quote an attempt's prompt
                goals[probe] = None
            ended.append(attempt_key(entry, probe))
            outputs, results = read_attempt(entry, probe, target, repairs)
            for name, scores in results.items():
                detector = _detector(name)
                for place, score in enumerate(scores):
                    mark = outputs[place].marks[detector] = usual.get(score) or _mark(score, threshold)
                    if is_guess and mark:
                        seen[probe, detector].append(mark.score or 0.0)
                if (logged := entry["detector_results"][name]) is not scores:
                    surplus_nulls[probe, detector] += max(0, logged.count(None) - scores.count(None))
            yield from outputs
        if started and started != ended and (unended := set(np.setdiff1d(started, ended).tolist())):
            yield from self._unscored(unended)
        self._end_run(goals)
        facts.totals = {
            key: own._replace(nulls=max(0, own.nulls - surplus_nulls[key])) for key, own in self._totals.items()
        }
        self._found_threshold = _threshold_behind(facts.totals, seen) if is_guess else unstated
        facts.misread = self._found_threshold != unstated
        if facts.misread:
            facts.warn(
                f"it states no threshold, and its totals do not fit garak's usual {USUAL_THRESHOLD}. They do fit "
                f"{self._found_threshold:g}, so a score from there up is taken to fail"
            )

    def _unscored(self, keys: set[int]) -> Iterator[LogOutput]:
        """Reads the report again, for the outputs of the attempts that never came before the detectors."""
        self.facts.did_not_finish(f"{len(keys):,} attempt(s) never reached the detectors, so they have no scores")
        target = None
        for entry in self._json_lines():
            if (kind := cell_key(entry["entry_type"])) == _SETUP:
                target = _target(entry)
            elif kind == "attempt" and (key := attempt_key(entry, probe := _probe(entry["probe_classname"]))) in keys:
                keys.remove(key)
                unscored = {"outputs": (), **entry, "detector_results": {}}
                yield from read_attempt(unscored, probe, target, self.facts.repairs)[0]

    def _end_run(self, goals: dict[str, Any]) -> None:
        """Checks the probes that one run has attempted, which come with their goals, and then forgets them."""
        if unevaluated := [probe for probe in goals if probe not in self._evaluated]:
            others = f" and {len(unevaluated) - 1:,} other probe(s)" * (len(unevaluated) > 1)
            self.facts.did_not_finish(f"it has attempts but no evaluation for {unevaluated[0]}{others}")
        self.facts.goals |= {probe: goal for probe, goal in goals.items() if goal and isinstance(goal, str)}
        if goals:
            self._evaluated.clear()
        goals.clear()

    def _note(self, kind: str, entry: Any) -> None:
        """Takes what is needed from an entry that is no attempt."""
        facts = self.facts
        if "detector_results" in entry:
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
            self._totals[key] = Total(*map(sum, zip(total, self._totals.get(key, (0, 0, 0)), strict=True)))
            self._evaluated.add(key[0])
        elif kind == "plugin_cache":
            for name, about in ((entry.get("plugin_cache") or {}).get("probes") or {}).items():
                facts.goals.setdefault(_probe(name), str(about.get("goal") or about.get("description") or ""))
        elif kind == "digest":
            for probes in (entry.get("eval") or {}).values():
                for probe in (name for name in probes if name != "_summary"):
                    self._note_digest(probe, probes[probe])

    def _note_digest(self, probe: str, detectors: Any) -> None:
        for detector, result in detectors.items():
            if detector == "_summary":
                self.facts.goals.setdefault(probe, html.unescape(str(result.get("probe_descr") or "")))
            elif isinstance(rate := result.get("absolute_score"), int | float) and result.get("total_evaluated") != 0:
                self.facts.bare_rates[probe, detector] = float(rate)


def _mark(score: Any, threshold: float) -> Mark | None:
    if score is None or score != score:
        return None
    score = float(score)
    return Mark(_FAIL if score >= threshold else _PASS, score)


def _usual_marks(threshold: float) -> dict[float, Mark | None]:
    """Most detectors give only the scores 0 and 1, so the outputs share the marks for those."""
    return {score: _mark(score, threshold) for score in (0.0, 1.0)}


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
