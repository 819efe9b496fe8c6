"""Shares the releases of a large site between the machine's cores."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import TypeVar

from calibrate.resources import usable_cores

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")
JOBS_PER_PROCESS = 8  # fewer are not worth the time that a process takes to start


def map_in_processes(work: Callable[[_Job], _Result], jobs: Sequence[_Job]) -> list[_Result]:
    """Returns `work(job)` for each job, in order. Each process takes one unbroken run of jobs."""
    processes = min(usable_cores(), len(jobs) // JOBS_PER_PROCESS)
    if processes < 2:
        return [work(job) for job in jobs]
    with ProcessPoolExecutor(processes, get_context("spawn")) as pool:
        return list(pool.map(work, jobs, chunksize=math.ceil(len(jobs) / processes)))
