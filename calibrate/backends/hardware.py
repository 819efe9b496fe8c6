"""Chooses the device and the number format, and checks that a model will fit before it is downloaded."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from calibrate.backends.checkpoint import Checkpoint
from calibrate.errors import Unavailable, missing_extra

Dtype = Literal["auto", "float32", "bfloat16", "float16", "int8"]
DEVICES = r"^(auto|cpu|mps|cuda(:\d+)?)$"
_BYTES = {"float32": 4, "bfloat16": 2, "float16": 2, "int8": 3}  # int8 is made from the checkpoint's 16 bits
_HEADROOM = 1.2


@dataclass(frozen=True)
class Placement:
    """Where a model runs, and in which number format."""

    device: str
    dtype: Dtype

    @property
    def batch_tokens(self) -> int:
        """The most tokens in a batch. On a CPU a few hundred are enough, and more only fall out of its caches."""
        return 1024 if self.device == "cpu" else 16384


def require_models(purpose: str) -> None:
    if not (find_spec("torch") and find_spec("transformers")):
        raise missing_extra("models", purpose)


def place(checkpoint: Checkpoint, device: str, dtype: Dtype) -> Placement:
    """Decides what is `auto`, or raises `Unavailable` if the model would not fit in memory."""
    device = _device("cpu" if dtype == "int8" and device == "auto" else device)
    if dtype == "int8" and device != "cpu":
        raise Unavailable("int8 runs on the CPU only", "set `device` to cpu, or choose another `dtype`")
    memory = _memory(device)
    # Where float32 is the faster but does not fit, slow is better than not at all.
    for choice in (_fastest(device), "bfloat16") if dtype == "auto" else (dtype,):
        if (needed := checkpoint.parameters * _BYTES[choice] * _HEADROOM) <= memory:
            return Placement(device, choice)
    raise Unavailable(
        f"{checkpoint.name} needs about {needed / 1e9:.1f} GB on {device}, which has {memory / 1e9:.1f} GB",
        "use a bigger machine or a smaller model, or serve it elsewhere and set the judge's `backend` to endpoint",
    )


def _device(wanted: str) -> str:
    import torch

    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if wanted == "auto":
        return next(kind for kind, there in present.items() if there)
    kind, _, index = wanted.partition(":")
    if not present[kind] or (index and int(index) >= torch.cuda.device_count()):
        raise Unavailable(f"this machine has no device {wanted}", "set `device` to auto")
    return wanted


def _fastest(device: str) -> Dtype:
    import torch

    if device.startswith("cuda"):
        return "bfloat16" if torch.cuda.get_device_capability(device)[0] >= 8 else "float16"
    if device == "mps":
        return "float16"
    return "bfloat16" if cpu_has_bfloat16() else "float32"


def cpu_has_bfloat16() -> bool:
    """Says whether the CPU computes in bfloat16 itself. Emulated, that is several times slower than float32."""
    import torch

    is_native = torch.cpu.get_capabilities().get("avx512_bf16")
    return bool(is_native) and torch.backends.cpu.get_cpu_capability() == "AVX512"


def _memory(device: str) -> int:
    import psutil
    import torch

    if device.startswith("cuda"):
        return int(torch.cuda.get_device_properties(device).total_memory)
    if device == "mps":
        return int(torch.mps.recommended_max_memory())
    limits = [int(psutil.virtual_memory().total)]
    for path in map(Path, ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")):
        if path.is_file() and (text := path.read_text().strip()).isdigit():
            limits.append(int(text))
    return min(limits)
