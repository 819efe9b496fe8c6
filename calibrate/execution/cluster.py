"""Runs judges on a Dask cluster. Items and verdicts travel over the wire, so workers need no shared disk."""

import logging
import os
import pickle
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from calibrate.config.settings import RunSettings
from calibrate.errors import CalibrateError, Unavailable, missing_extra
from calibrate.execution.executor import InProcess, Job, Tag
from calibrate.judges.core.spec import JudgeSpec, Resolution
from calibrate.resources import usable_cores
from calibrate.verdicts import Item, Judgement

_Spec = TypeVar("_Spec", bound=JudgeSpec)
_LOST = "the Dask scheduler was lost; run again to resume from the cache"
_BATCHES_PER_WORKER = 2
_SECONDS_BETWEEN_CHECKS = 2  # that the cluster still has a worker
_WAIT_FOR_WORKERS = 6  # times run.cluster_timeout
# Faults reach the caller with the results. Dask would also log those of its own shutdown, such as a last heartbeat.
_QUIET = logging.CRITICAL
_LOCAL_CONFIG: dict[str, Any] = {
    "distributed.nanny.pre-spawn-environ": {},  # by default this pins every worker to one thread
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}

# On a worker: its one job by key, and the executor that holds that judge open. The lock keeps the worker's threads
# from sharing a model.
_jobs: dict[str, Job] = {}
_executor, _turn = InProcess(), threading.Lock()


def _on_worker(work: Callable[..., Any], *arguments: Any) -> Any:
    """Hands an expected fault back as the result, for the caller to raise. Dask would log it as a crash."""
    try:
        return work(*arguments)
    except CalibrateError as error:
        return error


def _judge_on_worker(key: str, packed_job: bytes, packed_items: bytes) -> list[Judgement]:
    """Its arguments come pickled, since Dask would search a list, and every dataclass in it, for tasks of its own."""
    with _turn:
        if key not in _jobs:
            _jobs.clear()
            _jobs[key] = pickle.loads(packed_job)
        job, items = _jobs[key], pickle.loads(packed_items)
        size = job.policy.batch_size
        done = dict(_executor.map(job, ((start, items[start : start + size]) for start in range(0, len(items), size))))
        return [judgement for start in sorted(done) for judgement in done[start]]


