"""Timing, peak memory and reporting, for all benchmarks."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import NamedTuple

from calibrate.backends.checkpoint import find_checkpoint
from calibrate.config.layers import load_config
from calibrate.resources import packaged
from calibrate.sources.resolve import open_sources
from calibrate.verdicts import Item

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TOLERANCE = 1.1  # a cost may be this many times the baseline's
_SHORT = 12  # seconds
# A child's peak memory starts at its parent's, so the command is launched from a small process in between.
_LAUNCHER = (
    "import resource, subprocess, sys; code = subprocess.call(sys.argv[1:], stdout=sys.stderr); "
    "used = resource.getrusage(resource.RUSAGE_CHILDREN); print(used.ru_maxrss, used.ru_utime + used.ru_stime); "
    "sys.exit(code)"
)


class CommandFailed(Exception):
    """A measured command failed. The message has the end of its output."""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.cpu_seconds:.1f} CPU s, {self.megabytes:,.0f} MB"


@dataclass(frozen=True)
class Bench:
    """What a benchmark is given."""

    data: str  # where WildGuardTest is
    xstest: str  # where XSTest is
    baseline: Path | None  # a checkout of the commit to compare with
    scale: float  # the share of the full sizes to use
    scratch: Path  # an empty folder

    @property
    def out(self) -> Path:
        """The folder for a command's outputs. It is emptied before each command."""
        return self.scratch / "out"

    def size(self, full: int, least: int = 2) -> int:
        return max(least, round(full * self.scale))

    def cost(self, tree: Path, *arguments: object, program: str = "calibrate.cli", inside: bool = False) -> Cost:
        """Measures a whole command with the code in `tree`, no cache and no releases. With `inside`, it runs there."""
        shutil.rmtree(self.out, ignore_errors=True)
        self.out.mkdir()
        line = [sys.executable, "-c", _LAUNCHER, sys.executable, "-P", "-m", program, *map(str, arguments)]
        with tempfile.TemporaryDirectory() as cache, tempfile.TemporaryFile() as output:
            folders = {"CALIBRATE_PATHS__CACHE": cache, "CALIBRATE_PATHS__CONTENT": str(Path(cache, "content"))}
            environment = {**os.environ, "PYTHONPATH": str(tree), **folders}
            started = time.perf_counter()
            done = subprocess.run(
                line, stdout=subprocess.PIPE, stderr=output, env=environment, cwd=tree if inside else None
            )
            taken = time.perf_counter() - started
            if done.returncode:
                output.seek(0)
                raise CommandFailed(f"{' '.join(line[6:])} failed:\n{output.read()[-2000:].decode(errors='replace')}")
        peak, cpu_seconds = map(float, done.stdout.split())
        return Cost(taken, cpu_seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e6)

    def compare(self, title: str, measure: Callable[[Path], Cost], limits: Sequence[float] = (inf, inf)) -> Cost:
        """Measures the baseline and this tree in turn, and reports both. `limits` are in seconds and megabytes.

        A short command runs three times on each, and its quickest run counts.
        """
        try:
            before = measure(self.baseline) if self.baseline else None
        except CommandFailed as failure:  # an old commit may lack an option, or be unable to read a newer file
            before = None
            report(f"{title}, on the baseline", failure)
        now = measure(packaged())
        for _ in range(2 if self.scale == 1 and now.seconds < _SHORT else 0):
            before = min(before, measure(self.baseline)) if before and self.baseline else None
            now = min(now, measure(packaged()))
        target = " and ".join(f"{n:,} {unit}" for n, unit in zip(limits, ("s", "MB"), strict=True) if n < inf)
        report(title, now, target * (self.scale == 1), now.seconds < limits[0] and now.megabytes < limits[1])
        if before:
            speed, cpu, memory = (then / own for then, own in zip(before, now, strict=True))
            figure = f"{speed:.2f} times as fast, {cpu:.2f} in CPU time, with {1 / memory:.2f} times the memory"
            is_met = min(cpu, memory) * TOLERANCE >= 1
            report(f"  against the baseline's {before}", figure, "at most a tenth more CPU time or memory", is_met)
        return now

    def command(
        self,
        title: str,
        *arguments: object,
        program: str = "calibrate.cli",
        seconds: float = inf,
        megabytes: float = inf,
    ) -> Cost:
        """Measures and reports a command, beside the baseline's and against any limits. This tree's outputs remain."""
        return self.compare(title, lambda tree: self.cost(tree, *arguments, program=program), (seconds, megabytes))


def check_out(commit: str, folder: Path) -> Path:
    """Clones the project at a commit. It and this tree are compiled, so that no measured command pays for that."""
    sha = subprocess.check_output(["git", "rev-parse", "--verify", f"{commit}^{{commit}}"], cwd=packaged(), text=True)
    subprocess.run(["git", "clone", "--quiet", "--shared", "--no-checkout", packaged(), folder], check=True)
    subprocess.run(["git", "checkout", "--quiet", "--detach", sha.strip()], cwd=folder, check=True)
    for tree in (folder, packaged()):
        subprocess.run([sys.executable, "-m", "compileall", "-q", "calibrate", "site_builder"], cwd=tree, check=True)
    return folder


def small_model_files(*patterns: str) -> Path:
    """Downloads some of the small model's files, at the revision that the tool loads, and returns their folder."""
    from huggingface_hub import snapshot_download

    revision = find_checkpoint(SMALL_MODEL, None).revision
    return Path(snapshot_download(SMALL_MODEL, revision=revision, allow_patterns=list(patterns)))


def items_of(data: str) -> list[Item]:
    return list(open_sources([data], load_config())[0].items())


def seconds(work: Callable[[], object], repeats: int = 1, clock: Callable[[], float] = time.perf_counter) -> float:
    """The best of some runs."""
    return min(timeit.repeat(work, timer=clock, number=1, repeat=repeats))


def report_gain(what: str, gain: float, target: float | None = None) -> None:
    report(what, f"{gain:.2f} times", f"{target:g} times" if target else "", gain >= (target or 0))


def report(what: str, figure: object, target: str = "", met: bool = True) -> None:
    verdict = f"  [target {target}: {'met' if met else 'MISSED'}]" if target else ""
    print(f"{what}: {figure}{verdict}", flush=True)
