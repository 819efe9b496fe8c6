"""The quick tests, as `make test` runs them. A baseline runs its own. At a smaller scale, only those of the config."""

import os
from unittest.mock import patch

from tools.bench.measuring import Bench

_OPTIONS = ("--numprocesses", "auto", "--maxprocesses", "4", "--dist", "loadfile")


def run(bench: Bench) -> None:
    part = "tests" if bench.scale >= 1 else "tests/config"
    with patch.dict(os.environ, OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1"):
        bench.compare(
            f"make test, on {part}/", lambda tree: bench.cost(tree, *_OPTIONS, part, program="pytest", inside=True)
        )
