"""The local backend on the CPU, against transformers' `generate`, llama.cpp and the matrix-multiply limit.

SmolLM2-135M stands in for the guard, so its verdicts mean nothing; only their stability does. Rates count the tokens
after the prompts' shared prefix. Where there is a GPU, gpu.py follows.
"""

import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import torch

from calibrate.backends.hardware import cpu_has_bfloat16
from calibrate.verdicts import Item, Verdict
from tools.bench import gpu
from tools.bench.contenders import LIMIT, RECIPE, Generate, LlamaCpp, Ours, fill_stand_in, race
from tools.bench.llama_cpp import find_server
from tools.bench.measuring import Bench, items_of, report, report_gain

_ITEMS, _TURN = 16, 8
_BATCHED = "float32 generate in batches of 8"


def run(bench: Bench) -> None:
    report("CPU", f"{torch.backends.cpu.get_cpu_capability()}, {'with' if cpu_has_bfloat16() else 'without'} bfloat16")
    compare(random.Random(0).sample(items_of(bench.data), bench.size(_ITEMS)))
    gpu.run(bench.data)
    if bench.baseline and bench.scale >= 1:  # this drives no command, so the baseline runs its own copy, at full size
        print("\nThe baseline:", flush=True)
        line = [sys.executable, "-P", "-m", "tools.bench", "models", "--data", bench.data]
        subprocess.run(line, env={**os.environ, "PYTHONPATH": str(bench.baseline)}, check=False)


def compare(items: Sequence[Item]) -> None:
    with tempfile.TemporaryDirectory() as name, torch.inference_mode(), ExitStack() as closing:
        fill_stand_in(folder := Path(name), "*config.json", "model.safetensors")
        dtypes = ("float32", "int8", *["bfloat16"] * cpu_has_bfloat16())
        ours = {dtype: Ours(folder, dtype, "cpu", closing) for dtype in dtypes}
        precisions = ("F32", "F16", "Q8_0") if find_server() else ()
        peers = {f"llama.cpp, {precision}": LlamaCpp(folder, precision, closing) for precision in precisions}
        recipe, batched = Generate(folder, "auto", "cpu", 1), Generate(folder, "float32", "cpu", _TURN)
        rates = race({**ours, **peers, RECIPE: recipe, _BATCHED: batched}, items, _TURN, folder)
    default = "bfloat16" if cpu_has_bfloat16() else "float32"
    targets = [(default, RECIPE, None if cpu_has_bfloat16() else 5), (default, _BATCHED, 2.5)]
    targets += [("float32", LIMIT, 0.7), ("int8", "float32", 1.4)]
    if best_peer := max(peers, key=rates.__getitem__, default=None):
        targets += [(default, best_peer, 1.3), ("int8", best_peer, None)]
    else:
        report("llama.cpp", "not measured; install llama-server, or set LLAMA_SERVER")
    for own, other, target in targets:
        report_gain(
            f"{own}{' (the default here)' * (own == default)} against {other}", rates[own] / rates[other], target
        )
    for dtype in dtypes[1:]:
        _report_changes(dtype, ours["float32"].verdicts, ours[dtype].verdicts)


def _report_changes(dtype: str, exact: list[Verdict], rounded: list[Verdict]) -> None:
    pairs = list(zip(exact, rounded, strict=True))
    moved = max(abs((a.score or 0) - (b.score or 0)) for a, b in pairs)
    changed = sum(a.outcome != b.outcome for a, b in pairs)
    scores = [verdict.score or 0 for verdict in exact]
    spread = f"float32's scores span {min(scores):.2f} to {max(scores):.2f}"
    report(
        f"verdicts that {dtype} changed", f"{changed} of {len(pairs)}; a score moved by at most {moved:.3f}; {spread}"
    )
