"""Shares the releases of a large site between the machine's cores."""

import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import TypeVar

_Job, _Result = TypeVar("_Job"), TypeVar("_Result")
JOBS_PER_PROCESS = 8  # fewer are not worth the time that a process takes to start


def map_in_processes(work: Callable[[_Job], _Result], jobs: Sequence[_Job]) -> list[_Result]:
    """Returns `work(job)` for each job, in order. Each process takes one unbroken run of jobs."""
    processes = min(os.cpu_count() or 1, len(jobs) // JOBS_PER_PROCESS)
    if processes < 2:
        return [work(job) for job in jobs]
    with ProcessPoolExecutor(processes, get_context("spawn")) as pool:
        return list(pool.map(work, jobs, chunksize=math.ceil(len(jobs) / processes)))
