"""Shares the releases of a large site between the machine's cores."""

import gc
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import parent_process
from threading import Thread
from typing import TypeVar

from calibrate.resources import usable_cores

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")
JOBS_PER_PROCESS = 8  # fewer are not worth the time that a process takes to start


def map_in_processes(work: Callable[[_Job], _Result], jobs: Sequence[_Job]) -> list[_Result]:
    """Returns `work(job)` for each job, in order.

    The first job is done here. Where processes are forked, they inherit the modules and templates that it has loaded.
    """
    processes, each = min(usable_cores(), len(jobs) // JOBS_PER_PROCESS), partial(_without_collections, work)
    if processes < 2:
        return [each(job) for job in jobs]
    first = each(jobs[0])
    with ProcessPoolExecutor(processes, initializer=_end_with_parent) as pool:
        return [first, *pool.map(each, jobs[1:])]


def _end_with_parent() -> None:
    """A worker of a build that was killed would wait for jobs for ever, and keep the lock on the site's folder."""

    def watch() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    Thread(target=watch, daemon=True).start()


def spare_from_collection() -> None:
    """Keeps all that the job has made so far out of the search for garbage at its end."""
    gc.freeze()
    gc.unfreeze()  # which leaves it among the oldest objects


def _without_collections(work: Callable[[_Job], _Result], job: _Job) -> _Result:
    """A record is half a million objects that all live until its job ends, so looking for garbage sooner is wasted."""
    gc.disable()
    try:
        return work(job)
    finally:
        gc.collect(0)
        gc.enable()
