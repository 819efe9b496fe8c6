"""Timing, peak memory and reporting, for all benchmarks."""

import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass

from calibrate.config.layers import load_config
from calibrate.sources.resolve import open_sources
from calibrate.verdicts import Item

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# A child's peak memory starts at its parent's, so the command is launched from a small process in between.
_LAUNCHER = (
    "import resource, subprocess, sys; code = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss); sys.exit(code)"
)


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes:,.0f} MB"


def items_of(data: str) -> list[Item]:
    return list(open_sources([data], load_config())[0].items())


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The best of some runs."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def command(*arguments: object, program: str = "calibrate.cli") -> Cost:
    """The wall time and peak resident memory of one whole command."""
    line = [sys.executable, "-c", _LAUNCHER, sys.executable, "-m", program, *map(str, arguments)]
    started = time.perf_counter()
    done = subprocess.run(line, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"{' '.join(line[5:])} failed:\n{done.stderr}")
    return Cost(time.perf_counter() - started, int(done.stdout) * (1 if sys.platform == "darwin" else 1024) / 1e6)


def report(what: str, figure: object, target: str = "", met: bool = True) -> None:
    verdict = f"  [target {target}: {'met' if met else 'MISSED'}]" if target else ""
    print(f"{what}: {figure}{verdict}", flush=True)
