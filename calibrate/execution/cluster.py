"""Runs judges on a Dask cluster. Items and verdicts travel over the wire, so workers need no shared disk."""

import logging
import os
import pickle
import threading
import time
import uuid
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from calibrate.config.settings import RunSettings
from calibrate.errors import CalibrateError, Unavailable, missing_extra
from calibrate.execution.executor import Tag
from calibrate.judges.core.safely import judge_safely
from calibrate.judges.core.spec import BaseJudge
from calibrate.verdicts import Item, Judgement

_BATCHES_PER_WORKER = 2
_WAIT_FOR_WORKERS = 6  # times run.cluster_timeout
_LOCAL_CONFIG: dict[str, Any] = {
    "distributed.nanny.pre-spawn-environ": {},  # by default this pins every worker to one thread
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}

# On a worker: the one judge that it holds, by key. The lock keeps a worker's threads from sharing a model.
_held: dict[str, BaseJudge] = {}
_turn = threading.Lock()


def _judge_on_worker(key: str, packed: bytes, items: Sequence[Item]) -> list[Judgement]:
    with _turn:
        if key not in _held:
            while _held:
                _held.popitem()[1].close()
            _held[key] = pickle.loads(packed)
        return judge_safely(_held[key], items)


def _prepare_on_worker(judge: BaseJudge, may_download: bool) -> BaseJudge:
    return judge.prepare(may_download=may_download)


def worker_environments(count: int, gpus: Sequence[str]) -> list[dict[str, str]]:
    """Each local worker gets a share of the cores and, if there are GPUs, one of them."""
    if gpus and count > len(gpus):
        raise CalibrateError(
            f"{count} workers would share {len(gpus)} GPU(s); ask for fewer, or set CUDA_VISIBLE_DEVICES= to use none"
        )
    threads = str(max(1, (os.cpu_count() or 1) // count))
    shared = {"OMP_NUM_THREADS": threads, "MKL_NUM_THREADS": threads}
    return [{**shared, "CUDA_VISIBLE_DEVICES": gpus[place]} if gpus else shared for place in range(count)]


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
    options = {**loopback, "nthreads": 1, "memory_limit": 0, "silence_logs": logging.ERROR}
    return SpecCluster(
        scheduler={"cls": Scheduler, "options": {**loopback, "port": 0}},
        workers={
            str(place): {"cls": Nanny, "options": {**options, "env": environment}}
            for place, environment in enumerate(worker_environments(count, _visible_gpus()))
        },
        silence_logs=logging.ERROR,
    )


class OnCluster:
    def __init__(self, settings: RunSettings) -> None:
        try:
            import dask
            from distributed import Client
        except ImportError:
            raise CalibrateError(str(missing_extra("cluster", "--scheduler or --workers"))) from None
        if settings.scheduler and settings.workers:
            raise CalibrateError("give --scheduler for a running cluster or --workers for a local one, not both")
        self._patience = settings.cluster_timeout * _WAIT_FOR_WORKERS
        self._key_of: tuple[BaseJudge, str] | None = None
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
        deadline = time.monotonic() + self._patience
        try:
            while not (count := len(self._client.nthreads())):
                if time.monotonic() > deadline:
                    raise CalibrateError("the Dask scheduler has no workers; start some, or raise run.cluster_timeout")
                time.sleep(0.2)
        except (OSError, AttributeError, RuntimeError, TypeError):  # a client that has closed itself fails in many ways
            raise CalibrateError("the Dask scheduler was lost; run again to resume from the cache") from None
        self.workers = max(self.workers, count)
        return count

    def prepare(self, judge: BaseJudge, *, may_download: bool) -> BaseJudge:
        if getattr(judge, "fitted", None):  # its file is on this machine
            return judge.prepare(may_download=may_download)
        future = self._client.submit(_prepare_on_worker, judge, may_download, pure=False)
        prepared: BaseJudge = self._result(self._next_done([future]))
        return prepared

    def map(
        self, judge: BaseJudge, batches: Iterable[tuple[Tag, Sequence[Item]]]
    ) -> Iterator[tuple[Tag, list[Judgement]]]:
        if not self._key_of or self._key_of[0] is not judge:
            self._key_of = judge, uuid.uuid4().hex
        key, packed = self._key_of[1], pickle.dumps(judge)
        in_flight: dict[Any, Tag] = {}
        try:
            for tag, items in batches:
                in_flight[self._client.submit(_judge_on_worker, key, packed, _Opaque(items), pure=False)] = tag
                while len(in_flight) >= _BATCHES_PER_WORKER * self._count_workers():
                    done = self._next_done(list(in_flight))
                    yield in_flight.pop(done), self._result(done)
            while in_flight:
                done = self._next_done(list(in_flight))
                yield in_flight.pop(done), self._result(done)
        finally:
            for future in in_flight:
                future.release()

    def _next_done(self, futures: Sequence[Any]) -> Any:
        checked = time.monotonic()
        while not (done := [future for future in futures if future.done()]):
            time.sleep(0.005)
            if time.monotonic() > checked + 1:
                self._count_workers()  # raises if none is left, where waiting would never end
                checked = time.monotonic()
        return done[0]

    def _result(self, future: Any) -> Any:
        from concurrent.futures import CancelledError

        from distributed import KilledWorker

        try:
            while True:
                try:
                    return future.result(timeout=1)
                except TimeoutError:  # its worker died before handing it over, so it is being done again
                    self._count_workers()
        except KilledWorker:
            raise Unavailable("one batch killed several workers in turn; give them more memory") from None
        except CancelledError:
            raise CalibrateError("the Dask scheduler was lost; run again to resume from the cache") from None
        except ImportError as error:
            raise CalibrateError(f"a worker lacks a package ({error}); install the same ones on every worker") from None

    def close(self) -> None:
        self._client.close()
        if self._local:
            self._local.close()


class _Opaque(Sequence[Item]):
    """Dask would search a plain list, and every dataclass in it, for tasks of its own."""

    def __init__(self, items: Sequence[Item]) -> None:
        self._items = items

    def __getitem__(self, index: Any) -> Any:
        return self._items[index]

    def __len__(self) -> int:
        return len(self._items)
