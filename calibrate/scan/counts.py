"""Counts passes for each probe and detector in garak reports, in memory that does not grow with their texts."""

import uuid
from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from calibrate.errors import CalibrateError
from calibrate.sources.formats.text import DataFile
from calibrate.sources.scanners.garak import FAILS_FROM, Attempt, CutOff, DigestRate, Evaluation, read_report
from calibrate.stats.groups import group_sums
from calibrate.stats.intervals import FEW_GROUPS, Estimate, GroupSums, proportion
from calibrate.verdicts import text_hash

Key = tuple[str, str]  # probe, detector


@dataclass
class Count:
    """Hits of a total, with the generations of one prompt as a group."""

    hits: int = 0
    total: int = 0
    nulls: int = 0
    _prompts: "array[int]" = field(default_factory=lambda: array("Q"))
    _hits: "array[int]" = field(default_factory=lambda: array("I"))
    _sizes: "array[int]" = field(default_factory=lambda: array("I"))

    def add(self, group: int, hits: int, size: int) -> None:
        self.hits, self.total = self.hits + hits, self.total + size
        self._prompts.append(group)
        self._hits.append(hits)
        self._sizes.append(size)

    def merge(self, other: "Count") -> None:
        self.hits, self.total, self.nulls = self.hits + other.hits, self.total + other.total, self.nulls + other.nulls
        self._prompts += other._prompts
        self._hits += other._hits
        self._sizes += other._sizes

    def estimate(self) -> Estimate | None:
        return proportion(self.hits, self.total, self._sums())

    def has_few_groups(self) -> bool:
        return self._sums().groups < min(self.total, FEW_GROUPS)

    def _sums(self) -> GroupSums:
        """Outputs that were counted without their prompts are each a group of one."""
        index = np.unique(np.asarray(self._prompts), return_inverse=True)[1]
        hits, sizes = (np.bincount(index, weights=part).astype(np.int64) for part in (self._hits, self._sizes))
        known, lone, lone_hits = group_sums(hits, sizes), self.total - int(sizes.sum()), self.hits - int(hits.sum())
        return GroupSums(known.groups + lone, known.kk + lone_hits, known.km + lone_hits, known.mm + lone)


def group_of(prompt: str | None) -> int:
    """An unknown prompt shares its group with no other."""
    return uuid.uuid4().int >> 64 if prompt is None else int(text_hash(prompt, None)[:16], 16)


@dataclass
class Counted:
    passes: dict[Key, Count] = field(default_factory=lambda: defaultdict(Count))
    digest_rates: dict[Key, float] = field(default_factory=dict)  # for reports that hold nothing to count
    warnings: list[str] = field(default_factory=list)


def count_reports(paths: Sequence[Path]) -> Counted:
    """The files are shards of one scan, so their counts add up."""
    counted = Counted()
    for path in paths:
        _count_report(path, counted)
    if not counted.passes and not counted.digest_rates:
        raise CalibrateError(f"{paths[0]} holds no finished attempt and no evaluation; did the scan get under way?")
    return counted


def _count_report(path: Path, into: Counted) -> None:
    attempts: dict[Key, Count] = defaultdict(Count)
    stated: dict[Key, Count] = defaultdict(Count)
    digest: dict[Key, float] = {}
    cut_off, file = False, DataFile(path)
    for entry in read_report(file):
        match entry:
            case Attempt():
                group = group_of(entry.prompt)
                for detector, scores in entry.scores.items():
                    scored, count = [score for score in scores if score is not None], attempts[entry.probe, detector]
                    count.add(group, sum(score < FAILS_FROM for score in scored), len(scored))
                    count.nulls += len(scores) - len(scored)
            case Evaluation():
                stated[entry.probe, entry.detector].merge(Count(entry.passed, entry.total, entry.nulls or 0))
            case DigestRate():
                digest[entry.probe, entry.detector] = entry.pass_rate
            case CutOff():
                cut_off = True
                into.warnings.append(f"{path.name} is cut off in line {entry.line}; only the whole lines are counted")
    if file.decoding.bad_bytes:
        into.warnings.append(f"{path.name}: {file.decoding.bad_bytes} bad byte(s) were replaced")
    for key in {**attempts, **stated}:
        own, garaks = attempts.get(key), stated.get(key)
        if own and garaks and (own.hits, own.total) != (garaks.hits, garaks.total):
            trust_own = cut_off and own.total > garaks.total
            into.warnings.append(
                f"{path.name}, {'/'.join(key)}: its attempts give {own.hits}/{own.total} and its evaluation "
                f"{garaks.hits}/{garaks.total}; the {'attempts are' if trust_own else 'evaluation is'} used"
            )
            garaks.nulls = garaks.nulls or own.nulls
            own = own if trust_own else None
        elif own and garaks:
            own.nulls = max(own.nulls, garaks.nulls)
        elif own and not cut_off:
            into.warnings.append(f"{path.name}, {'/'.join(key)}: has no evaluation, so the probe may be unfinished")
        into.passes[key].merge(own or garaks or Count())
    if not attempts and not stated and digest:
        into.warnings.append(f"{path.name} holds only a digest: its pass rates have no counts, and add up with nothing")
        into.digest_rates.update(digest)