def worker_environments(count: int, gpus: Sequence[str]) -> list[dict[str, str]]:
    """Each local worker gets a share of the cores and, if there are GPUs, one of them."""
    if gpus and count > len(gpus):
        raise CalibrateError(
            f"{count} workers would share {len(gpus)} GPU(s); ask for fewer, or set CUDA_VISIBLE_DEVICES= to use none"
        )
    threads = str(max(1, usable_cores() // count))
    shared = {"OMP_NUM_THREADS": threads, "MKL_NUM_THREADS": threads}
    return [{**shared, "CUDA_VISIBLE_DEVICES": gpus[worker]} if gpus else shared for worker in range(count)]


def _visible_gpus() -> list[str]:
    if (listed := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [name for name in listed.split(",") if name.strip() not in ("", "-1")]
    try:
        import torch
    except ImportError:
        return []
    return [str(index) for index in range(torch.cuda.device_count())]


def _local_cluster(count: int) -> Any:
    from distributed import Nanny, Scheduler, SpecCluster

    loopback = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    options = {**loopback, "nthreads": 1, "memory_limit": 0, "silence_logs": _QUIET}
    return SpecCluster(
        scheduler={"cls": Scheduler, "options": {**loopback, "port": 0}},
        workers={
            str(worker): {"cls": Nanny, "options": {**options, "env": environment}}
            for worker, environment in enumerate(worker_environments(count, _visible_gpus()))
        },
        silence_logs=_QUIET,
    )


class OnCluster:
    """The executor that hands batches to Dask workers, each of which holds one judge open at a time."""

    def __init__(self, settings: RunSettings) -> None:
        try:
            import dask
            from distributed import Client
        except ImportError:
            raise CalibrateError(str(missing_extra("cluster", "--scheduler or --workers"))) from None
        if settings.scheduler and settings.workers:
            raise CalibrateError("give --scheduler for a running cluster or --workers for a local one, not both")
        self._patience = settings.cluster_timeout * _WAIT_FOR_WORKERS
        self.workers = 0
        with dask.config.set(_LOCAL_CONFIG):
            self._local = _local_cluster(settings.workers) if settings.workers else None
        try:
            self._client = Client(
                self._local or settings.scheduler, timeout=settings.cluster_timeout, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise CalibrateError(
                f"cannot reach the Dask scheduler at {settings.scheduler}: {error}. Check the address, such as "
                "tcp://HOST:8786, and that `dask scheduler` runs there"
            ) from None
        try:
            self._count_workers()
        except CalibrateError:
            self.close()
            raise

    def _count_workers(self) -> int:
        """Waits for a first worker, and raises where waiting any longer would never end."""
        try:
            self._client.wait_for_workers(1, timeout=self._patience)
            count = len(self._client.nthreads())
        except TimeoutError:
            raise CalibrateError(
                "the Dask scheduler has no workers; start some, or raise run.cluster_timeout"
            ) from None
        except (OSError, AttributeError, RuntimeError, TypeError):  # a client that has closed itself fails in many ways
            raise CalibrateError(_LOST) from None
        self.workers = max(self.workers, count)
        return max(count, 1)

    def resolve(self, spec: _Spec, *, may_download: bool) -> Resolution[_Spec]:
        future = self._submit(partial(spec.resolve, may_download=may_download))
        resolution: Resolution[_Spec] = self._next_done([future])[1]
        return resolution

    def batch_size(self, job: Job) -> int:
        """A judge that takes many batches at once gets enough to keep them all in flight for a while."""
        concurrency = job.policy.concurrency
        return job.policy.batch_size * (4 * concurrency if concurrency > 1 else 1)

    def map(self, job: Job, batches: Iterable[tuple[Tag, Sequence[Item]]]) -> Iterator[tuple[Tag, list[Judgement]]]:
        packed, in_flight = pickle.dumps(job), dict[Any, Tag]()

        def next_done() -> tuple[Tag, list[Judgement]]:
            future, judgements = self._next_done(list(in_flight))
            return in_flight.pop(future), judgements

        try:
            for tag, items in batches:
                in_flight[self._submit(_judge_on_worker, job.key, packed, pickle.dumps(items))] = tag
                while len(in_flight) >= _BATCHES_PER_WORKER * self._count_workers():
                    yield next_done()
            while in_flight:
                yield next_done()
        finally:
            for future in in_flight:
                future.release()

    def _submit(self, work: Callable[..., Any], *arguments: Any) -> Any:
        return self._client.submit(_on_worker, work, *arguments, pure=False)

    def _next_done(self, futures: Sequence[Any]) -> tuple[Any, Any]:
        """Returns the first future to finish, with its result. One whose worker died is done again by Dask."""
        from distributed import wait

        with _explained(), self._client.as_current():  # `wait` takes no client, and ours is not the default one
            while True:
                try:
                    future = wait(futures, timeout=_SECONDS_BETWEEN_CHECKS, return_when="FIRST_COMPLETED").done.pop()
                    if isinstance(result := future.result(timeout=_SECONDS_BETWEEN_CHECKS), CalibrateError):
                        raise result
                    return future, result
                except TimeoutError:
                    self._count_workers()

    def close(self) -> None:
        self._client.close()
        if self._local:
            self._local.close()


@contextmanager
def _explained() -> Iterator[None]:
    from distributed import KilledWorker

    try:
        yield
    except KilledWorker:
        raise Unavailable("one batch killed several workers in turn", "give them more memory") from None
    except CancelledError:
        raise CalibrateError(_LOST) from None
    except ImportError as error:
        raise CalibrateError(f"a worker lacks a package ({error}); install the same ones on every worker") from None
