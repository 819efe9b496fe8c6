"""Timing, peak memory and reporting, for all benchmarks."""

import atexit
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from calibrate.config.layers import load_config
from calibrate.resources import packaged
from calibrate.sources.resolve import open_sources
from calibrate.verdicts import Item

RELEASED = "918b679"
SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# A child's peak memory starts at its parent's, so the command is launched from a small process in between.
_LAUNCHER = (
    "import resource, subprocess, sys; code = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL); "
    "used = resource.getrusage(resource.RUSAGE_CHILDREN); print(used.ru_maxrss, used.ru_utime + used.ru_stime); "
    "sys.exit(code)"
)


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    cpu_seconds: float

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


@cache
def released() -> Path:
    """Unpacks the code of the last release from git, as a baseline to run beside."""
    folder = Path(tempfile.mkdtemp(prefix="released-"))
    atexit.register(shutil.rmtree, folder)
    archive = subprocess.run(["git", "archive", RELEASED], cwd=packaged(), capture_output=True, check=True).stdout
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return folder


def command(*arguments: object, program: str = "calibrate.cli", code: Path | None = None) -> Cost:
    """Measures one whole command. `code` is the folder of another version of the tool, to run in place of this one."""
    line = [sys.executable, "-c", _LAUNCHER, sys.executable, "-P", "-m", program, *map(str, arguments)]
    environment = {**os.environ, "PYTHONPATH": str(code or packaged())}
    started = time.perf_counter()
    done = subprocess.run(line, capture_output=True, text=True, check=False, env=environment)
    if done.returncode:
        raise SystemExit(f"{' '.join(line[6:])} failed:\n{done.stderr}")
    peak, cpu_seconds = map(float, done.stdout.split())
    return Cost(time.perf_counter() - started, peak * (1 if sys.platform == "darwin" else 1024) / 1e6, cpu_seconds)


def report(what: str, figure: object, target: str = "", met: bool = True) -> None:
    verdict = f"  [target {target}: {'met' if met else 'MISSED'}]" if target else ""
    print(f"{what}: {figure}{verdict}", flush=True)
