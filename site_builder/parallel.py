"""Shares the releases of a large site between the machine's cores."""

import gc
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import TypeVar

from calibrate.resources import usable_cores

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")
JOBS_PER_PROCESS = 8  # fewer are not worth the time that a process takes to start


def map_in_processes(work: Callable[[_Job], _Result], jobs: Sequence[_Job]) -> list[_Result]:
    """Returns `work(job)` for each job, in order. This process does every job that no other has taken yet."""
    processes, each = min(usable_cores(), len(jobs) // JOBS_PER_PROCESS), partial(_without_collections, work)
    if processes < 2:
        return [each(job) for job in jobs]
    pool = ProcessPoolExecutor(processes - 1, get_context("spawn"))
    try:
        futures = [pool.submit(each, job) for job in jobs]
        own = {future: each(job) for job, future in zip(jobs, futures, strict=True) if future.cancel()}
        return [own[future] if future in own else future.result() for future in futures]
    finally:
        pool.shutdown(cancel_futures=True)


def _without_collections(work: Callable[[_Job], _Result], job: _Job) -> _Result:
    """A record is half a million objects that all live until its job ends, so looking for garbage sooner is wasted."""
    gc.disable()
    try:
        return work(job)
    finally:
        gc.collect(0)
        gc.enable()
